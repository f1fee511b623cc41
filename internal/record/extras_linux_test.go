package record

import (
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/hotlens/hotlens/internal/format/perfdata"
)

func TestBranchFiltersHaveTheKernelsBits(t *testing.T) {
	for list, want := range map[string]uint64{
		"u":                    unix.PERF_SAMPLE_BRANCH_USER | unix.PERF_SAMPLE_BRANCH_ANY,
		"any_call,ANY_RET,k":   unix.PERF_SAMPLE_BRANCH_ANY_CALL | unix.PERF_SAMPLE_BRANCH_ANY_RETURN | unix.PERF_SAMPLE_BRANCH_KERNEL,
		"cond,ind_jmp,call":    unix.PERF_SAMPLE_BRANCH_COND | unix.PERF_SAMPLE_BRANCH_IND_JUMP | unix.PERF_SAMPLE_BRANCH_CALL,
		"ind_call,save_type":   unix.PERF_SAMPLE_BRANCH_IND_CALL | unix.PERF_SAMPLE_BRANCH_TYPE_SAVE,
		"any,hw_index,counter": unix.PERF_SAMPLE_BRANCH_ANY | unix.PERF_SAMPLE_BRANCH_HW_INDEX | unix.PERF_SAMPLE_BRANCH_COUNTERS,
	} {
		if got, err := ParseBranchFilter(list); got != want || err != nil {
			t.Errorf("%s: got %#x and %v, want %#x", list, got, err, want)
		}
	}
}

func TestBranchRecordsAreNeverDroppedSilently(t *testing.T) {
	counters, said := planOn(server(), permissive, "", Options{Branches: AnyBranch})
	if len(counters) != 1 || counters[0].BranchSampleType != AnyBranch || counters[0].SampleType.Has(perfdata.SampleStackUser) {
		t.Errorf("got %d counters: %s", len(counters), said)
	}
	if counters, said = planOn(server(), withoutPMU(), "", Options{Branches: AnyBranch}); counters != nil || !strings.Contains(said, "keeps no branch records") {
		t.Errorf("with no PMU: %s", said)
	}
	if counters, said = planOn(server(), permissive, "cpu-clock", Options{Branches: AnyBranch}); counters != nil || !strings.Contains(said, "need a hardware event") {
		t.Errorf("with a timer: %s", said)
	}
}

func TestADelayHoldsBackAllButTheTracker(t *testing.T) {
	counters, said := planOn(server(), permissive, "cycles", Options{Delay: time.Second})
	if len(counters) != 2 {
		t.Fatal(said)
	}
	for _, c := range counters {
		if isTracker := c.Flags.Has(perfdata.FlagMmap2); c.Flags.Has(perfdata.FlagEnableOnExec) != isTracker || isTracker != (c.Name == "dummy:u") {
			t.Errorf("%s has the flags %#x", c.Name, c.Flags)
		}
	}
}

func TestOnlyWhatTheKernelAcceptsIsListed(t *testing.T) {
	for _, hasPMU := range []bool{true, false} {
		accepts := withoutPMU()
		if hasPMU {
			accepts = permissive
		}
		p := &planner{Options: &Options{}, system: server().system(), try: func(r *perfdata.Request, _ int) error { return accepts(r) }}
		events, _, err := p.list()
		for event, want := range map[Listed]bool{
			{"cycles", "hardware"}: hasPMU, {"cpu/mem-loads/", "pmu"}: hasPMU, {"cpu-clock", "software"}: true, {"sched:sched_switch", "tracepoint"}: true,
		} {
			if slices.Contains(events, event) != want {
				t.Errorf("with a PMU: %t; %v is listed: %t (%v)", hasPMU, event, !want, err)
			}
		}
	}
}
