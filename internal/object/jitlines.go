package object

import (
	"cmp"
	"debug/dwarf"
	"path"
	"slices"
	"sort"
	"strings"

	"github.com/hotlens/hotlens/internal/addr"
)

// IsInjected reports whether a path is that of a function which `perf inject --jit` took from a jitdump.
func IsInjected(name string) bool {
	return strings.HasPrefix(path.Base(name), "jitted-") && strings.HasSuffix(name, ".so")
}

// InjectedFunction returns the function in such a file with the lines that the jitdump
// had, or nil if it has none. They need the same correction as there, and are written
// with DW_LNE_define_file, which no compiler uses and DWARF 5 dropped.
func (f *File) InjectedFunction() *JITFunction {
	symbols := f.CodeSymbols()
	section := func(name string) []byte { data, _ := f.Section(name); return data } // damage leaves no lines
	data, err := dwarf.New(section(".debug_abbrev"), nil, nil, section(".debug_info"), section(".debug_line"), nil, nil, nil)
	if err != nil || len(symbols) != 1 {
		return nil
	}
	unit, _ := data.Reader().Next()
	if unit == nil {
		return nil
	}
	reader, _ := data.LineReader(unit)
	var lines []jitLine
	for row := (dwarf.LineEntry{}); reader != nil && reader.Next(&row) == nil; {
		if row.File != nil && !row.EndSequence {
			lines = append(lines, jitLine{row.Address - uint64(symbols[0].Start), row.File.Name, row.Line})
		}
	}
	if lines = settleLines(lines, symbols[0].Name, symbols[0].Size); len(lines) == 0 {
		return nil
	}
	return &JITFunction{
		Name: symbols[0].Name, Address: symbols[0].Start, Code: f.Bytes(symbols[0].Start, int(min(symbols[0].Size, 1<<30))),
		lines: func() []jitLine { return lines },
	}
}

// settleLines sorts a function's lines, and undoes what V8 does to them: it adds 0x40,
// the size of the ELF header that `perf inject` once put before the code. A table
// that then points outside the code is damaged, as V8's are at times, and is dropped.
func settleLines(lines []jitLine, function string, size uint64) []jitLine {
	const v8Shift = 0x40
	slices.SortStableFunc(lines, func(a, b jitLine) int { return cmp.Compare(a.offset, b.offset) })
	tag, _, _ := strings.Cut(function, ":")
	if len(lines) > 0 && lines[0].offset >= v8Shift && slices.Contains([]string{"JS", "LazyCompile", "Function", "Script", "Eval"}, tag) {
		for i := range lines {
			lines[i].offset -= v8Shift
		}
	}
	if len(lines) > 0 && lines[len(lines)-1].offset > size {
		return nil
	}
	return lines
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
