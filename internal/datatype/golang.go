package datatype

import (
	"slices"
	"strings"

	"github.com/hotlens/hotlens/internal/base/addr"
	"github.com/hotlens/hotlens/internal/format/dwarf"
	"github.com/hotlens/hotlens/internal/machine/arch"
	"github.com/hotlens/hotlens/internal/machine/disasm"
	"github.com/hotlens/hotlens/internal/machine/flow/ssa"
)

func isWriteBarrier(name string) bool { return strings.Contains(name, "gcWriteBarrier") }

// goCallEffect is callEffect for Go, where a call keeps only the goroutine.
func (a *analysis) goCallEffect(c callee) ssa.Call {
	goroutine, barrier := a.arch.GoRuntime.Goroutine, a.arch.GoRuntime.WriteBarrierBuffer
	switch {
	case isWriteBarrier(c.name):
		return ssa.Call{Results: barrier.Set()}
	case strings.HasPrefix(c.name, "runtime.duff"):
		return ssa.Call{}
	}
	return ssa.Call{Arguments: arch.SetOf(a.abi.Arguments), Results: arch.SetOf(a.abi.Results), Clobbers: a.abi.CallerSaved &^ goroutine.Set()}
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
	if inMap { // DWARF lacks the type of a map that no variable holds.
		const elemOffset = 56 // in a map's descriptor, after the common part and the key
		ref = a.goType(int64(a.pointerAt(addr.ELF(descriptor.Offset + elemOffset))))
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

// assertion is a test that an interface holds a type.
type assertion struct {
	first  int       // instruction of the block that runs if it does
	word   ssa.Value // the interface's first word
	loaded ssa.Value // or its address
	shape  *shape    // that the second word then points to
}

func (a *analysis) findAssertions() {
	for i := range a.Graph.Insts {
		in := &a.Graph.Insts[i]
		if in.Op != disasm.OpCompare || in.HasImm {
			continue
		}
		table, word := a.RegisterAt(in.Src, i), a.RegisterAt(in.Src2, i)
		if table.Node != ssa.Image {
			table, word = word, table
		}
		first, ok := a.afterEquality(i)
		if table.Node != ssa.Image || !ok {
			continue
		}
		// The constant is a type's descriptor, or a method table whose second word is.
		ref := a.goType(table.Offset)
		if !ref.Valid() {
			ref = a.goType(int64(a.pointerAt(addr.ELF(table.Offset + pointerSize))))
		}
		s := a.types.of(ref)
		if s != nil && s.Kind == KindPointer {
			s = a.types.pointee(s)
		}
		if s != nil && s.Kind != KindOpaque {
			a.assertions = append(a.assertions, assertion{first, word, a.Addresses[i], s})
		}
	}
}

// appendAsserted appends what the data word of an interface points to, given the last assertion about it.
func (a *analysis) appendAsserted(views []view, data ssa.Value, inst int) []view {
	var last *assertion
	for i := range a.assertions {
		if t := &a.assertions[i]; a.Dominates(t.first, inst) && (last == nil || a.Dominates(last.first, t.first)) && a.isPair(t, data.Node) {
			last = t
		}
	}
	if last == nil {
		return views
	}
	from := origin{at: a.Graph.Insts[last.first].Addr, kind: fromAssertion}
	return append(views, view{shape: last.shape, offset: data.Offset, rank: rankNear, evidence: EvidenceFlow, origin: from})
}

// isPair reports whether an assertion tests the word that goes with a data word.
func (a *analysis) isPair(t *assertion, data ssa.ID) bool {
	first, second := &a.Nodes[t.word.Node], &a.Nodes[data]
	if second.Kind == ssa.Load && (t.loaded == second.A.Plus(-pointerSize) || first.Kind == ssa.Load && first.A == second.A.Plus(-pointerSize)) {
		return true
	}
	first, second = a.stored(first), a.stored(second)
	switch {
	case first.Kind != second.Kind:
		return false
	case first.Kind == ssa.Load:
		return first.A == second.A.Plus(-pointerSize)
	case first.Kind == ssa.Entry || first.Kind == ssa.Result:
		return first.Inst == second.Inst && slices.Index(a.abi.Arguments, first.Reg)+1 == slices.Index(a.abi.Arguments, second.Reg)
	}
	return first.Kind == ssa.Phi && first.Inst == second.Inst
}

// stored looks through a load from the stack to the value that was put there.
func (a *analysis) stored(n *ssa.Node) *ssa.Node {
	for i := 0; i < maxStepDepth && n.Kind == ssa.Load && n.B.Computed(); i++ {
		n = &a.Nodes[n.B.Node]
	}
	return n
}

// afterEquality returns the instruction that runs only after a comparison found its operands equal.
func (a *analysis) afterEquality(compare int) (int, bool) {
	g := a.Graph
	branch := &g.Insts[g.Blocks[g.BlockOf(compare)].End-1]
	next := branch.Target
	if branch.Cond == disasm.CondNotEqual {
		next = branch.End()
	} else if branch.Cond != disasm.CondEqual {
		return 0, false
	}
	first, ok := g.Find(next)
	return first, ok && len(g.Blocks[g.BlockOf(first)].Preds) == 1
}

// claimDictionary types the table that a generic function is passed before its parameters.
func (a *analysis) claimDictionary(own *signature, start int) {
	first := a.abi.Arguments[0]
	if strings.Contains(a.entry.Name(), "[go.shape.") && !slices.ContainsFunc(own.parameters, func(p passing) bool { return p.reg == first }) {
		dictionary := a.types.word("(generic dictionary)", KindPointer)
		dictionary.pointee.Store(dictionary)
		a.claim(a.EntryValue(first), view{shape: dictionary, evidence: EvidenceFlow, origin: origin{kind: fromConvention}}, siteAt(start, rankPossible))
	}
}

// claimClosure types the register in which a closure is passed its captured variables.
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
	if len(parts) > 0 {
		closure.setMembers(parts)
		v := view{shape: a.types.finish(closure), evidence: EvidenceFlow, origin: origin{kind: fromConvention}}
		a.claim(a.EntryValue(a.arch.GoRuntime.Closure), v, siteAt(start, rankDeclared))
	}
}

// goMapPart names what a member of the runtime's map types points to, whose layout depends on the map's own types.
func goMapPart(owner, member string) string {
	switch name, _ := strings.CutPrefix(owner, "internal/runtime/maps."); {
	case name == owner:
	case member == "data" && (name == "groupReference" || name == "groupsReference"):
		return "(map group)"
	case member == "dirPtr":
		return "(map directory)"
	}
	return ""
}

// isNilCheck reports whether an instruction is the load with which Go makes a nil pointer fault.
func (a *analysis) isNilCheck(in *disasm.Inst) bool {
	return a.language == dwarf.LanguageGo && in.Mem.Size == 1 && in.Mem.Disp == 0 && in.Mem.Index == disasm.NoReg &&
		(in.Op == disasm.OpTest && !in.HasImm || in.Op == disasm.OpLoad && (in.Dst == disasm.NoReg || in.Dst == a.arch.GoRuntime.Scratch))
}
