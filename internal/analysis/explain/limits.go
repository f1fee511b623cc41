package explain

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hotlens/hotlens/internal/analysis/waits"
	"github.com/hotlens/hotlens/internal/profile"
)

// fewSamples leaves a share of a half uncertain by five points either way.
const fewSamples = 100

// limits returns Explanation.Limits.
func (q *inquiry) limits() []string {
	others := q.SampledEvents()
	if !q.weighsWaits() {
		return append(q.limitsOfSamples(), q.WarnOfOtherEvents([]profile.EventID{q.event}, others)...)
	}
	// The findings of waiting already stand for these.
	others = slices.DeleteFunc(slices.Clone(others), func(e profile.EventID) bool { return isOfWaiting(&q.Events[e]) })
	limits := slices.Concat(waits.Notes(q.View), q.WarnOfOtherEvents([]profile.EventID{q.event}, others))
	const hardlyRan = 0.1 // of the time that the findings share
	if q.waited > 0 && q.runningShare < hardlyRan {
		return limits
	}
	return append(q.limitsOfSamples(), limits...)
}

func (q *inquiry) limitsOfSamples() (limits []string) {
	event := &q.Events[q.event]
	switch {
	case q.examined.IsZero():
		return nil
	case !q.measuresTime():
		remedy := "`hotlens record` takes an event that does"
		if i := slices.IndexFunc(q.Events, func(e profile.Event) bool { return isTime(&e) }); i >= 0 {
			remedy = "--event " + q.Events[i].Name + " does"
		}
		return []string{fmt.Sprintf("%s does not measure time on a CPU, so most causes cannot be told from it; %s", event.Name, remedy)}
	case q.examined.Samples < fewSamples:
		limits = append(limits, fmt.Sprintf("there are too few samples (%d) to trust the shares, and a cause needs %d; run the program for longer, or record with a higher -F",
			q.examined.Samples, leastSamples))
	}
	if !event.HasStacks {
		limits = append(limits, "the samples have no call stacks, so time in libraries and in the kernel cannot be traced to your lines; `hotlens record` takes them")
	}
	if _, modifiers, _ := strings.Cut(event.Name, ":"); strings.Contains(modifiers, "u") && !strings.Contains(modifiers, "k") {
		limits = append(limits, "the kernel was not sampled, so the time in system calls and page faults is missing; to see it, record as root or with kernel.perf_event_paranoid=1")
	}
	return limits
}
