package datatype

import (
	"slices"

	"github.com/hotlens/hotlens/internal/machine/disasm"
	"github.com/hotlens/hotlens/internal/machine/flow/ssa"
)

// Bounds on the search for the variant that a Rust enum has at an instruction.
const (
	maxVariants    = 64
	maxTagReads    = 4
	maxTrialEffort = 1 << 20 // instructions, for a whole function
)

// chooseVariant is choose, but settles between the variants of an enum by the tests of its discriminant that lead here.
func (a *analysis) chooseVariant(views []view, p probe, address ssa.Value, inst int) (match, probe, Reason) {
	found, reason := a.choose(views, p)
	enum := found.leaf
	if reason != "" || !found.ambiguous || enum.Kind != KindEnum || len(enum.Members) > maxVariants {
		return found, p, reason
	}
	tag := slices.IndexFunc(enum.Members, func(m Member) bool { return m.Role == RoleDiscriminant })
	if tag < 0 {
		return found, p, reason
	}
	narrowed := p
	narrowed.enum, narrowed.variants = enum.Type, ^uint64(0)
	tagAddress, reads := address.Plus(enum.Members[tag].Offset-found.within), 0
	for _, i := range a.readersOf(tagAddress) {
		if i != inst && reads < maxTagReads && a.Dominates(i, inst) {
			narrowed.variants &= a.variantsAfter(i, enum, tag)[a.Graph.BlockOf(inst)]
			reads++
		}
	}
	if reads == 0 && address == tagAddress {
		narrowed.variants = 1 << tag
	}
	if better, reason := a.choose(views, narrowed); reason == "" {
		return better, narrowed, ""
	}
	return found, p, ""
}

func (a *analysis) readersOf(address ssa.Value) []int {
	if a.readers == nil {
		a.readers = map[ssa.Value][]int{}
		for i, address := range a.Addresses {
			if a.Graph.Insts[i].Mem.Is(disasm.MemRead) {
				a.readers[address] = append(a.readers[address], i)
			}
		}
	}
	return a.readers[address]
}

// variantsAfter returns, for each block, the members of an enum with which it
// can be reached from an instruction that reads the discriminant.
func (a *analysis) variantsAfter(read int, enum *shape, tag int) []uint64 {
	if a.variants == nil {
		a.variants = map[int][]uint64{}
	}
	if known := a.variants[read]; known != nil {
		return known
	}
	masks := make([]uint64, len(a.Graph.Blocks))
	for i := range enum.Members {
		if i == tag {
			continue
		}
		t := trial{analysis: a, read: read, tag: enum.tagOf(i), states: map[int32]machine{}}
		complete := t.run()
		for b := range masks {
			if _, reached := t.states[int32(b)]; reached || !complete || int32(b) == a.Graph.BlockOf(read) {
				masks[b] |= 1 << i
			}
		}
	}
	a.variants[read] = masks
	return masks
}

// tagOf returns a value of the discriminant that selects a member.
func (s *shape) tagOf(member int) int64 {
	if tag := s.tags[member]; tag != nil {
		return *tag
	}
	// This variant keeps a field there, with any value that is no other's tag.
	value := int64(1)
	for slices.ContainsFunc(s.tags, func(tag *int64) bool { return tag != nil && *tag == value }) {
		value--
		if value < 0 {
			return 1 << 12
		}
	}
	return value
}
