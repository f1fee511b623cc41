package query

import (
	"regexp"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/hotlens/hotlens/internal/profile"
)

// A location that was once kept whole can still lose frames under other callers.
func TestTheShortWayRewritesAsFrameByFrame(t *testing.T) {
	const locationCount = 5
	rapid.Check(t, func(t *rapid.T) {
		var filter CodeFilter
		filter.CollapseRecursion = rapid.Bool().Draw(t, "collapse")
		if rapid.Bool().Draw(t, "show from") {
			filter.ShowFrom = regexp.MustCompile("") // never matched, since all marks are given
		}
		rules, entries := newStackRules(&filter), make([][]Entry, locationCount)
		for location := range entries {
			for _, given := range rapid.SliceOfN(rapid.SampledFrom([]marks{0, markHide, markEnd, markShowFrom, markIgnore}), 1, 2).Draw(t, "marks") {
				frame := &Frame{Kind: Source}
				rules.byName[frame], entries[location] = given, append(entries[location], Entry{frame, Link{Function: frame}})
			}
		}
		describe := func(l profile.LocationID) (Place, []Entry) { return Place{}, entries[l] }
		short, long := &rewriter{rules: rules, describe: describe, mayRepeat: true}, &rewriter{rules: rules, describe: describe}
		short.stacks.Stacks = make([]profile.Stack, 1)

		for _, stack := range rapid.SliceOfN(rapid.SliceOfN(rapid.Uint32Max(locationCount-1), 1, 6), 10, 20).Draw(t, "stacks") {
			partsBy := func(w *rewriter, push func(walk, profile.LocationID) walk) (parts []part) {
				var p walk
				for _, location := range stack {
					p = push(p, profile.LocationID(location))
				}
				for id := w.finish(p, profile.LocationID(stack[len(stack)-1])); id != profile.NoStack; id = w.stacks.Stacks[id].Parent {
					parts = append(parts, w.parts.Values[w.stacks.Stacks[id].Location])
				}
				return parts
			}
			if got, want := partsBy(short, short.push), partsBy(long, long.pushFrames); !slices.Equal(got, want) {
				t.Fatalf("the stack %v became %v, and frame by frame %v", stack, got, want)
			}
		}
	})
}
