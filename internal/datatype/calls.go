package datatype

import (
	"slices"
	"strings"

	"github.com/hotlens/hotlens/internal/base/addr"
	"github.com/hotlens/hotlens/internal/base/wire"
	"github.com/hotlens/hotlens/internal/format/dwarf"
	"github.com/hotlens/hotlens/internal/machine/arch"
	"github.com/hotlens/hotlens/internal/machine/disasm"
	"github.com/hotlens/hotlens/internal/machine/flow/ssa"
)

// callee is what is known of the target of a call.
type callee struct {
	name      string
	signature *signature // or nil
	local     bool       // called directly in this binary, so its caller may know what it preserves
	noReturn  bool
}

// findCallees also marks the calls that never return as traps, so that the
// graph has no edge from them to whatever the compiler placed next.
func (a *analysis) findCallees(insts []disasm.Inst, own []addr.Range) {
	clear(a.calls)
	for i := range insts {
		in := &insts[i]
		if in.Flow != disasm.FlowCall && in.Flow != disasm.FlowJump {
			continue
		}
		var c callee
		if slot, ok := in.Mem.Absolute(); ok && in.Indirect {
			c = a.calleeInSlot(slot)
		} else if !in.Indirect {
			if in.Flow == disasm.FlowJump && slices.ContainsFunc(own, func(r addr.Range) bool { return r.Contains(in.Target) }) {
				continue
			}
			if c = a.calleeAt(in.Target); a.seeThroughThunk(in, c.name) {
				c = callee{}
			}
		}
		if declared := a.callSites[in.End()].Entry(); c.signature == nil && declared.Valid() && !strings.Contains(c.name, ".") {
			c.noReturn = c.noReturn || declared.Inherited(dwarf.AttrNoreturn).Flag()
			if declared.Value(dwarf.AttrDeclaration).Flag() {
				c.signature = a.signatureOf(declared, 0, "")
			}
		}
		if c.noReturn && in.Flow == disasm.FlowCall {
			in.Flow = disasm.FlowTrap
		}
		a.calls[i] = c
	}
}

// seeThroughThunk turns a jump to one of the kernel's speculation barriers into the instruction that it stands for.
func (an *Analyzer) seeThroughThunk(in *disasm.Inst, target string) bool {
	if target == "__x86_return_thunk" {
		in.Flow = disasm.FlowReturn
		return true
	}
	if register, ok := strings.CutPrefix(target, "__x86_indirect_thunk_"); ok {
		for r := range disasm.Reg(16) {
			// The first thunk shares its address with the array of them all.
			if an.decoder.RegisterName(r) == register || register == "array" && r == 0 {
				in.Indirect, in.Src = true, r
				return true
			}
		}
	}
	return false
}

func (an *Analyzer) calleeAt(target addr.ELF) callee {
	return an.callees.get(target, func() callee {
		if name, ok := an.binary.ImportAt(target); ok {
			return callee{name: name, noReturn: neverReturns(name)}
		}
		name, ranges, ok := an.binary.FunctionAt(target)
		c := callee{name: name, local: true, noReturn: neverReturns(name)}
		if !ok || len(ranges) == 0 || ranges[0].Start != target {
			return c
		}
		if e := an.data.FunctionAt(target); e.Valid() {
			c.signature = an.signatureOf(e, target, name)
			c.noReturn = c.noReturn || e.Inherited(dwarf.AttrNoreturn).Flag()
		}
		return c
	})
}

// calleeInSlot returns the function that a word of the binary, usually in its GOT, points to.
func (an *Analyzer) calleeInSlot(slot addr.ELF) callee {
	if name, ok := an.binary.ImportAt(slot); ok {
		return callee{name: name, noReturn: neverReturns(name)}
	}
	if _, _, isVariable := an.binary.DataSymbolAt(slot); !isVariable {
		if target := an.pointerAt(slot); target != 0 {
			c := an.calleeAt(target)
			c.local = false
			return c
		}
	}
	return callee{}
}

func (an *Analyzer) pointerAt(a addr.ELF) addr.ELF {
	if word := an.binary.Read(a, pointerSize); len(word) == pointerSize {
		return addr.ELF(wire.LittleEndian.U64(word))
	}
	return 0
}

// neverReturns knows the runtime functions that DWARF often does not declare.
func neverReturns(name string) bool {
	switch name {
	case "abort", "exit", "_exit", "__assert_fail", "__stack_chk_fail", "__chk_fail", "longjmp", "siglongjmp", "__longjmp_chk",
		"_Unwind_Resume", "__cxa_throw", "__cxa_rethrow", "__cxa_bad_cast", "__cxa_bad_typeid", "__cxa_throw_bad_array_new_length",
		"_ZSt9terminatev", "__clang_call_terminate", "runtime.gopanic", "runtime.throw", "runtime.fatal":
		return true
	}
	return strings.HasPrefix(name, "_ZSt") && strings.Contains(name, "__throw_") || strings.Contains(name, "4core9panicking") ||
		strings.HasPrefix(name, "runtime.panic") && name != "runtime.panicCheck1" && name != "runtime.panicCheck2" || strings.HasPrefix(name, "runtime.goPanic")
}

// callEffect says which registers a call leaves alone. Code never reads what a
// callee destroyed, so a register that is read after a local call was preserved.
func (a *analysis) callEffect(inst int) ssa.Call {
	c := a.calls[inst]
	if a.language == dwarf.LanguageGo {
		return a.goCallEffect(c)
	}
	effect := ssa.Call{Clobbers: a.abi.CallerSaved, Results: a.abi.Results[0].Set() | a.abi.Results[1].Set()}
	if c.name == "__fentry__" || c.name == "mcount" {
		return ssa.Call{} // Tracing hooks keep the arguments.
	}
	if a.isDescriptorCall(inst) {
		return ssa.Call{Results: a.abi.Results[0].Set()}
	}
	if c.local {
		effect.Clobbers = 0
	}
	if c.signature == nil {
		effect.Arguments = arch.SetOf(a.abi.Arguments)
		return effect
	}
	for _, p := range c.signature.parameters {
		effect.Arguments |= p.reg.Set()
	}
	// gcc declares built-in functions such as malloc with no result.
	if c.signature.resultsKnown && c.local {
		effect.Results = 0
		for _, p := range c.signature.results {
			effect.Results |= p.reg.Set()
		}
	}
	return effect
}

// isDescriptorCall reports whether a call asks for a thread-local variable's offset, and so keeps all other registers.
func (a *analysis) isDescriptorCall(inst int) bool {
	if !a.graph.Insts[inst].Indirect {
		return false
	}
	slot, ok := disasm.IndirectSlot(a.decoder, a.graph.Insts[max(0, inst-4):inst+1], min(inst, 4))
	if ok {
		_, ok = a.binary.ThreadSlotAt(slot)
	}
	return ok
}

// claimSignatures types the function's own parameters and results, and the arguments of its calls.
func (a *analysis) claimSignatures() {
	insts, thisOffset := a.Graph.Insts, a.thisOffset
	start := a.Graph.Blocks[a.Graph.Entry].First
	own := a.signatureOf(a.entry, insts[start].Addr, a.symbol)
	if a.language == dwarf.LanguageGo {
		a.claimClosure(start)
		a.claimDictionary(own, start)
		a.findAssertions()
	}
	for _, p := range own.parameters {
		value := a.EntryValue(p.reg)
		if p.parameter.Valid() {
			value, thisOffset = value.Plus(-thisOffset), 0
		}
		a.claimPassed(value, p, siteAt(start, rankDeclared), fromParameter)
	}
	for i := range insts {
		switch insts[i].Flow {
		case disasm.FlowReturn:
			for _, p := range own.results {
				a.claimPassed(a.RegisterAt(p.reg, i), p, siteAt(i, rankUsed), fromReturn)
			}
		case disasm.FlowCall, disasm.FlowJump, disasm.FlowTrap:
			a.claimArguments(i, a.calls[i].signature)
		}
	}
}

func (a *analysis) claimArguments(inst int, sig *signature) {
	if sig != nil {
		for _, p := range sig.parameters {
			a.claimPassed(a.RegisterAt(p.reg, inst), p, siteAt(inst, rankUsed), fromArgument)
		}
	}
}

func (a *analysis) claimPassed(value ssa.Value, p passing, at site, kind originKind) {
	if !a.takesClaims(value) {
		return
	}
	views := a.passedViews(a.borrow(), p, view{evidence: EvidenceFlow, origin: origin{at: a.Graph.Insts[at.first].Addr, kind: kind}})
	defer a.release(views)
	for _, v := range views {
		if len(views) > 1 {
			at.strength = rankPossible
		}
		a.claim(value, v, at)
	}
}

func (a *analysis) passedViews(views []view, p passing, v view) []view {
	if p.byAddress {
		v.shape, v.offset = p.shape, p.offset
		return append(views, v)
	}
	return a.pointees(views, p.shape, p.offset, v)
}

// calleeOf returns the target of a call, which the types known so far may reveal for an indirect one.
func (a *analysis) calleeOf(inst int, target ssa.Value) callee {
	c := a.calls[inst]
	if c.signature != nil || c.name != "" || !target.Computed() {
		return c
	}
	if n := &a.Nodes[target.Node]; n.Kind == ssa.Load && n.A.Node == ssa.Image {
		if c = a.calleeInSlot(addr.ELF(n.A.Offset)); c.name != "" {
			return c
		}
	}
	views := a.viewsOf(a.borrow(), target, inst)
	defer a.release(views)
	for _, v := range views {
		if v.shape != nil && v.shape.Kind == KindFunction && v.rank >= rankUsed {
			c.signature = a.signatureOf(v.shape.entry.Entry(), 0, "")
		}
	}
	return c
}

// resultViews appends the views of what a call returns.
func (a *analysis) resultViews(views []view, n *ssa.Node) []view {
	inst := int(n.Inst)
	c := a.calleeOf(inst, n.A)
	v := view{rank: rankDeclared, evidence: EvidenceFlow, origin: origin{at: a.Graph.Insts[inst].Addr, kind: fromResult}}
	if special, ok := a.runtimeResult(c.name, n, v); ok {
		return append(views, special)
	}
	if c.signature != nil {
		for _, p := range c.signature.results {
			if p.reg == n.Reg {
				views = a.passedViews(views, p, v)
			}
		}
	}
	return weakenIfSeveral(views)
}

func weakenIfSeveral(views []view) []view {
	if len(views) > 1 {
		for i := range views {
			views[i].rank = min(views[i].rank, rankPossible)
		}
	}
	return views
}

// runtimeResult types the results of the runtime functions whose first argument says what they return.
func (a *analysis) runtimeResult(name string, n *ssa.Node, v view) (view, bool) {
	switch first := a.RegisterAt(a.abi.Arguments[0], int(n.Inst)); {
	case a.language == dwarf.LanguageGo:
		return a.goResult(name, n, v)
	case n.Reg != a.abi.Results[0]:
	case name == "__errno_location":
		v.shape = a.types.builtin("int", 4)
		return v, true
	case first.Node != ssa.Image:
	case name == "__tls_get_addr":
		offset, ok := a.binary.ThreadSlotAt(addr.ELF(first.Offset))
		v.space, v.offset = ssa.Thread, a.threadBlock()+offset
		return v, ok
	}
	return v, false
}
