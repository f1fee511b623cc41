package listing

import (
	"cmp"
	"slices"
	"sync"

	"github.com/hotlens/hotlens/internal/base/parallel"
	"github.com/hotlens/hotlens/internal/profile"
	"github.com/hotlens/hotlens/internal/query"
)

// Measure is the kind of number that stands for a cost.
type Measure uint8

// The measures.
const (
	Percentage Measure = iota
	SampleCount
	PeriodCount
)

// Unit is how a listing's costs are shown. The zero value is perf's default.
type Unit struct {
	Measure Measure
	Global  bool // percentages are of the whole event, not of the function
	Hits    bool // percentages count samples, not periods
}

// Percent returns a cost as a share of its function's, or of its event's.
func (u Unit) Percent(cost, function, event profile.Cost) float64 {
	if u.Global {
		function = event
	}
	if u.Hits {
		return query.Percent(cost.Samples, function.Samples)
	}
	return query.Percent(cost.Period, function.Period)
}

// Base names what percentages are of, as perf does.
func (u Unit) Base() string {
	scope, count := "local", " period"
	if u.Global {
		scope = "global"
	}
	if u.Hits {
		count = " hits"
	}
	return scope + count
}

// LinesByCost returns the function's lines, the one that is blamed for most first.
func (f *Function) LinesByCost() []*Line {
	return slices.SortedStableFunc(slices.Values(f.Lines), func(a, b *Line) int {
		return cmp.Or(a.Blamed.compare(b.Blamed), a.Self.compare(b.Self), a.Children.compare(b.Children))
	})
}

// CopiesByCost returns the function's copies, the costliest first.
func (f *Function) CopiesByCost() []*Copy {
	return slices.SortedStableFunc(slices.Values(f.Copies), func(a, b *Copy) int {
		return cmp.Or(a.Children.compare(b.Children), a.Self.compare(b.Self))
	})
}

// Each builds and draws the functions on all cores, and emits the drawings in order.
// It returns the functions' warnings.
func (l *Listing) Each(draw func(dst []byte, function *Function) []byte, emit func(drawn []byte) error) ([]string, error) {
	type drawing struct {
		buffer   *[]byte
		warnings []string
	}
	buffers := sync.Pool{New: func() any { return new([]byte) }}
	readers := make([]*Reader, parallel.Workers(l.Len()))
	for i := range readers {
		readers[i] = l.NewReader()
	}
	var warnings []string
	err := parallel.Ordered(l.Len(), func(worker, i int) drawing {
		function, buffer := readers[worker].Function(i), buffers.Get().(*[]byte)
		*buffer = draw((*buffer)[:0], function)
		return drawing{buffer, function.Warnings}
	}, func(d drawing) error {
		defer buffers.Put(d.buffer)
		for _, warning := range d.warnings {
			if !slices.Contains(warnings, warning) {
				warnings = append(warnings, warning)
			}
		}
		if err := l.view.Err(); err != nil {
			return err
		}
		return emit(*d.buffer)
	})
	return warnings, err
}

// SelfOfPart returns the self cost of the label or cold part that starts at an instruction.
func (f *Function) SelfOfPart(start int) (self Costs) {
	for i := start; i < len(f.Instructions); i++ {
		in := &f.Instructions[i]
		if i > start && in.Notes != nil && in.Starts != nil {
			break
		}
		self.add(in.Self)
	}
	return self
}

// Own returns the self cost that the function has in a table. For an inlined function,
// that leaves out the code which was in turn inlined into it.
func (f *Function) Own() Costs {
	if f.Frame.Kind != query.Source {
		return f.Self
	}
	var own Costs
	for i := range f.Instructions {
		if in := &f.Instructions[i]; len(in.Frames) == 0 || in.Frames[0].Function == f.Frame {
			own.add(in.Self)
		}
	}
	return own
}
