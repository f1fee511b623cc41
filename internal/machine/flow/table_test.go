package flow_test

import (
	"debug/elf"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/hotlens/hotlens/internal/base/addr"
	"github.com/hotlens/hotlens/internal/machine/disasm"
	"github.com/hotlens/hotlens/internal/machine/flow"
	"github.com/hotlens/hotlens/internal/testenv"
)

func build(t *testing.T, command string) string {
	path := filepath.Join(t.TempDir(), "program")
	words := strings.Fields(command)
	testenv.Run(t, "testdata", words[0], append(words[1:], "-o", path, "switches.c")...)
	return path
}

func TestJumpTables(t *testing.T) {
	const clangArm = "clang-19 --target=aarch64-linux-gnu -fuse-ld=lld"
	for _, command := range []string{
		"gcc -O0", "gcc -O2", "gcc -O0 -fno-pie -no-pie", "gcc -Os -fno-pie -no-pie -fcf-protection",
		"clang-19 -O0", "clang-19 -O2", "clang-19 -O2 -fno-pie -no-pie",
		"aarch64-linux-gnu-gcc -O1", "aarch64-linux-gnu-gcc -O2", clangArm + " -O0", clangArm + " -O2",
	} {
		t.Run(command, func(t *testing.T) {
			t.Parallel()
			m := loadImage(t, build(t, command))
			tables := 0
			for _, symbol := range m.symbols {
				// The name ends in the number of cases.
				cases, err := strconv.Atoi(symbol.Name[strings.LastIndex(symbol.Name, "_")+1:])
				if err != nil || !strings.HasPrefix(symbol.Name, "cases_") {
					continue
				}
				g := m.graph(symbol)
				for _, block := range g.Blocks {
					if last := g.Insts[block.End-1]; block.Unresolved || !block.Reachable && last.Op != disasm.OpNop && !onlyJumps(g, block) {
						t.Errorf("%s: the block that ends at %#x is unresolved or unreachable", symbol.Name, last.Addr)
					}
				}
				for _, table := range g.Tables {
					tables++
					// Where the cases cover every value, gcc makes one of them the default.
					short := strings.Contains(symbol.Name, "masked") && len(table.Targets) == cases-1
					if len(table.Targets) != cases && !short || table.Bounded == strings.Contains(symbol.Name, "goto") {
						t.Errorf("%s: %d targets, bounded %v", symbol.Name, len(table.Targets), table.Bounded)
					}
				}
			}
			if tables < 3 {
				t.Errorf("found %d tables", tables)
			}
		})
	}
}

// onlyJumps reports whether a block is a lone jump, which unoptimised code leaves behind.
func onlyJumps(g *flow.Graph, block flow.Block) bool {
	return block.End-block.First == 1 && g.Insts[block.First].Flow == disasm.FlowJump
}

// In real programs, an indirect jump is a tail call or has a table, whose cases would otherwise look dead.
func TestFewInstructionsAreUnreachable(t *testing.T) {
	if *binaries == "" {
		t.Skip("needs -binaries")
	}
	for path := range strings.SplitSeq(*binaries, ",") {
		m := loadImage(t, path)
		var total, lost, tables, bounded int
		for _, symbol := range m.symbols {
			if elf.ST_TYPE(symbol.Info) != elf.STT_FUNC || strings.HasSuffix(symbol.Name, ".cold") {
				continue
			}
			g := m.graph(symbol)
			dead, unresolved := 0, addr.ELF(0)
			for _, block := range g.Blocks {
				if last := g.Insts[block.End-1]; block.Unresolved && block.Reachable {
					unresolved = last.Addr
				} else if !block.Reachable && last.Op != disasm.OpNop && last.Flow != disasm.FlowTrap {
					dead += block.End - block.First
				}
			}
			if total += len(g.Insts); unresolved != 0 && dead > 0 {
				lost += dead
				t.Logf("%s: %d unreachable, jump at %#x", symbol.Name, dead, unresolved)
			}
			for _, table := range g.Tables {
				if tables++; table.Bounded {
					bounded++
				}
			}
		}
		if t.Logf("%s: %d tables, %d bounded; %d of %d instructions lost", path, tables, bounded, lost, total); lost*100 > total {
			t.Error("more than 1% are lost")
		}
	}
}

// callSlots returns the slot behind each call in main.
func callSlots(m *image) []addr.ELF {
	var slots []addr.ELF
	for _, symbol := range m.symbols {
		if symbol.Name != "main" {
			continue
		}
		g := m.graph(symbol)
		for i, in := range g.Insts {
			slot, ok := disasm.GOTSlot(m.arch, m.read(in.Target, 32), in.Target)
			if in.Indirect {
				slot, ok = disasm.IndirectSlot(m.arch, g.Insts, i)
			}
			if ok && in.Flow == disasm.FlowCall {
				slots = append(slots, slot)
			}
		}
	}
	return slots
}

func TestCallsLeadToTheirRelocations(t *testing.T) {
	for _, command := range []string{
		"gcc", "gcc -fno-plt", "gcc -fcf-protection -Wl,-z,ibtplt", "gcc -fuse-ld=gold", "gcc -fuse-ld=mold",
		"clang-19 -fuse-ld=lld", "aarch64-linux-gnu-gcc", "aarch64-linux-gnu-gcc -fno-plt",
		"aarch64-linux-gnu-gcc -no-pie -Wl,-z,force-bti,-z,pac-plt",
	} {
		t.Run(command, func(t *testing.T) {
			t.Parallel()
			path := build(t, command+" -O1")
			var names []string
			relocations := testenv.Run(t, "", "readelf", "-rW", path)
			for _, slot := range callSlots(loadImage(t, path)) {
				for row := range strings.Lines(relocations) {
					if fields := strings.Fields(row); len(fields) > 4 && strings.TrimLeft(fields[0], "0") == strconv.FormatUint(uint64(slot), 16) {
						name, _, _ := strings.Cut(fields[4], "@")
						names = append(names, name)
					}
				}
			}
			if got := strings.Join(names, " "); got != "getppid getuid" {
				t.Errorf("main calls %q", got)
			}
		})
	}
}
