package explain

import (
	"fmt"

	"github.com/hotlens/hotlens/internal/machine/disasm"
	"github.com/hotlens/hotlens/internal/machine/loop"
)

// StridedAccess is time in accesses that lie a cache line or more apart.
const StridedAccess Kind = "strided_access"

func stridedAccessKind() kind {
	return kind{name: StridedAccess, needsTime: true, find: func(q *inquiry) { q.examineLoops(q.judgeStrides) }}
}

func (q *inquiry) judgeStrides(l *hotLoop) *verdict {
	// The outer loop of a walk by rows has a long stride too, and is as it should be.
	if l.loops.Loops[l.id].HasInner {
		return nil
	}
	culprits, share := l.blamedOn(l.accesses(func(a loop.Access) bool {
		wastesLines := a.Pattern == loop.Stride && a.Spacing >= q.CacheLine() && l.isSparse(a)
		return wastesLines || a.Pattern == loop.RunTimeStride || l.throughArray(a) == toColumn
	}))
	// Stores that miss fill the store buffer, and then it is any access that has to wait.
	const leastAtStores, leastAtAll = 15, 75
	_, atAll := l.blamedOn(l.accesses(func(a loop.Access) bool { return a.Pattern <= loop.RunTimeStride }))
	stores := culprits.where(func(h *hit) bool { return l.Insts[l.blamed[h]].Mem.Is(disasm.MemWrite) })
	if fillsBuffer := stores.percentOf(l.hits) >= leastAtStores && atAll >= leastAtAll; share < majority && fillsBuffer {
		share = atAll
	}
	if share < majority || l.length().iterations < leastForStrides {
		return nil
	}
	access := l.accessAt(l.dearest(culprits))
	v := &verdict{kind: StridedAccess, title: "Strided access", culprits: culprits}
	v.evidence = fmt.Sprintf("%.0f%% of the loop's time is at accesses such as %s", share, l.quote(access.Inst))
	const swapLoops = "Swap the loops so that the inner one walks along a row, or work on tiles that fit the cache."
	switch access.Pattern {
	case loop.Indirect:
		v.evidence += ", which takes the same element of a different row each time."
		v.advice.general = swapLoops
		return v
	case loop.RunTimeStride:
		v.evidence += ", whose stride is only known at run time. So much waiting suggests that it is long."
		v.advice.general = "If the loop walks down a column, swap the loops so that the inner one walks along a row. Otherwise work on one cache-sized part of the array at a time."
		return v
	}
	v.evidence += fmt.Sprintf(", which moves on by %d bytes each time, and so fetches a cache line for %s.", access.Spacing, counted(int(l.Insts[access.Inst].Mem.Size), "byte"))
	switch data := q.touchedBy(l.hotFunction, culprits); {
	case data.Type != nil && data.Size == access.Spacing:
		v.evidence += fmt.Sprintf(" The loop waits for %s.", data)
		v.advice.general = "Keep the fields that this loop needs in an array of their own, or move the others out of the struct."
		v.command, v.field = []string{"annotate", "--data-type=" + data.Name}, data.dearest
	case data.isKnown:
		v.advice.general = swapLoops
	default:
		v.advice.general = swapLoops + " If the elements are structs, keep this field in an array of its own."
	}
	return v
}

// isSparse reports whether the accesses that keep step with one leave most of the bytes between them unused.
func (l *hotLoop) isSparse(a loop.Access) bool {
	used := map[disasm.Mem]bool{}
	var bytes int64
	for _, other := range l.Accesses {
		m := l.Insts[other.Inst].Mem
		m.Flags = 0
		if other.Pattern == loop.Stride && other.Stride == a.Stride && !used[m] {
			used[m] = true
			bytes += int64(m.Size)
		}
	}
	return 2*bytes < max(a.Stride, -a.Stride)
}
