package catalog

import (
	"strings"

	"github.com/hotlens/hotlens/internal/datatype"
	"github.com/hotlens/hotlens/internal/format/dwarf"
)

// clang describes a class only in the units that construct one, so a binary may
// use a container of libstdc++ and never define it. Their layouts are part of
// that library's ABI, and are filled in here.

// libraryMember is a word of a container. A pointer names its target; "T" is the first template argument.
type libraryMember struct {
	name, target string
	offset       int64
}

const (
	hashLink = "std::__detail::_Hash_node_base"
	treeLink = "std::_Rb_tree_node_base"
)

// libraryLayout returns the size and the main members of a container with the default, empty, allocator and functors.
func libraryLayout(name string) (int64, []libraryMember) {
	template, arguments, _ := strings.Cut(name, "<")
	uses := func(functor string) bool { return strings.Contains(arguments, ", std::"+functor+"<") }
	switch {
	case name == hashLink:
		return 8, []libraryMember{{"_M_nxt", hashLink, 0}}
	case !uses("allocator"):
	case template == "std::__cxx11::basic_string":
		return 32, []libraryMember{{"_M_p", "T", 0}, {"_M_string_length", "", 8}, {"_M_allocated_capacity", "", 16}}
	case template == "std::vector" && !strings.HasPrefix(arguments, "bool,"):
		return 24, []libraryMember{{"_M_start", "T", 0}, {"_M_finish", "T", 8}, {"_M_end_of_storage", "T", 16}}
	case (template == "std::map" || template == "std::set") && uses("less"):
		return 48, []libraryMember{{"_M_parent", treeLink, 16}, {"_M_left", treeLink, 24}, {"_M_right", treeLink, 32}, {"_M_node_count", "", 40}}
	case (template == "std::unordered_map" || template == "std::unordered_set" || template == "std::_Hashtable") && uses("hash") && uses("equal_to"):
		return 56, []libraryMember{
			{"_M_buckets", hashLink + " *", 0}, {"_M_bucket_count", "", 8}, {"_M_before_begin", hashLink, 16},
			{"_M_element_count", "", 24}, {"_M_next_resize", "", 40}, {"_M_single_bucket", hashLink, 48},
		}
	}
	return 0, nil
}

// fillContainer gives a declared type its layout, if it is a known container.
func (c *Catalog) fillContainer(s *Shape) {
	size, members := libraryLayout(s.Name)
	if members == nil {
		return
	}
	var parts []part
	for _, m := range members {
		word := c.Builtin("unsigned long", pointerSize)
		if m.target == "T" {
			m.target = firstArgument(s.Name)
		}
		if m.target != "" {
			word = c.pointerToNamed(m.target, s.Entry)
		}
		parts = append(parts, part{datatype.Member{Name: m.name, TypeName: word.Name, Type: word.Type, Offset: m.offset, Size: pointerSize}, word, nil})
	}
	if strings.HasPrefix(s.Name, "std::__cxx11::basic_string<char,") { // Characters lie where a long string has its capacity.
		chars := c.arrayOf(c.Builtin("char", 1), 16, s.Entry)
		parts = append(parts, part{datatype.Member{Name: "_M_local_buf", TypeName: chars.Name, Type: chars.Type, Offset: 16, Size: 16}, chars, nil})
	}
	s.Kind, s.Size = datatype.KindStruct, size
	s.setMembers(parts)
}

// pointerToNamed returns a pointer to a type that is found by name. self is the entry of the type being built.
func (c *Catalog) pointerToNamed(name string, self dwarf.Ref) *Shape {
	if inner, ok := strings.CutSuffix(name, " *"); ok {
		return c.PointerTo(c.pointerToNamed(inner, self))
	}
	pointer := c.Word(name+" *", datatype.KindPointer)
	if name == declaredName(self) {
		pointer.target = self
	} else if found := qualifiedAs(name, c.index.typesNamed); len(found) > 0 && found[0].QualifiedName() == name {
		pointer.target = found[0].Ref
	}
	return pointer
}

func firstArgument(name string) string {
	_, arguments, _ := strings.Cut(name, "<")
	depth := 0
	for i, c := range arguments {
		switch {
		case c == '<' || c == '(':
			depth++
		case c == '>' || c == ')':
			depth--
		case c == ',' && depth == 0:
			return arguments[:i]
		}
	}
	return ""
}
