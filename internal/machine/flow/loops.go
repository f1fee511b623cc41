package flow

import "slices"

// NoLoop stands for the code outside all loops.
const NoLoop = -1

// Loop is a natural loop: a header that dominates the whole loop, and all the blocks
// that lead back to it. A cycle that can be entered in two places is none.
type Loop struct {
	// Header is the vertex at which each iteration starts. It is a hub, and no block, in
	// an interpreter whose opcodes each end in their own jump through the table.
	Header  int32
	Latches []int32 // the vertices that jump back to Header
	// Blocks are those that lie in no deeper loop, in the order of Dominators.Order.
	Blocks   []int32
	Parent   int // in Nest.Loops, or NoLoop
	Depth    int // 1 for an outermost loop
	HasInner bool
}

// Nest is the loops of a function.
type Nest struct {
	Loops []Loop // a loop comes before those inside it

	innermost []int32 // for each vertex
}

// Loops finds the natural loops that the entry reaches, or a handler does.
func (d *Dominators) Loops() *Nest {
	n := &Nest{innermost: slices.Repeat([]int32{NoLoop}, len(d.Vertices))}
	for _, v := range d.Order {
		var latches []int32
		for _, pred := range d.Vertices[v].Preds {
			if d.BlockDominates(v, pred) {
				latches = append(latches, pred)
			}
		}
		if latches != nil {
			n.innermost[v] = int32(len(n.Loops))
			n.Loops = append(n.Loops, Loop{Header: v, Latches: latches, Parent: NoLoop})
		}
	}
	n.fillBodies(d)
	for i := range n.Loops {
		loop := &n.Loops[i]
		loop.Depth = 1
		if loop.Parent != NoLoop {
			loop.Depth += n.Loops[loop.Parent].Depth
			n.Loops[loop.Parent].HasInner = true
		}
	}
	for _, v := range d.Order {
		if i := n.innermost[v]; i != NoLoop && int(v) < len(d.graph.Blocks) {
			n.Loops[i].Blocks = append(n.Loops[i].Blocks, v)
		}
	}
	return n
}

// fillBodies walks back from the latches of each loop, inner loops first. It steps
// over a loop that it has already filled, so each edge is followed about once.
func (n *Nest) fillBodies(d *Dominators) {
	// enclosing leads from a loop towards the outermost one that is known to hold it.
	enclosing := make([]int32, len(n.Loops))
	for i := range enclosing {
		enclosing[i] = int32(i)
	}
	outermost := func(i int32) int32 {
		for ; enclosing[i] != i; i = enclosing[i] {
			enclosing[i] = enclosing[enclosing[i]]
		}
		return i
	}
	var work []int32
	for i := int32(len(n.Loops)) - 1; i >= 0; i-- {
		for work = append(work, n.Loops[i].Latches...); len(work) > 0; {
			v := work[len(work)-1]
			work = work[:len(work)-1]
			if n.innermost[v] == NoLoop {
				n.innermost[v] = i
				work = append(work, d.Vertices[v].Preds...)
			} else if inner := outermost(n.innermost[v]); inner != i {
				n.Loops[inner].Parent = int(i)
				enclosing[inner] = i
				work = append(work, d.Vertices[n.Loops[inner].Header].Preds...)
			}
		}
	}
}

// Innermost returns the deepest loop that holds a vertex, or NoLoop.
func (n *Nest) Innermost(vertex int32) int { return int(n.innermost[vertex]) }

// Contains reports whether a vertex lies in a loop, or in one inside it.
func (n *Nest) Contains(loop int, vertex int32) bool {
	i := n.Innermost(vertex)
	for i > loop {
		i = n.Loops[i].Parent
	}
	return i == loop
}
