package infer

import (
	"slices"

	"github.com/hotlens/hotlens/internal/base/addr"
	"github.com/hotlens/hotlens/internal/format/dwarf"
	"github.com/hotlens/hotlens/internal/machine/disasm"
	"github.com/hotlens/hotlens/internal/machine/flow"
	"github.com/hotlens/hotlens/internal/machine/flow/ssa"
)

// Bounds on the fixpoint. Real functions settle well within them.
const (
	maxRounds       = 3  // of flowing backward and guessing
	maxPasses       = 8  // forward, after each of those
	maxUpdates      = 12 // of one node's views
	maxStridePasses = 32
)

// solver runs the stages on one function at a time. Each part reuses the memory that it had for the function before.
type solver struct {
	decoder   disasm.Arch
	graph     flow.Graph
	function  function
	scopes    scopeTree
	facts     factTable
	matcher   matcher
	resolver  resolver
	relevance relevance
}

func newSolver() *solver {
	s := new(solver)
	s.scopes = scopeTree{code: &s.graph}
	s.facts = factTable{function: &s.function}
	s.resolver = resolver{function: &s.function, scopeTree: &s.scopes, factTable: &s.facts, matcher: &s.matcher}
	s.relevance = relevance{function: &s.function, factTable: &s.facts}
	return s
}

// turnTo prepares for a function of a binary.
func (s *solver) turnTo(p *program) {
	if s.decoder == nil || s.decoder.Spec() != p.arch {
		s.decoder = p.decoder.Remembering()
	}
	s.function.program, s.scopes.catalog, s.matcher.types = p, p.types, p.types
}

// read decodes a function and builds its graph. It is false if the function has no code.
func (s *solver) read(symbol string, ranges []addr.Range) bool {
	fn, entry := &s.function, ranges[0].Start
	insts := fn.decode(s.decoder, s.graph.Insts[:0], ranges)
	if len(insts) == 0 {
		return false
	}
	fn.loaded.Do(fn.data.LoadLocations)
	fn.subject = fn.subjectAt(symbol, entry)
	s.scopes.read(fn.entry)
	fn.findCallees(insts, ranges, s.scopes.callSites)
	s.graph.Rebuild(fn.arch, insts, entry, fn.binary.Read)
	fn.Graph = &s.graph
	return true
}

func (s *solver) buildValues() {
	fn := &s.function
	fn.frameRules = fn.frameRules[:0]
	fn.Build(ssa.Input{Graph: &s.graph, ABI: fn.abi, Call: fn.callEffect, CFA: fn.cfa})
}

// analyze answers for the function that was read.
func (s *solver) analyze(result *Function, samples *Samples) {
	before := skid{result, &s.graph}
	asked, late := before.concerned(samples)
	// Pushes and pops need no values.
	if slices.ContainsFunc(asked, func(i int) bool { return s.graph.Insts[i].Mem.Present() }) {
		s.buildValues()
		if complete := s.solve(asked, samples == nil); !complete {
			s.solve(asked, true)
		}
	}
	last := answerer{&s.function, &s.scopes, &s.facts, &s.matcher, &s.resolver}
	result.Accesses = last.answers(asked)
	result.insts = before.instructions(late)
}

// solve finds the facts that the accesses of some instructions need, or with all set, those
// of any and of some further pointers. It gives up, and returns false, if a guess turns out to need them all.
//
// The stages run in a fixed order, so that a node's facts do not depend on when unrelated nodes settle.
func (s *solver) solve(asked []int, all bool, pointers ...ssa.Value) (complete bool) {
	fn, scopes, facts, matcher, resolver, relevant := &s.function, &s.scopes, &s.facts, &s.matcher, &s.resolver, &s.relevance
	facts.reset()
	matcher.refusedType = dwarf.Ref{}
	resolver.variantFinder = variantFinder{function: fn}
	if !fn.entry.Valid() || scopes.damaged {
		return true
	}
	declared := declarations{function: fn, scopeTree: scopes, factTable: facts, matcher: matcher}
	strides := strideFinder{function: fn, factTable: facts}
	forward := forwardFlow{function: fn, factTable: facts, matcher: matcher, resolver: resolver, relevant: relevant}
	backward := backwardFlow{function: fn, factTable: facts, matcher: matcher, resolver: resolver, relevant: relevant, declarations: &declared}
	guesser := guesser{function: fn, scopeTree: scopes, factTable: facts, matcher: matcher, resolver: resolver, relevant: relevant}

	relevant.findNeeded(pointers)
	relevant.findRelevant(asked, all)
	declared.claimVariables()
	declared.claimSignatures()
	if fn.language == dwarf.LanguageGo {
		facts.assertions.findAssertions()
	}
	strides.findStrides()
	forward.settle()
	for range maxRounds {
		before := facts.clock
		backward.flowBackward()
		forward.settle()
		guesser.guess()
		forward.settle()
		if guesser.wantsAll || facts.clock == before {
			break
		}
	}
	return !guesser.wantsAll
}
