package query

import (
	"context"
	"fmt"
	"slices"

	"github.com/hotlens/hotlens/internal/profile"
)

// The events that are worked out from a recording's waits, when a filter names them.
const (
	// WallTimeEvent is time on and off the CPU together.
	WallTimeEvent = "wall-time"
	// LatencyEvent is time on the CPU divided by the number of threads that were running. It is
	// what the code adds to the time from start to end, whereas CPU time is what it adds to the bill.
	LatencyEvent = "latency"
)

// DerivedEvents returns the names of those events that the recording can give.
func (s *Subject) DerivedEvents() []string {
	if _, ok := s.Whole().onCPUEvent(); ok && s.hasTimedWaits() {
		return []string{WallTimeEvent, LatencyEvent}
	}
	return nil
}

// Whole returns the subject as it was loaded: with no derived event, and with every frame of every wait.
// Its samples are in the same rows.
func (s *Subject) Whole() *Subject { return s.recorded.whole }

// variant says how a view's subject differs from the whole one.
type variant struct {
	event    string // derived, or empty
	cutWaits bool
}

// variantFor returns the subject that a filter applies to.
func (s *Subject) variantFor(ctx context.Context, f *Filter) (*Subject, error) {
	whole := s.Whole()
	waits, hasWaits := whole.WaitEvent()
	chosen, err := ChooseEvents(whole.Events, f.Event)
	key := variant{cutWaits: hasWaits && slices.Contains(chosen, waits)}
	if err != nil {
		if key.event = f.Event; !slices.Contains(whole.DerivedEvents(), f.Event) {
			return nil, whole.explainNoEvent(f.Event, err)
		}
		key.cutWaits = f.Event == WallTimeEvent
	}
	key.cutWaits = key.cutWaits && !f.WholeWaits
	if key == (variant{}) {
		return whole, nil
	}
	return whole.variants.Get(ctx, key, func() (*Subject, error) { return whole.newVariant(key), nil })
}

func (s *Subject) explainNoEvent(name string, unknown error) error {
	switch {
	case name == WallTimeEvent || name == LatencyEvent:
		return fmt.Errorf("%s needs both samples of time on the CPU and context switches; record with `hotlens record --off-cpu`", name)
	case name == profile.OffCPUEvent:
		return fmt.Errorf("%w; for %s, record with `hotlens record --off-cpu`", unknown, name)
	case s.DerivedEvents() != nil:
		return fmt.Errorf("%w, %s, %s", unknown, WallTimeEvent, LatencyEvent)
	}
	return unknown
}

func (s *Subject) newVariant(key variant) *Subject {
	p := *s.Profile
	if key.cutWaits {
		p.Samples.Stack = s.cutWaits()
	}
	if key.event != "" {
		s.derive(&p, key.event)
	}
	derived := NewSubject(&p, s.Modules, s.Namer)
	derived.whole, derived.coresApart, derived.addresses = s, s.coresApart, s.addresses
	derived.Places, derived.byModule, derived.analyzers = s.Places, s.byModule, s.analyzers
	derived.PlacesOfCode = s.PlacesOfCode
	derived.symbolsOnly, derived.withInlined = s.symbolsOnly, s.withInlined
	return derived
}

// derive adds an event to p, and gives it the rows that it is made of.
func (s *Subject) derive(p *profile.Profile, name string) {
	onCPU, _ := s.onCPUEvent()
	id, event := profile.EventID(len(s.Events)), s.Events[onCPU]
	event.Name, event.Leader, event.GroupName, event.Total = name, id, "", profile.Cost{}
	event.Unit, event.IsInterval = profile.Nanoseconds, name == WallTimeEvent
	p.Samples.Event, p.Samples.Period = slices.Clone(s.Samples.Event), slices.Clone(s.Samples.Period)
	take := func(row int, period uint64) {
		p.Samples.Event[row], p.Samples.Period[row] = id, period
		event.Total.Add(p.Samples.Cost(row))
	}
	schedule := s.Schedule()
	var running *Parallelism
	if name == LatencyEvent {
		running = schedule.Running()
	}
	for i := range schedule.Lives {
		life := &schedule.Lives[i]
		schedule.eachRun(life, s.Events[onCPU].Unit, func(row int, time uint64) {
			if running != nil {
				time /= uint64(running.At(s.Samples.Time[row]))
			}
			take(row, time)
		})
		for _, row := range life.Waits {
			if name == WallTimeEvent {
				take(row, s.Samples.Period[row])
			}
		}
	}
	p.Events = append(slices.Clip(s.Events), event)
}

// eachRun gives the nanoseconds that each of a thread's samples on the CPU stands for. For a
// clock, that is its period. For cycles, it is how long the thread has run since the sample before.
func (s *Schedule) eachRun(life *Life, unit profile.Unit, visit func(row int, time uint64)) {
	since, waits := life.First, life.Waits
	for _, row := range life.OnCPU {
		if unit == profile.Nanoseconds {
			visit(row, s.samples.Period[row])
			continue
		}
		now := s.samples.Time[row]
		var ran uint64
		for part := range s.gaps.Recorded(since, now) {
			ran += part.End - part.Start
		}
		for ; len(waits) > 0 && s.samples.Time[waits[0]] < now; waits = waits[1:] {
			ran -= min(ran, s.samples.Period[waits[0]])
		}
		visit(row, ran)
		since = now
	}
}

// IsReadInSeconds reports whether an event's shares say little by themselves: half of all waiting can be a minute or a microsecond.
func IsReadInSeconds(e *profile.Event) bool {
	return e.Name == profile.OffCPUEvent || e.Name == WallTimeEvent || e.Name == LatencyEvent
}
