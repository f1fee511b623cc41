package tui

import (
	"slices"
	"strings"

	"github.com/hotlens/hotlens/internal/analysis/report"
	"github.com/hotlens/hotlens/internal/explorer"
	"github.com/hotlens/hotlens/internal/profile"
	"github.com/hotlens/hotlens/internal/query"
)

// chooseEvents returns the values of Filter.Event to switch among, the first one first.
// The empty value stands for the first group, whose events are shown side by side.
func chooseEvents(s *explorer.Contents, options *Options) []string {
	chosen := s.Sampled
	first := s.Events[chosen[0]]
	names := []string{first.Name}
	if options.Report.Tables != report.TableForEachEvent && options.Filter.Event == "" && len(chosen) > 1 && s.Events[chosen[1]].Leader == first.Leader {
		names = []string{"", first.Name}
	}
	for _, event := range s.Events {
		if !event.Total.IsZero() && !event.IsForWaits() && !slices.Contains(names, event.Name) {
			names = append(names, event.Name)
		}
	}
	for _, name := range s.Derived {
		if !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

// switchEvent moves a filter on by a number of events. It reports whether there is another.
func (b *Browser) switchEvent(filter *query.Filter, step int) bool {
	if len(b.events) == 1 {
		b.say("No other event has samples")
		return false
	}
	filter.Event = b.events[(slices.Index(b.events, filter.Event)+step+len(b.events))%len(b.events)]
	return true
}

// eventHint is the hint of the key that switches events, if there is a point in it.
func (b *Browser) eventHint() string {
	if len(b.events) == 1 {
		return ""
	}
	return "event"
}

func eventNames(events []profile.Event) string {
	names := make([]string, len(events))
	for i, event := range events {
		names[i] = event.Name
	}
	return strings.Join(names, ", ")
}
