package export

import (
	"cmp"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/hotlens/hotlens/internal/profile"
)

// sampleType is one of the values of each exported sample: the cost of some events together.
type sampleType struct {
	name, unit    string
	events        []profile.EventID
	countsSamples bool // and not their period
}

func (t *sampleType) valueOf(event profile.EventID, cost profile.Cost) uint64 {
	switch {
	case !slices.Contains(t.events, event):
		return 0
	case t.countsSamples:
		return signed(cost.Samples)
	}
	return signed(cost.Period)
}

func periodType(name string, event *profile.Event, events ...profile.EventID) sampleType {
	return sampleType{name: name, unit: cmp.Or(string(event.Unit), "count"), events: events}
}

// sampleTypes gives each event NAME_samples and NAME. After those come the same costs under the
// names that other tools need. main is the plain one of these for the first event.
func sampleTypes(events []profile.Event, chosen []profile.EventID) (types []sampleType, main sampleType) {
	var exported []profile.Event
	for _, id := range chosen {
		event := &events[id]
		exported = append(exported, *event)
		types = append(types, sampleType{event.Name + "_samples", "count", []profile.EventID{id}, true}, periodType(event.Name, event, id))
	}
	taken := map[string]bool{}
	for _, t := range types {
		taken[t.name] = true
	}
	add := func(t sampleType) {
		if !taken[t.name] {
			taken[t.name] = true
			types = append(types, t)
		}
	}
	for i, logical := range profile.LogicalEvents(exported) {
		event, ids := &exported[logical.IDs[0]], make([]profile.EventID, len(logical.IDs))
		for j, index := range logical.IDs {
			ids[j] = chosen[index]
		}
		plain := periodType(selectableName(logical.Name), event, ids...)
		if i == 0 {
			// These two are what Go's compiler looks for, and what marks a CPU profile to Pyroscope.
			if measuresWork(event) {
				add(sampleType{"samples", "count", ids, true})
			}
			if measuresWork(event) && event.Unit == profile.Nanoseconds {
				plain.name = "cpu"
			}
			main = plain
		}
		add(plain)
	}
	return types, main
}

// measuresWork is false for waiting and for memory, which must not pass for a CPU profile.
func measuresWork(event *profile.Event) bool {
	if event.IsImported() {
		return event.Name == "cpu"
	}
	return event.Unit == profile.Count || strings.HasPrefix(event.Name, "cpu-clock") || strings.HasPrefix(event.Name, "task-clock")
}

// selectableName suits Parca and Pyroscope. They join a profile's types with colons into the name
// of a metric, which can hold only letters, digits and underscores besides.
func selectableName(name string) string {
	isOther := func(r rune) bool { return r > unicode.MaxASCII || !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	return cmp.Or(strings.Join(strings.FieldsFunc(name, isOther), "_"), "event")
}

func (p *pprofWriter) writeTypes() {
	kind := func(t sampleType) message {
		return message{}.number(valueType, p.text(t.name)).number(valueUnit, p.text(t.unit))
	}
	var main sampleType
	p.types, main = sampleTypes(p.Events, p.samples.Events)
	for _, t := range p.types {
		p.write(profileSampleType, kind(t))
	}
	var total profile.Cost
	for _, id := range main.events {
		total.Add(p.Events[id].Total)
	}
	shown := p.Events[main.events[0]].Name
	if len(main.events) > 1 {
		shown = main.name
	}
	duration := cmp.Or(p.Header.Duration, time.Duration(signed(p.End-p.Start)))
	// A recording that came through a pipe has no date, and has usually just been made.
	ended := p.Header.Date
	if ended.IsZero() {
		ended = time.Now()
	}
	_, _ = p.out.Write(message{}.
		nested(profilePeriodType, kind(main)).
		number(profilePeriod, signed(total.Period/max(1, total.Samples))).
		number(profileDefaultSampleType, p.text(shown)).
		number(profileTime, uint64(max(0, ended.Add(-duration).UnixNano()))).
		number(profileDuration, uint64(duration)))
}
