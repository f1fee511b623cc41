// Package layout puts cost on data types and their members, and says how a
// type's layout could be improved.
package layout

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/hotlens/hotlens/internal/analysis/sharing"
	"github.com/hotlens/hotlens/internal/binary/module"
	"github.com/hotlens/hotlens/internal/datatype"
	"github.com/hotlens/hotlens/internal/format/object"
	"github.com/hotlens/hotlens/internal/profile"
	"github.com/hotlens/hotlens/internal/query"
)

// Options describe which types to lay out.
type Options struct {
	// Name chooses the types of that name, sampled or not. It may leave out a
	// keyword such as struct, namespaces and template arguments.
	Name string
	// Type chooses exactly one type of Module instead.
	Type   *datatype.Type
	Module *module.Module

	Limit float64 // types below this percentage are left out
	Top   int     // if positive, the most types
}

// Result is the types that one event's samples accessed.
type Result struct {
	Event     profile.Event // its Total is the base of percentages
	CacheLine int64
	// MovesData tells that cost is charged to the instruction before each imprecise sample.
	MovesData bool
	// HasMemoryData tells that samples carry latency or data source.
	HasMemoryData bool
	Types         []*Type // the costliest first
	WhyEmpty      string  // set if there are no Types
	Stats         Stats
}

// Type is a data type of one binary, with the cost of the accesses that have it as their outermost type.
type Type struct {
	// Member stands for the whole type; its Name is empty.
	Member
	Module *module.Module
	Advice Advice
}

// Member is a part of a type.
type Member struct {
	datatype.Member                 // with Offset counted from the start of the outermost type
	Path            []datatype.Step // leads here from the outermost type, as query.DataFilter takes it
	Field           string          // the same as text, such as cells[].count
	// Hole is the number of unused bytes before the member, and Padding that at its own end.
	Hole, Padding int64
	Usage
	// Sites are the instructions that touch this very member and none within it, the costliest first.
	Sites []*Site
	// Members are those of its type, or for an array, of the first element.
	Members []*Member
}

// Build lays out the types that the samples of the view's main event accessed.
func Build(v *query.View, options Options) (*Result, error) {
	event := v.MainEvent()
	b := &builder{View: v, Options: options, touches: v.Touches()}
	b.Result = &Result{Event: v.Events[event], CacheLine: v.CacheLine(), HasMemoryData: v.Samples.Memory != nil}
	b.shared, b.footprints = sync.OnceValue(b.sharedLines), sync.OnceValue(b.measureFootprints)
	b.addUp(event)
	b.Stats = b.statistics()

	wanted, err := b.chooseTypes()
	if err != nil {
		return nil, err
	}
	for _, key := range wanted {
		if v.Err() != nil {
			return nil, v.Err()
		}
		if t := b.layOut(key); query.Percent(t.Cost.Period, b.Event.Total.Period) >= options.Limit {
			b.Types = append(b.Types, t)
		}
	}
	slices.SortStableFunc(b.Types, func(x, y *Type) int {
		return cmp.Or(compareCosts(x.Cost, y.Cost), strings.Compare(x.Type.Name, y.Type.Name), cmp.Compare(x.Module.ID, y.Module.ID))
	})
	if options.Top > 0 {
		b.Types = b.Types[:min(len(b.Types), options.Top)]
	}
	if len(b.Types) == 0 {
		b.Result.WhyEmpty = b.whyEmpty()
	}
	return b.Result, v.Err()
}

// compareCosts puts the greater first.
func compareCosts(a, b profile.Cost) int {
	return cmp.Or(cmp.Compare(b.Period, a.Period), cmp.Compare(b.Samples, a.Samples))
}

type typeKey struct {
	module *module.Module
	typ    *datatype.Type
}

type builder struct {
	*query.View
	Options
	*Result
	touches *query.Touches
	charged []*charge // those with samples, by module and address
	byType  map[typeKey][]*charge
	sampled []typeKey

	shared     func() []*sharing.Line
	footprints func() map[typeKey]*footprint
}

// charge is a touch and its samples.
type charge struct {
	*query.Touch
	Usage
	function *query.Frame
	writers  map[profile.ThreadID]uint64 // samples, if the access writes
}

func (b *builder) addUp(event profile.EventID) {
	charges := make([]*charge, len(b.touches.All))
	b.Event.Total = b.EachOf(event, func(i int, cost profile.Cost) {
		id := b.touches.Of(i)
		if charges[id] == nil {
			touch := &b.touches.All[id]
			charges[id] = &charge{Touch: touch, function: b.AppendSymbols(nil, placeOf(touch))[0]}
		}
		charges[id].addSample(&b.Samples, i, cost)
		b.MovesData = b.MovesData || b.touches.Moves(i)
	})
	b.charged = slices.DeleteFunc(charges, func(c *charge) bool { return c == nil })
	slices.SortFunc(b.charged, func(x, y *charge) int {
		return cmp.Or(cmp.Compare(x.Module.ID, y.Module.ID), cmp.Compare(x.Address, y.Address), compareCosts(x.Cost, y.Cost))
	})
	b.byType = map[typeKey][]*charge{}
	for _, c := range b.charged {
		if key := (typeKey{c.Module, c.Type()}); key.typ != nil {
			if b.byType[key] == nil {
				b.sampled = append(b.sampled, key)
			}
			b.byType[key] = append(b.byType[key], c)
		}
	}
}

func placeOf(t *query.Touch) query.Place {
	if t.Access != nil && t.Access.Reason == query.NoCode && t.Module.Problem() != nil {
		return query.Place{Module: t.Module, Address: t.Address, Symbol: object.NoSymbol}
	}
	return query.Place{Module: t.Module, Address: t.Address, Symbol: t.Module.Symbols().Lookup(t.Address), Found: true}
}

func (c *charge) addSample(samples *profile.Samples, i int, cost profile.Cost) {
	c.Usage.addSample(samples, i, cost, c.Access)
	if c.Type() != nil && c.Access.Write {
		if c.writers == nil {
			c.writers = map[profile.ThreadID]uint64{}
		}
		c.writers[samples.Thread[i]] += cost.Samples
	}
}

func (b *builder) chooseTypes() ([]typeKey, error) {
	switch {
	case b.Type != nil:
		return []typeKey{{b.Module, b.Type}}, nil
	case b.Name == "":
		return b.sampled, nil
	}
	found := slices.DeleteFunc(slices.Clone(b.sampled), func(key typeKey) bool { return !isNamed(key.typ.Name, b.Name) })
	if len(found) > 0 {
		return found, nil
	}
	// The name may be a typedef's, or that of a type with no samples.
	for _, m := range b.UsedModules() {
		if b.ShowsModule(m) && m.DWARF() != nil && b.Analyzer(m) != nil {
			for _, t := range b.Analyzer(m).TypesNamed(b.Name) {
				found = append(found, typeKey{m, t})
			}
		}
	}
	if sampled := slices.DeleteFunc(slices.Clone(found), func(key typeKey) bool { return b.byType[key] == nil }); len(sampled) > 0 {
		return sampled, nil
	} else if len(found) > 0 {
		return found, nil
	}
	var known []string
	for _, key := range b.sampled {
		known = append(known, withoutKeyword(key.typ.Name))
	}
	return nil, fmt.Errorf("no data type is named %q%s", b.Name, cmp.Or(query.Suggest(withoutKeyword(b.Name), known), "; `hotlens report -s type` lists those that were accessed"))
}

func withoutKeyword(name string) string {
	for _, keyword := range [...]string{"struct ", "union ", "class ", "enum "} {
		name = strings.TrimPrefix(name, keyword)
	}
	return name
}

func isNamed(name, wanted string) bool {
	name, wanted = withoutKeyword(name), withoutKeyword(wanted)
	generic, _, _ := strings.Cut(name, "<")
	return slices.ContainsFunc([]string{name, generic}, func(form string) bool {
		return form == wanted || !strings.Contains(strings.TrimSuffix(form, wanted), "<") && (strings.HasSuffix(form, "::"+wanted) || strings.HasSuffix(form, "."+wanted))
	}) || query.ShortTypeName(name) == wanted
}
