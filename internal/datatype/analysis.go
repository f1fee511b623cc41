package datatype

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/hotlens/hotlens/internal/base/addr"
	"github.com/hotlens/hotlens/internal/format/cfi"
	"github.com/hotlens/hotlens/internal/format/dwarf"
	"github.com/hotlens/hotlens/internal/machine/arch"
	"github.com/hotlens/hotlens/internal/machine/disasm"
	"github.com/hotlens/hotlens/internal/machine/flow"
	"github.com/hotlens/hotlens/internal/machine/flow/ssa"
)

// maxFunctionSize, in bytes, is far above real functions.
const maxFunctionSize = 1 << 20

// analysis is the work on one function. Each step reuses the memory that it had for the function before.
type analysis struct {
	*Analyzer
	subject
	outline
	ssa.Function
	relevance
	progress
	locator

	graph      flow.Graph
	frameRules []frameRule    // by address
	calls      map[int]callee // by instruction; also tail calls
	facts      []fact         // for each node
	siteArena  []site
	buffers    [][]view // free for reuse
}

// subject is the function that is analysed.
type subject struct {
	symbol     string
	entry      dwarf.Entry // invalid if DWARF does not describe it
	thisOffset int64       // by which a thunk moves its first argument
	language   dwarf.Language
	abi        *arch.ABI
}

func (an *Analyzer) analyze(f *Function, symbol string, ranges []addr.Range, only *Samples) {
	a, _ := an.spare.Get().(*analysis)
	if a == nil {
		a = &analysis{Analyzer: an, calls: map[int]callee{}}
	}
	defer an.spare.Put(a)
	insts := an.decode(a.graph.Insts[:0], ranges)
	if len(insts) == 0 {
		return
	}
	an.loaded.Do(an.data.LoadLocations)
	a.subject = an.subjectAt(symbol, ranges[0].Start)
	a.readOutline(a.entry)
	a.findCallees(insts, ranges)
	a.graph.Rebuild(an.arch, insts, ranges[0].Start, an.binary.Read)
	s := skid{f, &a.graph}
	asked, late := s.concerned(only)
	if slices.ContainsFunc(asked, func(i int) bool { return insts[i].Mem.Present() }) {
		a.frameRules = a.frameRules[:0]
		a.Build(ssa.Input{Graph: &a.graph, ABI: a.abi, Call: a.callEffect, CFA: a.cfa})
		a.findTypes(asked, only == nil)
	}
	f.Accesses = a.answers(asked)
	f.insts = s.instructions(late)
}

func (an *Analyzer) subjectAt(symbol string, start addr.ELF) subject {
	s := subject{symbol: symbol, entry: an.data.FunctionAt(start), abi: &an.arch.C}
	if !s.entry.Valid() {
		s.entry, s.thisOffset = an.declarationOf(symbol, start)
	}
	if s.entry.Valid() {
		s.language = s.entry.Unit().Language()
	}
	if s.language == dwarf.LanguageGo {
		s.abi = &an.arch.Go
	}
	return s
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
			insts, done = disasm.DecodeRange(insts, an.decoder, code, r.Start, nil), r.End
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
