package flow

import (
	"encoding/binary"
	"slices"

	"github.com/hotlens/hotlens/internal/base/addr"
	"github.com/hotlens/hotlens/internal/machine/arch"
	"github.com/hotlens/hotlens/internal/machine/disasm"
)

const (
	maxTableEntries = 1 << 14
	maxSmallNumber  = 0xff    // a constant up to here is an index rather than an address
	maxTableTargets = 1 << 21 // for all the jumps of a function
)

// lookup is a value read from a table: origin + Extend(entry)<<shift.
type lookup struct {
	load   int        // the instruction that reads the entry
	index  disasm.Reg // before load
	table  addr.ELF
	size   int // of an entry
	extend disasm.Extend
	shift  uint8
	origin int64
}

// findTables resolves indirect jumps that have no table yet, and reports whether it found any.
func (g *Graph) findTables(abi *arch.ABI, read Reader) bool {
	t := newTracer(g, abi)
	var jumps []int
	var lookups [][]lookup
	for b := range g.Blocks {
		if g.Blocks[b].Unresolved {
			if found := t.jumpLookups(g.Blocks[b].End - 1); len(found) > 0 {
				jumps, lookups = append(jumps, g.Blocks[b].End-1), append(lookups, found)
			}
		}
	}
	if len(jumps) == 0 {
		return false
	}
	r := tableReader{graph: g, read: read, starts: g.dataStarts(lookups), known: map[tableKey][]addr.ELF{}}
	before, budget := len(g.Tables), maxTableTargets
	for n, jump := range jumps {
		table := JumpTable{Jump: jump, Load: lookups[n][0].load, Addr: lookups[n][0].table, Bounded: true}
		for _, l := range lookups[n] {
			count := t.bound(l.load, l.index)
			table.Bounded = table.Bounded && count > 0
			table.Targets = union(table.Targets, r.targets(l, count))
		}
		if budget -= len(table.Targets); len(table.Targets) > 0 && budget >= 0 {
			g.Tables = append(g.Tables, table)
		}
	}
	slices.SortFunc(g.Tables, func(a, b JumpTable) int { return a.Jump - b.Jump })
	return len(g.Tables) > before
}

func union(a, b []addr.ELF) []addr.ELF {
	if len(a) == 0 || slices.Equal(a, b) {
		return b
	}
	both := slices.Concat(a, b)
	slices.Sort(both)
	return slices.Compact(both)
}

// dataStarts returns the sorted addresses that the function refers to: a table ends before the next one.
func (g *Graph) dataStarts(lookups [][]lookup) []addr.ELF {
	var starts []addr.ELF
	for i := range g.Insts {
		// A multiple of the page size is probably an adrp, which may point into a table.
		if m := &g.Insts[i].Mem; m.Is(disasm.MemPCRelative) && m.Disp%4096 != 0 {
			starts = append(starts, addr.ELF(m.Disp))
		}
	}
	for _, table := range g.Tables {
		starts = append(starts, table.Addr)
	}
	for _, l := range slices.Concat(lookups...) {
		starts = append(starts, l.table)
	}
	slices.Sort(starts)
	return starts
}

// tableReader reads tables, each once: an interpreter has hundreds of jumps through the same one.
type tableReader struct {
	graph  *Graph
	read   Reader
	starts []addr.ELF
	known  map[tableKey][]addr.ELF
}

type tableKey struct {
	lookup
	count int
}

// targets reads count entries. With a count of 0 it reads until one is no instruction of the function.
func (r *tableReader) targets(l lookup, count int) []addr.ELF {
	l.load, l.index = 0, disasm.NoReg
	if targets, ok := r.known[tableKey{l, count}]; ok {
		return targets
	}
	limit := count
	if count == 0 {
		limit = maxTableEntries
		if next, _ := slices.BinarySearch(r.starts, l.table+1); next < len(r.starts) {
			limit = int(min(uint64(r.starts[next]-l.table)/uint64(l.size), maxTableEntries))
		}
	}
	var targets []addr.ELF
	for n := range limit {
		var entry [8]byte
		if copy(entry[:l.size], r.read(l.table+addr.ELF(n*l.size), l.size)) < l.size {
			break
		}
		target := addr.ELF(l.origin + l.extend.Apply(int64(binary.LittleEndian.Uint64(entry[:])))<<l.shift)
		// clang and rustc point the cases that cannot happen at the function's end.
		if i, ok := r.graph.Find(target); ok {
			targets = append(targets, target)
		} else if count == 0 && (i == 0 || r.graph.Insts[i-1].End() != target) {
			break
		}
	}
	slices.Sort(targets)
	targets = slices.Compact(targets)
	r.known[tableKey{l, count}] = targets
	return targets
}

func (t *tracer) jumpLookups(jump int) []lookup {
	if in := &t.Insts[jump]; in.Src != disasm.NoReg {
		return t.lookups(jump, in.Src, 0)
	}
	return t.loaded(jump)
}

// lookups returns the table entries that r may hold before insts[i]. There
// are several where gcc has merged the jumps of computed gotos.
func (t *tracer) lookups(i int, r disasm.Reg, depth int) []lookup {
	if r == disasm.NoReg || depth > disasm.MaxTraceDepth {
		return nil
	}
	var all []lookup
	for _, j := range t.definitions(i, r) {
		in := &t.Insts[j]
		switch {
		case in.Dst != r:
		case in.Op == disasm.OpLoad:
			all = append(all, t.loaded(j)...)
			// clang -O0 passes the target of a computed goto through the stack.
			if depth == 0 {
				for _, store := range t.spills(&in.Mem) {
					all = append(all, t.lookups(store, t.Insts[store].Src, depth+1)...)
				}
			}
		case in.Op == disasm.OpMove || in.Op == disasm.OpExtend:
			all = append(all, widen(t.lookups(j, in.Src, depth+1), in.Extend, 0, 0)...)
		case in.Op == disasm.OpAdd && in.Mem.Present():
			if origin, ok := t.likelyConstant(j, in.Src); ok {
				all = append(all, widen(t.loaded(j), disasm.ExtendNone, 0, origin)...)
			}
		case in.Op == disasm.OpAdd && in.Src2 != disasm.NoReg:
			all = append(all, t.sum(j, in.Src, in.Src2, depth)...)
		case in.Op == disasm.OpAddress && in.Mem.Base != disasm.NoReg && in.Mem.Scale == 1 && in.Mem.Disp == 0:
			all = append(all, t.sum(j, in.Mem.Base, in.Mem.Index, depth)...)
		}
	}
	return all
}

// sum returns the lookups of insts[i], which adds an entry and its origin in either order.
func (t *tracer) sum(i int, first, second disasm.Reg, depth int) []lookup {
	in := &t.Insts[i]
	if origin, ok := t.likelyConstant(i, first); ok {
		if found := t.lookups(i, second, depth+1); len(found) > 0 {
			return widen(found, in.Extend, in.Shift, origin)
		}
	}
	if origin, ok := t.likelyConstant(i, second); ok && in.Shift == 0 {
		return widen(t.lookups(i, first, depth+1), disasm.ExtendNone, 0, origin)
	}
	return nil
}

func widen(lookups []lookup, extend disasm.Extend, shift uint8, origin int64) []lookup {
	for i := range lookups {
		l := &lookups[i]
		if extend.Signed() && extend.Bytes() == l.size {
			l.extend = extend
		}
		l.shift += shift
		l.origin += origin
	}
	return lookups
}

// loaded returns the lookup of insts[i], if it reads an element of an array at a fixed address.
func (t *tracer) loaded(i int) []lookup {
	in := &t.Insts[i]
	m := &in.Mem
	if m.Size == 0 || m.Size > 8 || m.Segment != disasm.SegmentNone {
		return nil
	}
	base, index, offset := m.Base, m.Index, m.Disp
	if index == disasm.NoReg {
		// gcc -O0 computes the whole address first.
		j, ok := t.Origin(i, base)
		if !ok || t.Insts[j].Op != disasm.OpAdd || !t.Insts[j].HasImm {
			return nil
		}
		base, index, offset = disasm.NoReg, base, offset+t.Insts[j].Imm
	}
	table, ok := t.likelyConstant(i, base)
	if !ok && m.Scale == 1 {
		table, ok = t.likelyConstant(i, index)
		index = base
	}
	if !ok {
		return nil
	}
	return []lookup{{load: i, index: index, table: addr.ELF(table + offset), size: int(m.Size), extend: in.Extend}}
}

// likelyConstant returns the address in r before insts[i]. Unlike constant, it
// ignores the paths on which r holds something else: they go through calls that
// never return, and a wrong table shows in its entries.
func (t *tracer) likelyConstant(i int, r disasm.Reg) (int64, bool) {
	if r == disasm.NoReg {
		return 0, true
	}
	return t.likelyAddress(i, r, 0)
}

func (t *tracer) likelyAddress(i int, r disasm.Reg, depth int) (int64, bool) {
	if depth > disasm.MaxTraceDepth {
		return 0, false
	}
	found := t.definitions(i, r)
	isOnly := len(found) == 1 // and so not the step of a loop
	for _, j := range found {
		switch in := &t.Insts[j]; {
		case in.Dst != r:
		case in.Op == disasm.OpLoad:
			for _, store := range t.spills(&in.Mem) {
				if v, ok := t.Constant(store, t.Insts[store].Src, 0); ok && v > maxSmallNumber {
					return v, true
				}
			}
		case in.Op == disasm.OpAdd && in.HasImm && in.Width == 8 && isOnly:
			if v, ok := t.likelyAddress(j, in.Src, depth+1); ok {
				return v + in.Imm, true
			}
		default:
			if v, ok := t.Result(j, r, 0); ok && (v > maxSmallNumber || in.Op == disasm.OpAddress) {
				return v, true
			}
		}
	}
	return 0, false
}

// spills returns the instructions that store a register in a stack slot.
func (t *tracer) spills(slot *disasm.Mem) []int {
	if slot.Base != t.abi.StackPointer && slot.Base != t.abi.FramePointer || slot.Index != disasm.NoReg || slot.Size != 8 {
		return nil
	}
	if t.stores == nil {
		t.stores = map[operand][]int{}
		for i := range t.Insts {
			if in := &t.Insts[i]; in.Op == disasm.OpStore && in.Src != disasm.NoReg && in.Mem.Size == 8 {
				t.stores[inMemory(&in.Mem)] = append(t.stores[inMemory(&in.Mem)], i)
			}
		}
	}
	found := t.stores[inMemory(slot)]
	if t.steps += len(found); t.steps > maxTraceSteps {
		return nil
	}
	return found
}
