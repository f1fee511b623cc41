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

// InlinedCopies returns the copies of the functions that match, in file order.
// It reads all units on all cores, so match is called concurrently.
func (d *Data) InlinedCopies(match func(name, linkageName string) bool) []InlinedCopy {
	d.loadFrameSections()
	units := d.Units()
	found := make([][]InlinedCopy, len(units))
	parallel.Each(len(units), func(_, i int) {
		if units[i].typeOffset != 0 {
			return
		}
		matches := map[Ref]bool{}
		for w := units[i].Full().Root().Walk(); w.Next(); {
			e := w.Entry
			if e.abbrev.tag != TagInlinedSubroutine {
				continue
			}
			origin := e.Value(AttrAbstractOrigin).Ref()
			matched, known := matches[origin]
			if !known {
				matched = match(e.Name(), e.LinkageName())
				matches[origin] = matched
			}
			if !matched {
				continue
			}
			if ranges := slices.Collect(e.Ranges); len(ranges) > 0 && d.isLive(e, ranges[0].Start) {
				call := describeCall(e)
				found[i] = append(found[i], InlinedCopy{call.Name, call.LinkageName, call.Function, ranges, call.File, call.Line})
			}
		}
	})
	return slices.Concat(found...)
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
