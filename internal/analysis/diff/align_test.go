package diff

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestAlign(t *testing.T) {
	for _, c := range []struct {
		name, old, now string
		want           []int
	}{
		{"inserted", "a|}|b|}", "x|a|}|y|b|}", []int{1, 2, 4, 5}},
		{"removed", "a|x|b", "a|b", []int{0, gone, 1}},
		{"functions swapped", "f(){|n++;|}|g(){|n++;|}", "g(){|n++;|}|f(){|n++;|}", []int{3, 4, 5, 0, 1, 2}},
		{"indented", "a|x = 1;|b", "a|if (c)|\tx=1;|b", []int{0, 2, 3}},
		{"edited in place", "a|slow(x);|b", "a|y = 0;|b", []int{0, 1, 2}},
		{"edited beside a new line", "a|total += slow(x, n);|b", "a|int k = 0;|total += fast(x, n);|b", []int{0, 2, 3}},
		{"only repeats", "}|}|}", "}|}|}|}", []int{0, 1, 2}},
	} {
		if got := align(strings.Split(c.old, "|"), strings.Split(c.now, "|")); !slices.Equal(got, c.want) {
			t.Errorf("%s: got %v, want %v", c.name, got, c.want)
		}
	}
}

func TestAlignNeverGivesTwoLinesOneCounterpart(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.SliceOf(rapid.StringMatching(`[abc]{0,3}`))
		old, now := text.Draw(t, "old"), text.Draw(t, "now")
		taken := map[int]bool{}
		for _, j := range align(old, now) {
			if j != gone && (taken[j] || j >= len(now)) {
				t.Fatalf("line %d is taken twice, or does not exist", j)
			}
			taken[j] = true
		}
	})
}

func TestAlignFollowsLinesThroughInsertions(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var old, now []string
		var want []int
		for i := range rapid.IntRange(0, 30).Draw(t, "blocks") {
			now = append(now, slices.Repeat([]string{"added();"}, rapid.IntRange(0, 3).Draw(t, "added"))...)
			for _, line := range []string{fmt.Sprintf("if (x == %d) {", i), "n++;", "}"} {
				old, want, now = append(old, line), append(want, len(now)), append(now, line)
			}
		}
		if got := align(old, now); !slices.Equal(got, want) {
			t.Fatalf("got %v, want %v", got, want)
		}
	})
}
