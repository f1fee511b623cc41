package explain

import (
	"testing"

	"github.com/hotlens/hotlens/internal/profile"
)

// The names are those of `perf list` on Intel's, AMD's and Arm's cores.
func TestOnlyAllCyclesAreTime(t *testing.T) {
	for name, want := range map[string]bool{
		"cycles:P": true, "cpu_core/cycles/": true, "ref-cycles": true, "cpu_cycles": true, "CPU_CLK_UNHALTED.THREAD": true,
		"stalled-cycles-frontend": false, "dtlb_load_misses.walk_cycles": false, "cycle_activity.cycles_l1d_miss": false, "instructions": false,
	} {
		if got := isTime(&profile.Event{Name: name}); got != want {
			t.Errorf("%s is time: %v", name, got)
		}
	}
}
