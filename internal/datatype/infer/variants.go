package infer

import (
	"slices"

	"github.com/hotlens/hotlens/internal/datatype"
	"github.com/hotlens/hotlens/internal/datatype/catalog"
	"github.com/hotlens/hotlens/internal/machine/disasm"
	"github.com/hotlens/hotlens/internal/machine/flow/ssa"
)

// Bounds on the search for the variant that a Rust enum has at an instruction.
const (
	maxVariants         = 64
	maxTagReads         = 4
	maxSimulationEffort = 1 << 20 // instructions, for a whole function
)

// chooseVariant is choose, but settles between the variants of an enum by the tests of its discriminant that lead here.
func (rs *resolver) chooseVariant(views []pointerView, p catalog.Probe, address ssa.Value, inst int) (match, catalog.Probe, datatype.Reason) {
	found, reason := rs.choose(views, p)
	enum := found.Leaf
	if reason != "" || !found.Ambiguous || enum.Kind != datatype.KindEnum || len(enum.Members) > maxVariants {
		return found, p, reason
	}
	tag := slices.IndexFunc(enum.Members, func(m datatype.Member) bool { return m.Role == datatype.RoleDiscriminant })
	if tag < 0 {
		return found, p, reason
	}
	narrowed := p
	narrowed.Enum, narrowed.Variants = enum.Type, ^uint64(0)
	tagAddress, reads := address.Plus(enum.Members[tag].Offset-found.InLeaf), 0
	for _, i := range rs.variantFinder.readersOf(tagAddress) {
		if i != inst && reads < maxTagReads && rs.Dominates(i, inst) {
			narrowed.Variants &= rs.variantFinder.variantsAfter(i, enum, tag)[rs.Graph.BlockOf(inst)]
			reads++
		}
	}
	if reads == 0 && address == tagAddress {
		narrowed.Variants = 1 << tag
	}
	if better, reason := rs.choose(views, narrowed); reason == "" {
		return better, narrowed, ""
	}
	return found, p, ""
}

// variantFinder tells which variants of a Rust enum can reach a block. It reads only the code.
type variantFinder struct {
	*function
	readers  map[ssa.Value][]int // of each address, once asked for
	variants map[int][]uint64    // see variantsAfter
	effort   int                 // instructions simulated so far
}

func (vf *variantFinder) readersOf(address ssa.Value) []int {
	if vf.readers == nil {
		vf.readers = map[ssa.Value][]int{}
		for i, address := range vf.Addresses {
			if vf.Graph.Insts[i].Mem.Is(disasm.MemRead) {
				vf.readers[address] = append(vf.readers[address], i)
			}
		}
	}
	return vf.readers[address]
}

// variantsAfter returns, for each block, the members of an enum with which it
// can be reached from an instruction that reads the discriminant.
func (vf *variantFinder) variantsAfter(read int, enum *catalog.Shape, tag int) []uint64 {
	if vf.variants == nil {
		vf.variants = map[int][]uint64{}
	}
	if known := vf.variants[read]; known != nil {
		return known
	}
	masks := make([]uint64, len(vf.Graph.Blocks))
	for i := range enum.Members {
		if i == tag {
			continue
		}
		t := simulation{variantFinder: vf, read: read, tag: enum.TagOf(i), states: map[int32]knownValues{}}
		complete := t.run()
		for b := range masks {
			if _, reached := t.states[int32(b)]; reached || !complete || int32(b) == vf.Graph.BlockOf(read) {
				masks[b] |= 1 << i
			}
		}
	}
	vf.variants[read] = masks
	return masks
}
