package infer

import (
	"github.com/hotlens/hotlens/internal/base/addr"
	"github.com/hotlens/hotlens/internal/datatype"
	"github.com/hotlens/hotlens/internal/datatype/catalog"
)

// Argument says what a call's nth integer argument, counting from 0, points to, or returns nil. The answer
// is as for an access of no size there, so its Path goes on to the first scalar at that address.
// call may be any address within the call instruction. Each question analyses the whole function anew.
func (a *Analyzer) Argument(call addr.ELF, n int) *datatype.Access {
	name, ranges, ok := a.program.binary.FunctionAt(call)
	if !ok || len(ranges) == 0 {
		return nil
	}
	var access *datatype.Access
	a.withSolver(name, ranges, func(s *solver) { access = s.argument(call, n) })
	return access
}

func (s *solver) argument(call addr.ELF, n int) *datatype.Access {
	fn := &s.function
	inst, exact := s.graph.Find(call)
	if !exact {
		inst--
	}
	if !fn.calls.has(inst) || n < 0 || n >= len(fn.abi.Arguments) {
		return nil
	}
	s.buildValues()
	pointer := fn.RegisterAt(fn.abi.Arguments[n], inst)
	s.solve(nil, true, pointer)
	views := s.resolver.targetsOf(pointer, inst)
	defer s.facts.release(views)
	found, reason := s.matcher.choose(views, catalog.Probe{})
	if reason != "" {
		return nil
	}
	access := &datatype.Access{Address: s.graph.Insts[inst].Addr, OnStack: s.facts.isOnStack(pointer)}
	s.matcher.describe(access, &found, views, catalog.Probe{})
	return access
}

// Global returns the type and the start of the global variable that covers an address.
func (a *Analyzer) Global(address addr.ELF) (t *datatype.Type, start addr.ELF, ok bool) {
	a.program.loaded.Do(a.program.data.LoadLocations)
	if g, ok := a.program.types.GlobalAt(int64(address)); ok {
		return g.Shape.Type, addr.ELF(g.Start), true
	}
	return nil, 0, false
}
