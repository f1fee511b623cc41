package layout

import (
	"cmp"
	"maps"
	"slices"

	"github.com/hotlens/hotlens/internal/base/addr"
	"github.com/hotlens/hotlens/internal/datatype"
	"github.com/hotlens/hotlens/internal/machine/disasm"
	"github.com/hotlens/hotlens/internal/machine/flow"
	"github.com/hotlens/hotlens/internal/query"
)

// Advice is what the samples suggest about a type's layout. It assumes that an
// object starts on a cache line, and is worth measuring, not believing.
type Advice struct {
	Reorder *Reorder // nil if there is nothing to gain
	Sharing []Sharing
}

// Sharing is fields on one cache line that different threads write.
type Sharing struct {
	CacheLine int64
	Fields    []Written // by offset
	// IsObserved tells that real addresses show it. Without them it is a guess, since each thread may have an object of its own.
	IsObserved bool
	// IsBetweenObjects tells that the fields lie in neighbouring objects, as in an array with an element for each thread.
	IsBetweenObjects bool
}

// Written is a field and the threads that write it.
type Written struct {
	Field   string
	Offset  int64
	Threads []int32 // ids, ascending
	Samples uint64
}

const (
	// Fewer samples than this are no ground for advice.
	leastSamples = 20
	leastWrites  = 10
	// A function shapes the advice if it has this share of the type's cost.
	leastFunctionPercent = 10
)

func (b *builder) advise(t *Type, charges []*charge) Advice {
	if t.Cost.Samples < leastSamples || !t.Type.HasMembers() {
		return Advice{}
	}
	var advice Advice
	if !b.CanHaveAddresses() {
		advice.Sharing = b.guessSharing(charges)
	} else if b.CanShare() {
		advice.Sharing = observedSharing(b.shared(), t.Type, b.Result.CacheLine)
	}
	if t.Type.Kind == datatype.KindStruct && t.Size > b.Result.CacheLine {
		advice.Reorder = reorder(t.Type, b.findUses(t, charges), b.Result.CacheLine)
	}
	if advice.Reorder != nil && (!b.isOwn(t, charges) || b.staysInCache(t)) {
		advice.Reorder = nil
	}
	if len(advice.Sharing) > 0 && !advice.Sharing[0].IsObserved && !b.isOwn(t, charges) {
		advice.Sharing = nil
	}
	return advice
}

// findUses returns what each hot function touches of a type, the costliest first.
// A field that shares a line with a hot one has few samples of its own, and would
// get them if it were left behind. So every access in a sampled block counts.
func (b *builder) findUses(t *Type, charges []*charge) []use {
	byFunction := map[*query.Frame]*use{}
	for _, c := range charges {
		u := byFunction[c.function]
		if u == nil {
			u = &use{function: c.function}
			byFunction[c.function] = u
		}
		u.cost.Add(c.Cost)
		if _, isBounded := reachOf(c.Access, b.Result.CacheLine); !isBounded {
			u.inLargeArrays.Add(c.Cost)
		}
	}
	var uses []use
	for function, u := range byFunction {
		if query.Percent(u.cost.Period, t.Cost.Period) >= leastFunctionPercent {
			u.accesses = b.warmAccesses(function, t.Type)
			uses = append(uses, *u)
		}
	}
	slices.SortFunc(uses, func(x, y use) int {
		return cmp.Or(compareCosts(x.cost, y.cost), query.CompareFrames(x.function, y.function))
	})
	return uses
}

func (b *builder) warmAccesses(function *query.Frame, t *datatype.Type) []*datatype.Access {
	m := function.Module
	var insts []disasm.Inst
	for _, r := range m.Symbols().Ranges(function.Symbol) {
		insts = m.Decode(insts, r, nil)
	}
	slices.SortFunc(insts, func(x, y disasm.Inst) int { return cmp.Compare(x.Addr, y.Addr) })
	graph := flow.NewGraph(m.Arch().Spec(), insts, function.Address, nil)
	blockAt := func(a addr.ELF) int32 {
		if i, ok := graph.Find(a); ok {
			return graph.BlockOf(i)
		}
		return -1
	}
	// A block with under a hundredth of the hottest one's samples is a rare path.
	const rareShare = 100
	samples, most := map[int32]uint64{}, uint64(0)
	for _, c := range b.charged {
		if c.function == function {
			block := blockAt(c.Address)
			samples[block] += c.Cost.Samples
			most = max(most, samples[block])
		}
	}
	var warm []*datatype.Access
	all := b.Accesses(query.Place{Module: m, Address: function.Address, Found: true}).Accesses
	for i := range all {
		if access := &all[i]; access.Outcome == datatype.Typed && access.Type == t && len(access.Path) > 0 && rareShare*samples[blockAt(access.Address)] >= most {
			warm = append(warm, access)
		}
	}
	return warm
}

// guessSharing looks for two fields on a line, each written by a thread that never
// writes the other. Threads that all write the same fields probably have an object each.
func (b *builder) guessSharing(charges []*charge) []Sharing {
	type field struct {
		Written
		byThread map[[2]int32]uint64 // by process and thread
	}
	byOffset := map[int64]*field{}
	for _, c := range charges {
		for id, samples := range c.writers {
			if byOffset[c.Access.Offset] == nil {
				byOffset[c.Access.Offset] = &field{Written{Field: c.Access.Field, Offset: c.Access.Offset}, map[[2]int32]uint64{}}
			}
			f, thread := byOffset[c.Access.Offset], b.Threads[id]
			f.Samples += samples
			f.byThread[[2]int32{thread.PID, thread.TID}] += samples
		}
	}
	contend := func(x, y *field) bool {
		for one, writes := range x.byThread {
			for other, otherWrites := range y.byThread {
				if one[0] == other[0] && min(writes, otherWrites) >= leastWrites && y.byThread[one] == 0 && x.byThread[other] == 0 {
					return true
				}
			}
		}
		return false
	}
	var found []Sharing
	offsets := slices.Sorted(maps.Keys(byOffset))
	for _, offset := range offsets {
		f, line := byOffset[offset], offset/b.Result.CacheLine
		if !slices.ContainsFunc(offsets, func(other int64) bool {
			return other/b.Result.CacheLine == line && byOffset[other].Field != f.Field && contend(f, byOffset[other])
		}) {
			continue
		}
		for thread := range f.byThread {
			f.Threads = append(f.Threads, thread[1])
		}
		slices.Sort(f.Threads)
		if len(found) == 0 || found[len(found)-1].CacheLine != line {
			found = append(found, Sharing{CacheLine: line})
		}
		found[len(found)-1].Fields = append(found[len(found)-1].Fields, f.Written)
	}
	return found
}
