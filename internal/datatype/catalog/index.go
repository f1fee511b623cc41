package catalog

import (
	"cmp"
	"hash/maphash"
	"slices"
	"sort"
	"strings"
	"sync"

	"github.com/hotlens/hotlens/internal/base/mmap"
	"github.com/hotlens/hotlens/internal/base/parallel"
	"github.com/hotlens/hotlens/internal/base/shared"
	"github.com/hotlens/hotlens/internal/datatype/location"
	"github.com/hotlens/hotlens/internal/format/dwarf"
)

// index finds types and variables by name or address. It reads a unit when it
// is first asked about, and all units only when one does not have the answer.
type index struct {
	data                  *dwarf.Data
	seed                  maphash.Seed
	basics, units, bodies shared.Map[*dwarf.Unit, *unitIndex]
	drafts                sync.Pool // of *unitIndex, in which lists grow before they are kept

	// Each of these reads all units.
	allBasics, allNames func() []*unitIndex
	everything          func() *unitIndex // the addresses of all units together

	definitions shared.Map[string, dwarf.Ref]
	functions   shared.Map[*dwarf.Unit, map[string]dwarf.Ref]
}

func newIndex(data *dwarf.Data) *index {
	x := &index{data: data, seed: maphash.MakeSeed()}
	x.allBasics = sync.OnceValue(func() []*unitIndex { return x.readAll(x.basicsOf) })
	x.allNames = sync.OnceValue(func() []*unitIndex { return x.readAll(x.unit) })
	x.everything = sync.OnceValue(x.joinAddresses)
	return x
}

type unitIndex struct {
	once      mmap.Once
	types     []named  // definitions and typedefs, by hash; see detail
	externals []named  // variables that a symbol may name, by hash
	globals   []global // by address
	threaded  []global // by offset in the thread's block
	goTypes   []global // by the address of their runtime descriptor
}

type named struct {
	hash uint64 // of the name without its scopes
	ref  dwarf.Ref
}

// global is a variable at a fixed address, or a piece of one.
type global struct {
	address     int64
	ref         dwarf.Ref
	offset, end int64 // of a piece; otherwise 0
}

// detail says how much of a unit is indexed.
type detail uint8

const (
	basic detail = iota // addresses, and the definitions of structs and unions
	withNames
	withBodies
)

// unit returns the names that a unit has outside its functions.
func (x *index) unit(u *dwarf.Unit) *unitIndex { return x.read(&x.units, u, withNames) }

// basicsOf returns the addresses and structs that a unit has outside its functions. Most binaries are asked for no more.
func (x *index) basicsOf(u *dwarf.Unit) *unitIndex { return x.read(&x.basics, u, basic) }

// unitWithBodies is both, with the static variables and local types of functions, at several times the cost.
func (x *index) unitWithBodies(u *dwarf.Unit) *unitIndex { return x.read(&x.bodies, u, withBodies) }

func (x *index) read(known *shared.Map[*dwarf.Unit, *unitIndex], u *dwarf.Unit, d detail) *unitIndex {
	found := known.Get(u, func() *unitIndex { return new(unitIndex) })
	found.once.Do(func() {
		draft, _ := x.drafts.Get().(*unitIndex)
		if draft == nil {
			draft = new(unitIndex)
		}
		defer x.drafts.Put(draft)
		*draft = unitIndex{types: draft.types[:0], externals: draft.externals[:0], globals: draft.globals[:0]}
		nestsTypes := u.Language() != dwarf.LanguageC
		w := u.Root().Walk()
		for w.Next() {
			x.note(draft, w.Entry, d)
			if tag := w.Entry.Tag(); d != withBodies && tag != dwarf.TagNamespace && (!nestsTypes || !isTagged(tag)) {
				w.SkipChildren()
			}
		}
		found.types, found.externals, found.globals = slices.Clone(draft.types), slices.Clone(draft.externals), slices.Clone(draft.globals)
		found.threaded, found.goTypes = draft.threaded, draft.goTypes
		found.sort()
	})
	return found
}

func (x *index) note(found *unitIndex, e dwarf.Entry, d detail) {
	switch tag := e.Tag(); tag {
	case dwarf.TagStructureType, dwarf.TagClassType, dwarf.TagUnionType, dwarf.TagTypedef, dwarf.TagBaseType, dwarf.TagEnumerationType:
		if (d != basic || isAggregate(tag)) && !e.Value(dwarf.AttrDeclaration).Flag() {
			if name := e.Name(); name != "" {
				found.types = append(found.types, named{maphash.String(x.seed, name), e.Ref})
			}
		}
		fallthrough
	case dwarf.TagPointerType, dwarf.TagArrayType:
		if descriptor, ok := e.Value(dwarf.AttrGoRuntimeType).Address(); ok {
			found.goTypes = append(found.goTypes, global{address: int64(descriptor), ref: e.Ref})
		}
	case dwarf.TagVariable:
		if d != basic && (e.Value(dwarf.AttrExternal).Flag() || d == withNames && !e.Value(dwarf.AttrLocation).Valid()) {
			found.externals = append(found.externals, named{maphash.String(x.seed, symbolName(e)), e.Ref})
		}
		if where := e.Value(dwarf.AttrLocation); d != withNames && isExpression(where) {
			for _, expr := range where.Locations {
				for _, p := range location.PlacesOf(expr) {
					switch variable := (global{p.Offset, e.Ref, p.Low, p.High}); {
					case p.IsValue || p.Indirect:
					case p.Base == location.BaseAddress && p.Offset != 0: // The linker leaves 0 for a variable that it dropped.
						found.globals = append(found.globals, variable)
					case p.Base == location.BaseThread:
						found.threaded = append(found.threaded, variable)
					}
				}
			}
		}
	}
}

func isAggregate(tag dwarf.Tag) bool { return isTagged(tag) && tag != dwarf.TagEnumerationType }

// isExpression tells a single location from a list of them.
func isExpression(v dwarf.Value) bool {
	_, ok := v.Block()
	return ok
}

func symbolName(e dwarf.Entry) string { return cmp.Or(e.LinkageName(), e.Name()) }

// sort keeps equal items in file order.
func (u *unitIndex) sort() {
	for _, list := range [...][]named{u.types, u.externals} {
		slices.SortFunc(list, func(a, b named) int {
			if a.hash != b.hash {
				return cmp.Compare(a.hash, b.hash)
			}
			return cmp.Compare(a.ref.Offset(), b.ref.Offset())
		})
	}
	u.sortAddresses()
}

func (u *unitIndex) sortAddresses() {
	for _, list := range [...][]global{u.globals, u.threaded, u.goTypes} {
		slices.SortStableFunc(list, func(a, b global) int { return cmp.Compare(a.address, b.address) })
	}
}

func (x *index) readAll(read func(*dwarf.Unit) *unitIndex) []*unitIndex {
	units := x.data.AllUnits()
	each := make([]*unitIndex, len(units))
	parallel.Each(len(units), func(_, i int) { each[i] = read(units[i]) })
	return each
}

// basicsIfLocated passes over a unit with no addresses, as are most after link-time optimisation.
func (x *index) basicsIfLocated(u *dwarf.Unit) *unitIndex {
	if u.Language() != dwarf.LanguageGo && !u.MayHave(dwarf.TagVariable, dwarf.AttrLocation) {
		return new(unitIndex)
	}
	return x.basicsOf(u)
}

func (x *index) joinAddresses() *unitIndex {
	all := new(unitIndex)
	for _, u := range x.readAll(x.basicsIfLocated) {
		all.globals = append(all.globals, u.globals...)
		all.threaded = append(all.threaded, u.threaded...)
		all.goTypes = append(all.goTypes, u.goTypes...)
	}
	all.sortAddresses()
	return all
}

func (x *index) withName(list []named, name string) []named {
	hash := maphash.String(x.seed, name)
	first := sort.Search(len(list), func(i int) bool { return list[i].hash >= hash })
	end := first
	for end < len(list) && list[end].hash == hash {
		end++
	}
	return list[first:end]
}

// typesNamed returns the definitions whose name, without its scopes, is name.
func (x *index) typesNamed(name string) []dwarf.Entry { return x.typesIn(x.allNames(), name) }

// aggregatesNamed is typesNamed for structs, classes and unions.
func (x *index) aggregatesNamed(name string) []dwarf.Entry { return x.typesIn(x.allBasics(), name) }

// localTypesNamed is typesNamed with the types that functions define.
func (x *index) localTypesNamed(name string) []dwarf.Entry {
	return x.typesIn(x.readAll(x.unitWithBodies), name)
}

func (x *index) typesIn(units []*unitIndex, name string) (found []dwarf.Entry) {
	for _, u := range units {
		for _, n := range x.withName(u.types, name) {
			found = append(found, n.ref.Entry())
		}
	}
	return found
}

// qualifiedAs returns the types whose name, with some or all of its scopes, is name.
func qualifiedAs(name string, lookUp func(string) []dwarf.Entry) []dwarf.Entry {
	var found []dwarf.Entry
	// A "::" may lie inside template arguments, so try each as the end of the scopes.
	for rest, more := name, true; more; _, rest, more = strings.Cut(rest, "::") {
		for _, e := range lookUp(rest) {
			if strings.HasSuffix("::"+e.QualifiedName(), "::"+name) {
				found = append(found, e)
			}
		}
	}
	return found
}

// maxDefinitions is how many definitions of a declared type are compared.
const maxDefinitions = 16

// definition returns what a declaration stands for, unless the units disagree about it.
func (x *index) definition(declared dwarf.Entry) dwarf.Ref {
	name := declared.QualifiedName()
	return x.definitions.Get(name, func() dwarf.Ref {
		var first dwarf.Entry
		compared := 0
		for _, e := range x.aggregatesNamed(declared.Name()) {
			if e.QualifiedName() != name {
				continue
			}
			if !first.Valid() {
				first = e
			} else if number(e, dwarf.AttrByteSize) != number(first, dwarf.AttrByteSize) || firstMember(e) != firstMember(first) {
				return dwarf.Ref{}
			}
			compared++
			if compared == maxDefinitions {
				break
			}
		}
		return first.Ref
	})
}

func firstMember(e dwarf.Entry) string {
	for child := range e.Children {
		if child.Tag() == dwarf.TagMember && !child.Value(dwarf.AttrDeclaration).Flag() {
			return child.Name()
		}
	}
	return ""
}

// external returns the variable with a symbol's name, from the given unit if it has one.
func (x *index) external(u *dwarf.Unit, symbol string) dwarf.Ref {
	symbol, _, _ = strings.Cut(symbol, "@")
	if u.Language() == dwarf.LanguageC && strings.Contains(symbol, ".") {
		return dwarf.Ref{} // The compiler made the name, as for gcc's CSWTCH.12.
	}
	if found := x.withName(x.unit(u).externals, symbol); len(found) > 0 {
		return found[0].ref
	}
	for _, other := range x.allNames() {
		if found := x.withName(other.externals, symbol); len(found) > 0 {
			return found[0].ref
		}
	}
	return dwarf.Ref{}
}

// function returns a unit's first entry for the function with a symbol's name.
func (x *index) function(u *dwarf.Unit, symbol string) dwarf.Ref {
	return x.functions.Get(u, func() map[string]dwarf.Ref {
		found := map[string]dwarf.Ref{}
		w := u.Root().Walk()
		for w.Next() {
			if w.Entry.Tag() == dwarf.TagSubprogram {
				if name := symbolName(w.Entry); !found[name].Valid() {
					found[name] = w.Entry.Ref
				}
			}
		}
		return found
	})[symbol]
}

// lastAtOrBefore returns the items with the greatest address that is not above the given one.
func lastAtOrBefore(list []global, address int64) []global {
	end := sort.Search(len(list), func(i int) bool { return list[i].address > address })
	first := sort.Search(end, func(i int) bool { return list[i].address == list[end-1].address })
	return list[first:end]
}
