package flow_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/hotlens/hotlens/internal/base/addr"
	"github.com/hotlens/hotlens/internal/machine/arch"
	"github.com/hotlens/hotlens/internal/machine/disasm"
	"github.com/hotlens/hotlens/internal/machine/flow"
)

// program is instructions of one byte each. Its methods are the textbook definitions, on single instructions.
type program []disasm.Inst

func randomProgram(random *rand.Rand) program {
	flows := []disasm.Flow{disasm.FlowNext, disasm.FlowNext, disasm.FlowCall, disasm.FlowBranch, disasm.FlowBranch, disasm.FlowBranch, disasm.FlowJump, disasm.FlowReturn}
	p := make(program, 1+random.IntN(24))
	for i := range p {
		p[i].Reset(addr.ELF(i), 1)
		p[i].Flow = flows[random.IntN(len(flows))]
		p[i].Target = addr.ELF(max(0, i-6+random.IntN(10)))
	}
	return p
}

func (p program) next(i int) (next []int) {
	in := &p[i]
	if in.Flow != disasm.FlowJump && in.Flow != disasm.FlowReturn {
		next = append(next, i+1)
	}
	if in.Flow == disasm.FlowJump || in.Flow == disasm.FlowBranch {
		next = append(next, int(in.Target))
	}
	return slices.DeleteFunc(next, func(to int) bool { return to >= len(p) })
}

// reached returns what can run from an instruction on, without running the avoided one.
func (p program) reached(from, avoided int) []bool {
	seen := make([]bool, len(p))
	for work := []int{from}; len(work) > 0; work = work[1:] {
		if i := work[0]; i != avoided && !seen[i] {
			seen[i] = true
			work = append(work, p.next(i)...)
		}
	}
	return seen
}

func (p program) dominates(a, b int) bool { return !p.reached(0, a)[b] }

// loopAt returns the natural loop with a header, or nil.
func (p program) loopAt(header int) (body []int) {
	live := p.reached(0, -1)
	for i := range p {
		for latch := range p {
			closes := live[latch] && slices.Contains(p.next(latch), header) && p.dominates(header, latch)
			if closes && live[i] && (i == header || p.reached(i, header)[latch]) {
				body = append(body, i)
				break
			}
		}
	}
	return body
}

func TestDominatorsMatchTheDefinition(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var g flow.Graph
	var d flow.Dominators
	for range 1000 {
		p := randomProgram(random)
		g.Rebuild(arch.AMD64, p, 0, nil)
		d.Rebuild(&g, &arch.AMD64.C)
		for b, live := range p.reached(0, -1) {
			if g.Blocks[g.BlockOf(b)].Reachable != live {
				t.Fatalf("%d is reachable: %v, in %+v", b, live, p)
			}
			for a := 0; live && a < len(p); a++ {
				if d.Dominates(a, b) != p.dominates(a, b) {
					t.Fatalf("%d dominates %d: %v, in %+v", a, b, p.dominates(a, b), p)
				}
			}
		}
	}
}

func TestLoopsMatchTheDefinition(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	nested := 0
	for range 1000 {
		p := randomProgram(random)
		g := flow.NewGraph(arch.AMD64, p, 0, nil)
		nest := flow.NewDominators(g, &arch.AMD64.C).Loops()
		depths := make([]int, len(p))
		for header, live := range p.reached(0, -1) {
			if !live {
				continue
			}
			loop := slices.IndexFunc(nest.Loops, func(l flow.Loop) bool { return g.Blocks[l.Header].First == header })
			var got []int
			for i := 0; loop >= 0 && i < len(p); i++ {
				if nest.Contains(loop, g.BlockOf(i)) {
					got = append(got, i)
					depths[i]++
				}
			}
			if want := p.loopAt(header); !slices.Equal(got, want) {
				t.Fatalf("the loop at %d is %v, want %v, in %+v", header, got, want, p)
			}
		}
		for i, want := range depths {
			if want == 0 {
				continue
			}
			loop := nest.Loops[nest.Innermost(g.BlockOf(i))]
			if loop.Depth != want || !slices.Contains(loop.Blocks, g.BlockOf(i)) {
				t.Fatalf("%d lies in %d loops, but its innermost is %+v, in %+v", i, want, loop, p)
			}
			if want > 1 {
				nested++
			}
		}
	}
	if nested < 100 {
		t.Errorf("only %d instructions lay in nested loops", nested)
	}
}
