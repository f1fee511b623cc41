package loop_test

import (
	"debug/elf"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/hotlens/hotlens/internal/base/addr"
	"github.com/hotlens/hotlens/internal/machine/loop"
	"github.com/hotlens/hotlens/internal/testenv"
)

// clangLoop is a loop as the comments in clang's assembly describe it.
type clangLoop struct {
	depth int
	text  string // if it is one block
	// The rest is what was found at its header.
	function *loop.Function
	index    int
}

var (
	loopHeader  = regexp.MustCompile(`(?m)^(\.LBB\w+):((?:[ \t]+(?:#|//).*\n)+)`)
	headerDepth = regexp.MustCompile(`This (?:Inner )?Loop Header: Depth=(\d+)`)
	blockEnd    = regexp.MustCompile(`(?m)^\t(j\w+|b|b\.\w+|[ct]bn?z|bl|blr|callq)\t.*\n|^\.LBB`)
	// On some Arm cores, llvm-mca 19 has a base register wait for the whole access that steps it. The hardware does not.
	writesBack  = regexp.MustCompile(`\]!|\], `)
	totalCycles = regexp.MustCompile(`Total Cycles: +(\d+)`)
)

// clangLoops builds the library with a symbol on each loop's header.
func clangLoops(t *testing.T, compiler string) []*clangLoop {
	testenv.File(t, "/usr/include/stb/stb_vorbis.h")
	words := strings.Fields(compiler + " -O2 -w -fPIC -idirafter /usr/include -S -o - library.c")
	listing := testenv.Run(t, "testdata", words[0], words[1:]...)
	var loops []*clangLoop
	var marks strings.Builder
	for _, at := range loopHeader.FindAllStringSubmatchIndex(listing, -1) {
		label, rest := listing[at[2]:at[3]], listing[at[1]:]
		depth := headerDepth.FindStringSubmatch(listing[at[4]:at[5]])
		if depth == nil {
			continue
		}
		l := &clangLoop{}
		l.depth, _ = strconv.Atoi(depth[1])
		if block := rest[:blockEnd.FindStringIndex(rest)[1]]; strings.HasSuffix(block, label+"\n") {
			l.text = label + ":\n" + block
		}
		fmt.Fprintf(&marks, "header.%d = %s\n", len(loops), label)
		loops = append(loops, l)
	}
	source := filepath.Join(t.TempDir(), "marked.s")
	if err := os.WriteFile(source, []byte(listing+marks.String()), 0o644); err != nil {
		t.Fatal(err)
	}
	p := build(t, compiler+" -w -shared -nostdlib -fuse-ld=lld", source)
	byHeader := map[addr.ELF]*clangLoop{}
	for _, s := range p.symbols {
		if number, ok := strings.CutPrefix(s.Name, "header."); ok {
			i, _ := strconv.Atoi(number)
			byHeader[addr.ELF(s.Value)] = loops[i]
		}
	}
	for _, s := range p.symbols {
		if elf.ST_TYPE(s.Info) != elf.STT_FUNC || s.Size == 0 {
			continue
		}
		f := p.loopsOf(s)
		for i := range f.Loops {
			if l := byHeader[f.Graph.Insts[f.Header(i)].Addr]; l != nil {
				l.function, l.index = f, i
			}
		}
	}
	return loops
}

// Loops must be those that clang made, and estimates near llvm-mca's, which simulates the whole core.
func TestAgainstLLVM(t *testing.T) {
	for _, c := range []struct {
		triple, flags string
		models        []string
	}{
		{"x86_64-linux-gnu", "", []string{"skylake", "znver3"}},
		{"x86_64-linux-gnu", "-march=x86-64-v3", []string{"icelake-server", "sapphirerapids", "znver4"}},
		{"aarch64-linux-gnu", "", []string{"neoverse-n1", "neoverse-v2"}},
	} {
		t.Run(c.triple+c.flags, func(t *testing.T) {
			t.Parallel()
			loops := clangLoops(t, "clang-19 --target="+c.triple+" "+c.flags)
			var simple []*clangLoop
			var regions strings.Builder
			found := 0
			for _, l := range loops {
				if l.function == nil || l.function.Loops[l.index].Depth != l.depth {
					continue
				}
				found++
				if l.text != "" && !writesBack.MatchString(l.text) {
					simple = append(simple, l)
					fmt.Fprintf(&regions, "# LLVM-MCA-BEGIN\n%s# LLVM-MCA-END\n", l.text)
				}
			}
			t.Logf("%d of %d loops", found, len(loops))
			if found < len(loops)*98/100 || len(simple) < 25 {
				t.Fatalf("too few loops; %d have one block", len(simple))
			}
			for _, name := range c.models {
				const iterations = 200
				report := testenv.RunInput(t, "", regions.String(), "llvm-mca-19", "-mtriple="+c.triple, "-mcpu="+name, fmt.Sprint("-iterations=", iterations), "-all-views=false", "-summary-view")
				model, near := load(t, name), 0
				for i, total := range totalCycles.FindAllStringSubmatch(report, -1) {
					cycles, _ := strconv.ParseFloat(total[1], 64)
					e := simple[i].function.Estimate(simple[i].index, model, nil)
					if ratio := e.Cycles * iterations / cycles; ratio >= 0.75 && ratio <= 1.25 {
						near++
					}
				}
				t.Logf("%s: %d of %d estimates are within 25%%", name, near, len(simple))
				if near < len(simple)*85/100 {
					t.Errorf("%s: too few", name)
				}
			}
		})
	}
}
