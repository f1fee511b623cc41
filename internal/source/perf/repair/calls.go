package repair

import (
	"slices"
	"strings"

	"github.com/hotlens/hotlens/internal/base/addr"
	"github.com/hotlens/hotlens/internal/binary/module"
	"github.com/hotlens/hotlens/internal/format/object"
	"github.com/hotlens/hotlens/internal/machine/disasm"
	"github.com/hotlens/hotlens/internal/profile"
)

// This file reads from the code who calls whom.

// function is a function with its cold parts. The zero value is one that is not known.
type function struct {
	module *module.Module
	id     object.SymbolID
}

func functionIn(m *module.Module, a addr.ELF) function {
	if id := m.FunctionAt(a); id != object.NoSymbol {
		return function{m, id}
	}
	return function{}
}

func (r *Repairer) functionAt(l profile.Location) function {
	m := r.modules.At(l.Module)
	if a, ok := m.Address(l.Instruction()); ok && m.Kind != module.Marker {
		return functionIn(m, a)
	}
	return function{}
}

func (f function) isKnown() bool { return f.module != nil }

func (f function) symbol() *object.Symbol { return &f.module.Symbols().Symbols[f.id] }

func (f function) name() string {
	if !f.isKnown() {
		return ""
	}
	return f.symbol().Name
}

func (f function) isInLoader() bool { return strings.HasPrefix(f.module.Name, "ld-") }

// entry returns the inferred frame of a function that is known to be on the stack, but not where.
func (f function) entry() (profile.Location, bool) {
	if !f.isKnown() {
		return profile.Location{}, false
	}
	offset, ok := f.module.OffsetOf(f.symbol().Start)
	return profile.Location{Module: f.module.ID, Offset: offset, IsInferred: true}, ok
}

// frameAt returns the inferred frame of a function that has made one of some calls.
// Only with a single one are the line, and the functions inlined there, known.
func (f function) frameAt(calls []transfer) (profile.Location, bool) {
	switch len(calls) {
	case 0:
		return profile.Location{}, false
	case 1:
		offset, ok := f.module.OffsetOf(calls[0].end - 1) // the call may end its segment
		return profile.Location{Module: f.module.ID, Offset: offset + 1, IsReturn: true, IsInferred: true}, ok
	}
	return f.entry()
}

func (r *Repairer) isInsideFunction(l profile.Location) bool {
	m := r.modules.At(l.Module)
	a, ok := m.Address(l.Offset)
	if !ok {
		return false
	}
	f := functionIn(m, a)
	return f.isKnown() && f.symbol().Start != a
}

type nameKey struct {
	module *module.Module
	name   string
}

func (r *Repairer) functionNamed(m *module.Module, name string) function {
	return r.named.Get(nameKey{m, name}, func() function {
		for other, id := range m.Symbols().Names {
			if other == name {
				return function{m, id}
			}
		}
		return function{}
	})
}

// transfer is a call, or a jump out of a function.
type transfer struct {
	end addr.ELF // of the instruction
	to  function // not known for a pointer, or for a function that the loader chooses (an ifunc)
	// stub is the PLT entry that it passes through, if any.
	stub function
	// into is the module that it leads to, or nil if that may be any.
	into *module.Module
}

func (t transfer) reaches(f function) bool { return f.isKnown() && (t.to == f || t.stub == f) }

func transferOf(m *module.Module, insts []disasm.Inst, i int) transfer {
	t := transfer{end: insts[i].End()}
	target, ok := m.TargetOf(insts, i)
	if ok && target.Module == m && target.Address != 0 && m.IsStub(target.Address) {
		t.stub = functionIn(m, target.Address)
		if target.Through == nil {
			return t
		}
		target = *target.Through
	}
	if ok && target.Module != nil {
		t.into = target.Module
		if target.Address != 0 {
			t.to = functionIn(target.Module, target.Address)
		}
	}
	return t
}

// body is what a function transfers control to.
type body struct {
	calls, jumps []transfer
	hasCode      bool
}

func (r *Repairer) bodyOf(f function) *body {
	return r.bodies.Get(f, func() *body { return r.decodeBody(f) })
}

func (r *Repairer) decodeBody(f function) *body {
	b := &body{}
	if !f.isKnown() || f.module.InKernel || f.module.Arch() == nil {
		return b
	}
	for _, part := range f.module.Symbols().Ranges(f.id) {
		r.decoded = f.module.DecodeWith(r.decoderOf(f.module), r.decoded[:0], part, nil)
		b.hasCode = b.hasCode || len(r.decoded) > 0
		for i := range r.decoded {
			switch in := &r.decoded[i]; {
			case in.Flow == disasm.FlowCall:
				b.calls = append(b.calls, transferOf(f.module, r.decoded, i))
			case in.Flow != disasm.FlowJump && in.Flow != disasm.FlowBranch:
			case in.Indirect || !part.Contains(in.Target):
				if jump := transferOf(f.module, r.decoded, i); jump.to != f {
					b.jumps = append(b.jumps, jump)
				}
			}
		}
	}
	return b
}

// decoderOf returns a decoder that remembers, for a module that has one.
func (r *Repairer) decoderOf(m *module.Module) disasm.Arch {
	if r.decoder == nil || r.decoder.Spec() != m.Arch().Spec() {
		r.decoder = m.Arch().Remembering()
	}
	return r.decoder
}

// callAt returns the call that a frame is making. It has no target if the code does not tell.
func (r *Repairer) callAt(l profile.Location) transfer {
	m := r.modules.At(l.Module)
	a, ok := m.Address(l.Instruction())
	decoder := m.Arch()
	if !ok || decoder == nil || m.InKernel {
		return transfer{}
	}
	if !l.IsReturn { // a branch record has the address of the call itself
		if in := decoder.Decode(m.Code(a, decoder.Spec().LongestInstruction), a); in.Flow == disasm.FlowCall {
			return transferOf(m, []disasm.Inst{in}, 0)
		}
		return transfer{}
	}
	// The sizes of the calls that name their target: x86's direct one and that through the GOT, and arm64's.
	sizes := []addr.ELF{4}
	if decoder.Spec().CallPushes() {
		sizes = []addr.ELF{5, 6}
	}
	for _, size := range sizes {
		start := a + 1 - size
		code := m.Code(start, int(size))
		if len(code) < int(size) {
			continue
		}
		if in := decoder.Decode(code, start); in.Flow == disasm.FlowCall && addr.ELF(in.Size) == size {
			return transferOf(m, []disasm.Inst{in}, 0)
		}
	}
	return transfer{}
}

// calledFrom returns the function that the call before a return address went to, if that is known.
func (r *Repairer) calledFrom(l profile.Location, program profile.ModuleID) (to function, followsCall bool) {
	if to, ok := r.quickCalledFrom(l); ok {
		return to, true
	}
	point := r.pointAt(l)
	if !point.FollowsCall() {
		return function{}, false
	}
	// A runtime calls the program's main function through a pointer.
	switch to := r.callAt(l).to; {
	case to.isKnown():
		return to, true
	case point.CallsMain():
		return r.functionNamed(r.modules.At(program), "main"), true
	case r.functionAt(l).name() == "runtime.main":
		return r.functionNamed(r.modules.At(l.Module), "main.main"), true
	}
	return function{}, true
}

// maxTailCalls bounds the functions that are searched for where a tail call ends up.
const maxTailCalls = 16

// withTailCalls returns a function, and those that may have taken over its frame by a jump.
func (r *Repairer) withTailCalls(f function) []function {
	all := []function{f}
	for i := 0; i < len(all); i++ {
		for _, jump := range r.bodyOf(all[i]).jumps {
			if jump.to.isKnown() && len(all) < maxTailCalls && !slices.Contains(all, jump.to) {
				all = append(all, jump.to)
			}
		}
	}
	return all
}

// leadsTo reports whether a call of one function can be running the other with no frame in between.
func (r *Repairer) leadsTo(called, running function) bool {
	return called.isKnown() && (called == running || slices.Contains(r.withTailCalls(called), running))
}

// maxWrapperSize is the size, in bytes, up to which a callee is searched for tail calls. To search all would decode much of a binary.
const maxWrapperSize = 256

// callsOf returns the calls in a function that lead to another.
func (r *Repairer) callsOf(caller, callee function) (found []transfer) {
	calls := r.bodyOf(caller).calls
	for _, call := range calls {
		if call.reaches(callee) {
			found = append(found, call)
		}
	}
	if len(found) > 0 {
		return found
	}
	for _, call := range calls {
		isSmall := call.to.isKnown() && call.to.symbol().End-call.to.symbol().Start <= maxWrapperSize
		if isSmall && r.leadsTo(call.to, callee) {
			found = append(found, call)
		}
	}
	return found
}

// directCaller returns the frame in which the function that was called, or one that
// it jumped to, calls the callee. It fails unless exactly one of them does.
func (r *Repairer) directCaller(called, callee function) (profile.Location, bool) {
	return r.onlyCaller(called, func(f function) []transfer { return r.callsOf(f, callee) })
}

func (r *Repairer) onlyCaller(called function, callsIn func(function) []transfer) (frame profile.Location, ok bool) {
	if !called.isKnown() {
		return frame, false
	}
	if frame, ok = called.frameAt(callsIn(called)); ok {
		return frame, true
	}
	callers := 0
	for _, f := range r.withTailCalls(called)[1:] {
		if found, ok := f.frameAt(callsIn(f)); ok {
			frame = found
			callers++
		}
	}
	return frame, callers == 1
}

// Calls reports whether the code shows that the call which one frame is making leads to another frame.
func (r *Repairer) Calls(caller, callee profile.Location) bool {
	return r.leadsTo(r.callAt(caller).to, r.functionAt(callee))
}

// MayCall is Calls, but also true where the code cannot tell.
func (r *Repairer) MayCall(caller, callee profile.Location) bool {
	call, f := r.callAt(caller), r.functionAt(callee)
	switch {
	case caller.IsReturn && !r.pointAt(caller).FollowsCall():
		return r.IsStart(caller) // such as the address that Go plants at the base of a goroutine
	case !f.isKnown(), call.reaches(f):
		return true
	case call.into != nil && !call.to.isKnown() && r.functionAt(caller) == f:
		return false // no function calls itself through the loader's choice
	case !call.to.isKnown():
		// An imported function may be bound lazily, by the loader's own code.
		return call.into == nil || call.into == f.module || f.isInLoader()
	case call.stub.isKnown() && f.isInLoader():
		return true
	}
	for _, running := range r.withTailCalls(call.to) {
		b := r.bodyOf(running)
		jumpsThere := slices.ContainsFunc(b.jumps, func(jump transfer) bool { return !jump.to.isKnown() || jump.reaches(f) })
		if running == f || jumpsThere || !b.hasCode {
			return true
		}
	}
	return false
}
