package datatype

import (
	"slices"
	"strings"

	"github.com/hotlens/hotlens/internal/addr"
	"github.com/hotlens/hotlens/internal/datatype/ssa"
	"github.com/hotlens/hotlens/internal/disasm"
	"github.com/hotlens/hotlens/internal/dwarf"
)

// goRegisters returns the register that holds the goroutine, and the one in
// which the write barrier returns its buffer: r14 and r11, or x28 and x25.
func (a *analysis) goRegisters() (goroutine, barrier disasm.Reg) {
	if a.isX86() {
		return 14, 11
	}
	return 28, 25
}

func isWriteBarrier(name string) bool { return strings.Contains(name, "gcWriteBarrier") }

// goCallEffect is callEffect for Go, where a call keeps only the goroutine.
func (a *analysis) goCallEffect(c callee) ssa.Call {
	goroutine, barrier := a.goRegisters()
	switch {
	case isWriteBarrier(c.name):
		return ssa.Call{Results: barrier.Set()}
	case strings.HasPrefix(c.name, "runtime.duff"):
		return ssa.Call{}
	}
	return ssa.Call{Arguments: setOf(a.abi.Arguments), Results: setOf(a.abi.Results), Clobbers: a.abi.CallerSaved &^ goroutine.Set()}
}

// goResult types what Go's allocators and maps return, from the type descriptor that they are passed.
func (a *analysis) goResult(name string, n *ssa.Node, v view) (view, bool) {
	if isWriteBarrier(name) {
		v.shape = a.types.word("(write barrier buffer)", KindInteger)
		return v, true
	}
	name, ok := strings.CutPrefix(name, "runtime.")
	if !ok || n.Reg != a.abi.Results[0] {
		return v, false
	}
	argument, inMap := 0, strings.HasPrefix(name, "mapaccess") || strings.HasPrefix(name, "mapassign")
	switch {
	case name == "newobject" || inMap:
	case name == "makeslice" || name == "makeslicecopy" || name == "newarray":
		v.array = true
	case strings.HasPrefix(name, "growslice"):
		argument, v.array = 4, true
	case strings.HasPrefix(name, "mallocgc"):
		argument = 1
	default:
		return v, false
	}
	descriptor := a.RegisterAt(a.abi.Arguments[argument], int(n.Inst))
	if descriptor.Node != ssa.Image {
		return v, false
	}
	ref := a.goType(descriptor.Offset)
	if inMap {
		ref = ref.Entry().Value(dwarf.AttrGoElem).Ref()
	}
	v.shape = a.types.of(ref)
	return v, ref.Valid() && v.shape != nil
}

// goType returns the type with a runtime descriptor. The linker states its
// place as an offset from the start of all descriptors.
func (a *analysis) goType(descriptor int64) dwarf.Ref {
	a.goTypesOnce.Do(func() { a.goTypes = a.startOfGoTypes() })
	for _, at := range [...]int64{descriptor - a.goTypes, descriptor} {
		if found := lastAtOrBefore(a.index.everything().goTypes, at); len(found) > 0 && found[0].address == at {
			return found[0].ref
		}
	}
	return dwarf.Ref{}
}

func (a *analysis) startOfGoTypes() int64 {
	module, ok := a.externalNamed("runtime.firstmoduledata")
	if !ok {
		return 0
	}
	globals := a.index.everything().globals
	i := slices.IndexFunc(globals, func(g global) bool { return g.ref == module.origin.variable })
	member := slices.IndexFunc(module.shape.Members, func(m Member) bool { return m.Name == "types" })
	if i < 0 || member < 0 {
		return 0
	}
	return int64(a.pointerAt(addr.ELF(globals[i].address + module.shape.Members[member].Offset)))
}

// maxAssertionDistance is how far before a use, in instructions, a type assertion is looked for.
const maxAssertionDistance = 256

// assertedType returns what the data word of an interface points to, given the
// last comparison with a type descriptor or a method table that must have held.
func (a *analysis) assertedType(inst int) *shape {
	insts := a.Graph.Insts
	for i := inst - 1; i >= max(0, inst-maxAssertionDistance); i-- {
		if insts[i].Op != disasm.OpCompare || insts[i].HasImm {
			continue
		}
		table := a.RegisterAt(insts[i].Src, i)
		if table.Node != ssa.Image {
			table = a.RegisterAt(insts[i].Src2, i)
		}
		if table.Node != ssa.Image || !a.followsEquality(i, inst) {
			continue
		}
		ref := a.goType(table.Offset)
		if !ref.Valid() {
			ref = a.goType(int64(a.pointerAt(addr.ELF(table.Offset + pointerSize))))
		}
		s := a.types.of(ref)
		if s != nil && s.Kind == KindPointer {
			return a.types.pointee(s)
		}
		return s
	}
	return nil
}

// followsEquality reports whether an instruction runs only after a comparison found its operands equal.
func (a *analysis) followsEquality(compare, inst int) bool {
	g := a.Graph
	branch := &g.Insts[g.Blocks[g.BlockOf(compare)].End-1]
	next := branch.Target
	if branch.Cond == disasm.CondNotEqual {
		next = branch.End()
	} else if branch.Cond != disasm.CondEqual {
		return false
	}
	first, ok := g.Find(next)
	return ok && len(g.Blocks[g.BlockOf(first)].Preds) == 1 && a.Dominates(first, inst)
}

// claimClosure types the register in which a closure is passed its captured variables: rdx or x26.
func (a *analysis) claimClosure(start int) {
	var parts []part
	closure := &shape{Type: &Type{Name: "closure of " + a.entry.Name(), Kind: KindStruct, Language: dwarf.LanguageGo}}
	for _, v := range a.variables {
		offset, captured := v.entry.Value(dwarf.AttrGoClosureOffset).Int()
		if !captured || v.scope != 0 || offset < 0 || offset > maxTypeSize {
			continue
		}
		if s := a.types.typeOf(v.entry); s != nil {
			parts = append(parts, part{Member{Name: v.entry.Name(), TypeName: s.Name, Type: s.Type, Offset: offset, Size: s.Size}, s, nil})
			closure.Size = max(closure.Size, offset+s.Size)
		}
	}
	context := disasm.Reg(26)
	if a.isX86() {
		context = 1
	}
	if len(parts) > 0 {
		closure.setMembers(parts)
		v := view{shape: a.types.finish(closure), evidence: EvidenceFlow, origin: origin{kind: fromConvention}}
		a.claim(a.EntryValue(context), v, siteAt(start, rankDeclared))
	}
}

// isNilCheck reports whether an instruction is the load with which Go makes a nil pointer fault.
func (a *analysis) isNilCheck(in *disasm.Inst) bool {
	return a.language == dwarf.LanguageGo && in.Mem.Size == 1 && in.Mem.Disp == 0 && in.Mem.Index == disasm.NoReg &&
		(in.Op == disasm.OpTest && !in.HasImm || in.Op == disasm.OpLoad && (in.Dst == disasm.NoReg || in.Dst == arm64Scratch))
}

const arm64Scratch = 27
