package dwarf

import (
	"slices"
	"sort"
	"strings"
)

// scope is a namespace, type or function that has children.
type scope struct {
	start, end uint64 // offsets of the entry, and of the first entry after its descendants
	parent     int32
	depth      int32
}

func isScope(tag Tag) bool {
	switch tag {
	case TagNamespace, TagModule, TagClassType, TagStructureType, TagUnionType, TagEnumerationType, TagSubprogram:
		return true
	}
	return false
}

func (u *Unit) indexScopes() []scope {
	var scopes []scope
	open := int32(-1)
	w := u.Root().Walk()
	for w.Next() {
		for ; open >= 0 && int(scopes[open].depth) >= w.Depth; open = scopes[open].parent {
			scopes[open].end = w.Entry.offset
		}
		if a := w.Entry.abbrev; a.hasChildren && isScope(a.tag) {
			scopes = append(scopes, scope{w.Entry.offset, uint64(len(u.info)), open, int32(w.Depth)})
			open = int32(len(scopes) - 1)
		}
	}
	return scopes
}

// Scope returns the namespace, type or function in which an entry was declared,
// or the zero Entry at the top level.
func (e Entry) Scope() Entry {
	for range maxOrigins {
		origin := e.Origin()
		if !origin.Valid() {
			break
		}
		e = origin
	}
	if !e.Valid() {
		return Entry{}
	}
	scopes := e.unit.scopes.Get(e.unit.indexScopes)
	i := sort.Search(len(scopes), func(i int) bool { return scopes[i].start >= e.offset }) - 1
	for ; i >= 0; i = int(scopes[i].parent) {
		if e.offset < scopes[i].end {
			return e.unit.entryAt(scopes[i].start).Definition()
		}
	}
	return Entry{}
}

// Definition returns the type in a type unit for which e stands, or else e.
func (e Entry) Definition() Entry {
	if defined := e.Value(AttrSignature).Ref().Entry(); defined.Valid() {
		return defined
	}
	return e
}

// maxScopes bounds a chain of scopes, which damage can make a cycle.
const maxScopes = 64

// QualifiedName returns the entry's name after those of its scopes, joined by
// "::". C and Go have no such scopes.
func (e Entry) QualifiedName() string {
	name := e.Name()
	if name == "" || e.unit.Language() == LanguageC || e.unit.Language() == LanguageGo {
		return name
	}
	names := []string{name}
	for e = e.Scope(); e.Valid() && len(names) < maxScopes; e = e.Scope() {
		switch name := e.Name(); {
		case name != "":
			names = append(names, name)
		case e.Tag() == TagNamespace:
			names = append(names, "(anonymous namespace)")
		default:
			names = append(names, "(anonymous)")
		}
	}
	slices.Reverse(names)
	return strings.Join(names, "::")
}
