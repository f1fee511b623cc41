package listing

import "slices"

// InstructionsByCost returns the indexes of the instructions that have any cost,
// the one with most inclusive cost first.
func (f *Function) InstructionsByCost() []int {
	var hot []int
	for i := range f.Instructions {
		if f.Instructions[i].Children != nil {
			hot = append(hot, i)
		}
	}
	slices.SortStableFunc(hot, func(a, b int) int { return f.Instructions[a].Children.compare(f.Instructions[b].Children) })
	return hot
}

// SharedDepth returns how many outer frames of an inline chain need not be shown
// again below another. Back from an inlined call, the line that made it is repeated.
func SharedDepth(frames, above []Frame) int {
	depth := 0
	for depth < min(len(frames), len(above)) && frames[len(frames)-1-depth] == above[len(above)-1-depth] {
		depth++
	}
	if depth == len(frames) && len(above) > depth {
		return max(0, depth-1)
	}
	return depth
}
