package explain

import (
	"fmt"

	"github.com/hotlens/hotlens/internal/machine/arch"
	"github.com/hotlens/hotlens/internal/machine/disasm"
	"github.com/hotlens/hotlens/internal/machine/loop"
)

// PointerChase is time spent waiting for a load whose address comes from the load before.
const PointerChase Kind = "pointer_chase"

func pointerChaseKind() kind {
	return kind{name: PointerChase, needsTime: true, find: findPointerChase}
}

func findPointerChase(q *inquiry) {
	q.examineLoops(func(l *hotLoop) *verdict {
		v := judgeLinks(l)
		if v != nil && q.namesContainer(v) {
			return v
		}
		if v == nil {
			v = judgePointerArray(l)
		}
		if v != nil {
			if data := q.touchedBy(l.hotFunction, v.culprits); data.Type != nil {
				v.evidence += fmt.Sprintf(" The loop waits for %s.", data)
				v.field = data.dearest
			}
		}
		return v
	})
	var walks []suspicion
	for _, f := range q.hotFunctions() {
		all := f.hits.where(func(h *hit) bool { return !h.claimed && isChangeable(h) })
		if len(all) == 0 || q.unoptimized[f.codeKey] {
			continue
		}
		if v := judgeRecursion(f, all); v != nil {
			q.namesContainer(v)
			walks = append(walks, suspicion{all, *v})
		}
	}
	q.reportByLine(walks)
}

// judgeLinks finds p = p->next and i = next[i].
func judgeLinks(l *hotLoop) *verdict {
	culprits, share := l.blamedOn(l.accesses(func(a loop.Access) bool { return a.Pattern == loop.Chase }))
	if share < majority {
		return nil
	}
	if !followsLinks(l) {
		return judgeComputedLinks(l)
	}
	return &verdict{
		kind: PointerChase, title: "Pointer chasing", culprits: culprits,
		evidence: fmt.Sprintf("%.0f%% of the loop's time is at loads such as %s, whose address the iteration before has loaded. The processor cannot start one until the last has arrived.",
			share, l.quote(l.dearest(culprits))),
		advice: remedy{
			general: "Keep the elements in an array, in the order in which they are visited. If the loop is a search, take fewer steps: use wider nodes, or a hash table with short chains.",
			golang:  "Keep the elements in a slice of values, in the order in which they are visited. If the loop is a search, take fewer steps: use wider nodes, or a map.",
		},
	}
}

// judgeComputedLinks finds at = f(table[at]), unless the table is so small that it stays in the cache.
func judgeComputedLinks(l *hotLoop) *verdict {
	e := l.estimate
	if e == nil || !e.Chain.Loads || e.Bound != loop.BoundChain {
		return nil
	}
	const smallTable = 1 << 12 // elements
	var loads []int
	for _, link := range e.Chain.Links {
		in := &l.Insts[link.Inst]
		isMasked := in.Op == disasm.OpAnd && in.HasImm && in.Imm >= 0 && in.Imm < smallTable
		if isMasked || in.Extend.Bytes() == 1 || in.Mem.Present() && in.Mem.Size == 1 {
			return nil
		}
		if l.accessAt(link.Inst).IsLink {
			loads = append(loads, link.Inst)
		}
	}
	culprits, share := l.blamedOn(loads)
	if share < majority {
		return nil
	}
	return &verdict{
		kind: PointerChase, title: "Pointer chasing", culprits: culprits,
		evidence: fmt.Sprintf("%.0f%% of the loop's time is at %s, whose address is worked out from what it loaded the iteration before. The processor cannot start one load until the last has arrived.",
			share, l.quote(l.dearest(culprits))),
		advice: remedy{general: "Take fewer steps, keep the entries of one chain side by side, or follow several chains in one loop so that their waits overlap."},
	}
}

// judgeRecursion finds walk(node->left): a function that calls itself with a pointer that it has
// loaded, and whose time is in the few loads that first touch a node.
func judgeRecursion(f *hotFunction, all hits) *verdict {
	const firstTouches, leastShare = 3, 60
	if !f.recursesOnLoadedPointer() {
		return nil
	}
	spec := f.module.Arch().Spec()
	var culprits hits
	byInstruction := groupBy(all, func(h *hit) int { return f.blamed[h] + 1 })
	for _, g := range byInstruction[:min(len(byInstruction), firstTouches)] {
		m := &f.Insts[g.key-1].Mem
		if m.Is(disasm.MemRead) && m.Base != disasm.NoReg && m.Base != spec.StackPointer && m.Index == disasm.NoReg {
			culprits = append(culprits, g.hits...)
		}
	}
	share := culprits.percentOf(all)
	if share < leastShare {
		return nil
	}
	return &verdict{
		kind: PointerChase, title: "Pointer chasing", culprits: culprits,
		evidence: fmt.Sprintf("The function calls itself with a pointer that it has loaded, and %.0f%% of its time is at loads such as %s, which wait for the node to arrive.",
			share, f.quote(f.dearest(culprits))),
		advice: remedy{general: "Keep the nodes in one array, in the order in which they are visited, and make them small."},
	}
}

func (c *code) recursesOnLoadedPointer() bool {
	const (
		pointerSize = 8
		// Between loading an argument and the call, there are a few moves and perhaps a test for nil.
		nearby = 8
	)
	spec, entry := c.module.Arch().Spec(), c.Insts[c.Blocks[c.Entry].First].Addr
	for call := range c.Insts {
		if in := &c.Insts[call]; in.Flow != disasm.FlowCall || in.Indirect || in.Target != entry {
			continue
		}
		arguments := arch.SetOf(spec.C.Arguments[:2]) | arch.SetOf(spec.Go.Arguments[:1])
		for i := call - 1; i >= max(0, call-nearby) && c.Insts[i].Flow != disasm.FlowCall; i-- {
			in := &c.Insts[i]
			isField := in.Mem.Size == pointerSize && in.Mem.Base != disasm.NoReg && in.Mem.Base != spec.StackPointer
			if in.Op == disasm.OpLoad && isField && arguments.Has(in.Dst) {
				return true
			}
			if in.Op == disasm.OpMove && arguments.Has(in.Dst) {
				arguments |= in.Src.Set()
			}
		}
	}
	return false
}

// followsLinks reports whether what a load gives is itself the next address or index. A checksum's
// table and a decoder's position also depend on the load before, but no other layout would help them.
func followsLinks(l *hotLoop) bool {
	const pointerSize = 8
	var pointers, indexes disasm.RegSet // registers that hold a link
	changing := l.changing()
	for range 2 { // the second time round, they hold those of the iteration before
		for _, i := range l.path() {
			in, access := &l.Insts[i], l.accessAt(i)
			varying := in.Reads & changing
			address := (in.Mem.Base.Set() | in.Mem.Index.Set()) & changing
			if access.IsLink && (pointers.Has(in.Mem.Base) || address != 0 && address&^indexes == 0) {
				return true
			}
			var isPointer, isIndex bool
			switch in.Op {
			case disasm.OpLoad, disasm.OpLoadPair:
				isIndex = access.Pattern == loop.Chase
				isPointer = isIndex && in.Mem.Size >= pointerSize
			case disasm.OpSelect:
				isLoaded := access.Pattern == loop.Chase
				isPointer, isIndex = isLoaded || varying&pointers != 0, isLoaded || varying&indexes != 0
			case disasm.OpMove, disasm.OpExtend, disasm.OpAnd, disasm.OpAdd, disasm.OpAddress, disasm.OpShiftLeft, disasm.OpMul, disasm.OpMulAdd:
				isPointer, isIndex = varying != 0 && varying&^pointers == 0, varying != 0 && varying&^indexes == 0
			}
			pointers, indexes = assign(pointers, in.Writes, isPointer), assign(indexes, in.Writes, isIndex)
		}
	}
	return false
}

// assign puts some registers into a set, or takes them out.
func assign(set, registers disasm.RegSet, belong bool) disasm.RegSet {
	if belong {
		return set | registers
	}
	return set &^ registers
}

// judgePointerArray finds items[i]->field, where each item lies somewhere else.
func judgePointerArray(l *hotLoop) *verdict {
	// These loads do overlap, so they hold a loop back only by missing the cache, and then they have most of its samples.
	const missesCache = 70
	culprits, share := l.blamedOn(l.accesses(func(a loop.Access) bool { return l.throughArray(a) == toObject }))
	if share < missesCache || len(l.Calls) > 0 {
		return nil
	}
	return &verdict{
		kind: PointerChase, title: "Pointer chasing", culprits: culprits,
		evidence: fmt.Sprintf("%.0f%% of the loop's time is at %s, which follows a pointer that the loop has just loaded from an array.", share, l.quote(l.dearest(culprits))),
		advice: remedy{
			general: "Keep the objects themselves in the array in place of pointers to them, or keep the field that the loop needs beside each pointer.",
			rust:    "Use Vec<T> in place of Vec<Box<T>> or Vec<&T>, or keep the field that the loop needs beside each pointer.",
			golang:  "Use []T in place of []*T, or keep the field that the loop needs beside each pointer.",
		},
	}
}

// indirection is what an access does with a pointer that the iteration has taken from an array.
type indirection uint8

const (
	noPointerArray indirection = iota
	toObject                   // items[i]->field
	toColumn                   // rows[i][x], where x stays the same
)

func (l *hotLoop) throughArray(a loop.Access) indirection {
	if a.Pattern != loop.Indirect {
		return noPointerArray
	}
	const pointerSize = 8
	var pointers, offset disasm.RegSet // registers with such a pointer, and those in which something was added to it
	changing := l.changing()
	for _, i := range l.path() {
		in := &l.Insts[i]
		if m := &in.Mem; i == a.Inst {
			address := m.Base.Set() | m.Index.Set()
			switch varying := address & changing; {
			case varying == 0 || varying&^pointers != 0 || pointers.Has(m.Index):
				return noPointerArray
			case m.Index != disasm.NoReg || offset.Has(m.Base):
				return toColumn
			}
			return toObject
		}
		varying := in.Reads & changing
		isLoaded := (in.Op == disasm.OpLoad || in.Op == disasm.OpLoadPair) && in.Mem.Size >= pointerSize && l.accessAt(i).Pattern == loop.Stride
		isSum := in.Op == disasm.OpAdd && !in.HasImm && !in.Mem.Present() || in.Op == disasm.OpAddress && in.Mem.Index != disasm.NoReg && !pointers.Has(in.Mem.Index)
		isCopy := (isSum || in.Op == disasm.OpMove) && varying != 0 && varying&^pointers == 0
		pointers, offset = assign(pointers, in.Writes, isLoaded || isCopy), assign(offset, in.Writes, isCopy && isSum)
	}
	return noPointerArray
}

// namesContainer advises a better container, and reports whether the links are those of a standard one.
func (q *inquiry) namesContainer(v *verdict) bool {
	for _, container := range [...]struct {
		functions names
		remedy    string
	}{
		{namesOf("std::_Rb_tree* std::map::* std::set::* std::multimap::* std::__tree*"),
			"Each step down a std::map or std::set is a node elsewhere in memory. Use a hash table, a sorted std::vector or a B-tree, or index a vector if the keys are small."},
		{namesOf("std::_Hashtable* std::__detail::_Hash* std::__detail::_Node_iterator* std::unordered_* std::__hash_table*"),
			"Each entry of a std::unordered_map is a node elsewhere in memory. Use a flat hash table, such as absl::flat_hash_map, and check that the hash spreads the keys."},
		{namesOf("std::_List_* std::list::* std::_Fwd_list* std::__list_*"), "Use a std::vector or std::deque in place of the list."},
		{namesOf("alloc::collections::linked_list::*"), "Use a Vec or VecDeque in place of the LinkedList."},
		{namesOf("container/list.*"), "Use a slice in place of container/list."},
	} {
		if len(q.through(v.culprits, container.functions)) > 0 {
			v.advice = remedy{general: container.remedy}
			return true
		}
	}
	return false
}
