package perf

import (
	"slices"
	"sort"
	"sync"

	"github.com/hotlens/hotlens/internal/base/addr"
	"github.com/hotlens/hotlens/internal/profile"
)

const (
	forever     = ^uint64(0)
	lastAddress = ^addr.Runtime(0)
)

// mapping puts a module at [start, end) from a moment on.
type mapping struct {
	start, end addr.Runtime
	since      uint64
	offset     addr.Offset // of start
	module     profile.ModuleID
}

// space is the address space of one program image, over all of its life.
// Recordings hold no unmappings, so an address means the last thing mapped there.
type space struct {
	mappings  []mapping // in time order
	parent    *space    // what a fork inherited, as it was at forkedAt
	forkedAt  uint64
	ancestors int // how many parents lead up from it

	// A segment tree over the mappings' bounds, built on the first lookup. Each
	// node lists, in time order, the mappings that cover all of its leaves.
	once   sync.Once
	bounds []addr.Runtime
	nodes  [][]int32
}

// region is a rectangle of addresses and time within which a lookup has one answer.
type region struct {
	start, end  addr.Runtime
	from, until uint64
	bias        addr.Runtime // the runtime address of offset 0
	module      profile.ModuleID
	mapped      bool
}

// holds needs one comparison for each range, since what lies below its start wraps around to a huge number.
func (r *region) holds(pc addr.Runtime, time uint64) bool {
	return pc-r.start < r.end-r.start && time-r.from < r.until-r.from
}

func (r *region) locate(pc addr.Runtime, isReturn bool) profile.Location {
	return profile.Location{Module: r.module, Offset: addr.Offset(pc - r.bias), IsReturn: isReturn}
}

func (s *space) index() {
	for _, m := range s.mappings {
		s.bounds = append(s.bounds, m.start, m.end)
	}
	slices.Sort(s.bounds)
	s.bounds = slices.Compact(s.bounds)
	leaves := len(s.bounds)
	s.nodes = make([][]int32, 2*leaves)
	for i, m := range s.mappings {
		low, _ := slices.BinarySearch(s.bounds, m.start)
		high, _ := slices.BinarySearch(s.bounds, m.end)
		// Climb from both ends of the range. A node whose parent reaches beyond it takes the mapping.
		low, high = low+leaves, high+leaves
		for ; low < high; low, high = (low+1)/2, high/2 {
			if low&1 != 0 {
				s.nodes[low] = append(s.nodes[low], int32(i))
			}
			if high&1 != 0 {
				s.nodes[high-1] = append(s.nodes[high-1], int32(i))
			}
		}
	}
}

// maxAncestors bounds a line of forks in which each maps code and none executes a program.
const maxAncestors = 1000

// find returns the region around an address at a time. s may be nil.
func (s *space) find(pc addr.Runtime, time uint64) region {
	r := region{end: lastAddress, until: forever}
	for depth := 0; s != nil && depth <= maxAncestors; depth++ {
		latest, next := s.lookup(pc, time, &r)
		isOwn := depth == 0 // what was inherited never changes
		if isOwn {
			r.until = next
		}
		if latest != nil {
			if isOwn {
				r.from = latest.since
			}
			r.bias = latest.start - addr.Runtime(latest.offset)
			r.module = latest.module
			r.mapped = true
			break
		}
		time = s.forkedAt
		s = s.parent
	}
	return r
}

// lookup returns the last mapping of an address made by a time, and when the next
// is made. It narrows r to the addresses that have the same history.
func (s *space) lookup(pc addr.Runtime, time uint64, r *region) (latest *mapping, next uint64) {
	s.once.Do(s.index)
	above := sort.Search(len(s.bounds), func(i int) bool { return s.bounds[i] > pc })
	if above < len(s.bounds) {
		r.end = min(r.end, s.bounds[above])
	}
	if above == 0 {
		return nil, forever
	}
	r.start = max(r.start, s.bounds[above-1])
	best, next := int32(-1), forever
	for node := above - 1 + len(s.bounds); node > 0; node /= 2 {
		covering := s.nodes[node]
		later := sort.Search(len(covering), func(i int) bool { return s.mappings[covering[i]].since > time })
		if later > 0 {
			best = max(best, covering[later-1])
		}
		if later < len(covering) {
			next = min(next, s.mappings[covering[later]].since)
		}
	}
	if best < 0 {
		return nil, next
	}
	return &s.mappings[best], next
}

// view is one worker's window on a space, which remembers the regions it met last.
type view struct {
	space    *space
	unmapped profile.ModuleID // stands for the addresses that nothing is mapped at
	regions  [8]region
	latest   uint8
	oldest   uint8
}

func (v *view) last() *region { return &v.regions[v.latest%uint8(len(v.regions))] }

func (v *view) at(pc addr.Runtime, time uint64) *region {
	if r := v.last(); r.holds(pc, time) {
		return r
	}
	return v.search(pc, time)
}

func (v *view) search(pc addr.Runtime, time uint64) *region {
	for i := range v.regions {
		if v.regions[i].holds(pc, time) {
			v.latest = uint8(i)
			return &v.regions[i]
		}
	}
	v.latest = v.oldest
	v.oldest = (v.oldest + 1) % uint8(len(v.regions))
	r := v.last()
	*r = v.space.find(pc, time)
	if !r.mapped {
		r.module = v.unmapped
	}
	return r
}
