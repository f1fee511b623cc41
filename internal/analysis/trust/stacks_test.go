package trust

import (
	"strings"
	"testing"

	"github.com/hotlens/hotlens/internal/profile"
)

func TestRemediesSeparatePrecisionFromStacks(t *testing.T) {
	parse := func(line string) recordCommand {
		return parseRecordCommand(&profile.Header{Recorder: strings.Fields(line)[0], CommandLine: strings.Fields(line)})
	}
	for line, want := range map[string]string{
		"perf record -g ./a": "perf record -g -e cycles -- ./a",
		"perf record -e cycles:upp,cpu/mem-loads/P -g ./a":  "perf record -e cycles:u,cpu/mem-loads/ -g -- ./a",
		"perf record -e {cycles:P,cpu-clock}:pS -g ./a":     "perf record -e '{cycles,cpu-clock}:S' -g -- ./a",
		"hotlens record -e cycles:ppp -e sched:sched_sleep": "hotlens record -e cycles -e sched:sched_sleep",
	} {
		if got := parse(line).withoutPrecision(); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	for line, want := range map[string]string{
		"perf record --call-graph dwarf ./a": "perf record -e cycles:pp -- ./a",
		"hotlens record ./a":                 "hotlens record --call-graph none -e cycles:pp -- ./a",
	} {
		if got := parse(line).withoutStacks().with("-e", "cycles:pp"); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
