package tui

import (
	"testing"

	"github.com/hotlens/hotlens/internal/analysis/diff"
	"github.com/hotlens/hotlens/internal/explorer"
	"github.com/hotlens/hotlens/internal/format/perfdata"
	"github.com/hotlens/hotlens/internal/format/perfdata/perftest"
)

func startComparing(t *testing.T, runs explorer.Runs) *session {
	comparison, err := explorer.CompareRuns(t.Context(), runs)
	if err != nil {
		t.Fatal(err)
	}
	return start(t, runs.After[0], Options{Start: AtComparison, Comparison: comparison, Diff: diff.Options{Keys: diff.DefaultKeys()}})
}

func TestAComparisonShowsWhatGrewThroughACallee(t *testing.T) {
	record := func(inCallee int) []*explorer.Explorer {
		r := withFixtures(perftest.Clock(perfdata.SampleCallchain))
		r.Stack(inCallee, nearBase+firstChoice, nearBase+afterChoice)
		r.Stack(500, nearBase+afterChoice)
		return []*explorer.Explorer{openBuilt(t, r)}
	}
	s := startComparing(t, explorer.Runs{Before: record(500), After: record(1000)})
	s.shows("compared with built.data", "Worse").selects("+50.00% * first").shows("+0.00% caller")
	s.keys("c").shows("inclusive", "+50.00% * caller")
	s.keys("v").shows("first * +50.00%")
}

func TestTheLinesOfAComparisonLeadFromChangeToChange(t *testing.T) {
	// The same samples for twice the operations halve every cost. Line 30 has 1,050 of the 2,189.
	s := startComparing(t, explorer.Runs{Before: []*explorer.Explorer{openDemo(t)}, After: []*explorer.Explorer{openDemo(t)}, Operations: []float64{1, 2}})
	s.shows("Better").selects("revenue").keys("enter").selects("30 * if (orders[i].open)")
	s.keys("tab").selects("31 * total += line_total").keys("shift+tab").selects("30")
}
