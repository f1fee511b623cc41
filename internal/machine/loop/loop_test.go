package loop_test

import (
	"debug/elf"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/hotlens/hotlens/internal/base/addr"
	"github.com/hotlens/hotlens/internal/machine/arch"
	"github.com/hotlens/hotlens/internal/machine/disasm"
	"github.com/hotlens/hotlens/internal/machine/disasm/decoders"
	"github.com/hotlens/hotlens/internal/machine/loop"
	"github.com/hotlens/hotlens/internal/machine/timing"
	"github.com/hotlens/hotlens/internal/testenv"
)

// program is a linked ELF file.
type program struct {
	arch     *arch.Arch
	contents map[addr.ELF][]byte // of each section
	symbols  []elf.Symbol
}

func build(t *testing.T, command string, sources ...string) *program {
	t.Helper()
	path, words := filepath.Join(t.TempDir(), "program"), strings.Fields(command)
	testenv.Run(t, "testdata", words[0], slices.Concat(words[1:], []string{"-o", path}, sources)...)
	file, err := elf.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	p := &program{arch: arch.Of(file.Machine), contents: map[addr.ELF][]byte{}}
	for _, section := range file.Sections {
		if section.Flags&elf.SHF_ALLOC != 0 && section.Type == elf.SHT_PROGBITS {
			p.contents[addr.ELF(section.Addr)], _ = section.Data()
		}
	}
	p.symbols, _ = file.Symbols()
	return p
}

func (p *program) read(a addr.ELF, n int) []byte {
	for start, data := range p.contents {
		if offset := int(a - start); a >= start && offset < len(data) {
			return data[offset:min(offset+n, len(data))]
		}
	}
	return nil
}

func (p *program) loopsOf(s elf.Symbol) *loop.Function {
	decoder, entry := decoders.For(p.arch), addr.ELF(s.Value)
	insts := disasm.DecodeRange(nil, decoder, p.read(entry, int(s.Size)), entry, nil)
	return loop.Find(loop.Input{Decoder: decoder, Insts: insts, Entry: entry, Read: p.read, IsGo: strings.HasPrefix(s.Name, "main."), Callee: func(i int) string {
		if n := slices.IndexFunc(p.symbols, func(s elf.Symbol) bool { return addr.ELF(s.Value) == insts[i].Target }); n >= 0 {
			return p.symbols[n].Name
		}
		return ""
	}})
}

func (p *program) function(name string) *loop.Function {
	return p.loopsOf(p.symbols[slices.IndexFunc(p.symbols, func(s elf.Symbol) bool { return s.Name == name })])
}

func load(t testing.TB, name string) *timing.Model {
	model, err := timing.Load(name)
	if err != nil {
		t.Fatal(err)
	}
	return model
}

// summarize puts the last loop of a function in words.
func summarize(f *loop.Function, model *timing.Model) []string {
	last := len(f.Loops) - 1
	d, e := f.Describe(last), f.Estimate(last, model, nil)
	words := []string{fmt.Sprint("loops=", len(f.Loops)), fmt.Sprint("depth=", f.Loops[last].Depth), fmt.Sprint("bits=", d.VectorBits), "bound=" + e.Bound.String()}
	for _, access := range d.Accesses {
		words = append(words, access.Pattern.String(), fmt.Sprint("stride=", access.Stride), fmt.Sprint("spacing=", access.Spacing))
		if access.IsLink {
			words = append(words, "link")
		}
	}
	for word, holds := range map[string]bool{
		"calls": len(d.Calls) > 0, "divides": len(d.Divisions) > 0, "atomic": len(d.Atomics) > 0, "spills": len(d.Spills) > 0,
		"unbounded": e.Unbounded, "untimed": e.Untimed > 0, "counts": e.Chain.OnlyCounts,
		"chain:memory": e.Chain.ThroughMemory, "chain:loads": e.Chain.Loads, "chain:divides": e.Chain.Divides, "chain:float": e.Chain.Float,
	} {
		if holds {
			words = append(words, word)
		}
	}
	return words
}

// check takes a list of the words that a summary must have, or with a ! must lack.
func check(t *testing.T, name string, got []string, want string) {
	t.Helper()
	for word := range strings.FieldsSeq(want) {
		if word, absent := strings.CutPrefix(word, "!"); slices.Contains(got, word) == absent {
			t.Errorf("%s: want %s, got %v", name, want, got)
			return
		}
	}
}

func TestLoopsShowWhatTheirSourceDoes(t *testing.T) {
	const (
		gcc   = " -O2 -fno-tree-vectorize"
		clang = " -O2 -fno-vectorize -fno-slp-vectorize -fno-unroll-loops -fuse-ld=lld"
		arm   = " -march=armv8.1-a"
	)
	for _, command := range []string{
		"gcc -O0", "gcc" + gcc, "clang-19 -O0", "clang-19" + clang,
		"aarch64-linux-gnu-gcc -O0" + arm, "aarch64-linux-gnu-gcc" + gcc + arm, "clang-19 --target=aarch64-linux-gnu" + clang + arm,
	} {
		t.Run(command, func(t *testing.T) {
			t.Parallel()
			p := build(t, command+" -shared -fPIC", "loops.c")
			model := load(t, timing.Choose(p.arch, "", "").Name)
			for _, c := range []struct{ function, always, optimised string }{
				{"sequential", "loops=1 stride=4 bits=0 !pointer_chase !calls", "!spills !chain:loads"},
				{"backward", "stride=-8 spacing=8", ""},
				{"column", "stride=4000 spacing=4000", ""},
				{"pitched", "run_time_stride !stride", ""},
				{"gathered", "stride=4 indirect !link", "!chain:loads"},
				{"hashed", "irregular !stride !indirect", ""},
				{"list", "pointer_chase link chain:loads", "bound=chain !counts"},
				{"by_index", "pointer_chase link chain:loads", "bound=chain"},
				{"tree", "pointer_chase link chain:loads", "bound=chain"},
				{"modulo", "divides chain:divides", ""},
				{"filter", "stride=8 bits=0 chain:float bound=chain", "!chain:memory"},
				{"through_memory", "stride=8 chain:memory", "fixed bound=chain"},
				{"calling", "calls unbounded", ""},
				{"atomic", "atomic", ""},
				{"scaled", "stride=4 bits=0 counts !chain:float", ""},
				{"nested", "loops=2 depth=2 stride=4000", ""},
				{"unrolled", "stride=64 spacing=16", ""},
				{"rarely", "divides !chain:divides", ""},
			} {
				want := c.always + " !untimed " + c.optimised
				if strings.Contains(command, "-O0") {
					want = c.always + " !untimed spills"
				}
				if c.function == "atomic" { // LLVM has no times for the atomics of some Arm cores.
					want = c.always
				}
				check(t, c.function, summarize(p.function(c.function), model), want)
			}
		})
	}
}

func TestVectorWidth(t *testing.T) {
	for command, want := range map[string]string{
		"gcc": "bits=128 stride=16", "gcc -mavx2": "bits=256 stride=32", "gcc -mavx512f -mprefer-vector-width=512": "bits=512 stride=64",
		"aarch64-linux-gnu-gcc": "bits=128 stride=16", "aarch64-linux-gnu-gcc -march=armv8.2-a+sve": "bits=128",
	} {
		p := build(t, command+" -O3 -shared -fPIC", "loops.c")
		check(t, command, summarize(p.function("scaled"), load(t, timing.Choose(p.arch, "", "").Name)), want+" !untimed")
	}
}

func TestGrowingAGoStackIsNoLoop(t *testing.T) {
	for _, goarch := range []string{"amd64", "arm64"} {
		p := build(t, "env GOOS=linux GOARCH="+goarch+" go build", "sums.go")
		check(t, goarch, summarize(p.function("main.sum"), load(t, timing.Choose(p.arch, "", "").Name)), "loops=1 stride=8 indirect !calls")
	}
}

func TestSamplesChooseThePath(t *testing.T) {
	p := build(t, "aarch64-linux-gnu-gcc -O2 -shared -fPIC", "loops.c")
	f := p.function("rarely")
	samples := make([]uint64, len(f.Graph.Insts))
	samples[f.Describe(0).Divisions[0]+1] = 100
	if e := f.Estimate(0, load(t, "neoverse-n1"), samples); !e.Chain.Divides {
		t.Errorf("the path with all the samples was not taken: %+v", e)
	}
	if f.Estimate(0, load(t, "skylake"), nil) != nil {
		t.Error("arm64 code was timed on an x86 core")
	}
}

func findIn(a *arch.Arch, code []byte) *loop.Function { return loop.Find(inputOf(a, code)) }

func inputOf(a *arch.Arch, code []byte) loop.Input {
	read := func(a addr.ELF, n int) []byte {
		rest := code[min(uint64(a), uint64(len(code))):]
		return rest[:min(n, len(rest))]
	}
	return loop.Input{Decoder: decoders.For(a), Insts: disasm.DecodeRange(nil, decoders.For(a), code, 0, nil), Read: read}
}

func TestBlame(t *testing.T) {
	for name, test := range map[string]struct {
		code []byte
		want []int // by the instruction that a sample lands on
	}{
		"a loop": {[]byte{
			0x31, 0xc0, // 0: xor %eax,%eax
			0x48, 0xf7, 0xf1, // 1: div %rcx
			0x90,             // 2: nop
			0x48, 0x3b, 0x07, // 3: cmp (%rdi),%rax
			0x75, 0xf7, // 4: jne 1
			0xc3, // 5: ret
		}, []int{0, 3, 1, 1, 3, 3}},
		"instructions that are interrupted before they end": {[]byte{
			0x31, 0xd2, // 0: xor %edx,%edx
			0xf7, 0xf1, // 1: div %ecx
			0x8b, 0x07, // 2: mov (%rdi),%eax
			0xf7, 0xf1, // 3: div %ecx
			0xf3, 0xa4, // 4: rep movsb
			0xc3, // 5: ret
		}, []int{0, 1, 1, 2, 4, 4}},
		"a division that ends its block": {[]byte{
			0x74, 0x02, // 0: je 2
			0xeb, 0x02, // 1: jmp 3
			0xf7, 0xf1, // 2: div %ecx
			0xc3, // 3: ret
		}, []int{0, 0, 2, 2}},
	} {
		f := findIn(arch.AMD64, test.code)
		for sampled, want := range test.want {
			if got := f.Blame(sampled, []uint64{100, 1, 1, 1}); got != want {
				t.Errorf("%s: a sample on %d is blamed on %d, want %d", name, sampled, got, want)
			}
		}
	}
}

func checkOnlyBlame(t *testing.T, whole *loop.Function, input loop.Input) {
	input.OnlyBlame = true
	quick, samples := loop.Find(input), make([]uint64, len(whole.Graph.Blocks))
	for i := range input.Insts {
		if got, want := quick.Blame(i, samples), whole.Blame(i, samples); got != want {
			t.Fatalf("without its loops, a sample on %d is blamed on %d and not on %d", i, got, want)
		}
	}
}

// Whatever the code, the answers are consistent.
func TestRandomCode(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, name := range []string{"znver4", "neoverse-v2"} {
		model, estimated := load(t, name), 0
		for range 400 {
			var code []byte
			for range 30 {
				word, distance := random.Uint32(), uint32(random.IntN(16)-12)
				if random.IntN(4) == 0 && model.Arch == arch.ARM64 {
					word = 0x54000001 | distance&0x7ffff<<5 // b.ne
				} else if random.IntN(4) == 0 {
					word = 0x00759090 | 4*distance<<24 // nop; nop; jne
				}
				code = append(code, byte(word), byte(word>>8), byte(word>>16), byte(word>>24))
			}
			f := findIn(model.Arch, code)
			checkOnlyBlame(t, f, inputOf(model.Arch, code))
			for l := range f.Loops {
				f.Describe(l)
				e := f.Estimate(l, model, nil)
				if e == nil {
					continue
				}
				estimated++
				onPath := !slices.ContainsFunc(e.Chain.Links, func(link loop.Link) bool { return !slices.Contains(e.Path, link.Inst) })
				inLoop := !slices.ContainsFunc(e.Path, func(i int) bool { return f.LoopAt(i) != l })
				if e.Path[0] != f.Header(l) || !onPath || !inLoop || e.Cycles <= 0 {
					t.Fatalf("%x: %+v", code, e)
				}
			}
		}
		if estimated < 100 {
			t.Errorf("%s: only %d loops", name, estimated)
		}
	}
}

func TestConstantBoundsGiveACount(t *testing.T) {
	for _, command := range []string{"gcc", "clang-19 -fuse-ld=lld", "aarch64-linux-gnu-gcc", "clang-19 --target=aarch64-linux-gnu -fuse-ld=lld"} {
		t.Run(command, func(t *testing.T) {
			t.Parallel()
			p := build(t, command+" -O2 -shared -fPIC", "loops.c")
			const unknown, limit = 0, 64
			for name, want := range map[string]int{
				"five": 5, "seven_down": 7, "nine_from": 9, "six_each": 6, "up_to_twelve": 12,
				"scaled": unknown, "list": unknown, "filter": unknown, "calling": unknown, "modulo": unknown,
			} {
				f := p.function(name)
				if got, isKnown := f.MostIterations(len(f.Loops)-1, limit); isKnown != (want != unknown) || isKnown && got != want {
					t.Errorf("%s: want %d, got %d (%t)", name, want, got, isKnown)
				}
			}
		})
	}
}
