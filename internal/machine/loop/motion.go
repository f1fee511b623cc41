package loop

// Pattern is how an address changes from one iteration to the next.
type Pattern uint8

// The patterns, from the easiest for the hardware to the hardest. A sum has the harder of its terms' patterns.
const (
	Fixed         Pattern = iota // the same address each time
	Stride                       // by a constant: a[i]
	RunTimeStride                // by an amount that is the same each time, but only known when the code runs: a[i*n]
	Irregular                    // computed in some other way: a[hash(i)], or out[j] where j only sometimes grows
	Indirect                     // from a value that this iteration loads: a[b[i]], or rows[i][x]
	Chase                        // from a value that the iteration before loaded through such an address: p = p->next
)

func (p Pattern) String() string {
	return [...]string{"fixed", "stride", "run_time_stride", "irregular", "indirect", "pointer_chase"}[p]
}

// motion is the pattern of a value.
type motion struct {
	pattern Pattern
	bytes   int64 // with Stride
}

func strideOf(bytes int64) motion {
	if bytes == 0 {
		return motion{}
	}
	return motion{Stride, bytes}
}

func (m motion) plus(other motion) motion {
	if pattern := max(m.pattern, other.pattern); pattern > Stride {
		return motion{pattern: pattern}
	}
	return strideOf(m.bytes + other.bytes)
}

// scrambled returns the motion of some function of a value that is not linear.
func (m motion) scrambled() motion {
	if m.pattern == Fixed {
		return m
	}
	return motion{pattern: max(m.pattern, Irregular)}
}

// motions finds the motion of each node of an iteration, as it is asked for.
type motions struct {
	*iteration
	chases []bool // the node lies on a cycle of dependencies that passes a load
	known  []bool
	found  []motion
}

func newMotions(it *iteration) *motions {
	return &motions{iteration: it, chases: findChases(it), known: make([]bool, len(it.nodes)), found: make([]motion, len(it.nodes))}
}

func (ms *motions) of(id int32) motion {
	if !ms.known[id] {
		// A node that is met again on the way depends on itself, and not as a counter does.
		ms.known[id] = true
		ms.found[id] = motion{pattern: Irregular}
		ms.found[id] = ms.derive(id)
	}
	return ms.found[id]
}

func (ms *motions) derive(id int32) motion {
	if ms.chases[id] {
		return motion{pattern: Chase}
	}
	n := &ms.nodes[id]
	input := func(i int) motion { return ms.of(n.inputs[i].node) }
	switch n.kind {
	case atHeader:
		if step, ok := ms.stepFrom(id, ms.atEnd[id], 0); ok {
			return step
		}
		return ms.of(ms.atEnd[id].node) // It is a copy of another value, one iteration late.
	case constant:
		return motion{}
	case sum:
		return input(0).plus(input(1))
	case scaled:
		if m := input(0); m.pattern != Stride {
			return m
		}
		return strideOf(input(0).bytes * n.factor)
	case product:
		if x, y := input(0).pattern, input(1).pattern; min(x, y) == Fixed && max(x, y) != Fixed {
			return motion{pattern: max(x, y, RunTimeStride)}
		}
	case masked:
		if ms.onlyWraps(input(0), n.inputs[1]) {
			return input(0)
		} else if ms.onlyWraps(input(1), n.inputs[0]) {
			return input(1)
		}
	case loaded:
		if input(0).pattern == Fixed {
			return motion{} // The compiler loads it again only for want of registers, or for fear of aliases.
		}
		return motion{pattern: max(input(0).pattern, Indirect)}
	}
	var all motion
	if n.kind == chosen || n.kind == unknown {
		all.pattern = Irregular
	}
	for i := range n.inputs {
		all = all.plus(input(i).scrambled())
	}
	return all
}

// onlyWraps reports whether a mask keeps a counter within a table, as in ring[i & (n-1)], and leaves its stride alone.
func (ms *motions) onlyWraps(counter motion, mask value) bool {
	if counter.pattern != Stride {
		return false
	}
	if mask.node != ms.zero.node {
		return ms.of(mask.node).pattern == Fixed
	}
	return mask.offset&(mask.offset+1) == 0 && mask.offset > max(counter.bytes, -counter.bytes)
}

// maxStepDepth bounds the additions that make up one step of a counter. Unrolled loops have several.
const maxStepDepth = 8

// stepFrom returns the step, if a value is what a location held at the header plus the same amount each time.
func (ms *motions) stepFrom(location int32, v value, depth int) (motion, bool) {
	if v.node == location {
		return strideOf(v.offset), true
	}
	if n := &ms.nodes[v.node]; n.kind == sum && depth < maxStepDepth {
		for i, term := range n.inputs {
			if _, ok := ms.stepFrom(location, term, depth+1); ok && ms.of(n.inputs[1-i].node).pattern == Fixed {
				return motion{pattern: RunTimeStride}, true
			}
		}
	}
	return motion{}, false
}

// findChases marks the nodes that depend on themselves, an iteration earlier, through the
// address of a load. Those are the strongly connected components that hold one (Tarjan's algorithm).
func findChases(it *iteration) []bool {
	const finished = -1
	chases := make([]bool, len(it.nodes))
	order := make([]int, len(it.nodes)) // from 1, in which nodes are reached
	var stack []int32
	var visit func(id int32) (earliest int)
	visit = func(id int32) int {
		if order[id] != 0 {
			return order[id]
		}
		stack = append(stack, id)
		order[id] = len(stack)
		earliest, inputs := order[id], it.nodes[id].inputs
		if it.nodes[id].kind == atHeader {
			inputs = it.atEnd[id : id+1]
		}
		for _, input := range inputs {
			if reached := visit(input.node); reached != finished {
				earliest = min(earliest, reached)
			}
		}
		if earliest < order[id] {
			return earliest
		}
		component, hasLoad := stack[order[id]-1:], false
		stack = stack[:order[id]-1]
		for _, member := range component {
			hasLoad = hasLoad || it.nodes[member].kind == loaded
		}
		for _, member := range component {
			order[member] = finished
			chases[member] = hasLoad && len(component) > 1
		}
		return finished
	}
	// Every cycle passes the header.
	for location := range it.atEnd {
		visit(int32(location))
	}
	return chases
}
