// Package script gives the samples of a recording one by one, in time order, with named frames.
package script

import (
	"context"
	"slices"

	"github.com/hotlens/hotlens/internal/base/addr"
	"github.com/hotlens/hotlens/internal/binary/module"
	"github.com/hotlens/hotlens/internal/profile"
	"github.com/hotlens/hotlens/internal/query"
	"github.com/hotlens/hotlens/internal/source"
)

// Options describe which samples to give, and in what detail.
type Options struct {
	Filter  query.Filter
	Stacks  bool // false keeps only the place where a sample landed
	Inlined bool // inlined functions are frames
	Lines   bool // frames have source lines
}

// Sample is valid only during the call that receives it.
type Sample struct {
	*source.Sample
	// HasStack tells whether Stack is a call stack, and not just where the sample landed.
	HasStack bool
	Stack    []Entry // innermost first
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
	Offset uint64
	File   string // empty if unknown
	Line   int
}

type location struct {
	stack []*Site // innermost first
	own   *Site   // the symbol or label itself, with the innermost line
}

type scripter struct {
	Options
	modules   *module.Set
	namer     *query.Namer
	chains    *query.ChainReader
	locations profile.LocationTable
	known     []*location // by id in locations
	sites     int
}

// Each calls visit for each sample that the filter chooses, until it fails. It returns warnings.
func Each(ctx context.Context, from source.Source, modules *module.Set, namer *query.Namer, options Options, visit func(*Sample) error) ([]string, error) {
	events := from.Describe().Events
	chosen, err := options.Filter.ChooseEvents(events)
	if err != nil {
		return nil, err
	}
	options.Stacks = options.Stacks && slices.ContainsFunc(chosen, func(e profile.EventID) bool { return events[e].HasStacks })
	s := &scripter{Options: options, modules: modules, namer: namer, chains: namer.NewChainReader()}
	stream, err := from.Stream(ctx)
	if err != nil {
		return nil, err
	}
	scope := options.Filter.Scope(stream.Start, stream.End)
	var sample Sample
	return stream.Each(func(raw *source.Sample) error {
		period, inScope := scope.Weigh(&events[raw.Event], raw.Time, raw.Period, int(raw.CPU))
		if raw.Period = period; !inScope || !slices.Contains(chosen, raw.Event) || !s.Filter.AllowsThread(raw.Thread) {
			return nil
		}
		leaf := s.describe(raw.Frames[0].Location)
		if !slices.ContainsFunc(leaf.stack, func(site *Site) bool { return s.Filter.AllowsFrame(site.Frame) }) {
			return nil
		}
		sample = Sample{Sample: raw, HasStack: s.Stacks && events[raw.Event].HasStacks, Stack: sample.Stack[:0]}
		if !sample.HasStack {
			sample.Stack = append(sample.Stack, Entry{raw.Frames[0].PC, leaf.own})
			return visit(&sample)
		}
		for _, frame := range raw.Frames {
			for _, site := range s.describe(frame.Location).stack {
				sample.Stack = append(sample.Stack, Entry{frame.PC, site})
			}
		}
		return visit(&sample)
	})
}

func (s *scripter) describe(l profile.Location) *location {
	if id := s.locations.Intern(l); int(id) < len(s.known) {
		return s.known[id]
	}
	place := query.PlaceOf(s.modules, l)
	symbols := s.namer.AppendSymbols(nil, place)
	pc := place.Address + addr.ELF(l.Offset-l.Instruction())
	site := func(frame, symbol *query.Frame, link query.Link) *Site {
		s.sites++
		return &Site{ID: s.sites - 1, Frame: frame, Offset: uint64(pc - symbol.Address), File: link.File, Line: link.Line}
	}
	var chain []query.Link
	if s.Inlined && s.Stacks {
		chain = s.chains.At(place)
	}
	if len(chain) == 0 {
		chain = make([]query.Link, 1)
		if s.Lines && place.Found {
			chain[0].File, chain[0].Line, _ = place.Module.Line(place.Address)
		}
	}
	innermost := symbols[len(symbols)-1]
	described := &location{own: site(innermost, innermost, chain[0])}
	for _, link := range chain[:len(chain)-1] {
		described.stack = append(described.stack, site(link.Function, innermost, link))
	}
	for _, symbol := range slices.Backward(symbols) {
		described.stack = append(described.stack, site(symbol, symbol, chain[len(chain)-1]))
	}
	s.known = append(s.known, described)
	return described
}
