package infer

import (
	"slices"
	"strings"

	"github.com/hotlens/hotlens/internal/base/addr"
	"github.com/hotlens/hotlens/internal/base/wire"
	"github.com/hotlens/hotlens/internal/format/dwarf"
	"github.com/hotlens/hotlens/internal/machine/arch"
	"github.com/hotlens/hotlens/internal/machine/disasm"
	"github.com/hotlens/hotlens/internal/machine/flow"
	"github.com/hotlens/hotlens/internal/machine/flow/ssa"
)

// callee is what is known of the target of a call.
type callee struct {
	name      string
	signature *signature // or nil
	local     bool       // called directly in this binary, so its caller may know what it preserves
	noReturn  bool
}

// callTable holds the callees of a function's calls and tail calls.
type callTable struct {
	callees []callee // the first is the zero value
	indexes []int32  // for each instruction
}

func (t *callTable) reset(insts int) {
	t.callees = append(t.callees[:0], callee{})
	t.indexes = append(t.indexes[:0], make([]int32, insts)...)
}

func (t *callTable) set(inst int, c callee) {
	t.indexes[inst], t.callees = int32(len(t.callees)), append(t.callees, c)
}

func (t *callTable) has(inst int) bool { return inst >= 0 && t.indexes[inst] != 0 }

// at returns the zero callee for an instruction that is no call.
func (t *callTable) at(inst int) *callee { return &t.callees[t.indexes[inst]] }

// findCallees also marks the calls that never return as traps, so that the
// graph has no edge from them to whatever the compiler placed next.
func (fn *function) findCallees(insts []disasm.Inst, own []addr.Range, callSites map[addr.ELF]dwarf.Ref) {
	fn.calls.reset(len(insts))
	for i := range insts {
		in := &insts[i]
		if in.Flow != disasm.FlowCall && in.Flow != disasm.FlowJump {
			continue
		}
		var c callee
		if slot, ok := in.Mem.Absolute(); ok && in.Indirect {
			c = fn.calleeInSlot(slot)
		} else if !in.Indirect {
			if in.Flow == disasm.FlowJump && slices.ContainsFunc(own, func(r addr.Range) bool { return r.Contains(in.Target) }) {
				continue
			}
			c = fn.calleeAt(in.Target)
			if fn.seeThroughThunk(in, c.name) {
				c = callee{}
			}
		}
		isClone := strings.Contains(c.name, ".") // such as f.isra.0, whose parameters are not those declared
		if declared := callSites[in.End()].Entry(); c.signature == nil && declared.Valid() && !isClone {
			c.noReturn = c.noReturn || declared.Inherited(dwarf.AttrNoreturn).Flag()
			if declared.Value(dwarf.AttrDeclaration).Flag() {
				c.signature = fn.signatureOf(declared, 0, "")
			}
		}
		if c.noReturn && in.Flow == disasm.FlowCall {
			in.Flow = disasm.FlowTrap
		}
		fn.calls.set(i, c)
	}
}

// seeThroughThunk turns a jump to one of the kernel's speculation barriers into the instruction that it stands for.
func (pr *program) seeThroughThunk(in *disasm.Inst, target string) bool {
	if target == "__x86_return_thunk" {
		in.Flow = disasm.FlowReturn
		return true
	}
	if register, ok := strings.CutPrefix(target, "__x86_indirect_thunk_"); ok {
		for r := range disasm.Reg(16) {
			// The first thunk shares its address with the array of them all.
			if pr.decoder.RegisterName(r) == register || register == "array" && r == 0 {
				in.Indirect, in.Src = true, r
				return true
			}
		}
	}
	return false
}

func (pr *program) calleeAt(target addr.ELF) callee {
	return pr.callees.Get(target, func() callee {
		if name, ok := pr.binary.ImportAt(target); ok {
			return callee{name: name, noReturn: flow.NeverReturns(name)}
		}
		name, ranges, ok := pr.binary.FunctionAt(target)
		c := callee{name: name, local: true, noReturn: flow.NeverReturns(name)}
		if !ok || len(ranges) == 0 || ranges[0].Start != target {
			return c
		}
		if e := pr.data.FunctionAt(target); e.Valid() {
			c.signature = pr.signatureOf(e, target, name)
			c.noReturn = c.noReturn || e.Inherited(dwarf.AttrNoreturn).Flag()
		}
		return c
	})
}

// calleeInSlot returns the function that a word of the binary, usually in its GOT, points to.
func (pr *program) calleeInSlot(slot addr.ELF) callee {
	if name, ok := pr.binary.ImportAt(slot); ok {
		return callee{name: name, noReturn: flow.NeverReturns(name)}
	}
	if _, _, isVariable := pr.binary.DataSymbolAt(slot); !isVariable {
		if target := pr.pointerAt(slot); target != 0 {
			c := pr.calleeAt(target)
			c.local = false
			return c
		}
	}
	return callee{}
}

func (pr *program) pointerAt(a addr.ELF) addr.ELF {
	if word := pr.binary.Read(a, pointerSize); len(word) == pointerSize {
		return addr.ELF(wire.LittleEndian.U64(word))
	}
	return 0
}

// callEffect says which registers a call leaves alone. Code never reads what a
// callee destroyed, so a register that is read after a local call was preserved.
func (fn *function) callEffect(inst int) ssa.Call {
	c := fn.calls.at(inst)
	if fn.language == dwarf.LanguageGo {
		return fn.goCallEffect(*c)
	}
	effect := ssa.Call{Clobbers: fn.abi.CallerSaved, Results: fn.abi.Results[0].Set() | fn.abi.Results[1].Set()}
	if c.name == "__fentry__" || c.name == "mcount" {
		return ssa.Call{} // Tracing hooks keep the arguments.
	}
	if fn.isDescriptorCall(inst) {
		return ssa.Call{Results: fn.abi.Results[0].Set()}
	}
	if c.local {
		effect.Clobbers = 0
	}
	if c.signature == nil {
		effect.Arguments = arch.SetOf(fn.abi.Arguments)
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
func (fn *function) isDescriptorCall(inst int) bool {
	if !fn.Graph.Insts[inst].Indirect {
		return false
	}
	const setUp = 4 // instructions; the ABIs fix a sequence that is shorter
	slot, ok := disasm.IndirectSlot(fn.decoder, fn.Graph.Insts[max(0, inst-setUp):inst+1], min(inst, setUp))
	if ok {
		_, ok = fn.binary.ThreadSlotAt(slot)
	}
	return ok
}

// runtimeResult types the results of the runtime functions whose first argument says what they return.
func (fn *function) runtimeResult(name string, n *ssa.Node, v pointerView) (pointerView, bool) {
	switch first := fn.RegisterAt(fn.abi.Arguments[0], int(n.Inst)); {
	case fn.language == dwarf.LanguageGo:
		return fn.goResult(name, n, v)
	case n.Reg != fn.abi.Results[0]:
	case name == "__errno_location":
		v.shape = fn.types.Builtin("int", 4)
		return v, true
	case first.Node != ssa.Image:
	case name == "__tls_get_addr":
		offset, ok := fn.binary.ThreadSlotAt(addr.ELF(first.Offset))
		v.space, v.offset = ssa.Thread, fn.threadBlock()+offset
		return v, ok
	}
	return v, false
}
