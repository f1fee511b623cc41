package flow

import (
	"math/bits"
	"sort"

	"github.com/hotlens/hotlens/internal/base/addr"
	"github.com/hotlens/hotlens/internal/machine/disasm"
)

// Finder finds instructions by address in constant time. Every jump and
// every range of a variable's location list is looked up, so a search would show.
type Finder struct {
	parts  []part // of code without long gaps
	chunks []chunk
	count  int
}

type part struct {
	start, size addr.ELF // of its chunks
	firstChunk  int
}

// chunk describes chunkSize bytes.
type chunk struct {
	starts uint64 // a bit for each byte where an instruction does
	before int    // the instructions that start earlier
}

const chunkSize = 64

// Index makes f the finder of some instructions, which are sorted by address. It reuses its memory.
func (f *Finder) Index(insts []disasm.Inst) {
	*f = Finder{parts: f.parts[:0], chunks: f.chunks[:0], count: len(insts)}
	var last *part
	for i := range insts {
		at := insts[i].Addr
		if last == nil || at-last.start >= last.size+chunkSize {
			f.parts = append(f.parts, part{at, 0, len(f.chunks)})
			last = &f.parts[len(f.parts)-1]
		}
		if at-last.start >= last.size {
			f.chunks, last.size = append(f.chunks, chunk{before: i}), last.size+chunkSize
		}
		f.chunks[len(f.chunks)-1].starts |= 1 << ((at - last.start) % chunkSize)
	}
}

// Find returns the index of the instruction that starts at a, or else of the first one after a.
func (f *Finder) Find(a addr.ELF) (int, bool) {
	next := sort.Search(len(f.parts), func(i int) bool { return f.parts[i].start > a })
	if next > 0 {
		if p := &f.parts[next-1]; a-p.start < p.size {
			c, bit := &f.chunks[p.firstChunk+int((a-p.start)/chunkSize)], uint64(1)<<((a-p.start)%chunkSize)
			return c.before + bits.OnesCount64(c.starts&(bit-1)), c.starts&bit != 0
		}
	}
	if next == len(f.parts) {
		return f.count, false
	}
	return f.chunks[f.parts[next].firstChunk].before, false
}
