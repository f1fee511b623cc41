package module_test

import (
	"debug/elf"
	"fmt"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/hotlens/hotlens/internal/base/addr"
	"github.com/hotlens/hotlens/internal/binary/module"
	"github.com/hotlens/hotlens/internal/format/cfi"
	"github.com/hotlens/hotlens/internal/format/object"
	"github.com/hotlens/hotlens/internal/testenv"
)

// goBuilds builds one program with DWARF and without. The first is the oracle for the second.
func goBuilds(t *testing.T, arch string) (whole, bare *module.Module) {
	t.Helper()
	testenv.Tool(t, "go")
	s := newScene(t)
	s.sh("export CGO_ENABLED=0 GOOS=linux GOARCH=%s; go build -o whole src/sums.go; go build -ldflags=-s -o bare src/sums.go", arch)
	set := module.NewSet(s.options, module.Origin{})
	t.Cleanup(func() { set.Close() })
	return set.Add(module.IdentifyUser(s.path("whole"), absentPID)), set.Add(module.IdentifyUser(s.path("bare"), absentPID))
}

// numberedRegisters gives each register a value of its own.
type numberedRegisters struct{ cfi.State }

func (numberedRegisters) Register(number int) (uint64, bool) { return uint64(number) << 32, true }

func TestGoWithoutDWARFHasTheLinkersCallFrames(t *testing.T) {
	for _, arch := range []string{"amd64", "arm64"} {
		t.Run(arch, func(t *testing.T) {
			t.Parallel()
			whole, bare := goBuilds(t, arch)
			file, err := object.Open(whole.FoundAt())
			if err != nil {
				t.Fatal(err)
			}
			defer file.Close()
			section, _ := file.Section(".debug_frame")
			linkers := cfi.New(cfi.Source{Machine: file.Machine, Order: file.Order, AddressSize: 8, DebugFrame: func() []byte { return section }})
			describe := func(table *cfi.Table, pc addr.ELF) string {
				row, ok := table.Row(pc)
				function, _ := table.Function(pc)
				if !ok {
					return "no row"
				}
				cfa, _ := row.FrameAddress(numberedRegisters{})
				return fmt.Sprint(row.IsGo, row.Function, function, cfa, row.ReturnRegister, row.Registers[row.ReturnRegister])
			}
			functions, step := linkers.Functions(), addr.ELF(7)
			if file.Machine == elf.EM_AARCH64 {
				step = 12
			}
			if len(functions) < 500 {
				t.Fatalf(".debug_frame has %d functions", len(functions))
			}
			for _, function := range functions {
				for pc := function.Start; pc < function.End; pc += step {
					if got, want := describe(bare.CallFrames(), pc), describe(linkers, pc); got != want {
						t.Fatalf("at %#x: %s, want %s", pc, got, want)
					}
				}
			}
		})
	}
}

func TestGoWithoutDWARFHasItsInlinedCopies(t *testing.T) {
	t.Parallel()
	whole, bare := goBuilds(t, "amd64")
	// Each byte of code, with each inlined call that it lies in.
	covered := func(m *module.Module, prefix string) (calls []string) {
		for _, c := range m.InlinedCopies(func(name, _ string) bool { return strings.HasPrefix(name, prefix) }) {
			for _, r := range c.Ranges {
				for a := r.Start; a < r.End; a++ {
					calls = append(calls, fmt.Sprintf("%x %s %s:%d", a, c.Name, path.Base(c.CallFile), c.CallLine))
				}
			}
		}
		slices.Sort(calls)
		return calls
	}
	for _, prefix := range []string{"main.", "runtime.(*mspan)."} {
		if got, want := covered(bare, prefix), covered(whole, prefix); len(want) == 0 || !slices.Equal(got, want) {
			t.Errorf("%s: the copies cover %d bytes, and by DWARF %d", prefix, len(got), len(want))
		}
	}
}
