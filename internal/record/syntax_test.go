package record

import (
	"os"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestParseEvents(t *testing.T) {
	for text, want := range map[string][]Group{
		"cycles":                        {{{Name: "cycles"}}},
		"cycles:upp, r1a8:k":            {{{Name: "cycles", Modifiers: "upp"}}, {{Name: "r1a8", Modifiers: "k"}}},
		"sched:sched_switch":            {{{Name: "sched:sched_switch"}}},
		"sched:sched_*:k":               {{{Name: "sched:sched_*", Modifiers: "k"}}},
		"cs/period=1/u":                 {{{Name: "cs", Terms: "period=1", Modifiers: "u"}}},
		"{cpu/event=1,inv/p,cs:u}:S,cs": {{{PMU: "cpu", Terms: "event=1,inv", Modifiers: "pS"}, {Name: "cs", Modifiers: "uS"}}, {{Name: "cs"}}},
		"":                              nil,
		"cycles,":                       nil,
		"cycles:x":                      nil,
		"cycles:pppp":                   nil,
		"{cycles,cs":                    nil,
		"{{cycles}}":                    nil,
		"cpu/event=1":                   nil,
	} {
		got, err := ParseEvents(text)
		if diff := cmp.Diff(want, got); diff != "" || (err != nil) != (want == nil) {
			t.Errorf("%q: %v\n%s", text, err, diff)
		}
	}
}

func TestParseFlagValues(t *testing.T) {
	for text, want := range map[string]CallGraph{
		"fp": {Method: FramePointers, Size: 0}, "dwarf": {Method: StackCopies, Size: 8192}, "dwarf,1001": {Method: StackCopies, Size: 1008}, "none": {Method: NoStacks, Size: 0},
		"dwarf,65529": {}, "dwarf,0": {}, "lbr,8": {}, "": {},
	} {
		if got, err := ParseCallGraph(text); got != want || (err != nil) != (want == CallGraph{}) {
			t.Errorf("--call-graph %s: %v, %v", text, got, err)
		}
	}
	page := os.Getpagesize()
	for text, want := range map[string]int{"1": page, "5": 8 * page, "1B": page, "4M": 4 << 20, "513k": 1 << 20, "2G": 0, "0": 0, "M": 0} {
		if got, err := ParseRingSize(text); got != want || (err != nil) != (want == 0) {
			t.Errorf("-m %s: %v, %v", text, got, err)
		}
	}
	for text, want := range map[string][]int{"8,0-2,1\n": {0, 1, 2, 8}, "3-1": nil, "": nil, "0-99999999": nil} {
		if got, err := ParseRanges(text); !slices.Equal(got, want) || (err != nil) != (want == nil) {
			t.Errorf("-C %s: %v, %v", text, got, err)
		}
	}
	for text, want := range map[string]int32{"mono": 1, "CLOCK_MONOTONIC_RAW": 4, "7": 7} {
		if got, err := ParseClock(text); got != want || err != nil {
			t.Errorf("-k %s: %v, %v", text, got, err)
		}
	}
}
