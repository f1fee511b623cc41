package explain

import (
	"fmt"
	"slices"

	"github.com/hotlens/hotlens/internal/machine/disasm"
	"github.com/hotlens/hotlens/internal/machine/loop"
)

// ScalarLoop is time in a loop whose iterations are independent, and that takes one element at a time.
const ScalarLoop Kind = "scalar_loop"

func scalarLoopKind() kind {
	return kind{name: ScalarLoop, needsTime: true, find: func(q *inquiry) { q.examineLoops(q.judgeScalar) }}
}

func (q *inquiry) judgeScalar(l *hotLoop) *verdict {
	e := l.estimate
	if e == nil || e.Unbounded || l.VectorBits > 0 || len(l.Atomics)+len(l.Divisions) > 0 || q.unoptimized[l.codeKey] {
		return nil
	}
	size, isDense := l.elementSize()
	if _, onPath := l.blamedOn(e.Path); !isDense || onPath < leastOnPath {
		return nil
	}
	if l.branchesOnData() || l.readsWhatItWrote() || !l.onlyReduces() || l.multipliesWords() {
		return nil
	}
	const narrowestVector = 16 // bytes, which every x86-64 and arm64 has
	v := &verdict{kind: ScalarLoop, title: "Loop that is not vectorized", culprits: l.working()}
	v.evidence = fmt.Sprintf("The loop walks its arrays in order and hands on no result but a count or a sum, yet each instruction takes one %d-byte element. A vector holds %d or more.",
		size, narrowestVector/size)
	if q.hasVectorTwin(l) {
		v.evidence += " The compiler made a vector version too, but that is not the one that runs."
		v.advice.general = "The vector version is skipped when the arrays overlap or are short. Give the loop longer runs, and an output apart from its input."
		return l.ifLong(v, leastForVectors)
	}
	const ask = "-fopt-info-vec-missed (gcc) or -Rpass-missed=loop-vectorize (clang) says what stops it."
	v.advice = remedy{
		general: "Build with -O3, mark pointers that never overlap as restrict, and keep the loop's bound in a local variable. " + ask,
		cpp:     "Build with -O3, mark pointers that never overlap as __restrict, and copy members such as data() and size() to local variables before the loop. " + ask,
		rust:    "Use iter() and zip() over the slices in place of indexes, or cut them to one length before the loop, so that no bounds check stays in it.",
		golang:  "Go's compiler makes no vector code. Use a library function that has it (copy, clear, bytes.Count, subtle.XORBytes), take eight bytes at a time in a uint64, or write assembly.",
	}
	return l.ifLong(v, leastForVectors)
}

// elementSize returns the widest element, if the loop walks arrays and uses every element of each.
func (l *hotLoop) elementSize() (size int64, isDense bool) {
	for _, a := range l.Accesses {
		m := &l.Insts[a.Inst].Mem
		switch {
		case a.Pattern == loop.Fixed && !m.Is(disasm.MemWrite):
		case a.Pattern == loop.Stride && a.Spacing == int64(m.Size) && !m.Is(disasm.MemPair):
			size = max(size, a.Spacing)
		default:
			return 0, false
		}
	}
	const widest = 8
	return size, size > 0 && size <= widest
}

// eachWithData follows the elements that the loop loads. visit is told whether an instruction uses one, or a result of one.
func (l *hotLoop) eachWithData(visit func(inst int, usesData bool)) {
	var data disasm.RegSet
	var flagsHaveData bool
	for round := range 2 { // the second time round, with what the iteration before has left
		for _, i := range l.estimate.Path {
			in, form := &l.Insts[i], l.loops.Form(i)
			usesFlags := form.ReadsFlags || in.Flow == disasm.FlowBranch && in.Src == disasm.NoReg
			usesData := form.Reads&data != 0 || usesFlags && flagsHaveData || in.Mem.Is(disasm.MemRead) && l.accessAt(i).Pattern != loop.Fixed
			written := in.Writes
			if in.Mem.Is(disasm.MemPreIndex | disasm.MemPostIndex) {
				written &^= in.Mem.Base.Set()
			}
			data = assign(data, written, usesData)
			if form.WritesFlags {
				flagsHaveData = usesData
			}
			if round > 0 {
				visit(i, usesData)
			}
		}
	}
}

// working returns the samples of the instructions that work on the elements, unless only the loop's control has any.
func (l *hotLoop) working() hits {
	var insts []int
	l.eachWithData(func(i int, usesData bool) {
		if usesData || l.Insts[i].Mem.Is(disasm.MemWrite) {
			insts = append(insts, i)
		}
	})
	if some, _ := l.blamedOn(insts); len(some) > 0 {
		return some
	}
	return l.hits
}

// branchesOnData tells a search, or a loop that may suffer from wrong predictions.
func (l *hotLoop) branchesOnData() (branches bool) {
	l.eachWithData(func(i int, usesData bool) { branches = branches || usesData && l.Insts[i].Flow == disasm.FlowBranch })
	return branches
}

// multipliesWords finds a multiplication of 64-bit integers, for which most processors have no vector instruction.
func (l *hotLoop) multipliesWords() (multiplies bool) {
	const word = 8
	l.eachWithData(func(i int, usesData bool) {
		in := &l.Insts[i]
		isMultiply := in.Op == disasm.OpMul || in.Op == disasm.OpMulAdd || slices.Contains([]string{"mul", "mulq", "mulx", "umulh"}, l.mnemonic(i))
		multiplies = multiplies || usesData && isMultiply && (in.Width == word || in.Op == disasm.OpOther)
	})
	return multiplies
}

// readsWhatItWrote finds a[i] = f(a[i-1]): a load from an array that the loop stores to, at an element that this iteration does not store.
func (l *hotLoop) readsWhatItWrote() bool {
	// Further apart than this, two operands with one base are rather two arrays in one object.
	const sameArray = 256
	var loads, stores []disasm.Mem // each Disp counts from where its base was at the iteration's start
	moved := map[disasm.Reg]int64{}
	for _, i := range l.estimate.Path {
		in := &l.Insts[i]
		if m := in.Mem; l.accessAt(i).Pattern == loop.Stride {
			if m.Disp += moved[m.Base] + int64(m.Scale)*moved[m.Index]; m.Is(disasm.MemWrite) {
				stores = append(stores, m)
			} else {
				loads = append(loads, m)
			}
		}
		switch isStep := in.HasImm && in.Dst == in.Src && in.Dst != disasm.NoReg; {
		case isStep && in.Op == disasm.OpAdd:
			moved[in.Dst] += in.Imm
		case isStep && in.Op == disasm.OpSub:
			moved[in.Dst] -= in.Imm
		case in.Mem.Is(disasm.MemPreIndex | disasm.MemPostIndex):
			moved[in.Mem.Base] += int64(in.Mem.Step)
		}
	}
	return slices.ContainsFunc(loads, func(m disasm.Mem) bool {
		isNear := func(s disasm.Mem) bool { return s.Base == m.Base && max(s.Disp-m.Disp, m.Disp-s.Disp) < sameArray }
		isSame := func(s disasm.Mem) bool { return s.Base == m.Base && s.Index == m.Index && s.Disp == m.Disp }
		return slices.ContainsFunc(stores, isNear) && !slices.ContainsFunc(stores, isSame)
	})
}

// onlyReduces reports whether all that an iteration hands on is counters, and integer sums that nothing else in the loop uses.
func (l *hotLoop) onlyReduces() bool {
	for _, chain := range l.estimate.Chains {
		if chain.OnlyCounts && !l.hasData(chain) {
			continue
		}
		if chain.Float || chain.Loads || chain.ThroughMemory || !l.isReduction(chain) {
			return false
		}
	}
	return true
}

func isLink(chain loop.Chain, inst int) bool {
	return slices.ContainsFunc(chain.Links, func(link loop.Link) bool { return link.Inst == inst })
}

func (l *hotLoop) hasData(chain loop.Chain) (has bool) {
	l.eachWithData(func(i int, usesData bool) { has = has || usesData && isLink(chain, i) })
	return has
}

func (l *hotLoop) isReduction(chain loop.Chain) bool {
	// The order of operations is free only if they are all of one sort.
	sorts := map[disasm.Op]bool{}
	var partial disasm.RegSet // registers that hold a result of the chain
	for range 2 {
		for _, i := range l.estimate.Path {
			in := &l.Insts[i]
			if !isLink(chain, i) {
				if in.Reads&partial != 0 && in.Op != disasm.OpCompare {
					return false
				}
				partial &^= in.Writes
				continue
			}
			partial |= in.Writes
			switch in.Op {
			case disasm.OpMove, disasm.OpExtend, disasm.OpCompare:
			case disasm.OpAdd, disasm.OpSub, disasm.OpAddress:
				if in.Op == disasm.OpAddress && in.Mem.Scale > 1 || in.Src == in.Src2 && in.Src != disasm.NoReg {
					return false // it may be the sum itself that is multiplied
				}
				sorts[disasm.OpAdd] = true
			case disasm.OpAnd, disasm.OpOr, disasm.OpXor, disasm.OpSelect:
				sorts[in.Op] = true
			default:
				return false
			}
		}
	}
	return len(sorts) == 1
}

// hasVectorTwin reports whether the compiler made a vector loop too from the same line.
func (q *inquiry) hasVectorTwin(l *hotLoop) bool {
	own := map[*line]bool{}
	for _, h := range l.working() {
		own[lineOf(&h.leaf.frames[0])] = true
	}
	for id, other := range l.loops.Loops {
		if id == l.id || other.HasInner || other.Parent != l.loops.Loops[l.id].Parent {
			continue
		}
		for _, block := range other.Blocks {
			for i := l.Blocks[block].First; i < l.Blocks[block].End; i++ {
				if l.loops.Form(i).VectorBits == 0 {
					continue
				}
				if at := lineOf(&q.stacks.describe(l.placeOf(i)).frames[0]); at.number > 0 && own[at] {
					return true
				}
			}
		}
	}
	return false
}
