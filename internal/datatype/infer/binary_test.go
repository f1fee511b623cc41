package infer

import (
	"cmp"
	"debug/elf"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/hotlens/hotlens/internal/base/addr"
	"github.com/hotlens/hotlens/internal/format/cfi"
	"github.com/hotlens/hotlens/internal/format/dwarf"
	"github.com/hotlens/hotlens/internal/format/object"
	"github.com/hotlens/hotlens/internal/machine/disasm"
	"github.com/hotlens/hotlens/internal/machine/disasm/arm64"
	"github.com/hotlens/hotlens/internal/machine/disasm/x86"
	"github.com/hotlens/hotlens/internal/testenv"
)

// elfProgram is a Binary over an ELF file and its debug file.
type elfProgram struct {
	file, debug     *object.File
	code, variables *object.Table
	frames          *cfi.Table
	sections        dwarf.Sections
	threadSlots     map[addr.ELF]int64
	threadSymbols   []elf.Symbol
}

func open(t testing.TB, path string) *elfProgram { return openWithDebug(t, path, path) }

func openWithDebug(t testing.TB, path, debugPath string) *elfProgram {
	t.Helper()
	p := &elfProgram{}
	for file, path := range map[**object.File]string{&p.file: path, &p.debug: debugPath} {
		var err error
		if *file, err = object.Open(path); err != nil {
			t.Fatal(err)
		}
	}
	p.code, p.variables, p.sections = object.NewTable(p.debug.CodeSymbols()), object.NewTable(p.debug.DataSymbols()), p.debug
	source := cfi.Source{Machine: p.file.Machine, AddressSize: 8, DebugFrame: func() []byte {
		data, _ := p.debug.Section(".debug_frame")
		return data
	}}
	if s := p.file.FindSection(".eh_frame"); s != nil {
		source.EHFrame, _ = p.file.Contents(s)
		source.EHFrameAddr = addr.ELF(s.Addr)
	}
	p.frames = cfi.New(source)
	p.readThreadStorage(t, path)
	return p
}

func (p *elfProgram) readThreadStorage(t testing.TB, path string) {
	file, err := elf.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	p.threadSlots = map[addr.ELF]int64{}
	all, _ := file.Symbols()
	p.threadSymbols = slices.DeleteFunc(all, func(s elf.Symbol) bool { return elf.ST_TYPE(s.Info) != elf.STT_TLS })
	symbols, _ := file.DynamicSymbols()
	for _, s := range file.Sections {
		if s.Type != elf.SHT_RELA || s.Flags&elf.SHF_ALLOC == 0 {
			continue
		}
		for data, _ := s.Data(); len(data) >= 24; data = data[24:] {
			at, info, offset := file.ByteOrder.Uint64(data), file.ByteOrder.Uint64(data[8:]), file.ByteOrder.Uint64(data[16:])
			switch elf.R_TYPE64(info) {
			case uint32(elf.R_X86_64_TPOFF64), uint32(elf.R_X86_64_DTPMOD64), uint32(elf.R_X86_64_TLSDESC), uint32(elf.R_AARCH64_TLS_TPREL64), uint32(elf.R_AARCH64_TLSDESC):
				if i := elf.R_SYM64(info); i > 0 {
					offset += symbols[i-1].Value
				}
				p.threadSlots[addr.ELF(at)] = int64(offset)
			}
		}
	}
}

func (p *elfProgram) Arch() disasm.Arch {
	if p.file.Machine == elf.EM_AARCH64 {
		return arm64.Arch{}
	}
	return x86.Arch{}
}

// DWARF finds split files by their recorded path, and a package or dwz file beside the binary.
func (p *elfProgram) DWARF() *dwarf.Data {
	optional := func(path string) dwarf.Sections {
		if file, err := object.Open(path); err == nil {
			return file
		}
		return nil
	}
	return dwarf.New(dwarf.Source{
		Sections:      p.sections,
		Supplementary: func() dwarf.Sections { return optional(p.debug.Path + ".common") },
		Split: func(_, name string, _ uint64) dwarf.Sections {
			return cmp.Or(optional(p.debug.Path+".dwp"), optional(name))
		},
	})
}

func (p *elfProgram) Read(a addr.ELF, n int) []byte { return p.file.Relocated(a, n) }

func (p *elfProgram) FunctionAt(a addr.ELF) (string, []addr.Range, bool) {
	id := p.code.Lookup(a)
	if id == object.NoSymbol {
		return "", nil, false
	}
	id = p.code.Symbols[id].Function
	return p.code.Symbols[id].Name, p.code.Ranges(id), true
}

func (p *elfProgram) ImportAt(a addr.ELF) (string, bool) {
	for _, name := range [...]string{".plt", ".plt.sec", ".plt.got"} {
		if s := p.file.FindSection(name); s != nil && s.Range().Contains(a) {
			a, _ = disasm.GOTSlot(p.Arch(), p.file.Bytes(a, 32), a)
		}
	}
	slot, ok := p.file.SlotAt(a)
	return slot.Name, ok
}

func (p *elfProgram) DataSymbolAt(a addr.ELF) (string, addr.ELF, bool) {
	id := p.variables.Lookup(a)
	if id == object.NoSymbol {
		return "", 0, false
	}
	return p.variables.Symbols[id].Name, p.variables.Symbols[id].Start, true
}

func (p *elfProgram) CallFrames() *cfi.Table { return p.frames }

func (p *elfProgram) ThreadStorage() (size, align int64) {
	if s := p.file.Segment(elf.PT_TLS); s != nil {
		return int64(s.Memsz), int64(s.Align)
	}
	return 0, 0
}

func (p *elfProgram) ThreadSymbolAt(offset int64) (string, int64, bool) {
	for _, s := range p.threadSymbols {
		if uint64(offset)-s.Value < s.Size {
			return s.Name, int64(s.Value), true
		}
	}
	return "", 0, false
}

func (p *elfProgram) ThreadSlotAt(a addr.ELF) (int64, bool) {
	offset, ok := p.threadSlots[a]
	return offset, ok
}

// functions returns the entry of every function.
func (p *elfProgram) functions() (entries []addr.ELF) {
	for _, s := range p.code.Symbols {
		if s.Kind == object.Function {
			entries = append(entries, s.Start)
		}
	}
	return entries
}

func (p *elfProgram) address(t testing.TB, name string) addr.ELF {
	t.Helper()
	a, ok := p.debug.SymbolAddress(name)
	if !ok {
		t.Fatalf("no symbol %s", name)
	}
	return a
}

func (p *elfProgram) text(a addr.ELF) string {
	code := p.file.Bytes(a, 16)
	return string(p.Arch().AppendText(nil, code[:p.Arch().Decode(code, a).Size], a, disasm.ATT, nil))
}

// compile runs a compiler on files in testdata.
func compile(t testing.TB, command string, sources ...string) string {
	t.Helper()
	output := filepath.Join(t.TempDir(), "program")
	words := append(strings.Fields(command), "-o", output)
	testenv.Run(t, "testdata", words[0], append(words[1:], sources...)...)
	return output
}

func newAnalyzer(binary Binary) *Analyzer { return new(Workshop).NewAnalyzer(binary) }
