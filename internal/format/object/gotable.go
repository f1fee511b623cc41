package object

import (
	"bytes"
	"debug/elf"
	"sort"
	"strings"
	"sync/atomic"

	"github.com/hotlens/hotlens/internal/base/addr"
	"github.com/hotlens/hotlens/internal/base/wire"
)

// Position is one source function at an address, from a table that is not DWARF.
type Position struct {
	Function string // empty if only the symbol names it
	File     string
	Line     int
}

// GoTable is the pclntab of Go 1.18 or later, which the runtime needs for its
// tracebacks and so survives stripping. debug/gosym reads no inlined calls from it.
// It is safe for concurrent use.
type GoTable struct {
	file    *File
	layout  goLayout
	quantum uint64 // the unit of steps in address
	count   int
	text    addr.ELF
	// funcData is what the offsets of inline trees count from; 0 if it was not found.
	funcData addr.ELF

	names, units, files, values, functions []byte

	decoded [1 << goCacheBits]atomic.Pointer[goDecoded] // the tables last used, by a hash of their offsets
}

// goLayout holds the offsets that Go 1.20 moved.
type goLayout struct {
	functionSize                   uint64 // of runtime._func, whose last byte counts its funcdata
	callSize, callName, callParent uint64 // of runtime.inlinedCall
	funcDataWord                   int    // of gofunc in runtime.moduledata
}

// The offsets of the fields of runtime._func, which describes one function.
const (
	goName         = 4
	goStackTable   = 16
	goFileTable    = 20
	goLineTable    = 24
	goTableCount   = 28
	goUnit         = 32
	goFlagsFromEnd = 3
)

const (
	goInlineIndexTable = 2  // its position among a function's tables
	goInlineTree       = 3  // its position among a function's funcdata
	goTopFrame         = 1  // the flag of a function that has no caller
	goTextWord         = 22 // the position of the code's start in runtime.moduledata

	// The first word of the table.
	go118Magic = 0xfffffff0
	go120Magic = 0xfffffff1
)

// GoTable returns the file's pclntab, or nil.
func (f *File) GoTable() *GoTable {
	for _, name := range [...]string{".gopclntab", ".data.rel.ro.gopclntab"} {
		if s := f.FindSection(name); s != nil {
			return f.goTableAt(addr.ELF(s.Addr))
		}
	}
	// An outside linker merges it into this section of a position-independent file.
	if s := f.FindSection(".data.rel.ro"); s != nil && f.FindSection(".go.buildinfo") != nil {
		data, _ := f.Contents(s)
		const maxTries = 16 // each one scans the file's data, and a false header is rare
		for at, tries := 0, 0; at+8 <= len(data) && tries < maxTries; at += 4 {
			magic, pointerSize := f.Order.U32(data[at:]), int(data[at+7])
			if (magic == go118Magic || magic == go120Magic) && pointerSize == f.AddressSize {
				if t := f.goTableAt(addr.ELF(s.Addr) + addr.ELF(at)); t != nil {
					return t
				}
				tries++
			}
		}
	}
	return nil
}

func (f *File) goTableAt(start addr.ELF) *GoTable {
	data := f.Bytes(start, len(f.Data()))
	t, c := &GoTable{file: f}, wire.NewCursor(data, f.Order)
	switch c.U32() {
	case go118Magic:
		t.layout = goLayout{functionSize: 40, callSize: 20, callName: 12, callParent: 16, funcDataWord: 38}
	case go120Magic:
		t.layout = goLayout{functionSize: 44, callSize: 16, callName: 4, callParent: 8, funcDataWord: 40}
	default:
		return nil
	}
	c.Skip(2)
	t.quantum = uint64(c.U8())
	c.Skip(1)
	count, _, text := c.Uint(f.AddressSize), c.Uint(f.AddressSize), c.Uint(f.AddressSize)
	for _, part := range [...]*[]byte{&t.names, &t.units, &t.files, &t.values, &t.functions} {
		*part = data[min(c.Uint(f.AddressSize), uint64(len(data))):]
	}
	if c.Failed() || count >= uint64(len(t.functions)/8) {
		return nil
	}
	t.count = int(count)
	t.text = addr.ELF(text) // Go 1.26 leaves it zero
	t.readModuleData(start, start+addr.ELF(len(data)-len(t.names)))
	if t.text == 0 {
		return nil
	}
	return t
}

// readModuleData finds runtime.firstmoduledata by its first two words, which point at the table and its names.
func (t *GoTable) readModuleData(table, names addr.ELF) {
	f, size := t.file, t.file.AddressSize
	head := make([]byte, 2*size)
	f.putWord(head, size, uint64(table))
	f.putWord(head[size:], size, uint64(names))
	for _, name := range [...]string{".go.module", ".noptrdata"} {
		s := f.FindSection(name)
		if s == nil {
			continue
		}
		data := f.Relocated(addr.ELF(s.Addr), int(min(s.Size, uint64(len(f.Data())))))
		if at := bytes.Index(data, head); at >= 0 {
			c := wire.NewCursor(data[at:], f.Order)
			c.MoveTo(uint64(goTextWord * size))
			t.text = addr.ELF(c.Uint(size))
			c.MoveTo(uint64(t.layout.funcDataWord * size))
			t.funcData = addr.ELF(c.Uint(size))
			return
		}
	}
}

// word returns 32 bits at an offset, or all ones beyond the end: the table's own mark for "none".
func (t *GoTable) word(data []byte, offset uint64) uint64 {
	if offset+4 > uint64(len(data)) {
		return goNone
	}
	return uint64(t.file.Order.U32(data[offset:]))
}

const goNone = 1<<32 - 1

func (t *GoTable) entry(i int) addr.ELF { return t.text + addr.ELF(t.word(t.functions, 8*uint64(i))) }

// function returns the runtime._func of a function, and all that follows it.
func (t *GoTable) function(i int) []byte {
	return t.functions[min(t.word(t.functions, 8*uint64(i)+4), uint64(len(t.functions))):]
}

// functionAt returns the function that holds an address, and where that starts.
func (t *GoTable) functionAt(a addr.ELF) (function []byte, start addr.ELF, ok bool) {
	i := sort.Search(t.count, func(i int) bool { return t.entry(i) > a }) - 1
	if i < 0 || a >= t.entry(i+1) {
		return nil, 0, false
	}
	return t.function(i), t.entry(i), true
}

// Symbols returns the functions.
func (t *GoTable) Symbols() []Candidate {
	symbols := make([]Candidate, 0, t.count)
	for i := range t.count {
		function, start, next := t.function(i), t.entry(i), t.entry(i+1)
		if next < start {
			break // damaged
		}
		if next == start {
			continue
		}
		// The stack table ends with the code, before the padding. C functions have none.
		size := uint64(next - start)
		if _, end := t.scanTo(t.word(function, goStackTable), size); end > 0 {
			size = min(size, end)
		}
		if name := wire.StringAt(t.names, t.word(function, goName)); name != "" {
			symbols = append(symbols, Candidate{Name: name, Start: start, Size: size, Type: elf.STT_FUNC})
		}
	}
	return symbols
}

// GoFrame is the size of a function's frame over a run of its instructions.
type GoFrame struct {
	Range, Function addr.Range
	Size            int32 // bytes that the stack pointer has moved since the function's entry
	IsOutermost     bool
}

// Frame returns the frame at an address. C functions have none.
func (t *GoTable) Frame(a addr.ELF) (frame GoFrame, ok bool) {
	var function addr.Range
	t.EachFrame(a, func(run GoFrame) {
		function = run.Function
		if run.Range.Contains(a) {
			frame, ok = run, true
		}
	})
	frame.Function = function
	return frame, ok
}

// EachFrame visits, in order, all runs of the function at an address. The Function of each ends with that run.
func (t *GoTable) EachFrame(a addr.ELF, visit func(GoFrame)) {
	function, start, found := t.functionAt(a)
	if !found || uint64(len(function)) < t.layout.functionSize {
		return
	}
	isOutermost := function[t.layout.functionSize-goFlagsFromEnd]&goTopFrame != 0
	for run := range t.runsOf(t.word(function, goStackTable)) {
		code := addr.Range{Start: start + addr.ELF(run.start), End: start + addr.ELF(run.end)}
		visit(GoFrame{Range: code, Function: addr.Range{Start: start, End: code.End}, Size: int32(run.value), IsOutermost: isOutermost})
	}
}

const goBuildInfoMagic = "\xff Go buildinf:"

// GoVersion returns the version of the Go toolchain that built the file, such as go1.26.1, or "".
// debug/buildinfo would parse the ELF headers again, and may panic on damaged ones.
func (f *File) GoVersion() string {
	const headerSize = 32
	data, _ := f.Section(".go.buildinfo") // a damaged one has no version
	if !bytes.HasPrefix(data, []byte(goBuildInfoMagic)) {
		return ""
	}
	c := wire.NewCursor(data, f.Order)
	c.MoveTo(headerSize)
	version := string(c.Bytes(c.ULEB()))
	// Experiments that were turned on follow the version.
	version, _, _ = strings.Cut(version, " ")
	version, _, _ = strings.Cut(version, "-X:")
	return version
}
