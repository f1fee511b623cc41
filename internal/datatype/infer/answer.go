package infer

import (
	"slices"

	"github.com/hotlens/hotlens/internal/base/addr"
	"github.com/hotlens/hotlens/internal/datatype"
	"github.com/hotlens/hotlens/internal/datatype/catalog"
	"github.com/hotlens/hotlens/internal/format/dwarf"
	"github.com/hotlens/hotlens/internal/machine/disasm"
	"github.com/hotlens/hotlens/internal/machine/flow/ssa"
)

// answerer is the last stage. It gives each access its type and field, or the reason why it has none, and changes no fact.
type answerer struct {
	*function
	*scopeTree
	*factTable
	*matcher
	*resolver
}

// answers returns the accesses of instructions that touch memory.
func (an *answerer) answers(asked []int) []datatype.Access {
	accesses := make([]datatype.Access, 0, len(asked))
	tables := map[int]bool{}
	for _, table := range an.Graph.Tables {
		tables[table.Load] = true
	}
	for _, i := range asked {
		in := &an.Graph.Insts[i]
		access := datatype.Access{Address: in.Addr, Size: int(in.Mem.Size), Read: in.Mem.Is(disasm.MemRead), Write: in.Mem.Is(disasm.MemWrite)}
		switch {
		case in.Mem.Present() && an.isCanary(i):
			access.Outcome = datatype.StackCanary
		case in.Mem.Present():
			an.answer(&access, i)
			if access.Outcome == datatype.Unresolved && tables[i] {
				an.answerSynthetic(&access, "(jump table)")
			}
		default:
			access.Write = in.Op == disasm.OpPush || in.Flow == disasm.FlowCall || in.Flow == disasm.FlowTrap
			access.Read = !access.Write
			access.Size = pointerSize
			access.Outcome = datatype.StackOperation
		}
		access.OnStack = access.Outcome >= datatype.StackOperation || an.isOnStack(an.Addresses[i])
		accesses = append(accesses, access)
	}
	return accesses
}

func (an *answerer) answer(access *datatype.Access, inst int) {
	address := an.Addresses[inst]
	views := an.targetsOf(address, inst)
	if address.Node == ssa.Frame {
		views = an.settleSlot(views, inst)
	} else if len(views) > 1 {
		views = an.dropContradicted(views, inst)
	}
	defer an.release(views)
	found, p, reason := an.chooseVariant(views, an.probeAt(inst), address, inst)
	if reason == "" && (found.InBitfield || found.Ambiguous || found.Fit == catalog.FitSeveral) {
		p.Bits = bitTracer{&an.Function}.usedBits(inst)
		found, reason = an.choose(views, p)
	}
	if reason == "" && found.splitsPointer() && (found.isGuess() || address.Node == ssa.Frame && found.rank < rankLive) {
		reason = datatype.BadOffset
	}
	switch {
	case reason == "":
		an.describe(access, &found, views, p)
		if an.isNilCheck(&an.Graph.Insts[inst]) {
			access.Field, access.Path = "", nil // It touches the object, but means no field.
		}
	case an.isOnStack(address) && (an.entry.Valid() || an.Graph.Insts[inst].Writes.Has(an.abi.StackPointer)):
		access.Outcome = datatype.StackOperation
	case address.Node == ssa.Image && (an.isImport(addr.ELF(address.Offset)) || an.calls.at(inst).name != ""):
		an.answerSynthetic(access, "(GOT entry)")
	case an.language == dwarf.LanguageCPlusPlus && an.Graph.Insts[inst].Indirect && reason != datatype.BadOffset && an.isVtableOfUndefined(address):
		an.answerSynthetic(access, "(vtable)")
	case !an.damaged && an.refusedType.Valid() && an.types.IsTooDeep(an.refusedType):
		access.Reason = datatype.TooDeep
	case an.damaged || an.refusedType.Valid():
		access.Reason = datatype.DamagedDWARF
	case !an.entry.Valid() || len(an.variables) == 0 && !an.types.HasTypes(an.entry.Unit()):
		access.Reason = datatype.NoDebugInfo
	case reason == datatype.NoVariable && an.facts[address.Node].isVoid:
		access.Reason = datatype.NoType
	case reason == datatype.NoVariable && address.Node == ssa.Image && !access.Write && !an.isVariable(addr.ELF(address.Offset)):
		access.Reason = datatype.Constant
	default:
		access.Reason = reason
	}
}

// dropContradicted removes a struct that does not fit the pointer's other accesses in the same block,
// if an unrelated one fits them all. Compilers leave stale locations, which fit one access by chance.
func (an *answerer) dropContradicted(views []pointerView, inst int) []pointerView {
	p := an.probeAt(inst)
	for i := 0; i < len(views); i++ {
		var doubted, rival match
		if v := &views[i]; v.rank == rankLive || !v.isWholeStruct() || !an.try(&doubted, v, p) {
			continue
		}
		isBetter := func(w pointerView) bool {
			isRival := w.isWholeStruct() && w.rank >= rankPossible && w.shape.Type != doubted.shape.Type && an.try(&rival, &w, p) && rival.Fit == catalog.FitExact
			return isRival && !an.isSameObject(&rival, &doubted) && an.fitsNeighbours(w, inst) && !an.fitsNeighbours(views[i], inst)
		}
		if slices.ContainsFunc(views, isBetter) {
			views = slices.Delete(views, i, i+1)
			i--
		}
	}
	return views
}

// fitsNeighbours reports whether a view of an instruction's address has a member for each nearby access through the same pointer.
func (an *answerer) fitsNeighbours(v pointerView, inst int) bool {
	block, own := &an.Graph.Blocks[an.Graph.BlockOf(inst)], an.Addresses[inst]
	for i := max(block.First, inst-maxNeighbours); i < min(block.End, inst+maxNeighbours); i++ {
		var m match
		moved := v.plus(an.Addresses[i].Offset - own.Offset)
		if an.Graph.Insts[i].Mem.Present() && an.Addresses[i].Node == own.Node && !an.try(&m, &moved, catalog.Probe{Size: int64(an.Graph.Insts[i].Mem.Size)}) {
			return false
		}
	}
	return true
}

// isVtableOfUndefined reports whether an address is based on the first word of a class that no unit defines.
func (an *answerer) isVtableOfUndefined(address ssa.Value) bool {
	n := &an.Nodes[address.Node]
	if n.Kind != ssa.Load {
		return false
	}
	sources := an.targetsOf(n.A, int(n.Inst))
	defer an.release(sources)
	found, reason := an.choose(sources, catalog.Probe{Size: pointerSize})
	return reason == "" && found.Leaf.Kind == datatype.KindOpaque && found.InLeaf == 0
}

// answerSynthetic names data that the compiler or the linker made, and no source declares.
func (an *answerer) answerSynthetic(access *datatype.Access, name string) {
	access.Outcome, access.Reason = datatype.Typed, ""
	access.Evidence, access.Origin = datatype.EvidenceFlow, datatype.Origin{Kind: datatype.FromConvention}
	access.Type = an.types.Word(name, datatype.KindInteger).Type
}
