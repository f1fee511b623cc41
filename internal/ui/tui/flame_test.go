package tui

import (
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"
)

// Of the demo's 2,189 samples, revenue has 2,029, and audit 136. Of revenue's, 906 are in line_total.
func TestTheFlameGraphsWidthsAreCosts(t *testing.T) {
	s := start(t, openDemo(t), usual()).keys("F").shows("flame graph", "▶all", "revenue * aud", "100.00%, 2,189 samples")
	for row := range strings.Lines(ansi.Strip(s.View().Content)) {
		if strings.HasPrefix(row, "revenue") && strings.Index(row, "aud") != 78*2029/2189 {
			t.Errorf("audit starts at column %d of 78", strings.Index(row, "aud"))
		}
	}
	s.keys("down down down").shows("92.69%, 2,029 samples · revenue").keys("down").shows("41.39%, 906 samples · line_total (inlined)")
	s.keys("up right enter").shows("▶audit", "6.21%, 136 samples").lacks("revenue")
	// Of line_total's 1,039 samples, 133 are below audit.
	s.find("line_t").shows("97.79% of this graph, 6.08% of all").keys("esc")
	s.keys("a").shows("flame graph › main", "audit:").keys("q esc").shows("revenue")
	s.find("line_t").shows("/line_t is in 47.46% of all cost")
	s.keys("esc u down").shows("flame graph of callers", "51.30%, 1,123 samples · revenue")
	s.keys("esc").shows("Symbol")
}
