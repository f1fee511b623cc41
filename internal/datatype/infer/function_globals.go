package infer

import (
	"strings"

	"github.com/hotlens/hotlens/internal/base/addr"
	"github.com/hotlens/hotlens/internal/datatype"
	"github.com/hotlens/hotlens/internal/datatype/catalog"
	"github.com/hotlens/hotlens/internal/format/dwarf"
	"github.com/hotlens/hotlens/internal/machine/disasm"
	"github.com/hotlens/hotlens/internal/machine/flow/ssa"
)

func (fn *function) appendGlobal(views []pointerView, space pointerView, at int64) []pointerView {
	if !fn.entry.Valid() {
		return views
	}
	var v pointerView
	var ok bool
	switch {
	case space.space == ssa.Thread && fn.language == dwarf.LanguageGo && at == -pointerSize:
		if g := fn.conventionViews(nil, "runtime.g"); len(g) > 0 {
			v, ok = pointerView{shape: fn.types.PointerTo(g[0].shape), offset: pointerSize, origin: g[0].origin}, true
		}
	case space.space == ssa.Thread:
		v, ok = fn.threadLocalAt(at - fn.threadBlock())
		v.offset -= fn.threadBlock()
	default:
		v, ok = fn.globalAt(at)
	}
	if !ok {
		return views
	}
	v.rank = rankLive
	return append(views, inSpace(v, space))
}

// globalAt returns the variable at an address, as a view of address 0.
func (fn *function) globalAt(at int64) (pointerView, bool) {
	if g, ok := fn.types.GlobalInUnit(fn.entry.Unit(), at); ok {
		return viewOfGlobal(g), true
	}
	// An address with no symbol is a literal, and not worth reading all units for.
	name, start, named := fn.binary.DataSymbolAt(addr.ELF(at))
	if !named {
		return pointerView{}, false
	}
	if g, ok := fn.types.GlobalElsewhere(fn.entry.Unit(), at); ok {
		return viewOfGlobal(g), true
	}
	v, ok := fn.externalNamed(name)
	return v.plus(-int64(start)), ok
}

func viewOfGlobal(g catalog.Global) pointerView {
	return pointerView{shape: g.Shape, offset: -g.Start, low: g.Low, high: g.High, origin: origin{variable: g.Variable, kind: datatype.FromGlobal}}
}

// threadLocalAt is globalAt for an offset in the thread's block.
func (fn *function) threadLocalAt(at int64) (pointerView, bool) {
	if g, ok := fn.types.ThreadLocalAt(fn.entry.Unit(), at); ok {
		return viewOfGlobal(g), true
	}
	// On arm64, compilers give these variables no location.
	name, start, ok := fn.binary.ThreadSymbolAt(at)
	if !ok {
		return pointerView{}, false
	}
	v, ok := fn.externalNamed(name)
	return v.plus(-start), ok
}

func (fn *function) externalNamed(symbol string) (pointerView, bool) {
	g, ok := fn.types.GlobalNamed(fn.entry.Unit(), symbol)
	return viewOfGlobal(g), ok
}

// threadBlock returns the offset from the thread pointer of an executable's thread-local variables.
func (fn *function) threadBlock() int64 {
	return fn.arch.ThreadBlock(fn.binary.ThreadStorage())
}

// slotViews appends what a word of the binary that is no variable points to: it is a GOT slot or a literal.
func (fn *function) slotViews(views []pointerView, slot addr.ELF) []pointerView {
	if name, ok := fn.binary.ImportAt(slot); ok {
		if v, ok := fn.externalNamed(name); ok {
			v.rank, v.evidence = rankDeclared, datatype.EvidenceFlow
			views = append(views, v)
		}
	} else if target := fn.pointerAt(slot); target != 0 {
		views = append(views, pointerView{space: ssa.Image, offset: int64(target), rank: rankDeclared, evidence: datatype.EvidenceFlow})
	}
	return views
}

// conventionViews appends the type that the kernel or Go's runtime keeps in a register.
func (fn *function) conventionViews(views []pointerView, name string) []pointerView {
	if s := fn.types.StructNamed(name); s != nil {
		return append(views, pointerView{shape: s, rank: rankDeclared, evidence: datatype.EvidenceFlow, origin: origin{kind: datatype.FromConvention}})
	}
	return views
}

func (fn *function) isImport(slot addr.ELF) bool {
	_, imported := fn.binary.ImportAt(slot)
	_, threaded := fn.binary.ThreadSlotAt(slot)
	return imported || threaded
}

func (fn *function) isVariable(at addr.ELF) bool {
	name, _, ok := fn.binary.DataSymbolAt(at)
	return ok && !strings.HasPrefix(name, "$") && !strings.HasPrefix(name, "go:") && !strings.HasPrefix(name, "type:") // Go's literals
}

// isCanary reports whether an instruction reads the stack protector's guard, or its copy in the frame.
func (fn *function) isCanary(inst int) bool {
	in, address := &fn.Graph.Insts[inst], fn.Addresses[inst]
	if address.Node != ssa.Frame {
		return in.Mem.Size == pointerSize && fn.isGuard(address, inst)
	}
	value := fn.After(fn.Slot(address.Offset), inst)
	n := &fn.Nodes[value.Node]
	return n.Kind == ssa.Load && n.A.Node != ssa.Frame && fn.isGuard(n.A, int(n.Inst))
}

func (fn *function) isGuard(address ssa.Value, inst int) bool {
	const guardOffset = 0x28 // from %fs in a process, from %gs in the kernel
	var name string
	switch n := &fn.Nodes[address.Node]; {
	case fn.Graph.Insts[inst].Mem.Segment != disasm.SegmentNone && !address.Computed() && address.Offset == guardOffset:
		return true
	case address.Node == ssa.Image:
		name, _, _ = fn.binary.DataSymbolAt(addr.ELF(address.Offset))
	case n.Kind == ssa.Load && n.A.Node == ssa.Image:
		name, _ = fn.binary.ImportAt(addr.ELF(n.A.Offset))
	}
	return strings.HasPrefix(name, "__stack_chk_guard") || name == "__ref_stack_chk_guard"
}
