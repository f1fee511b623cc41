package dwarf

import (
	"cmp"

	"github.com/hotlens/hotlens/internal/base/addr"
)

// Definition is the place in the source that tells a function from others of its name. Parts that are unknown are zero.
type Definition struct {
	File         string
	Line, Column int
}

// SharedLinkageName returns the name that all frames with the same Function have in common.
// Their own can differ: gcc makes up to three symbols of one destructor, and gives its inlined copies a fourth name.
func (f Frame) SharedLinkageName() string {
	if e := f.Function.Entry(); e.Valid() {
		return cmp.Or(e.LinkageName(), f.LinkageName)
	}
	return f.LinkageName
}

// Definition returns where a frame's function is defined.
func (f Frame) Definition() Definition {
	e := f.Function.Entry()
	if !e.Valid() {
		return Definition{}
	}
	if found := e.declaredAt(); found.Line != 0 {
		return found
	}
	// gcc gives a lambda's place only to the class, without a name, that it is the operator() of.
	if scope := e.Scope(); scope.Valid() && scope.Name() == "" && scope.Tag() != TagNamespace {
		return scope.declaredAt()
	}
	if e.LinkageName() != "" || e.Scope().Valid() {
		return Definition{}
	}
	return e.unit.namesakes.Get(e.unit.placeNamesakes)[e.Ref]
}

func (e Entry) declaredAt() Definition {
	file, line := e.Declaration()
	return Definition{file, line, int(e.Inherited(AttrDeclColumn).number)}
}

// placeNamesakes serves clang's -gline-tables-only, which gives an inlined function nothing but its
// last name, such as next for Parser::next. Where a unit has several of one name, each gets the line
// of its first inlined instruction. The others get no place, so that they are one function in all units.
func (u *Unit) placeNamesakes() map[Ref]Definition {
	firstCode := map[Ref]addr.ELF{}
	byName := map[string][]Ref{}
	w := u.Root().Walk()
	for w.Next() {
		if w.Entry.Tag() != TagInlinedSubroutine {
			continue
		}
		function := w.Entry.Value(AttrAbstractOrigin).Ref()
		if _, known := firstCode[function]; known {
			continue
		}
		for r := range w.Entry.Ranges {
			firstCode[function] = r.Start
			byName[w.Entry.Name()] = append(byName[w.Entry.Name()], function)
			break
		}
	}
	places := map[Ref]Definition{}
	var frames []Frame
	for _, functions := range byName {
		if len(functions) == 1 {
			continue
		}
		for _, function := range functions {
			frames = u.file.data.Frames(frames[:0], firstCode[function])
			for _, frame := range frames {
				if frame.Function == function {
					places[function] = Definition{File: frame.File, Line: frame.Line}
				}
			}
		}
	}
	return places
}
