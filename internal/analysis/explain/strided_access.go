package explain

import (
	"fmt"

	"github.com/hotlens/hotlens/internal/machine/disasm"
	"github.com/hotlens/hotlens/internal/machine/loop"
)

// StridedAccess is time in accesses that lie a cache line or more apart.
const StridedAccess Kind = "strided_access"

func stridedAccessKind() kind {
	return kind{name: StridedAccess, needsTime: true, find: func(q *inquiry) {
		q.examineLoops(func(l *hotLoop) *verdict { return judgeStrides(l, q.CacheLine()) })
	}}
}

func judgeStrides(l *hotLoop, cacheLine int64) *verdict {
	// The outer loop of a walk by rows has a long stride too, and is as it should be.
	if l.loops.Loops[l.id].HasInner {
		return nil
	}
	culprits, share := l.blamedOn(l.accesses(func(a loop.Access) bool {
		wastesLines := a.Pattern == loop.Stride && a.Spacing >= cacheLine && l.isSparse(a)
		return wastesLines || a.Pattern == loop.RunTimeStride || l.throughArray(a) == toColumn
	}))
	if share < majority {
		return nil
	}
	access := l.accessAt(l.dearest(culprits))
	v := &verdict{kind: StridedAccess, title: "Strided access", culprits: culprits}
	v.evidence = fmt.Sprintf("%.0f%% of the loop's time is at accesses such as %s", share, l.quote(access.Inst))
	const (
		swapLoops = "Swap the loops so that the inner one walks along a row, or work on tiles that fit the cache."
		// From this size on, an element is more likely a row than a struct.
		rowSize = 1024
	)
	switch size := l.Insts[access.Inst].Mem.Size; {
	case access.Pattern == loop.Indirect:
		v.evidence += ", which takes the same element of a different row each time."
		v.advice.general = swapLoops
	case access.Pattern == loop.RunTimeStride:
		v.evidence += ", which moves on by a stride that is only known at run time. So much waiting means that the stride is long."
		v.advice.general = swapLoops
	case access.Spacing >= rowSize:
		v.evidence += fmt.Sprintf(", which uses %d bytes in every %d. Each fetches a cache line of its own.", size, access.Spacing)
		v.advice.general = swapLoops + " If the elements are structs, give this field an array of its own."
	default:
		v.evidence += fmt.Sprintf(", which uses %d bytes in every %d. Each fetches a cache line of its own.", size, access.Spacing)
		v.advice.general = "Give the fields that this loop needs an array of their own, or move the others out of the struct. If the elements are rows, swap the loops."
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
