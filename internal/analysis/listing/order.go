package listing

import (
	"cmp"
	"slices"
)

// InstructionsByCost returns the indexes of the instructions that have any Heat, the hottest first.
func (f *Function) InstructionsByCost() []int {
	var hot []int
	heat := make([]Costs, len(f.Instructions))
	for i := range f.Instructions {
		if costs := f.Instructions[i].Heat(); costs.compare(nil) != 0 {
			hot = append(hot, i)
			heat[i] = costs
		}
	}
	slices.SortFunc(hot, func(a, b int) int { return cmp.Or(heat[a].compare(heat[b]), a-b) })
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
