package infer

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/hotlens/hotlens/internal/base/addr"
	"github.com/hotlens/hotlens/internal/base/mmap"
	"github.com/hotlens/hotlens/internal/base/shared"
	"github.com/hotlens/hotlens/internal/datatype/catalog"
	"github.com/hotlens/hotlens/internal/format/cfi"
	"github.com/hotlens/hotlens/internal/format/dwarf"
	"github.com/hotlens/hotlens/internal/machine/arch"
	"github.com/hotlens/hotlens/internal/machine/disasm"
	"github.com/hotlens/hotlens/internal/machine/flow/ssa"
)

// maxFunctionSize, in bytes, is far above real functions.
const maxFunctionSize = 1 << 20

// program is what the functions of one binary share. It is safe for concurrent use.
type program struct {
	binary  Binary
	decoder disasm.Arch
	arch    *arch.Arch
	data    *dwarf.Data
	types   *catalog.Catalog

	loaded      mmap.Once
	goTypesOnce mmap.Once
	goTypes     int64 // where Go's type descriptors start
	signatures  shared.Map[dwarf.Ref, *signature]
	callees     shared.Map[addr.ELF, callee]
}

// function is the code that is analysed, with its values in SSA form. No stage changes it.
type function struct {
	*program
	subject
	ssa.Function

	frameRules []frameRule // by address
	calls      callTable
}

// subject is what the symbol table and DWARF say of a function.
type subject struct {
	symbol     string
	entry      dwarf.Entry // invalid if DWARF does not describe it
	thisOffset int64       // by which a thunk moves its first argument
	language   dwarf.Language
	abi        *arch.ABI
}

func (pr *program) subjectAt(symbol string, start addr.ELF) subject {
	s := subject{symbol: symbol, entry: pr.data.FunctionAt(start), abi: &pr.arch.C}
	if !s.entry.Valid() {
		s.entry, s.thisOffset = pr.declarationOf(symbol, start)
	}
	if s.entry.Valid() {
		s.language = s.entry.Unit().Language()
	}
	if s.language == dwarf.LanguageGo {
		s.abi = &pr.arch.Go
	}
	return s
}

func (pr *program) decode(decoder disasm.Arch, insts []disasm.Inst, ranges []addr.Range) []disasm.Inst {
	ranges = slices.SortedFunc(slices.Values(ranges), func(a, b addr.Range) int { return cmp.Compare(a.Start, b.Start) })
	var done, size addr.ELF
	for _, r := range ranges {
		size += min(r.End-r.Start, maxFunctionSize)
	}
	const usualInstruction = 4 // bytes
	insts = slices.Grow(insts, int(min(size, maxFunctionSize)/usualInstruction+4))
	for _, r := range ranges {
		if r.Start >= done && r.Start < r.End && r.End-r.Start <= maxFunctionSize && len(insts) < maxFunctionSize {
			code := pr.binary.Read(r.Start, int(r.End-r.Start))
			insts, done = disasm.DecodeRange(insts, decoder, code, r.Start, nil), r.End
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
func (fn *function) cfa(at addr.ELF) (disasm.Reg, int64, bool) {
	i, found := slices.BinarySearchFunc(fn.frameRules, at, func(r frameRule, at addr.ELF) int {
		if r.Contains(at) {
			return 0
		}
		return cmp.Compare(r.Start, at)
	})
	if !found {
		row, ok := fn.binary.CallFrames().Row(at)
		if !ok {
			return 0, 0, false
		}
		fn.frameRules = slices.Insert(fn.frameRules, i, frameRule{row.Range, row.CFA})
	}
	rule := &fn.frameRules[i]
	return disasm.Reg(rule.Register), rule.Offset, !rule.IsExpression
}

// declarationOf finds by name the function of code that has no entry of its own:
// one that the compiler merged with its twin, or a thunk that first moves this.
func (pr *program) declarationOf(symbol string, at addr.ELF) (e dwarf.Entry, thisOffset int64) {
	unit := pr.data.UnitAt(at)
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
	return pr.types.FunctionNamed(unit.Full(), symbol), thisOffset
}

// storedWords returns the registers that an instruction stores whole, or undefined values.
func (fn *function) storedWords(i int) (words [2]ssa.Value) {
	switch in := &fn.Graph.Insts[i]; {
	case in.Op == disasm.OpStore && in.Mem.Size == pointerSize:
		words[0] = fn.RegisterAt(in.Src, i)
	case in.Op == disasm.OpStorePair && in.Mem.Size == 2*pointerSize:
		words[0], words[1] = fn.RegisterAt(in.Src, i), fn.RegisterAt(in.Src2, i)
	}
	return words
}

// comparedWords is storedWords for a comparison.
func (fn *function) comparedWords(i int) (x, y ssa.Value) {
	if in := &fn.Graph.Insts[i]; in.Op == disasm.OpCompare && in.Width == pointerSize && in.Src != disasm.NoReg && in.Src2 != disasm.NoReg {
		return fn.RegisterAt(in.Src, i), fn.RegisterAt(in.Src2, i)
	}
	return x, y
}

// biasedOperands returns the registers of an address whose index has had a constant taken
// from it, as in table[code-257]. That may lead far outside the array.
func (fn *function) biasedOperands(inst int) (base, index ssa.Value, ok bool) {
	if m := &fn.Graph.Insts[inst].Mem; m.Index != disasm.NoReg && m.Base != disasm.NoReg {
		base, index = fn.RegisterAt(m.Base, inst), fn.RegisterAt(m.Index, inst)
	}
	return base, index, index.Offset < 0 && index.Computed()
}
