package explain

import (
	"testing"

	"github.com/hotlens/hotlens/internal/profile"
)

// Two loads on one line can each seem worth a finding, and the first then claims the samples of both.
func TestWhatAnEarlierFindingClaimedMakesNoOther(t *testing.T) {
	q := &inquiry{examined: profile.Cost{Samples: 1000, Period: 1000}}
	taken, left := &hit{cost: profile.Cost{Samples: 400, Period: 400}, claimed: true}, &hit{cost: profile.Cost{Samples: 2, Period: 2}}
	q.report(hits{taken}, verdict{kind: HotCode})
	q.report(hits{taken, left}, verdict{kind: HotCode})
	if len(q.findings) > 0 || left.claimed {
		t.Errorf("the findings are %+v", q.findings)
	}
}
