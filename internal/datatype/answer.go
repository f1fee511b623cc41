package datatype

import (
	"slices"
	"strings"

	"github.com/hotlens/hotlens/internal/base/addr"
	"github.com/hotlens/hotlens/internal/format/dwarf"
	"github.com/hotlens/hotlens/internal/machine/disasm"
	"github.com/hotlens/hotlens/internal/machine/flow/ssa"
)

// answers returns the accesses of instructions that touch memory.
func (a *analysis) answers(asked []int) []Access {
	accesses := make([]Access, 0, len(asked))
	tables := map[int]bool{}
	for _, table := range a.graph.Tables {
		tables[table.Load] = true
	}
	for _, i := range asked {
		in := &a.graph.Insts[i]
		access := Access{Address: in.Addr, Size: int(in.Mem.Size), Read: in.Mem.Is(disasm.MemRead), Write: in.Mem.Is(disasm.MemWrite)}
		switch {
		case in.Mem.Present() && a.isCanary(i):
			access.Outcome = StackCanary
		case in.Mem.Present():
			if a.answer(&access, i); access.Outcome == Unresolved && tables[i] {
				a.answerSynthetic(&access, "(jump table)")
			}
		default:
			access.Write = in.Op == disasm.OpPush || in.Flow == disasm.FlowCall || in.Flow == disasm.FlowTrap
			access.Size, access.Read, access.Outcome = pointerSize, !access.Write, StackOperation
		}
		access.onStack = access.Outcome >= StackOperation || a.isOnStack(a.Addresses[i])
		accesses = append(accesses, access)
	}
	return accesses
}

func (a *analysis) answer(access *Access, inst int) {
	address := a.Addresses[inst]
	views := a.targetsOf(address, inst)
	defer a.release(views)
	found, p, reason := a.chooseVariant(views, a.probeAt(inst), address, inst)
	if reason == "" && (found.inBitfield || found.ambiguous || found.fit == fitSeveral) {
		p.bits = a.usedBits(inst)
		found, reason = a.choose(views, p)
	}
	switch {
	case reason == "":
		if a.describe(access, &found, views, p); a.isNilCheck(&a.Graph.Insts[inst]) {
			access.Field, access.Path = "", nil // It touches the object, but means no field.
		}
	case a.isOnStack(address) && (a.entry.Valid() || a.Graph.Insts[inst].Writes.Has(a.abi.StackPointer)):
		access.Outcome = StackOperation
	case address.Node == ssa.Image && (a.isImport(addr.ELF(address.Offset)) || a.calls[inst].name != ""):
		a.answerSynthetic(access, "(GOT entry)")
	case a.language == dwarf.LanguageCPlusPlus && a.Graph.Insts[inst].Indirect && reason != BadOffset && a.isVtableOfUndefined(address):
		a.answerSynthetic(access, "(vtable)")
	case a.damaged || a.badTypes:
		access.Reason = DamagedDWARF
	case !a.entry.Valid() || len(a.variables) == 0 && a.hasNoTypes():
		access.Reason = NoDebugInfo
	case reason == NoVariable && a.facts[address.Node].isVoid:
		access.Reason = NoType
	case reason == NoVariable && address.Node == ssa.Image && !access.Write && !a.isVariable(addr.ELF(address.Offset)):
		access.Reason = Constant
	default:
		access.Reason = reason
	}
}

// isVtableOfUndefined reports whether an address is based on the first word of a class that no unit defines.
func (a *analysis) isVtableOfUndefined(address ssa.Value) bool {
	n := &a.Nodes[address.Node]
	if n.Kind != ssa.Load {
		return false
	}
	sources := a.targetsOf(n.A, int(n.Inst))
	defer a.release(sources)
	found, reason := a.choose(sources, probe{size: pointerSize})
	return reason == "" && found.leaf.Kind == KindOpaque && found.within == 0
}

func (a *analysis) isOnStack(address ssa.Value) bool {
	views := a.facts[address.Node].views
	return address.Node == ssa.Frame || len(views) > 0 && views[0].space == ssa.Frame
}

// hasNoTypes reports whether the function's unit has only lines and names, as with -g1.
func (a *analysis) hasNoTypes() bool { return len(a.index.unitWithBodies(a.entry.Unit()).types) == 0 }

func (a *analysis) isImport(slot addr.ELF) bool {
	_, imported := a.binary.ImportAt(slot)
	_, threaded := a.binary.ThreadSlotAt(slot)
	return imported || threaded
}

func (a *analysis) isVariable(at addr.ELF) bool {
	name, _, ok := a.binary.DataSymbolAt(at)
	return ok && !strings.HasPrefix(name, "$") && !strings.HasPrefix(name, "go:") && !strings.HasPrefix(name, "type:") // Go's literals
}

func (a *analysis) answerSynthetic(access *Access, name string) {
	access.Outcome, access.Reason, access.Evidence, access.origin = Typed, "", EvidenceFlow, origin{kind: fromConvention}
	access.Type = a.types.word(name, KindInteger).Type
}

// probeAt describes an instruction's access.
func (a *analysis) probeAt(inst int) probe {
	in := &a.Graph.Insts[inst]
	p := probe{size: int64(in.Mem.Size)}
	if in.Mem.Is(disasm.MemPair) {
		p.size /= 2
	}
	if in.Mem.Is(disasm.MemPrefetch) || a.isNilCheck(in) {
		p.size = 0
	}
	switch {
	case p.size > pointerSize:
	case (in.Reads|in.Writes)&a.arch.Vectors != 0:
		p.class = classFloat
	case in.Indirect || in.Op == disasm.OpLoad && p.size == pointerSize && a.facts[a.After(a.Register(in.Dst), inst).Node].isAddress:
		p.class = classPointer
	default:
		p.class = classInteger
	}
	return p
}

// describe fills in an access from the view that explains it.
func (a *analysis) describe(access *Access, inner *match, views []view, p probe) {
	outer := a.outermost(inner, views, p)
	a.record = true
	a.locate(inner.shape, inner.probe)
	a.encloses(outer.shape, outer.probe.offset-inner.probe.offset, inner.shape.Type)
	a.record = false
	if len(a.path) > 0 {
		access.Path = slices.Clone(a.path)
		slices.Reverse(access.Path)
	}
	access.Outcome, access.Evidence, access.origin = Typed, max(inner.evidence, outer.evidence), outer.origin
	if outer.rank == rankElsewhere && len(views) > 1 {
		access.Evidence = EvidenceInferred
	}
	access.Type, access.Offset = outer.shape.Type, outer.probe.offset-outer.skipped
	for access.Type.Kind == KindArray && access.Type.Elem.Size > 0 {
		access.Type = access.Type.Elem
		access.Offset %= access.Type.Size
	}
	access.Field = fieldName(access.Path)
	if inner.either {
		access.Field += "|" + a.fieldAfter(&outer, inner.probe.stride, p.size)
	} else if size := int64(access.Size); size == 2*inner.leaf.Size && inner.within == 0 && !inner.ambiguous && !inner.inBitfield {
		// The access is exactly two fields, as by ldp or a vector load.
		if second := a.fieldAfter(&outer, size/2, size/2); second != "" && second != access.Field {
			access.Field += "+" + second
		}
	}
	if inner.ambiguous && inner.leaf.Kind != KindEnum {
		if names := a.alternatives(inner); access.Field == "" {
			access.Field = strings.Join(names, "|")
		} else if len(names) > 0 {
			access.Field += ".{" + strings.Join(names, "|") + "}"
		}
	}
}

// fieldAfter returns the field that an access of a size fits exactly, at some distance after a match.
func (a *analysis) fieldAfter(outer *match, distance, size int64) string {
	p := outer.probe
	if p.offset, p.size = p.offset+distance, size; p.offset+size > outer.shape.Size {
		return ""
	}
	a.record = true
	found := a.locate(outer.shape, p)
	a.record = false
	if found.fit != fitExact || found.ambiguous || found.inBitfield || found.inArray != outer.inArray {
		return ""
	}
	slices.Reverse(a.path)
	return fieldName(a.path)
}

// maxAlternatives is the longest list of candidates that still says something.
const maxAlternatives = 6

// alternatives lists the members that an ambiguous access fits equally well.
func (a *analysis) alternatives(m *match) []string {
	var names []string
	p := m.probe
	p.offset, p.stride = m.within, 0
	best := 0
	for i := range m.leaf.Members {
		a.record, a.path, a.steps = true, a.path[:0], 0
		found := a.inMember(m.leaf, i, p)
		a.record = false
		if found.quality() > best {
			best, names = found.quality(), names[:0]
		}
		a.path = append(a.path, Step{m.leaf.Type, i})
		slices.Reverse(a.path)
		if name := fieldName(a.path); found.quality() == best && name != "" {
			names = append(names, name)
		}
	}
	if len(names) > maxAlternatives {
		return nil
	}
	return names
}

// isCanary reports whether an instruction reads the stack protector's guard, or its copy in the frame.
func (a *analysis) isCanary(inst int) bool {
	in, address := &a.Graph.Insts[inst], a.Addresses[inst]
	if address.Node != ssa.Frame {
		return in.Mem.Size == pointerSize && a.isGuard(address, inst)
	}
	value := a.After(a.Slot(address.Offset), inst)
	n := &a.Nodes[value.Node]
	return n.Kind == ssa.Load && n.A.Node != ssa.Frame && a.isGuard(n.A, int(n.Inst))
}

func (a *analysis) isGuard(address ssa.Value, inst int) bool {
	const guardOffset = 0x28 // from %fs in a process, from %gs in the kernel
	var name string
	switch n := &a.Nodes[address.Node]; {
	case a.Graph.Insts[inst].Mem.Segment != disasm.SegmentNone && !address.Computed() && address.Offset == guardOffset:
		return true
	case address.Node == ssa.Image:
		name, _, _ = a.binary.DataSymbolAt(addr.ELF(address.Offset))
	case n.Kind == ssa.Load && n.A.Node == ssa.Image:
		name, _ = a.binary.ImportAt(addr.ELF(n.A.Offset))
	}
	return strings.HasPrefix(name, "__stack_chk_guard") || name == "__ref_stack_chk_guard"
}
