package dwarf

import (
	"cmp"
	"slices"

	"github.com/hotlens/hotlens/internal/base/addr"
)

// maxSpans bounds one table of ranges, since many entries can share one long list.
const maxSpans = 1 << 23

// span gives a range to an item, which is a position in some other slice.
type span struct {
	addr.Range
	item int32
}

// spans is sorted and has no overlaps.
type spans []span

// Which item keeps an address that several claim.
const (
	firstWins int32 = -1
	lastWins  int32 = 1
)

// flatten sorts the spans that items claim, and cuts them so that each address has only its winner.
func flatten(claims []span, winner int32) spans {
	slices.SortFunc(claims, func(a, b span) int { return cmp.Compare(a.Start, b.Start) })
	overlap := false
	for i := 1; i < len(claims) && !overlap; i++ {
		overlap = claims[i].Start < claims[i-1].End
	}
	if !overlap {
		return claims
	}
	flat := make(spans, 0, len(claims))
	open := spanHeap{winner: winner}
	for at := addr.ELF(0); len(claims) > 0 || len(open.spans) > 0; {
		if len(open.spans) == 0 {
			at = claims[0].Start
		}
		for ; len(claims) > 0 && claims[0].Start <= at; claims = claims[1:] {
			open.push(claims[0])
		}
		best := open.spans[0]
		if best.End <= at {
			open.pop()
			continue
		}
		best.Start = at
		if len(claims) > 0 {
			best.End = min(best.End, claims[0].Start)
		}
		if last := len(flat) - 1; last >= 0 && flat[last].item == best.item && flat[last].End == at {
			flat[last].End = best.End
		} else {
			flat = append(flat, best)
		}
		at = best.End
	}
	return flat
}

// find returns the item that holds an address, or -1.
func (s spans) find(pc addr.ELF) int {
	low, high := 0, len(s)
	for low < high {
		if middle := (low + high) / 2; s[middle].End <= pc {
			low = middle + 1
		} else {
			high = middle
		}
	}
	if low == len(s) || s[low].Start > pc {
		return -1
	}
	return int(s[low].item)
}

// spanHeap keeps the winning span first. container/heap would allocate for each span.
type spanHeap struct {
	spans  []span
	winner int32
}

func (h *spanHeap) beats(i, j int) bool { return h.spans[i].item*h.winner > h.spans[j].item*h.winner }

func (h *spanHeap) push(s span) {
	h.spans = append(h.spans, s)
	for i := len(h.spans) - 1; i > 0 && h.beats(i, (i-1)/2); i = (i - 1) / 2 {
		h.spans[i], h.spans[(i-1)/2] = h.spans[(i-1)/2], h.spans[i]
	}
}

func (h *spanHeap) pop() {
	last := len(h.spans) - 1
	h.spans[0] = h.spans[last]
	h.spans = h.spans[:last]
	for i, child := 0, 1; child < last; i, child = child, 2*child+1 {
		if child+1 < last && h.beats(child+1, child) {
			child++
		}
		if !h.beats(child, i) {
			return
		}
		h.spans[i], h.spans[child] = h.spans[child], h.spans[i]
	}
}

// appendSpans claims the ranges of an entry for an item.
func appendSpans(claims []span, e Entry, item int) []span {
	if len(claims) >= maxSpans {
		return claims
	}
	for r := range e.Ranges {
		claims = append(claims, span{r, int32(item)})
	}
	return claims
}
