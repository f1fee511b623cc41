package unwind

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/hotlens/hotlens/internal/format/cfi/cfitest"
)

// randomChain builds a stack of random frames, and returns their addresses,
// innermost first. Each frame is based on one of the given registers.
func randomChain(random *rand.Rand, arch architecture, depth int, bases ...uint8) (*process, []uint64) {
	p := newProcess(arch)
	size := int(p.wordSize)
	sizes, sp := make([]int, depth), 0
	for i := range sizes {
		sizes[i] = size * (4 + random.IntN(24))
		sp += sizes[i]
	}
	for offset := 0; offset < sp; offset += size {
		p.store(offset, p.root) // stale return addresses everywhere
	}
	p.regs.set(3, 0)
	chain := []uint64{p.root}
	for _, frameSize := range sizes {
		cfa := sp
		sp -= frameSize
		base, slots := bases[random.IntN(len(bases))], random.Perm(frameSize/size)
		save := func(register int, value uint64) []byte {
			offset := -size * (1 + slots[0])
			slots = slots[1:]
			p.store(cfa+offset, value)
			return cfitest.Saved(register, offset)
		}
		rules := [][]byte{cfitest.DefCFA(int(p.sp), frameSize), save(p.ra, chain[0])}
		for _, register := range []uint8{p.fp, 3} {
			if register == base || random.IntN(2) == 0 {
				rules = append(rules, save(int(register), p.regs.values[register]))
				p.regs.set(register, uint64(random.Uint32()))
			}
		}
		if base != p.sp {
			offset := size * random.IntN(4)
			rules[0] = cfitest.DefCFA(int(base), offset)
			p.regs.set(base, uint64(stackStart+cfa-offset))
		}
		chain = slices.Insert(chain, 0, p.afterCall(p.function(rules...)))
	}
	p.regs.set(p.pc, chain[0])
	return p, chain
}

func TestRandomChains(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for _, arch := range []architecture{amd64, arm64, i386, arm} {
		l := arch.layout()
		for i := range 200 {
			p, chain := randomChain(random, arch, 1+random.IntN(30), []uint8{l.sp, l.fp, 3}[:1+i%3]...)
			for i, f := range p.expect(t, Complete, chain...) {
				if !f.Mapped || f.Module != 0 || uint64(f.Offset) != chain[i]-textStart || f.IsReturn != (i > 0) {
					t.Fatalf("frame %d is %+v", i, f)
				}
			}
			var w Walker
			whole, _ := w.Walk(nil, &p.regs, p.stack, p.space())
			for range 10 {
				size := random.IntN(len(p.stack))
				got, end := w.Walk(nil, &p.regs, p.stack[:size], p.space())
				if !slices.Equal(got, whole[:len(got)]) || end != Cut && (end != Complete || len(got) != len(whole)) {
					t.Fatalf("with %d of %d bytes: got %x (%v) of %x", size, len(p.stack), addresses(got), end, chain)
				}
			}
		}
	}
}

func TestKnownCodeDoesNotAllocate(t *testing.T) {
	p, _ := randomChain(rand.New(rand.NewPCG(5, 6)), amd64, 30, 7, 6, 3)
	var w Walker
	var frames []Frame
	var space Space = p.space()
	if n := testing.AllocsPerRun(10, func() { frames, _ = w.Walk(frames[:0], &p.regs, p.stack, space) }); n != 0 {
		t.Errorf("%v allocations for each walk", n)
	}
}

func BenchmarkWalk(b *testing.B) {
	for name, bases := range map[string][]uint8{"reduced rules": {7, 7, 6}, "all registers": {7, 6, 3}} {
		b.Run(name, func(b *testing.B) {
			p, chain := randomChain(rand.New(rand.NewPCG(5, 6)), amd64, 30, bases...)
			var w Walker
			var frames []Frame
			var space Space = p.space()
			for b.Loop() {
				frames, _ = w.Walk(frames[:0], &p.regs, p.stack, space)
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*len(chain)), "ns/frame")
		})
	}
}

func FuzzWalk(f *testing.F) {
	architectures := []architecture{amd64, arm64, i386, arm}
	for i, arch := range architectures {
		l := arch.layout()
		p, chain := randomChain(rand.New(rand.NewPCG(7, 8)), arch, 4, l.sp, l.fp)
		f.Add(uint8(i), p.section.Data, p.text.code[:512], p.stack, uint16(chain[0]), p.regs.values[l.fp])
		f.Add(uint8(i), []byte{}, []byte("\x53\x74\x01\x90\x5b\xc3"+amd64Trampoline), p.stack, uint16(0), uint64(stackStart))
	}
	f.Fuzz(func(t *testing.T, arch uint8, rules, code, stack []byte, pc uint16, fp uint64) {
		p := newProcess(architectures[arch%4])
		p.section.Data, p.text.code = rules, code
		p.regs.set(p.pc, textStart+uint64(pc))
		p.regs.set(p.fp, fp)
		p.regs.set(uint8(p.ra), textStart+uint64(pc)+uint64(arch&^3))
		var w Walker
		frames, end := w.Walk(nil, &p.regs, stack, p.space())
		if len(frames) == 0 || frames[0].PC != p.regs.PC() || end != Complete && !end.IsMark() {
			t.Fatalf("got %+v, %d", frames, end)
		}
		w.LeafCaller(p.regs.PC(), &p.regs, p.space())
	})
}
