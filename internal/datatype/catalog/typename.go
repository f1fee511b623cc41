package catalog

import (
	"strconv"
	"strings"

	"github.com/hotlens/hotlens/internal/datatype"
	"github.com/hotlens/hotlens/internal/format/dwarf"
)

const anonymous = "(anonymous)"

// maxNameParts bounds the entries that one name is made from.
const maxNameParts = 64

// nameOf returns the name of a type whose shape is known, as its declaration writes it.
func (c *Catalog) nameOf(ref dwarf.Ref, s *Shape) string {
	// The commonest cases cost less than their places in the cache.
	if s.Entry == ref && s.Kind != datatype.KindArray {
		return s.Name
	}
	if e := ref.Entry(); e.Tag() == dwarf.TagTypedef && e.Unit().Language() == dwarf.LanguageC && e.Name() != "" {
		return e.Name()
	}
	return c.names.Get(ref, func() string { return declaredName(ref) })
}

func declaredName(ref dwarf.Ref) string {
	n := namer{budget: maxNameParts}
	return n.declare(ref, "")
}

type namer struct{ budget int }

// declare writes a type around what is derived from it, in C's inside-out way.
func (n *namer) declare(ref dwarf.Ref, declarator string) string {
	if n.budget--; n.budget < 0 {
		return "..."
	}
	e := ref.Entry().Definition()
	inner := e.Value(dwarf.AttrType).Ref()
	if !e.Valid() {
		return join("void", declarator)
	}
	language := e.Unit().Language()
	if name := e.Name(); name != "" || isTagged(e.Tag()) {
		return join(plainName(e, name, language), declarator)
	}
	switch e.Tag() {
	case dwarf.TagPointerType:
		if language == dwarf.LanguageRust {
			return "*" + n.declare(inner, "")
		}
		return n.declare(inner, "*"+declarator)
	case dwarf.TagReferenceType:
		return n.declare(inner, "&"+declarator)
	case dwarf.TagRvalueReferenceType:
		return n.declare(inner, "&&"+declarator)
	case dwarf.TagPtrToMemberType:
		return n.declare(inner, "::*"+declarator)
	case dwarf.TagConstType:
		return n.qualify("const", inner, declarator)
	case dwarf.TagVolatileType:
		return n.qualify("volatile", inner, declarator)
	case dwarf.TagAtomicType:
		return n.qualify("_Atomic", inner, declarator)
	case dwarf.TagArrayType:
		return n.array(e, inner, declarator)
	case dwarf.TagSubroutineType:
		var parameters []string
		for child := range e.Children {
			if child.Tag() == dwarf.TagFormalParameter && n.budget > 0 {
				parameters = append(parameters, n.declare(child.Value(dwarf.AttrType).Ref(), ""))
			}
		}
		return n.declare(inner, bind(declarator)+"("+strings.Join(parameters, ", ")+")")
	}
	return n.declare(inner, declarator)
}

func (n *namer) qualify(word string, inner dwarf.Ref, declarator string) string {
	switch inner.Entry().Tag() {
	case dwarf.TagPointerType:
		return n.declare(inner, join(word, declarator))
	case dwarf.TagArrayType: // gcc qualifies both an array and its element.
		return word + " " + strings.TrimPrefix(n.declare(inner, declarator), word+" ")
	}
	return word + " " + n.declare(inner, declarator)
}

func (n *namer) array(e dwarf.Entry, elem dwarf.Ref, declarator string) string {
	if e.Unit().Language() == dwarf.LanguageRust {
		name := n.declare(elem, "")
		for _, count := range dimensions(e) {
			name = arrayName(name, count, dwarf.LanguageRust)
		}
		return name
	}
	declarator = bind(declarator)
	for _, count := range dimensions(e) {
		declarator += brackets(count)
	}
	return n.declare(elem, declarator)
}

func bind(declarator string) string {
	if declarator == "" || declarator[0] == '[' {
		return declarator
	}
	return "(" + declarator + ")"
}

func join(name, declarator string) string {
	if declarator == "" || declarator[0] == '[' {
		return name + declarator
	}
	return name + " " + declarator
}

func brackets(count int64) string {
	if count == 0 {
		return "[]"
	}
	return "[" + strconv.FormatInt(count, 10) + "]"
}

func arrayName(elem string, count int64, language dwarf.Language) string {
	switch {
	case language == dwarf.LanguageRust:
		return "[" + elem + "; " + strconv.FormatInt(count, 10) + "]"
	case language == dwarf.LanguageGo:
		return brackets(count) + elem
	case strings.HasSuffix(elem, "]"):
		i := strings.LastIndexAny(elem, "> )") + 1
		i += max(0, strings.IndexByte(elem[i:], '['))
		return elem[:i] + brackets(count) + elem[i:]
	}
	return elem + brackets(count)
}

func isTagged(tag dwarf.Tag) bool { return keyword(tag) != "" }

func keyword(tag dwarf.Tag) string {
	switch tag {
	case dwarf.TagStructureType:
		return "struct "
	case dwarf.TagClassType:
		return "class "
	case dwarf.TagUnionType:
		return "union "
	case dwarf.TagEnumerationType:
		return "enum "
	}
	return ""
}

func plainName(e dwarf.Entry, name string, language dwarf.Language) string {
	switch {
	case name == "":
		return keyword(e.Tag()) + anonymous
	case e.Tag() == dwarf.TagBaseType:
		return usualSpelling(name)
	case language == dwarf.LanguageC:
		return keyword(e.Tag()) + name
	}
	return e.QualifiedName()
}

// usualSpelling makes gcc's names of integers those of clang and of programmers.
func usualSpelling(name string) string {
	size, ok := strings.CutSuffix(name, " int")
	if !ok || size == "unsigned" {
		return name
	}
	if size, ok := strings.CutSuffix(size, " unsigned"); ok {
		return "unsigned " + size
	}
	return size
}
