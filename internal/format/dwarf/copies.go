package dwarf

import (
	"slices"
	"sort"

	"github.com/hotlens/hotlens/internal/base/addr"
	"github.com/hotlens/hotlens/internal/base/parallel"
)

// InlinedCopy is one place where a function was inlined.
type InlinedCopy struct {
	Name, LinkageName string
	Function          Ref // as in a Frame
	Ranges            []addr.Range
	CallFile          string
	CallLine          int
}

// inlinedFunction is a function that one unit has inlined, and where its calls are in that unit.
type inlinedFunction struct {
	name, linkageName string
	calls             []uint64 // offsets of entries
}

// InlinedCopies returns the copies of the functions that match, in file order.
// The first call reads all units. It works on all cores, so match is called concurrently.
func (d *Data) InlinedCopies(match func(name, linkageName string) bool) []InlinedCopy {
	units, byUnit := d.Units(), d.inlined.Get(d.findInlined)
	found := make([][]InlinedCopy, len(units))
	parallel.Each(len(units), func(_, i int) {
		var calls []uint64
		for _, function := range byUnit[i] {
			if match(function.name, function.linkageName) {
				calls = append(calls, function.calls...)
			}
		}
		slices.Sort(calls)
		for _, offset := range calls {
			e := Ref{units[i].Full(), offset}.Entry()
			if ranges := slices.Collect(e.Ranges); len(ranges) > 0 && d.isLive(e, ranges[0].Start) {
				call := describeCall(e)
				found[i] = append(found[i], InlinedCopy{call.Name, call.LinkageName, call.Function, ranges, call.File, call.Line})
			}
		}
	})
	return slices.Concat(found...)
}

// findInlined returns the inlined functions of each unit.
func (d *Data) findInlined() [][]inlinedFunction {
	d.loadFrameSections()
	units := d.Units()
	byUnit := make([][]inlinedFunction, len(units))
	parallel.Each(len(units), func(_, i int) {
		if units[i].typeOffset != 0 {
			return
		}
		indexOf := map[Ref]int{}
		w := units[i].Full().Root().Walk()
		for w.Next() {
			e := w.Entry
			if e.abbrev.tag != TagInlinedSubroutine {
				continue
			}
			origin := e.Value(AttrAbstractOrigin).Ref()
			at, known := indexOf[origin]
			if !known {
				at, indexOf[origin] = len(byUnit[i]), len(byUnit[i])
				linkageName := Frame{LinkageName: e.LinkageName(), Function: e.abstract()}.SharedLinkageName()
				byUnit[i] = append(byUnit[i], inlinedFunction{name: e.Name(), linkageName: linkageName})
			}
			byUnit[i][at].calls = append(byUnit[i][at].calls, e.offset)
		}
	})
	return byUnit
}

// isLive reports whether an inlined copy lies in the function that Frames finds
// at its address, and not in a duplicate that the linker dropped.
func (d *Data) isLive(e Entry, pc addr.ELF) bool {
	if u := d.UnitAt(pc); u == nil || u.Full() != e.unit {
		return false
	}
	tree := e.unit.functionAt(pc).inlines()
	if tree == nil {
		return false
	}
	i := sort.Search(len(tree.nodes), func(i int) bool { return tree.nodes[i].offset >= e.offset })
	return i < len(tree.nodes) && tree.nodes[i].offset == e.offset
}
