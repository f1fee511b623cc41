package datatype

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/hotlens/hotlens/internal/addr"
	"github.com/hotlens/hotlens/internal/cfi"
	"github.com/hotlens/hotlens/internal/datatype/ssa"
	"github.com/hotlens/hotlens/internal/disasm"
	"github.com/hotlens/hotlens/internal/dwarf"
)

// maxFunctionSize, in bytes, is far above real functions.
const maxFunctionSize = 1 << 20

// analysis is the work on one function.
type analysis struct {
	*Analyzer
	*ssa.Function
	outline
	relevance
	locator

	entry      dwarf.Entry
	language   dwarf.Language
	abi        *disasm.ABI
	decoded    []disasm.Inst
	graph      *disasm.Graph
	frameRules []frameRule    // by address
	calls      map[int]callee // by instruction; also tail calls

	facts           []fact // for each node
	clock           int32  // counts changes to facts
	wantsAll        bool   // a guess must see more than the relevant nodes
	frameBase       place
	badTypes        bool
	learnt, guessed int32 // the clock at the last pass of each
	siteArena       []site
	readers         map[ssa.Value][]int // of each address, once asked for
	variants        map[int][]uint64    // see variantsAfter
	casts           map[Step][]ssa.ID   // see castLoads
	assertions      []assertion
	effort          int      // spent on trials
	buffers         [][]view // free for reuse
}

func (an *Analyzer) analyze(f *Function, name string, ranges []addr.Range, only *Samples) {
	start := ranges[0].Start
	a, _ := an.spare.Get().(*analysis)
	if a == nil {
		a = &analysis{Function: new(ssa.Function), graph: new(disasm.Graph), calls: map[int]callee{}}
	}
	defer an.spare.Put(a)
	insts := an.decode(a.decoded[:0], ranges)
	if len(insts) == 0 {
		return
	}
	*a = analysis{decoded: insts, Function: a.Function, graph: a.graph, calls: a.calls, facts: a.facts, buffers: a.buffers, siteArena: a.siteArena[:0], frameRules: a.frameRules[:0],
		outline: a.emptied(), relevance: a.relevance,
		Analyzer: an, entry: an.data.FunctionAt(start), abi: an.arch.ABI()}
	var thisOffset int64
	if !a.entry.Valid() {
		a.entry, thisOffset = an.declarationOf(name, start)
	}
	if a.entry.Valid() {
		a.language = a.entry.Unit().Language()
		a.readOutline(a.entry)
	}
	if a.language == dwarf.LanguageGo {
		a.abi = an.arch.GoABI()
	}
	a.findCallees(insts, ranges)
	a.graph.Rebuild(an.arch, insts, start, an.binary.Read)
	s := skid{f, a.graph}
	asked, late := s.concerned(only)
	if slices.ContainsFunc(asked, func(i int) bool { return insts[i].Mem.Present() }) {
		a.findTypes(name, thisOffset, asked, only == nil)
	}
	f.Accesses = a.answers(asked)
	f.insts = s.instructions(late)
}

func (a *analysis) findTypes(name string, thisOffset int64, asked []int, all bool) {
	a.Build(ssa.Input{Graph: a.graph, ABI: a.abi, Call: a.callEffect, CFA: a.cfa})
	a.facts = recycled(a.facts, len(a.Nodes))
	if a.entry.Valid() && !a.damaged {
		a.findNeeded()
		a.findRelevant(asked, all)
		a.claimVariables()
		a.claimSignatures(name, thisOffset)
		a.solve()
		if a.wantsAll {
			a.wantsAll, a.clock, a.learnt, a.guessed, a.assertions = false, 0, 0, 0, nil
			a.findTypes(name, thisOffset, asked, true)
		}
	}
}

// recycled returns n empty facts that keep the memory of the old ones' lists.
func recycled(facts []fact, n int) []fact {
	if n > cap(facts) {
		return make([]fact, n)
	}
	facts = facts[:n]
	for i := range facts {
		facts[i] = fact{claims: facts[i].claims[:0], views: facts[i].views[:0]}
	}
	return facts
}

func (an *Analyzer) decode(insts []disasm.Inst, ranges []addr.Range) []disasm.Inst {
	ranges = slices.SortedFunc(slices.Values(ranges), func(a, b addr.Range) int { return cmp.Compare(a.Start, b.Start) })
	var done, size addr.ELF
	for _, r := range ranges {
		size += min(r.End-r.Start, maxFunctionSize)
	}
	insts = slices.Grow(insts, int(min(size, maxFunctionSize)/4+4))
	for _, r := range ranges {
		if r.Start >= done && r.Start < r.End && r.End-r.Start <= maxFunctionSize && len(insts) < maxFunctionSize {
			code := an.binary.Read(r.Start, int(r.End-r.Start))
			insts, done = disasm.DecodeRange(insts, an.arch, code, r.Start, nil), r.End
		}
	}
	return insts
}

// frameRule is how the frame address is computed over a range.
type frameRule struct {
	addr.Range
	cfi.CFARule
}

// cfa keeps the rules that it finds, since most of a function has one of very few.
func (a *analysis) cfa(at addr.ELF) (disasm.Reg, int64, bool) {
	i, found := slices.BinarySearchFunc(a.frameRules, at, func(r frameRule, at addr.ELF) int {
		if r.Contains(at) {
			return 0
		}
		return cmp.Compare(r.Start, at)
	})
	if !found {
		row, ok := a.binary.CallFrames().Row(at)
		if !ok {
			return 0, 0, false
		}
		a.frameRules = slices.Insert(a.frameRules, i, frameRule{row.Range, row.CFA})
	}
	rule := &a.frameRules[i]
	return disasm.Reg(rule.Register), rule.Offset, !rule.IsExpression
}

// declarationOf finds by name the function of code that has no entry of its own:
// one that the compiler merged with its twin, or a thunk that first moves this.
func (an *Analyzer) declarationOf(symbol string, at addr.ELF) (e dwarf.Entry, thisOffset int64) {
	unit := an.data.UnitAt(at)
	if unit == nil {
		return dwarf.Entry{}, 0
	}
	if thunk, ok := strings.CutPrefix(symbol, "_ZThn"); ok {
		digits, target, _ := strings.Cut(thunk, "_")
		thisOffset, _ = strconv.ParseInt(digits, 10, 32)
		symbol = "_Z" + target
		// gcc declares a class's destructors once, under a name that no code has.
		if class, ok := strings.CutSuffix(strings.Replace(symbol, "D0Ev", "D1Ev", 1), "D1Ev"); ok {
			symbol = class + "D4Ev"
		}
	}
	return an.index.function(unit.Full(), symbol).Entry(), thisOffset
}

// Bounds on the fixpoint. Real functions settle well within them.
const (
	maxRounds  = 3  // of learning from uses and guessing
	maxPasses  = 8  // forward, after each of those
	maxUpdates = 12 // of one node
)

// solve takes its steps in a fixed order, so that what one node learns does not depend on when unrelated ones settle.
func (a *analysis) solve() {
	a.findStrides()
	a.settle()
	for round, before := 0, int32(-1); round < maxRounds && a.clock != before && !a.wantsAll; round++ {
		before = a.clock
		a.flowBackward()
		a.settle()
		a.guess()
		a.settle()
	}
}

func (a *analysis) settle() {
	for pass := 0; pass < maxPasses && a.flowForward(); {
		pass++
	}
}
