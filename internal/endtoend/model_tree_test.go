package endtoend

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/hotlens/hotlens/internal/ui/structured"
)

// addGraph adds each node of a graph under its path, such as "row;a;b".
func (costs tally) addGraph(path string, nodes []structured.GraphNode) {
	for _, node := range nodes {
		costs.add(path+";"+node.Sym, node.Self)
		costs.addGraph(path+";"+node.Sym, node.Next)
	}
}

func reversed(names []string) []string {
	names = slices.Clone(names)
	slices.Reverse(names)
	return names
}

// modelGraphs returns the cost of every path in the graphs of all rows.
func modelGraphs(samples []modelSample, children, fromCallee, inlined bool) tally {
	costs := tally{}
	for _, s := range samples {
		frames := s.frames(inlined)
		paths := map[string][]string{}
		switch {
		case children:
			for _, row := range frames {
				outermost := slices.Index(frames, row) // under recursion, this call covers the others
				paths[row] = frames[outermost:]
				if fromCallee {
					paths[row] = reversed(frames[:outermost+1])
				}
			}
		case fromCallee:
			paths[s.leaf().symbol] = reversed(frames)
		default:
			paths[s.leaf().symbol] = frames
		}
		for row, path := range paths {
			for depth := range path {
				costs.charge(s, row+";"+strings.Join(path[:depth+1], ";"))
			}
		}
	}
	return costs
}

func TestModelOfCallGraphs(t *testing.T) {
	eachFilter(t, func(t *testing.T, c modelCase) {
		for _, flags := range []string{
			"--children -g graph,0,caller", "--children -g graph,0,callee", "--no-children -g graph,0,caller", "--no-children -g graph,0,callee",
			"--children -g graph,0,caller --no-inline", "--no-children -g graph,0,callee --no-inline",
		} {
			has := func(word string) bool { return strings.Contains(flags, word) }
			got := tally{}
			for _, row := range rows(t, c.data, "sym", c.with(strings.Fields(flags)...)...) {
				got.addGraph(row.Sym, row.Graph)
			}
			equal(t, flags, got, modelGraphs(c.kept, has("--children"), has("callee"), !has("--no-inline")))
		}
	})
}

func TestModelOfGraphThresholds(t *testing.T) {
	eachFilter(t, func(t *testing.T, c modelCase) {
		want, got := modelGraphs(c.kept, true, false, true), tally{}
		maps.DeleteFunc(want, func(_ string, cost structured.Self) bool { return 100*cost.Period < 2*c.whole.Period })
		for _, row := range rows(t, c.data, "sym", c.with("-g", "graph,2,caller")...) {
			got.addGraph(row.Sym, row.Graph)
		}
		equal(t, "branches of 2% or more", got, want)
	})
}

func TestModelOfFoldedStacks(t *testing.T) {
	eachFilter(t, func(t *testing.T, c modelCase) {
		for flag, inlined := range map[string]bool{"--inline": true, "--no-inline": false} {
			stacks := tally{}
			for _, s := range c.kept {
				stacks.charge(s, s.name+";"+strings.Join(s.frames(inlined), ";"))
			}
			var want []string
			for stack, cost := range stacks {
				want = append(want, fmt.Sprint(stack, " ", cost.Samples))
			}
			equal(t, flag, slices.Sorted(slices.Values(folded(t, c.data, c.with(flag)...))), slices.Sorted(slices.Values(want)))
		}
	})
}
