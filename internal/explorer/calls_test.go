package explorer_test

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/hotlens/hotlens/internal/analysis/calltree"
	"github.com/hotlens/hotlens/internal/explorer"
	"github.com/hotlens/hotlens/internal/query"
)

// addPaths adds the samples of all branches below one, by the names on the way there.
func addPaths(paths map[string]uint64, above string, branch *calltree.Branch) {
	for _, child := range branch.Children() {
		path := above + ";" + child.Frame.Name()
		paths[path] += child.Total.Samples
		addPaths(paths, path, child)
	}
}

// A function's callees start at its outermost call, and its callers at its innermost. The filters leave all stacks, many, and only a few.
func TestAFunctionsCallsUnderRecursionAreThoseOfEachStack(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	stacks, counts := make([][]string, 1500), make([]uint64, 1500)
	var folded strings.Builder
	for i := range stacks {
		for range 1 + random.IntN(9) {
			stacks[i] = append(stacks[i], fmt.Sprint("f", random.IntN(5)))
		}
		if i%300 == 0 {
			stacks[i] = slices.Insert(stacks[i], random.IntN(len(stacks[i])), "rare")
		}
		counts[i] = 1 + random.Uint64N(9)
		fmt.Fprintln(&folded, strings.Join(stacks[i], ";"), counts[i])
	}
	recording, err := explorer.Open(t.Context(), explorer.Options{Path: "stacks", Input: strings.NewReader(folded.String())})
	if err != nil {
		t.Fatal(err)
	}
	defer recording.Close()
	for _, pattern := range []string{".", "f1", "rare"} {
		var filter query.Filter
		filter.Focus = regexp.MustCompile(pattern)
		calls, err := recording.Calls(t.Context(), filter)
		if err != nil || len(calls.Frames) < 6 {
			t.Fatal(calls, err)
		}
		for _, frame := range calls.Frames {
			for _, direction := range []calltree.Direction{calltree.Callees, calltree.Callers} {
				want, got := map[string]uint64{}, map[string]uint64{}
				for i, stack := range stacks {
					if stack = slices.Clone(stack); direction == calltree.Callers {
						slices.Reverse(stack)
					}
					from := slices.Index(stack, frame.Name())
					for end := from + 1; from >= 0 && end <= len(stack) && slices.ContainsFunc(stack, filter.Focus.MatchString); end++ {
						want[";"+strings.Join(stack[from:end], ";")] += counts[i]
					}
				}
				addPaths(got, "", calls.Top(direction, frame))
				if difference := cmp.Diff(want, got); difference != "" {
					t.Fatalf("%s in direction %d, with focus %s:\n%s", frame.Name(), direction, pattern, difference)
				}
			}
		}
	}
}
