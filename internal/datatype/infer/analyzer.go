package infer

import (
	"sort"
	"sync"

	"github.com/hotlens/hotlens/internal/base/addr"
	"github.com/hotlens/hotlens/internal/base/mmap"
	"github.com/hotlens/hotlens/internal/base/shared"
	"github.com/hotlens/hotlens/internal/datatype"
	"github.com/hotlens/hotlens/internal/datatype/catalog"
	"github.com/hotlens/hotlens/internal/format/cfi"
	"github.com/hotlens/hotlens/internal/format/dwarf"
	"github.com/hotlens/hotlens/internal/machine/disasm"
)

// Binary is what the analysis needs of a 64-bit binary. It must be safe for concurrent use.
type Binary interface {
	// Arch returns the decoder for the binary's code. It is not nil.
	Arch() disasm.Arch
	// DWARF returns the debug information, or nil.
	DWARF() *dwarf.Data
	// Read returns up to n bytes at an address, with relative relocations applied.
	Read(a addr.ELF, n int) []byte
	// FunctionAt returns the function that holds an address: its symbol's name as
	// linked, and its code, the entry's range first and cold parts after it.
	FunctionAt(a addr.ELF) (name string, ranges []addr.Range, ok bool)
	// ImportAt returns the symbol, as linked, behind a PLT stub or a GOT slot.
	ImportAt(a addr.ELF) (name string, ok bool)
	// DataSymbolAt returns the data symbol that covers an address.
	DataSymbolAt(a addr.ELF) (name string, start addr.ELF, ok bool)
	// CallFrames returns the unwind rules. They are not nil.
	CallFrames() *cfi.Table
	// ThreadStorage returns the size and alignment of the PT_TLS segment, or zeros.
	ThreadStorage() (size, align int64)
	// ThreadSymbolAt is DataSymbolAt for the STT_TLS symbols, whose values are offsets in that segment.
	ThreadSymbolAt(offset int64) (name string, start int64, ok bool)
	// ThreadSlotAt returns, for a GOT slot with a TPOFF, DTPMOD or TLSDESC relocation,
	// the offset in this binary's TLS segment that the slot (or its pair) stands for.
	ThreadSlotAt(a addr.ELF) (offset int64, ok bool)
}

// Analyzer answers for one binary. It is safe for concurrent use, and no answer
// depends on the order of questions.
type Analyzer struct {
	program   program
	functions shared.Map[addr.ELF, *Function]
	workshop  *Workshop
}

// Workshop holds the memory in which functions are analysed, for the analyzers of several binaries
// to share. It is safe for concurrent use, and its zero value is ready.
type Workshop struct {
	solvers sync.Pool // of *solver
}

// NewAnalyzer returns the analyzer of a binary.
func (w *Workshop) NewAnalyzer(binary Binary) *Analyzer {
	data := binary.DWARF()
	if data == nil {
		data = dwarf.New(dwarf.Source{})
	}
	return &Analyzer{workshop: w, program: program{binary: binary, decoder: binary.Arch(), arch: binary.Arch().Spec(), data: data, types: catalog.New(data, binary.Arch().Spec())}}
}

// TypesNamed returns the distinct types that have a name, in file order. It may
// be a typedef's, and may leave out a keyword such as struct, or outer namespaces.
func (a *Analyzer) TypesNamed(name string) []*datatype.Type { return a.program.types.TypesNamed(name) }

// FileOfStruct returns the source file that defines a struct, or "" if that is unknown.
func (a *Analyzer) FileOfStruct(t *datatype.Type) string { return a.program.types.FileOfStruct(t) }

// withSolver calls use with a solver that has read a function, unless that has no code.
func (a *Analyzer) withSolver(symbol string, ranges []addr.Range, use func(*solver)) {
	s, _ := a.workshop.solvers.Get().(*solver)
	if s == nil {
		s = newSolver()
	}
	defer a.workshop.solvers.Put(s)
	s.turnTo(&a.program)
	if s.read(symbol, ranges) {
		use(s)
	}
}

// analyze fills in f. With no samples, it answers for every instruction.
func (a *Analyzer) analyze(f *Function, symbol string, ranges []addr.Range, samples *Samples) {
	a.withSolver(symbol, ranges, func(s *solver) { s.analyze(f, samples) })
}

// Function is the analysis of one function. It is immutable.
type Function struct {
	Accesses []datatype.Access // by address; at most one for each instruction

	once  mmap.Once
	insts []instruction // by address
}

// Function returns the analysis of the function that holds an address, or nil
// if there is none. It is computed once.
func (a *Analyzer) Function(at addr.ELF) *Function {
	name, ranges, ok := a.program.binary.FunctionAt(at)
	if !ok || len(ranges) == 0 {
		return nil
	}
	f := a.functions.Get(ranges[0].Start, func() *Function { return new(Function) })
	f.once.Do(func() { a.analyze(f, name, ranges, nil) })
	if f.insts == nil {
		return nil
	}
	return f
}

// Samples are the addresses in one function where samples landed.
type Samples struct {
	Exact []addr.ELF // those that AccessAt will be asked about
	Late  []addr.ELF // those that Before will be asked about
}

// Sampled is Function with only the accesses that samples can be charged to. Its
// answers are the same, but it costs less, and the analyzer does not keep it.
func (a *Analyzer) Sampled(at addr.ELF, samples Samples) *Function {
	name, ranges, ok := a.program.binary.FunctionAt(at)
	if !ok || len(ranges) == 0 {
		return nil
	}
	f := new(Function)
	a.analyze(f, name, ranges, &samples)
	if f.insts == nil {
		return nil
	}
	return f
}

// AccessAt returns the access that the instruction at an address makes, or nil.
func (f *Function) AccessAt(a addr.ELF) *datatype.Access {
	i := sort.Search(len(f.Accesses), func(i int) bool { return f.Accesses[i].Address >= a })
	if i == len(f.Accesses) || f.Accesses[i].Address != a {
		return nil
	}
	return &f.Accesses[i]
}
