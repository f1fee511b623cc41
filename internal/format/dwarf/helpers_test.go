package dwarf

import (
	"debug/elf"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/hotlens/hotlens/internal/base/addr"
	"github.com/hotlens/hotlens/internal/base/wire"
	"github.com/hotlens/hotlens/internal/testenv"
)

// elfSections serves an ELF file and notes what was asked for.
type elfSections struct {
	file  *elf.File
	asked sync.Map
}

func (s *elfSections) Section(name string) ([]byte, error) {
	s.asked.Store(name, true)
	var all []byte
	for _, section := range s.file.Sections {
		if section.Name == name {
			data := make([]byte, section.Size)
			if _, err := io.ReadFull(section.Open(), data); err != nil {
				return nil, err
			}
			if all == nil {
				all = data
			} else {
				all = append(all, data...)
			}
		}
	}
	return all, nil
}

type memorySections map[string][]byte

func (s memorySections) Section(name string) ([]byte, error) { return s[name], nil }

func openELF(t testing.TB, name string) *elf.File {
	t.Helper()
	file, err := elf.Open(name)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { file.Close() })
	return file
}

// sourceOf finds a binary's package, split files and dwz file in its folder.
func sourceOf(t testing.TB, binary string) Source {
	file := openELF(t, binary)
	optional := func(name string) Sections {
		if _, err := os.Stat(name); err != nil {
			return nil
		}
		return &elfSections{file: openELF(t, name)}
	}
	pack := optional(binary + ".dwp")
	return Source{
		Sections:      &elfSections{file: file},
		Order:         wire.Order(file.Data == elf.ELFDATA2MSB),
		Supplementary: func() Sections { return optional(filepath.Join(filepath.Dir(binary), "common")) },
		Split: func(_, name string, _ uint64) Sections {
			if pack != nil {
				return pack
			}
			return optional(filepath.Join(filepath.Dir(binary), filepath.Base(name)))
		},
	}
}

func inMemory(t testing.TB, binary string) memorySections {
	source, sections := sourceOf(t, binary), memorySections{}
	for _, name := range sectionNames {
		sections[name], _ = source.Sections.Section(name)
	}
	return sections
}

// codeAddresses returns at most about limit addresses, spread over the functions.
func codeAddresses(t testing.TB, binary string, limit uint64) []addr.ELF {
	symbols, err := openELF(t, binary).Symbols()
	if err != nil {
		t.Fatal(err)
	}
	symbols = slices.DeleteFunc(symbols, func(s elf.Symbol) bool { return elf.ST_TYPE(s.Info) != elf.STT_FUNC })
	var total, seen uint64
	for _, symbol := range symbols {
		total += symbol.Size
	}
	var addresses []addr.ELF
	for _, symbol := range symbols {
		for i := range symbol.Size {
			if seen++; seen%(total/limit+1) == 0 {
				addresses = append(addresses, addr.ELF(symbol.Value+i))
			}
		}
	}
	return addresses
}

type llvmAnswer struct {
	Address string
	Symbol  []struct {
		FunctionName, FileName, StartFileName string
		Line, Column, StartLine               int
	}
}

func hexLines(addresses []addr.ELF) string {
	var text strings.Builder
	for _, a := range addresses {
		fmt.Fprintf(&text, "%#x\n", a)
	}
	return text.String()
}

func askLLVM(t testing.TB, binary string, addresses []addr.ELF) io.Reader {
	return strings.NewReader(testenv.RunInput(t, "", hexLines(addresses), "llvm-symbolizer-19", "--output-style=JSON", "--no-demangle", "--obj="+binary))
}

// compareWithLLVM checks Frames and Line against llvm-symbolizer's JSON.
func compareWithLLVM(t *testing.T, d *Data, answers io.Reader) {
	t.Helper()
	compared, inlined, faults := 0, 0, 0
	for decoder := json.NewDecoder(answers); decoder.More() && faults < 5; {
		var answer llvmAnswer
		if err := decoder.Decode(&answer); err != nil {
			t.Fatal(err)
		}
		pc, _ := strconv.ParseUint(answer.Address, 0, 64)
		frames := d.Frames(nil, addr.ELF(pc))
		if answer.Symbol[0].Line == 0 && len(answer.Symbol) == 1 {
			continue // LLVM falls back on the symbol table.
		}
		var got, want []string
		for i, f := range answer.Symbol {
			if i == len(answer.Symbol)-1 {
				f.FunctionName = "" // LLVM takes this one from the symbol table.
			}
			want = append(want, fmt.Sprint(f.FunctionName, " ", path.Clean(f.FileName), ":", f.Line, f.Column))
		}
		for i, f := range frames {
			name := f.LinkageName
			if name == "" {
				name = f.Name
			}
			if i == len(frames)-1 {
				name = ""
			}
			got = append(got, fmt.Sprint(name, " ", path.Clean(f.File), ":", f.Line, f.Column))
		}
		if !slices.Equal(got, want) {
			faults++
			t.Errorf("%#x:\n got %q\nwant %q", pc, got, want)
			continue
		}
		if file, line, _ := d.Line(addr.ELF(pc)); file != frames[0].File || line != frames[0].Line {
			faults++
			t.Errorf("%#x: Line gives %s:%d, want %s", pc, file, line, want[0])
		}
		compared++
		inlined += len(frames) - 1
	}
	if compared < 20 || inlined == 0 {
		t.Errorf("compared only %d addresses with %d inlined frames", compared, inlined)
	}
	if problems := d.Problems(); len(problems) > 0 {
		t.Errorf("problems: %v", problems)
	}
}
