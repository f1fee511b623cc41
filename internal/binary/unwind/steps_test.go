package unwind

import (
	"bytes"
	"debug/elf"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/hotlens/hotlens/internal/base/addr"
	"github.com/hotlens/hotlens/internal/base/wire"
	"github.com/hotlens/hotlens/internal/format/cfi"
	"github.com/hotlens/hotlens/internal/format/cfi/cfitest"
	"github.com/hotlens/hotlens/internal/testenv"
)

// TestEveryInstruction unwinds from each instruction that a real program runs,
// and compares with the calls and returns that it was seen to make.
func TestEveryInstruction(t *testing.T) {
	if runtime.GOOS != "linux" || runtime.GOARCH != "amd64" {
		t.Skip("the program steps through itself on linux/amd64")
	}
	const bare = " -fno-asynchronous-unwind-tables -fno-unwind-tables"
	for build, leastWhole := range map[string]float64{
		"gcc -O0": 1, "gcc -O2": 1, "gcc -O2 -static": 1, "gcc -O2 -g" + bare: 1,
		"gcc -O2 -fuse-ld=mold": 1, "gcc -O2 -fcf-protection -Wl,-z,ibtplt": 1,
		"clang-19 -O2 -fuse-ld=lld": 1, "clang-19 -O2 -fuse-ld=lld -no-pie -Wl,-z,force-ibt": 1,
		"clang-19 -O2" + bare: 0.95, "clang-19 -O2 -fno-omit-frame-pointer" + bare: 0.95,
	} {
		t.Run(build, func(t *testing.T) {
			dir, words := t.TempDir(), strings.Fields(build)
			testenv.Run(t, "", words[0], append(words[1:], "-Wl,-z,lazy", "testdata/steps.c", "-o", filepath.Join(dir, "program"))...)
			testenv.Run(t, dir, filepath.Join(dir, "program"))
			if whole := replay(t, dir); whole < leastWhole {
				t.Errorf("%.2f%% of stacks are whole", 100*whole)
			}
		})
	}
}

// replay fails on any wrong stack, and returns the share that is complete.
func replay(t *testing.T, dir string) float64 {
	type call struct{ returnAddress, sp uint64 }
	var (
		walker       Walker
		calls        []call
		outer        []addr.Runtime // the callers of main
		last         Registers
		whole, total int
	)
	space := loadMaps(t, filepath.Join(dir, "maps"))
	for c := wire.NewCursor(readFile(t, filepath.Join(dir, "steps")), wire.LittleEndian); c.Remaining() > 0; {
		regs := Registers{arch: amd64}
		for _, number := range amd64SavedOrder {
			regs.set(number, c.U64())
		}
		stack := c.Bytes(c.U64())
		pc, sp, top := regs.values[16], regs.values[7], wire.LittleEndian.U64(stack)
		if sp == last.values[7]-8 && top-last.values[16] <= 7 && top != pc {
			calls = append(calls, call{top, sp})
		} else if len(calls) > 0 && sp > calls[len(calls)-1].sp {
			calls = calls[:len(calls)-1]
		}
		last = regs
		if len(calls) == 0 {
			continue // main's own inline assembly is not described
		}

		frames, end := walker.Walk(nil, &regs, stack, space)
		got, want := addresses(frames), []addr.Runtime{addr.Runtime(pc)}
		for _, call := range slices.Backward(calls) {
			want = append(want, addr.Runtime(call.returnAddress))
		}
		if outer == nil && end == Complete {
			outer = got[len(want):]
		}
		want = append(want, outer...)
		if len(got) > len(want) || !slices.Equal(got, want[:len(got)]) || end == Complete && len(got) != len(want) {
			t.Fatalf("at offset %#x of module %d: got %x (%v), want %x", frames[0].Offset, frames[0].Module, got, end, want)
		}
		if total++; end == Complete {
			whole++
		} else if total-whole < 4 {
			t.Logf("%v at %+v", end, frames[len(frames)-1])
		}
	}
	if total < 200 {
		t.Fatalf("only %d steps", total)
	}
	t.Logf("%d of %d stacks are whole", whole, total)
	return float64(whole) / float64(total)
}

func readFile(t *testing.T, path string) []byte {
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

// loadMaps makes a module of each executable file mapping.
func loadMaps(t *testing.T, path string) (space testSpace) {
	for line := range strings.Lines(string(readFile(t, path))) {
		var start, end, offset uint64
		var mode string
		name := strings.IndexByte(line, '/')
		if _, err := fmt.Sscanf(line, "%x-%x %s %x", &start, &end, &mode, &offset); err != nil || name < 0 || mode[2] != 'x' {
			continue
		}
		data := readFile(t, strings.TrimSpace(line[name:]))
		file, err := elf.NewFile(bytes.NewReader(data))
		if err != nil {
			t.Fatal(err)
		}
		text := file.Section(".text")
		space = append(space, &testModule{
			start: start, address: addr.ELF(text.Addr - text.Offset + offset),
			code:  data[offset:min(offset+end-start, uint64(len(data)))],
			table: cfi.New(cfitest.Load(t, file)),
		})
	}
	return space
}
