package catalog

import (
	"strconv"
	"strings"

	"github.com/hotlens/hotlens/internal/datatype"
	"github.com/hotlens/hotlens/internal/format/dwarf"
)

// Compilers describe a class only where its vtable is, so no program defines libstdc++'s
// streams, though it inlines their methods. Their layouts are part of that library's ABI.

// streamClass is the layout of one of them.
type streamClass struct {
	size    int64 // without its virtual base
	members []streamMember
	// isConcrete marks a class that programs seldom derive from. So an object of it is
	// taken to be complete, which puts its virtual base right after its own members.
	isConcrete bool
}

// streamMember has a type that is a scalar, another class, a pointer to one of those, or an array of characters.
type streamMember struct {
	offset     int64
	name, kind string // a base class has no name
}

// The classes' names, as both gcc and clang write them.
const (
	ofChar       = "<char, std::char_traits<char> >"
	ofCharOnHeap = "<char, std::char_traits<char>, std::allocator<char> >"

	iosBase   = "std::ios_base"
	ios       = "std::basic_ios" + ofChar
	istream   = "std::basic_istream" + ofChar
	ostream   = "std::basic_ostream" + ofChar
	iostream  = "std::basic_iostream" + ofChar
	streambuf = "std::basic_streambuf" + ofChar
	filebuf   = "std::basic_filebuf" + ofChar
	stringbuf = "std::__cxx11::basic_stringbuf" + ofCharOnHeap
	stdString = "std::__cxx11::basic_string" + ofCharOnHeap
	ctype     = "std::ctype<char>"
)

// streamLayout returns the main members of a class, or none. A file's buffer holds a mutex, whose size varies.
func streamLayout(name string, mutexSize int64) streamClass {
	const stringbufSize = 104
	filebufSize := 200 + mutexSize
	withBuffer := func(base string, baseSize int64, member, buffer string, bufferSize int64) streamClass {
		return streamClass{baseSize + bufferSize, []streamMember{{0, "", base}, {baseSize, member, buffer}}, true}
	}
	switch name {
	case iosBase:
		return streamClass{size: 216, members: []streamMember{
			{0, vtablePointer, ""}, {8, "_M_precision", "long"}, {16, "_M_width", "long"}, {24, "_M_flags", "int"}, {28, "_M_exception", "int"},
			{32, "_M_streambuf_state", "int"}, {40, "_M_callbacks", "void *"}, {192, "_M_word_size", "int"}, {200, "_M_word", "void *"}, {208, "_M_ios_locale", "void *"},
		}}
	case ios:
		return streamClass{size: 264, members: []streamMember{
			{0, "", iosBase}, {216, "_M_tie", ostream + " *"}, {224, "_M_fill", "char"}, {225, "_M_fill_init", "bool"},
			{232, "_M_streambuf", streambuf + " *"}, {240, "_M_ctype", ctype + " *"}, {248, "_M_num_put", "void *"}, {256, "_M_num_get", "void *"},
		}}
	case istream:
		return streamClass{size: 16, members: []streamMember{{0, vtablePointer, ""}, {8, "_M_gcount", "long"}}}
	case ostream:
		return streamClass{size: 8, members: []streamMember{{0, vtablePointer, ""}}}
	case iostream:
		return streamClass{size: 24, members: []streamMember{{0, "", istream}, {16, "", ostream}}}
	case streambuf:
		return streamClass{size: 64, members: []streamMember{
			{0, vtablePointer, ""}, {8, "_M_in_beg", "char *"}, {16, "_M_in_cur", "char *"}, {24, "_M_in_end", "char *"},
			{32, "_M_out_beg", "char *"}, {40, "_M_out_cur", "char *"}, {48, "_M_out_end", "char *"}, {56, "_M_buf_locale", "void *"},
		}}
	case stringbuf:
		return streamClass{size: stringbufSize, members: []streamMember{{0, "", streambuf}, {64, "_M_mode", "int"}, {72, "_M_string", stdString}}}
	case filebuf:
		return streamClass{size: filebufSize, members: []streamMember{{0, "", streambuf}, {64 + mutexSize, "_M_file", "void *"}, {80 + mutexSize, "_M_mode", "int"}}}
	case "std::__cxx11::basic_istringstream" + ofCharOnHeap:
		return withBuffer(istream, 16, "_M_stringbuf", stringbuf, stringbufSize)
	case "std::__cxx11::basic_ostringstream" + ofCharOnHeap:
		return withBuffer(ostream, 8, "_M_stringbuf", stringbuf, stringbufSize)
	case "std::__cxx11::basic_stringstream" + ofCharOnHeap:
		return withBuffer(iostream, 24, "_M_stringbuf", stringbuf, stringbufSize)
	case "std::basic_ifstream" + ofChar:
		return withBuffer(istream, 16, "_M_filebuf", filebuf, filebufSize)
	case "std::basic_ofstream" + ofChar:
		return withBuffer(ostream, 8, "_M_filebuf", filebuf, filebufSize)
	case "std::basic_fstream" + ofChar:
		return withBuffer(iostream, 24, "_M_filebuf", filebuf, filebufSize)
	case ctype:
		return streamClass{size: 576, members: []streamMember{
			{0, vtablePointer, ""}, {8, "_M_refcount", "int"}, {32, "_M_toupper", "int *"}, {40, "_M_tolower", "int *"}, {48, "_M_table", "unsigned short *"},
			{56, "_M_widen_ok", "char"}, {57, "_M_widen", "char[256]"}, {313, "_M_narrow", "char[256]"}, {569, "_M_narrow_ok", "char"},
		}}
	}
	return streamClass{}
}

// fillStream gives a declared type its layout, if it is one of the streams' classes.
func (c *Catalog) fillStream(s *Shape, isComplete bool) {
	class := streamLayout(s.Name, c.mutexSize)
	if class.members == nil {
		return
	}
	s.Kind, s.Size = datatype.KindStruct, class.size
	if class.isConcrete && isComplete {
		s.asBase = c.streamNamed(s.Name)
		class.members = append(class.members, streamMember{class.size, "", ios})
		s.Size += streamLayout(ios, c.mutexSize).size
	}
	parts := make([]part, len(class.members))
	for i, m := range class.members {
		p := part{Member: datatype.Member{Name: m.name, Offset: m.offset}}
		switch m.name {
		case vtablePointer:
			p.shape, p.Role = c.vtablePointerOf(s), datatype.RoleVtablePointer
		case "":
			p.shape, p.Role, p.Name = c.streamNamed(m.kind), datatype.RoleBase, m.kind
		default:
			p.shape = c.streamMemberType(m.kind)
		}
		p.Type, p.TypeName, p.Size = p.shape.Type, p.shape.Name, p.shape.Size
		parts[i] = p
	}
	s.setMembers(parts)
}

// streamNamed returns a class as a part of another.
func (c *Catalog) streamNamed(name string) *Shape {
	s := &Shape{Type: &datatype.Type{Name: name, Language: dwarf.LanguageCPlusPlus}}
	c.fillStream(s, false)
	c.fillContainer(s)
	return c.finish(s)
}

func (c *Catalog) streamMemberType(kind string) *Shape {
	scalarSizes := map[string]int64{"bool": 1, "char": 1, "unsigned short": 2, "int": 4, "long": 8}
	target, isPointer := strings.CutSuffix(kind, " *")
	count, isArray := strings.CutPrefix(kind, "char[")
	switch {
	case target == "void":
		return c.Word(kind, datatype.KindPointer)
	case isPointer:
		return c.PointerTo(c.streamMemberType(target))
	case isArray:
		n, _ := strconv.ParseInt(strings.TrimSuffix(count, "]"), 10, 64) // the table has only numbers there
		return c.arrayOf(c.Builtin("char", 1), n, dwarf.Ref{})
	case scalarSizes[kind] != 0:
		return c.Builtin(kind, scalarSizes[kind])
	}
	return c.streamNamed(kind)
}

// streamVirtualBase is VirtualBase for the streams, whose vtables hold one distance, three words before their start.
func (c *Catalog) streamVirtualBase(class *Shape, before int64) *Shape {
	if (class.Name == istream || class.Name == ostream) && before == 3*pointerSize {
		return c.streamNamed(ios)
	}
	return nil
}
