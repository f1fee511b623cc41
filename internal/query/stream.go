package query

import (
	"slices"

	"github.com/hotlens/hotlens/internal/binary/module"
	"github.com/hotlens/hotlens/internal/profile"
)

// Stream is a view of samples that come one at a time and are never loaded as a profile.
// It applies a filter by the same rules as View, but for Data. It is not safe for concurrent use.
type Stream struct {
	filter  Filter
	events  []profile.Event
	chosen  []bool // by event
	scope   scope
	modules *module.Set
	reader  EntryReader

	locations profile.LocationTable
	recorded  []*Stop   // by id in locations
	rewriter  *rewriter // nil without a stack filter
	rewritten []*Stop   // by part
	stack     []*Stop
}

// Stop is a location of a stack, with the frames that the filter leaves of it. Each exists once.
type Stop struct {
	Location profile.Location
	Place    Place
	Entries  []Entry

	id    profile.LocationID
	shown bool
}

// NewStream compiles a filter for the samples of the chosen events, from start to end. Stops have at least the given detail.
// Only a view can tell that a name of Symbols is meant as a short one, so for those, pass a View's Filter.
func NewStream(events []profile.Event, chosen []profile.EventID, start, end uint64, modules *module.Set, namer *Namer, f Filter, detail Detail) *Stream {
	if f.wanted == nil {
		f.wanted = newWantedNames(f.Symbols)
	}
	s := &Stream{filter: f, events: events, chosen: make([]bool, len(events)), scope: newScope(&f, start, end), modules: modules}
	for _, event := range chosen {
		s.chosen[event] = true
	}
	detail.Inlined = !f.NoInline && (detail.Inlined || len(f.Symbols) > 0)
	if !f.IsZero() {
		rules := newStackRules(&s.filter.CodeFilter)
		detail = rules.detail()
		s.rewriter = &rewriter{rules: rules, describe: func(id profile.LocationID) (Place, []Entry) { return s.recorded[id].Place, s.recorded[id].Entries }}
	}
	s.reader = EntryReader{detail: detail, chains: namer.NewChainReader()}
	return s
}

// Weigh reports whether the filter keeps a sample, going by all but its stack, and returns the period that counts.
func (s *Stream) Weigh(event profile.EventID, thread profile.Thread, time, period uint64, cpu int) (uint64, bool) {
	period, inScope := s.scope.weigh(&s.events[event], time, period, cpu)
	return period, inScope && s.chosen[event] && s.filter.allowsThread(thread)
}

// KeepsLabels reports whether the filter keeps a sample with these labels.
func (s *Stream) KeepsLabels(labels []profile.Label) bool { return s.filter.allowsLabels(labels) }

// AllowsThread reports whether the filter keeps a thread.
func (s *Stream) AllowsThread(thread profile.Thread) bool { return s.filter.allowsThread(thread) }

// Stack takes the locations of a sample, innermost first, and returns what the filter leaves
// of them in the same order, or nothing if it drops the sample. The list is valid until the next call.
func (s *Stream) Stack(locations []profile.Location) []*Stop {
	s.stack = s.stack[:0]
	if s.rewriter == nil {
		for _, location := range locations {
			s.stack = append(s.stack, s.stopAt(location))
		}
	} else {
		var p walk
		for _, location := range slices.Backward(locations) {
			p = s.rewriter.push(p, s.stopAt(location).id)
		}
		for id := s.rewriter.finish(p, s.stopAt(locations[0]).id); id != profile.NoStack; id = s.rewriter.stacks.Stacks[id].Parent {
			s.stack = append(s.stack, s.stopOfPart(s.rewriter.stacks.Stacks[id].Location))
		}
	}
	if len(s.stack) == 0 || !s.stack[0].shown {
		return nil
	}
	return s.stack
}

func (s *Stream) stopAt(location profile.Location) *Stop {
	id := s.locations.Intern(location)
	if int(id) == len(s.recorded) {
		place := PlaceOf(s.modules, location)
		entries := slices.Clone(s.reader.atPlace(place, s.reader.detail))
		s.recorded = append(s.recorded, &Stop{location, place, entries, id, s.filter.namesAny(entries)})
	}
	return s.recorded[id]
}

func (s *Stream) stopOfPart(id profile.LocationID) *Stop {
	for _, part := range s.rewriter.parts.Values[len(s.rewritten):] {
		stop := *s.recorded[part.location]
		stop.Entries = part.appendEntries(nil, s.reader.chains.namer, stop.Entries)
		stop.shown = s.filter.namesAny(stop.Entries)
		s.rewritten = append(s.rewritten, &stop)
	}
	return s.rewritten[id]
}

// Unmatched explains the rules of the stack filter that no sample has met.
func (s *Stream) Unmatched() []string {
	if s.rewriter == nil {
		return nil
	}
	return s.rewriter.rules.unmatched()
}
