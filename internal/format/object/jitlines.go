package object

import (
	"cmp"
	"path"
	"slices"
	"sort"
	"strings"

	"github.com/hotlens/hotlens/internal/base/addr"
	"github.com/hotlens/hotlens/internal/base/wire"
)

// IsInjected reports whether a path is that of a function which `perf inject --jit` took from a jitdump.
func IsInjected(name string) bool {
	return strings.HasPrefix(path.Base(name), "jitted-") && strings.HasSuffix(name, ".so")
}

// InjectedFunction returns the function in such a file with the lines that the jitdump
// had, or nil if it has none. rows gives those, which need the same correction as there.
func (f *File) InjectedFunction(rows func(visit func(pc addr.ELF, file string, line int))) *JITFunction {
	symbols := f.CodeSymbols()
	if len(symbols) != 1 {
		return nil
	}
	var lines []jitLine
	rows(func(pc addr.ELF, file string, line int) {
		lines = append(lines, jitLine{uint64(pc - symbols[0].Start), file, line})
	})
	if lines = settleLines(lines, symbols[0].Name, symbols[0].Size, true); len(lines) == 0 {
		return nil
	}
	return &JITFunction{
		Name: symbols[0].Name, Address: symbols[0].Start, Code: f.Bytes(symbols[0].Start, int(min(symbols[0].Size, 1<<30))),
		lines: func() []jitLine { return lines },
	}
}

// lineShift is the size of the ELF header that `perf inject` once put before the code.
// V8 and LLVM add it to the address of every line, to make up for a fault that perf has since lost.
const lineShift = 0x40

// settleLines sorts a function's lines, and undoes lineShift if mayBeShifted and they show it.
// A table that then points outside the code is damaged, as V8's are at times, and is dropped.
func settleLines(lines []jitLine, function string, size uint64, mayBeShifted bool) []jitLine {
	if len(lines) == 0 {
		return nil
	}
	slices.SortStableFunc(lines, func(a, b jitLine) int { return cmp.Compare(a.offset, b.offset) })
	first, last := lines[0].offset, &lines[len(lines)-1].offset
	// LLVM gives a function's first instruction a line.
	showsShift := first == lineShift || *last > size
	if first >= lineShift && (isOfV8(function) || mayBeShifted && showsShift) {
		for i := range lines {
			lines[i].offset -= lineShift
		}
	}
	if *last > size {
		return nil
	}
	return lines
}

func isOfV8(function string) bool {
	tag, _, _ := strings.Cut(function, ":")
	return slices.Contains([]string{"JS", "LazyCompile", "Function", "Script", "Eval"}, tag)
}

// startsBeforeShift reports whether the first line of a jitdump's table proves that its writer adds no lineShift.
func startsBeforeShift(table []byte, order wire.Order, start uint64) bool {
	c := wire.NewCursor(table, order)
	count, address := c.U64(), c.U64()
	return count > 0 && !c.Failed() && address-start < lineShift
}

// Positions appends the source line of an address, if the compiler gave one.
func (f *JITFunction) Positions(dst []Position, a addr.ELF) []Position {
	if f == nil || f.lines == nil || a-f.Address >= addr.ELF(len(f.Code)) {
		return dst
	}
	lines := f.lines()
	if i := sort.Search(len(lines), func(i int) bool { return lines[i].offset > uint64(a-f.Address) }); i > 0 {
		dst = append(dst, Position{File: AsUTF8(lines[i-1].file), Line: lines[i-1].number})
	}
	return dst
}
