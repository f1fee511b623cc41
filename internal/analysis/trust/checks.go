package trust

import (
	"fmt"

	"github.com/hotlens/hotlens/internal/binary/module"
	"github.com/hotlens/hotlens/internal/profile"
	"github.com/hotlens/hotlens/internal/query"
)

type assessor struct {
	*query.View
	*Tally
	findings []Finding
}

// Tally is what the passes over a view's samples give. Once made, it does not change.
type Tally struct {
	event    profile.EventID
	total    profile.Cost
	byModule []profile.Cost

	marks      []marked // nil if no stack has one
	naming     []naming // by module
	byLocation []profile.Cost
}

func (a *assessor) addUp(concerns Concerns) {
	a.byLocation = a.ByLocation(a.event)
	for location, cost := range a.byLocation {
		a.total.Add(cost)
		a.byModule[a.Locations[location].Module].Add(cost)
	}
	if concerns.Stacks && a.Events[a.event].HasStacks {
		a.addUpMarks()
	}
}

func (a *assessor) add(kind Kind, m *module.Module, cost profile.Cost, cause, remedy, command string) {
	if !cost.IsZero() {
		a.findings = append(a.findings, Finding{kind, m, cost, query.Percent(cost.Period, a.total.Period), cause, remedy, command})
	}
}

// slower returns the command that samples a quarter as often.
func (a *assessor) slower() string {
	event := a.Events[a.Events[a.event].Leader]
	if event.Frequency > 0 {
		return a.rerecord("-F", fmt.Sprint(max(1, event.Frequency/4)))
	}
	return a.rerecord("-c", fmt.Sprint(4*event.FixedPeriod))
}

// The kernel lets an ordinary user lock only half a megabyte for each CPU, and then what `ulimit -l` allows.
const largerBuffer = "a larger buffer (-m 16M; unless you are root, first raise kernel.perf_event_mlock_kb to 16388)"

func (a *assessor) checkLosses() {
	losses, kept := a.Header.Losses, uint64(a.Samples.Len())
	// The two counts can describe the same drops, so the greater stands for both.
	if lost := max(losses.Records, losses.Samples); lost > 0 {
		a.findings = append(a.findings, Finding{
			Kind: LostSamples, Cost: profile.Cost{Samples: lost}, Share: 100 * float64(lost) / (float64(lost) + float64(kept)),
			Cause:  fmt.Sprintf("the kernel reports %d records dropped from full buffers and %d samples lost, which can be the same ones", losses.Records, losses.Samples),
			Remedy: "record with a lower frequency (-F), or with " + largerBuffer, Command: a.rerecord("-m", "16M"),
		})
	}
	// Each pause follows a sample, so their number bounds how many samples stand for too little.
	if losses.Throttles > 0 {
		a.findings = append(a.findings, Finding{
			Kind: Throttling, Cost: profile.Cost{Samples: losses.Throttles}, Share: min(100, query.Percent(losses.Throttles, kept)),
			Cause:  fmt.Sprintf("the kernel paused sampling %d times because it took too long", losses.Throttles),
			Remedy: "record with a lower frequency (-F), or raise kernel.perf_event_max_sample_rate", Command: a.slower(),
		})
	}
}

func (a *assessor) checkPrecision() {
	var imprecise profile.Cost
	a.EachSample([]profile.EventID{a.event}, func(i int, cost profile.Cost) {
		if !a.Samples.Exact[i] {
			imprecise.Add(cost)
		}
	})
	event := &a.Events[a.event]
	remedy := "for costs by instruction, record with -e cycles:pp on a machine that has a PMU"
	command := parseRecordCommand(&a.Header)
	if event.Stacks == profile.StackCopies { // they would not fit precise addresses
		remedy += ", and without stacks"
		command = command.withoutStacks()
	}
	a.add(ImpreciseEvent, nil, imprecise, event.Name+" interrupts after the instruction that it counts", remedy, command.with("-e", "cycles:pp"))
}
