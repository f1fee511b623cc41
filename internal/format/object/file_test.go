package object_test

import (
	"bytes"
	"compress/gzip"
	"debug/elf"
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/hotlens/hotlens/internal/base/addr"
	"github.com/hotlens/hotlens/internal/base/mmap"
	"github.com/hotlens/hotlens/internal/format/object"
	"github.com/hotlens/hotlens/internal/testenv"
)

// useELF asks a file everything that the program does.
func useELF(data []byte) {
	if core, err := object.ParseCore(bytes.NewReader(data)); err == nil {
		core.Excerpt([]addr.Range{{Start: 0x1000, End: 0x1100}})
	}
	file, err := object.Parse("file", mmap.InMemory(data))
	if err != nil {
		return
	}
	for i := range file.Sections {
		_, _ = file.Section(file.Sections[i].Name)
	}
	symbols := slices.Concat(file.CodeSymbols(), file.DataSymbols(), file.Imports())
	goTable := file.GoTable()
	if goTable != nil {
		symbols = append(symbols, goTable.Symbols()...)
		goTable.InlinedCalls(func(string) bool { return true })
	}
	for _, symbol := range object.NewTable(symbols).Symbols {
		file.Relocated(symbol.Start, 64)
		file.Address(addr.Offset(symbol.Start))
		file.IsReadOnlyAfterLoad(symbol.Start)
		if goTable != nil {
			goTable.Positions(nil, symbol.End-1)
			goTable.Frame(symbol.End - 1)
		}
	}
	file.Exports()
	file.MayExport("main")
	file.EHFrame()
	file.GoVersion()
	file.HasLocalFunctions()
	file.DebugLink()
	file.SupplementaryLink()
	file.MiniDebugInfo()
	file.InjectedFunction(func(visit func(addr.ELF, string, int)) { visit(file.Entry, "a.js", 1) }).Positions(nil, file.Entry)
}

// seeds are made by testdata/build.sh.
func seeds(t testing.TB) (files [][]byte) {
	names, _ := filepath.Glob("testdata/*.elf")
	for _, name := range names {
		data, err := os.ReadFile(name)
		if err != nil {
			t.Fatal(err)
		}
		files = append(files, data)
	}
	return append(files, goTableFile())
}

// goTableFile is a file with one section: a pclntab of Go 1.20 for one function, main.f, at 0x1000.
func goTableFile() []byte {
	encode := func(values ...any) (data []byte) {
		for _, value := range values {
			data, _ = binary.Append(data, binary.LittleEndian, value)
		}
		return data
	}
	table := encode(uint32(0xfffffff1), []byte{0, 0, 1, 8}, []uint64{1, 1, 0x1000, 72, 80, 84, 92, 104},
		[]byte("main.f\x00\x00"), uint32(0), []byte("main.go\x00"),
		[]byte{0, 2, 8, 0, 12, 4, 4, 4, 0, 0, 0, 0}, // at 1: 0 for 8 bytes; at 4: 5 for 4 bytes, then 7
		[]uint32{0, 12, 16}, []uint32{0, 0, 0, 0, 1, 1, 4, 0, 0, 5, 0})
	names := []byte("\x00.gopclntab\x00\x00\x00\x00\x00")
	header := elf.Header64{Type: uint16(elf.ET_EXEC), Version: 1, Shoff: 64, Ehsize: 64, Shentsize: 64, Shnum: 3, Shstrndx: 1}
	copy(header.Ident[:], "\x7fELF\x02\x01\x01")
	return encode(header, []elf.Section64{
		{}, {Type: uint32(elf.SHT_STRTAB), Off: 256, Size: 16},
		{Name: 1, Type: uint32(elf.SHT_PROGBITS), Flags: uint64(elf.SHF_ALLOC), Addr: 0x8000, Off: 272, Size: uint64(len(table))},
	}, names, table)
}

func TestGoTableFromItsSpecification(t *testing.T) {
	file, err := object.Parse("go", mmap.InMemory(goTableFile()))
	if err != nil {
		t.Fatal(err)
	}
	table := file.GoTable()
	symbol := table.Symbols()[0]
	got := fmt.Sprintf("%s %#x %d %v", symbol.Name, symbol.Start, symbol.Size, [][]object.Position{
		table.Positions(nil, 0x1003), table.Positions(nil, 0x1004), table.Positions(nil, 0x1008),
	})
	if want := "main.f 0x1000 8 [[{main.f main.go 5}] [{main.f main.go 7}] []]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func FuzzELF(f *testing.F) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, seed := range seeds(f) {
		f.Add(seed)
		f.Add(seed[:len(seed)/2])
		for range 40 {
			damaged := slices.Clone(seed)
			for range 8 {
				damaged[random.IntN(len(damaged))] = byte(random.IntN(2) * random.IntN(256))
			}
			f.Add(damaged)
		}
	}
	f.Fuzz(func(_ *testing.T, data []byte) {
		useELF(data)
		const page = 4096
		object.FindEmbedded("archive", append(make([]byte, page), data...), page+addr.Offset(len(data)/2))
		if headerSize := 64; len(data) >= headerSize {
			// The same file without section headers: clear their offset, their number, and the index of their names.
			bare := slices.Clone(data)
			clear(bare[40:48])
			clear(bare[60:64])
			useELF(bare)
		}
	})
}

func TestDamagedCompressedFileIsAnError(t *testing.T) {
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	_, _ = writer.Write(goTableFile())
	writer.Close()
	if _, err := object.Parse("whole", mmap.InMemory(packed.Bytes())); err != nil {
		t.Error(err)
	}
	if _, err := object.Parse("cut", mmap.InMemory(packed.Bytes()[:packed.Len()-9])); err == nil {
		t.Error("a file that was cut is accepted")
	}
}

// A real linker, given the same addresses, is the oracle for the patched code.
func TestRelocationAgreesWithTheLinker(t *testing.T) {
	for _, name := range []string{"testdata/module-x86-64.elf", "testdata/module-arm64.elf"} {
		file, err := object.Open(name)
		if err != nil {
			t.Fatal(err)
		}
		defer file.Close()
		script := "SECTIONS {\n"
		for i := range file.Sections {
			if s := &file.Sections[i]; s.Flags&elf.SHF_ALLOC != 0 && s.Size > 0 {
				script += fmt.Sprintf("%s %#x : { *(%[1]s) }\n", s.Name, s.Addr)
			}
		}
		script += "}\n"
		for _, symbol := range file.Imports() {
			script += fmt.Sprintf("%s = %#x;\n", symbol.Name, symbol.Start)
		}
		dir := t.TempDir()
		if err := os.WriteFile(dir+"/script", []byte(script), 0o600); err != nil {
			t.Fatal(err)
		}
		testenv.Run(t, "", testenv.Tool(t, "ld.lld-19", "ld.lld"), "--no-relax", "-e0", "-T", dir+"/script", name, "-o", dir+"/linked")
		linked, err := elf.Open(dir + "/linked")
		if err != nil {
			t.Fatal(err)
		}
		defer linked.Close()
		for _, section := range []string{".text", ".text.unlikely", ".data"} {
			want, _ := linked.Section(section).Data()
			if got := file.Bytes(addr.ELF(linked.Section(section).Addr), len(want)); !bytes.Equal(got, want) {
				t.Errorf("%s %s:\n got %x\nwant %x", name, section, got, want)
			}
		}
	}
}
