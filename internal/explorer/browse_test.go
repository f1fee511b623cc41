package explorer_test

import (
	"testing"

	"github.com/hotlens/hotlens/internal/analysis/report"
	"github.com/hotlens/hotlens/internal/demo"
	"github.com/hotlens/hotlens/internal/explorer"
	"github.com/hotlens/hotlens/internal/module"
)

func TestTreesAddUpToTheirRows(t *testing.T) {
	recording, err := explorer.Open(explorer.Options{Path: demo.Name, Input: demo.Recording(), Files: module.Options{Sealed: demo.Files()}})
	if err != nil {
		t.Fatal(err)
	}
	defer recording.Close()
	for _, key := range report.AllKeys() {
		for _, options := range []report.Options{
			{Keys: report.Keys{key}, Children: true, Inlined: true},
			{Keys: report.Keys{key}, Children: true},
			{Keys: report.Keys{key, report.Symbol}, Children: true, Inlined: true},
			{Keys: report.Keys{key, report.Function}, Inlined: true},
		} {
			result, _, err := recording.Report(options)
			if err != nil {
				t.Fatal(err)
			}
			trees, _, err := recording.Trees(options)
			if err != nil {
				t.Fatal(err)
			}
			for _, row := range result.Tables[0].Rows {
				calls := trees.Of(row)
				if calls.SelfCallers.Total != row.Self[0] || options.Children && (calls.Callers.Total != row.Children[0] || calls.Callees.Total != row.Children[0]) {
					t.Errorf("by %s, %s has %v of %v, but its trees have %v, %v and %v", options.Keys, row.Value(key),
						row.Self[0], row.Children[0], calls.SelfCallers.Total, calls.Callers.Total, calls.Callees.Total)
				}
			}
		}
	}
}
