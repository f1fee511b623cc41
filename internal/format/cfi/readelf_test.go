package cfi_test

import (
	"debug/elf"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/hotlens/hotlens/internal/base/addr"
	"github.com/hotlens/hotlens/internal/format/cfi"
	"github.com/hotlens/hotlens/internal/format/cfi/cfitest"
	"github.com/hotlens/hotlens/internal/testenv"
)

const libc = "/usr/lib/x86_64-linux-gnu/libc.so.6"

func TestSystemLibrariesMatchReadelf(t *testing.T) {
	for _, path := range []string{libc, "/usr/lib/x86_64-linux-gnu/libstdc++.so.6", "/usr/aarch64-linux-gnu/lib/libc.so.6"} {
		t.Run(path, func(t *testing.T) { compareWithReadelf(t, testenv.File(t, path)) })
	}
}

func TestCompilerOutputMatchesReadelf(t *testing.T) {
	const source = `int f(int n) { volatile char b[n]; b[0] = 1; return n ? f(n - 1) + b[0] : 0; }
		int main(int n, char **v) { return f(n); }`
	for _, build := range []string{
		"gcc -static",
		"gcc -m32 -nostdlib -e main",
		"gcc -g -fno-asynchronous-unwind-tables",
		"clang-19 -g -gdwarf64 -fno-asynchronous-unwind-tables -fno-unwind-tables -fuse-ld=lld",
		"aarch64-linux-gnu-gcc -mbranch-protection=pac-ret+b-key",
	} {
		t.Run(build, func(t *testing.T) {
			dir, words := t.TempDir(), strings.Fields(build+" -O1 -xc - -o program")
			testenv.RunInput(t, dir, source, words[0], words[1:]...)
			compareWithReadelf(t, filepath.Join(dir, "program"))
		})
	}
}

func TestGoBinaryMatchesReadelf(t *testing.T) {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "main.go"), []byte("package main\nfunc main() {}\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	t.Setenv("GOOS", "linux")
	testenv.Run(t, dir, "go", "build", "-o", "program", "main.go")
	table := compareWithReadelf(t, filepath.Join(dir, "program"))
	if row, _ := table.Row(table.Functions()[0].Start); !row.IsGo {
		t.Error("the rules are not marked as Go's")
	}
}

func load(t testing.TB, path string) cfi.Source {
	file, err := elf.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	return cfitest.Load(t, file)
}

// registerNames returns readelf's names by DWARF number.
func registerNames(machine elf.Machine) (names []string) {
	switch machine {
	case elf.EM_X86_64:
		return strings.Fields("rax rdx rcx rbx rsi rdi rbp rsp r8 r9 r10 r11 r12 r13 r14 r15 rip")
	case elf.EM_386:
		return strings.Fields("eax ecx edx ebx esp ebp esi edi eip")
	}
	for i := range 31 {
		names = append(names, fmt.Sprint("x", i))
	}
	return append(names, "sp")
}

func compareWithReadelf(t *testing.T, path string) *cfi.Table {
	output := testenv.Run(t, "", "readelf", "--debug-dump=no-follow-links", "--debug-dump=frames-interp", path)
	source := load(t, path)
	table, names := cfi.New(source), registerNames(source.Machine)
	var function addr.Range
	var functions []addr.Range
	var columns []string
	rows := 0
	for line := range strings.Lines(output) {
		// A register rule is printed as "r5 (rdi)".
		fields := slices.DeleteFunc(strings.Fields(line), func(s string) bool { return s[0] == '(' })
		switch {
		case len(fields) < 2:
			function = addr.Range{}
		case strings.Contains(line, " FDE "):
			if _, err := fmt.Sscanf(fields[5], "pc=%x..%x", &function.Start, &function.End); err != nil {
				t.Fatal(line, err)
			}
			if function.End > function.Start {
				functions = append(functions, function)
			}
		case fields[0] == "LOC":
			columns = fields[2:]
		default:
			pc, err := strconv.ParseUint(fields[0], 16, 64)
			if err != nil || !function.Contains(addr.ELF(pc)) {
				continue
			}
			row, ok := table.Row(addr.ELF(pc))
			if !ok || row.Function != function || row.Range.Start != addr.ELF(pc) {
				t.Fatalf("at %#x: found %v, %x in %x; want a row of %x", pc, ok, row.Range, row.Function, function)
			}
			if got := likeReadelf(&row, names, columns, fields[2:]); !slices.Equal(got, fields[1:]) {
				t.Fatalf("at %#x, columns %v: got %v, want %v", pc, columns, got, fields[1:])
			}
			rows++
		}
	}
	if rows == 0 {
		t.Fatal("readelf printed no rows")
	}
	if got := table.Functions(); len(source.DebugFrame()) == 0 && len(got) != len(functions) {
		t.Errorf("%d functions, want %d", len(got), len(functions))
	}
	t.Logf("%d rows agree", rows)
	return table
}

// likeReadelf prints a row. Columns of vector registers are taken from theirs.
func likeReadelf(row *cfi.Row, names, columns, theirs []string) []string {
	cells := []string{"exp"}
	if !row.CFA.IsExpression {
		cells[0] = fmt.Sprintf("%s%+d", names[row.CFA.Register], row.CFA.Offset)
	}
	for i, column := range columns {
		number := slices.Index(names, column)
		if column == "ra" {
			number = row.ReturnRegister
		}
		if number < 0 {
			cells = append(cells, theirs[i])
			continue
		}
		rule := row.Registers[number]
		cell := [...]string{"u", "u", "s", "c%+d", "v%+d", "r%d", "exp", "vexp"}[rule.Kind]
		if strings.Contains(cell, "%") {
			cell = fmt.Sprintf(cell, rule.Value)
		}
		cells = append(cells, cell)
	}
	return cells
}

func BenchmarkRow(b *testing.B) {
	table := cfi.New(load(b, testenv.File(b, libc)))
	functions := table.Functions()
	b.ReportAllocs()
	for i := 0; b.Loop(); i++ {
		f := functions[i%len(functions)]
		if _, ok := table.Row((f.Start + f.End) / 2); !ok {
			b.Fatalf("no row in %x", f)
		}
	}
}

func BenchmarkIndexWithoutHeader(b *testing.B) {
	source := load(b, testenv.File(b, libc))
	source.EHFrameHdr = nil
	for b.Loop() {
		cfi.New(source).Row(1)
	}
}
