package calltree

// StepKeys are the things that a step counts for, as small numbers. A frame counts for its own row,
// and the innermost frame of a location also for the row that has the location's self cost.
type StepKeys [2]int32

// NoKey fills an unused place of StepKeys.
const NoKey int32 = -1

// Outermost returns, for each key below keyCount, the nodes that make up its inclusive cost.
// Under recursion only the outermost call is one of them, since its total covers the others.
func (t *Tree) Outermost(keysByStep []StepKeys, keyCount int) [][]Cursor {
	cursors := make([][]Cursor, keyCount)
	onPath := make([]int32, keyCount)
	t.Walk(func(node NodeID) {
		for _, key := range keysByStep[t.Step(node)] {
			if key == NoKey {
				continue
			}
			if onPath[key] == 0 {
				cursors[key] = append(cursors[key], Cursor{node, t.Total[node]})
			}
			onPath[key]++
		}
	}, func(node NodeID) {
		for _, key := range keysByStep[t.Step(node)] {
			if key != NoKey {
				onPath[key]--
			}
		}
	})
	return cursors
}
