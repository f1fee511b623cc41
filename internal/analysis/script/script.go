// Package script gives the samples of a recording one by one, in time order, with named frames.
package script

import (
	"context"
	"errors"
	"math"
	"slices"
	"strings"

	"github.com/hotlens/hotlens/internal/base/addr"
	"github.com/hotlens/hotlens/internal/binary/module"
	"github.com/hotlens/hotlens/internal/profile"
	"github.com/hotlens/hotlens/internal/query"
	"github.com/hotlens/hotlens/internal/source"
)

// Options describe which samples to give, and in what detail.
type Options struct {
	Stacks      bool // false keeps only the place where a sample landed
	Top         int  // if positive, the most samples to give
	Lines       bool // frames have source lines
	Code        bool // samples have Code
	BranchNames bool // samples have NamedBranches
	Notices     Notices
}

// Sample is valid only during the call that receives it.
type Sample struct {
	*source.Sample
	// HasStack tells whether Stack is a call stack, and not just where the sample landed.
	HasStack bool
	Stack    []Entry // innermost first

	Code          *Code
	NamedBranches []NamedBranch
}

// Entry is a frame of a sample.
type Entry struct {
	PC addr.Runtime
	*Site
}

// Site is a frame at one location.
type Site struct {
	ID    int // dense, so that a renderer can keep what it has drawn
	Frame *query.Frame
	// Offset is the distance of the PC from the start of the frame, or of the symbol that an inlined one lies in.
	Offset  uint64
	File    string // empty if unknown
	Line    int
	Address addr.ELF // of the PC, in its binary
}

// described is the frames of one stop.
type described struct {
	stack []*Site // innermost first
	owner *Site   // what has the self cost, with the innermost line
	code  *Code   // read on first use
}

type scripter struct {
	known map[*query.Stop]*described
	sites int
}

var errEnough = errors.New("enough samples")

// Each calls visit for each sample that the filter keeps, until it fails. It returns warnings.
func Each(ctx context.Context, from source.Source, modules *module.Set, namer *query.Namer, filter query.Filter, options Options, visit func(*Sample) error) ([]string, error) {
	events := from.Describe().Events
	chosen, err := query.ChooseEvents(events, filter.Event)
	if err != nil {
		return nil, err
	}
	if err := filter.Check(events); err != nil {
		return nil, err
	}
	options.Stacks = options.Stacks && slices.ContainsFunc(chosen, func(e profile.EventID) bool { return events[e].HasStacks })
	stream, err := from.Stream(ctx)
	if err != nil {
		return nil, err
	}
	view := query.NewStream(events, chosen, stream.Start, stream.End, modules, namer, filter, query.Detail{Inlined: options.Stacks, Lines: options.Lines})
	s := &scripter{known: map[*query.Stop]*described{}}
	notices := noticeQueue{Notices: &options.Notices, view: view}
	if options.Notices.areWanted() {
		noticer, ok := from.(source.Noticer)
		if !ok {
			return nil, errors.New("only a single perf.data recording has the records of mappings, tasks and switches; give -i the recording itself")
		}
		notices.pending = noticer.Notices()
	}
	var sample Sample
	var locations []profile.Location
	given := 0
	warnings, err := stream.Each(func(raw *source.Sample) error {
		if len(filter.Labels) > 0 && !view.KeepsLabels(raw.Labels) {
			return nil
		}
		var kept bool
		if raw.Period, kept = view.Weigh(raw.Event, raw.Thread, raw.Time, raw.Period, int(raw.CPU)); !kept {
			return nil
		}
		sample = Sample{Sample: raw, HasStack: options.Stacks && events[raw.Event].HasStacks, Stack: sample.Stack[:0]}
		locations = locations[:0]
		for _, frame := range raw.Frames {
			locations = append(locations, frame.Location)
		}
		if !sample.HasStack && filter.IsZero() {
			locations = locations[:1] // nothing looks at the callers
		}
		stops := view.Stack(locations)
		if stops == nil {
			return nil
		}
		if given++; options.Top > 0 && given > options.Top {
			return errEnough
		}
		s.fill(&sample, stops)
		if options.Code {
			sample.Code = s.codeAt(stops[0])
		}
		if options.BranchNames {
			var err error
			if sample.NamedBranches, err = nameBranches(nil, raw.Branches, modules, namer); err != nil {
				return err
			}
		}
		if err := notices.giveUpTo(raw.Time); err != nil {
			return err
		}
		return visit(&sample)
	})
	if errors.Is(err, errEnough) {
		return warnings, nil
	}
	if err == nil {
		err = notices.giveUpTo(math.MaxUint64)
	}
	return append(warnings, view.Unmatched()...), err
}

// fill takes the stops that are left of a sample's stack. They are in the order of its recorded frames, which have the addresses.
func (s *scripter) fill(sample *Sample, stops []*query.Stop) {
	recorded := sample.Frames
	for _, stop := range stops {
		for len(recorded) > 1 && recorded[0].Location != stop.Location {
			recorded = recorded[1:]
		}
		if !sample.HasStack {
			sample.Stack = append(sample.Stack, Entry{recorded[0].PC, s.describe(stop).owner})
			return
		}
		for _, site := range s.describe(stop).stack {
			sample.Stack = append(sample.Stack, Entry{recorded[0].PC, site})
		}
		if len(recorded) > 1 {
			recorded = recorded[1:]
		}
	}
}

func (s *scripter) codeAt(stop *query.Stop) *Code {
	described := s.describe(stop)
	if described.code == nil {
		described.code = readCode(stop.Place)
	}
	return described.code
}

func (s *scripter) describe(stop *query.Stop) *described {
	if known := s.known[stop]; known != nil {
		return known
	}
	owner := query.Owner(stop.Entries)
	// The place of a return address lies before it, in the call.
	pc := stop.Place.Address + addr.ELF(stop.Location.Offset-stop.Location.Instruction())
	site := func(entry query.Entry) *Site {
		result := &Site{ID: s.sites, Frame: entry.Frame, File: strings.Clone(entry.File), Line: entry.Line, Address: pc}
		s.sites++
		symbol := entry.Frame
		if symbol.Kind == query.Source {
			symbol = owner.Frame
		}
		if symbol.Kind != query.Source { // it is, if a filter has removed the host
			result.Offset = uint64(pc - symbol.Address)
		}
		return result
	}
	result := &described{owner: site(owner)}
	for _, entry := range slices.Backward(stop.Entries) {
		result.stack = append(result.stack, site(entry))
	}
	s.known[stop] = result
	return result
}
