package query

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hotlens/hotlens/internal/profile"
)

// ChooseEvents returns the events that a name stands for, or all if it is empty. A plain name
// such as cycles also finds cycles:u and cpu_core/cycles/. Redundant events are chosen only if no other is.
func ChooseEvents(events []profile.Event, name string) ([]profile.EventID, error) {
	exactly := func(e *profile.Event) bool { return name == "" || name == e.Name }
	loosely := func(e *profile.Event) bool { return isLooselyNamed(e.Name, name) }
	for _, matches := range [...]func(*profile.Event) bool{exactly, loosely} {
		for _, redundant := range [...]bool{false, true} {
			var chosen []profile.EventID
			for id := range events {
				if events[id].IsRedundant == redundant && matches(&events[id]) {
					chosen = append(chosen, profile.EventID(id))
				}
			}
			if chosen != nil {
				return chosen, nil
			}
		}
	}
	for _, logical := range profile.LogicalEvents(events) {
		if logical.Name == name {
			return logical.IDs, nil
		}
	}
	if name == WallTimeEvent || name == LatencyEvent { // A view works these out, and does not ask for them here.
		return nil, fmt.Errorf("this command takes only recorded events, and %s is worked out from them; use `hotlens report --event %[1]s`", name)
	}
	all := make([]string, len(events))
	for id := range events {
		all[id] = events[id].Name
	}
	return nil, fmt.Errorf("the recording has no event %q; give --event one of: %s", name, strings.Join(all, ", "))
}

// isLooselyNamed lets a name leave out an event's modifiers, or those and its PMU.
func isLooselyNamed(event, name string) bool {
	if open, hasPMU := strings.CutSuffix(name, "/"); hasPMU {
		return strings.HasPrefix(event, name) || strings.HasPrefix(event, open+":")
	}
	plain := withoutPMU(event)
	return plain == name || strings.HasPrefix(plain, name+":") || strings.HasPrefix(plain, name+"/")
}

// withoutPMU turns cpu_core/cycles/u into cycles. A name with terms, such as cpu/event=0x3c/, stays.
func withoutPMU(name string) string {
	if parts := strings.Split(name, "/"); len(parts) == 3 && parts[1] != "" && !strings.Contains(parts[1], "=") {
		return parts[1]
	}
	return name
}

// ChosenEvents returns all events that the filter names: at least one.
func (v *View) ChosenEvents() []profile.EventID { return v.events }

// SampledEvents is ChosenEvents without those that never fired, unless none did.
func (v *View) SampledEvents() []profile.EventID {
	sampled := slices.DeleteFunc(slices.Clone(v.events), func(e profile.EventID) bool { return v.Events[e].Total.IsZero() })
	if len(sampled) == 0 {
		return v.events[:1]
	}
	return sampled
}

// MainEvent returns the event for results that show only one: the first of SampledEvents.
func (v *View) MainEvent() profile.EventID { return v.SampledEvents()[0] }

// MainGroup returns the main event, and after it the sampled events of its group.
func (v *View) MainGroup() []profile.EventID {
	sampled := v.SampledEvents()
	leader := v.Events[sampled[0]].Leader
	return slices.DeleteFunc(slices.Clone(sampled), func(e profile.EventID) bool { return v.Events[e].Leader != leader })
}

// WarnOfOtherEvents names those of some events that are not shown.
func (s *Subject) WarnOfOtherEvents(shown, chosen []profile.EventID) []string {
	var others []string
	for _, event := range chosen {
		if !slices.Contains(shown, event) {
			others = append(others, s.Events[event].Name)
		}
	}
	if len(others) == 0 {
		return nil
	}
	return []string{fmt.Sprintf("showing %s; choose another event with --event: %s", s.Events[shown[0]].Name, strings.Join(others, ", "))}
}
