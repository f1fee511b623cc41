package repair

import (
	"math"
	"sync/atomic"

	"github.com/hotlens/hotlens/internal/base/addr"
	"github.com/hotlens/hotlens/internal/binary/unwind"
	"github.com/hotlens/hotlens/internal/profile"
)

// A large recording has hundreds of thousands of distinct addresses, in only thousands of
// functions. So linkage is worked out for a whole function at once, and kept for each byte.

const (
	pageSize     = 4096
	bitsPerByte  = 2 // enough for Linked, Unlinked and Clobbered; 0 stands for not yet known
	bytesPerWord = 64 / bitsPerByte
	// maxSpan bounds the bytes that one damaged row of call frame information can have filled in.
	maxSpan = 4 << 20
)

type linkagePage [pageSize / bytesPerWord]atomic.Uint64

type pageKey struct {
	module profile.ModuleID
	number uint32 // code lies far below the 16 TB that this can count
}

// recentPage spares most lookups the shared map and its lock.
type recentPage struct {
	key  pageKey
	page *linkagePage
}

// Linkage says what the frame pointer holds at a location.
func (r *Repairer) Linkage(l profile.Location) unwind.Linkage {
	at := l.Instruction()
	if !isExaminable(r.modules.At(l.Module)) || at/pageSize > math.MaxUint32 {
		return unwind.Opaque
	}
	if page := r.findPage(l.Module, at); page != nil && page.get(at) != unwind.Opaque {
		return page.get(at)
	}
	if linkage, known := r.bare.Find(l); known {
		return linkage
	}
	point, linkage := r.pointAt(l), unwind.Opaque
	r.spans = point.AppendSpans(r.spans[:0])
	for _, span := range r.spans {
		r.setLinkage(l.Module, span)
		if span.Start <= at && at < span.End {
			linkage = span.Linkage
		}
	}
	if linkage != unwind.Opaque {
		return linkage
	}
	linkage = point.BareLinkage()
	if linkage != unwind.Opaque { // which is quickly seen again
		r.bare.Add(l, linkage)
	}
	return linkage
}

// findPage returns nil if nothing is known of the page yet.
func (r *Repairer) findPage(module profile.ModuleID, at addr.Offset) *linkagePage {
	const spread = 1021 // a prime, which keeps the first pages of different modules apart
	key := pageKey{module, uint32(at / pageSize)}
	recent := &r.recentPages[(key.number+spread*uint32(module))%uint32(len(r.recentPages))]
	if recent.key != key || recent.page == nil {
		recent.key = key
		recent.page, _ = r.pages.Find(key)
	}
	return recent.page
}

func (p *linkagePage) get(at addr.Offset) unwind.Linkage {
	word := p[at%pageSize/bytesPerWord].Load()
	return unwind.Linkage(word >> (at % bytesPerWord * bitsPerByte) & (1<<bitsPerByte - 1))
}

func (r *Repairer) setLinkage(module profile.ModuleID, span unwind.Span) {
	if span.End-span.Start > maxSpan {
		return
	}
	repeated := uint64(span.Linkage) * 0x5555_5555_5555_5555 // in every two bits
	var page *linkagePage
	for at := span.Start; at < span.End; {
		if page == nil || at%pageSize == 0 {
			page = r.findPage(module, at)
		}
		if page == nil {
			page = r.pages.Get(pageKey{module, uint32(at / pageSize)}, func() *linkagePage { return new(linkagePage) })
		}
		count := min(bytesPerWord-at%bytesPerWord, span.End-at)
		mask := (uint64(1)<<(count*bitsPerByte) - 1) << (at % bytesPerWord * bitsPerByte)
		page[at%pageSize/bytesPerWord].Or(repeated & mask)
		at += count
	}
}
