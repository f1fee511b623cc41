package ingest

import (
	"errors"

	"github.com/hotlens/hotlens/internal/base/addr"
	"github.com/hotlens/hotlens/internal/base/progress"
	"github.com/hotlens/hotlens/internal/binary/module"
	"github.com/hotlens/hotlens/internal/binary/unwind"
	"github.com/hotlens/hotlens/internal/format/bundle"
	"github.com/hotlens/hotlens/internal/format/perfdata"
	"github.com/hotlens/hotlens/internal/profile"
)

// bundled is a bundle as a source.
type bundled struct {
	*bundle.Bundle
	described  *Recording // for what follows from the events alone
	frames     []Frame
	threads    []profile.Thread
	start, end uint64
}

// Unbundle adds a bundle's modules to a set that is sealed with its files. file is the bundle's FileOf.
func Unbundle(b *bundle.Bundle, file *perfdata.File, modules *module.Set) (Source, error) {
	restored, err := restoreModules(&b.Manifest, modules)
	if err = errors.Join(err, module.CheckSealed(b.Files)); err != nil {
		return nil, bundle.Damaged(file.Name, err)
	}
	source := &bundled{Bundle: b, described: &Recording{file: file}, frames: make([]Frame, len(b.Frames)), end: b.Recording.End}
	for i, frame := range b.Frames {
		id := restored[frame.Module].ID
		if id == module.StackEnds && (frame.Offset < uint64(unwind.Cut) || frame.Offset > uint64(unwind.BadFrame) || frame.IsReturn) {
			return nil, bundle.Damaged(file.Name, errors.New("a stack ends for an unknown reason"))
		}
		source.frames[i] = Frame{locationOf(frame, id), addr.Runtime(frame.PC)}
	}
	for _, t := range b.Threads {
		source.threads = append(source.threads, profile.Thread{PID: t.PID, TID: t.TID, Name: string(t.Name)})
	}
	return source, b.EachSample(func(s *bundle.Sample) error {
		source.start, source.end = earlier(source.start, realTime(s)), max(source.end, realTime(s))
		return nil
	})
}

func locationOf(frame bundle.Frame, in profile.ModuleID) profile.Location {
	return profile.Location{Module: in, Offset: addr.Offset(frame.Offset), IsReturn: frame.IsReturn}
}

func realTime(s *bundle.Sample) uint64 {
	if s.Time > firstInventedTime {
		return 0
	}
	return s.Time
}

func (b *bundled) File() *perfdata.File    { return b.described.file }
func (b *bundled) Events() []profile.Event { return b.described.Events() }

func (b *bundled) Load(progress.Func) (*profile.Profile, []string) {
	p := &profile.Profile{
		Events: b.Events(), Threads: b.threads, Start: b.start, End: b.end,
		Samples: profile.NewSamples(b.SampleCount, b.described.recordsMemory()),
	}
	// Stacks that differ only in where their modules were loaded become one.
	var locations profile.LocationTable
	var stacks profile.StackTable
	stackOf := make([]profile.StackID, len(b.Stacks))
	for id := 1; id < len(b.Stacks); id++ {
		stack := b.Stacks[id]
		stackOf[id] = stacks.Intern(profile.Stack{Parent: stackOf[stack.Parent], Location: locations.Intern(b.frames[stack.Frame].Location)})
	}
	if p.Locations, p.Stacks = locations.Locations, stacks.Stacks; p.Stacks == nil {
		p.Stacks = make([]profile.Stack, 1)
	}
	row, columns, events := 0, &p.Samples, b.File().Events
	_ = b.EachSample(func(s *bundle.Sample) error { // they were checked on opening
		columns.Time[row], columns.Period[row], columns.Stack[row], columns.Thread[row] = realTime(s), s.Period, stackOf[s.Stack], profile.ThreadID(s.Thread)
		columns.CPU[row], columns.Event[row], columns.Exact[row] = int16(s.CPU), profile.EventID(s.Event), s.Exact || events[s.Sampler].IsSynchronous()
		if columns.Memory != nil {
			columns.Memory[row] = profile.MemoryAccess{Address: addr.Runtime(s.Address), Latency: s.Weight, Source: perfdata.DataSource(s.DataSource)}
		}
		p.Events[s.Event].Total.Add(columns.Cost(row))
		row++
		return nil
	})
	return p, nil
}

func (b *bundled) Sequence() Sequence {
	return Sequence{b.start, b.end, func(visit func(*Sample) error) ([]string, error) {
		sample, events := Sample{Sample: &perfdata.Sample{}}, b.File().Events
		return nil, b.EachSample(func(s *bundle.Sample) error {
			sample.Thread, sample.Frames = b.threads[s.Thread], sample.Frames[:0]
			for id := s.Stack; id != 0; id = b.Stacks[id].Parent {
				sample.Frames = append(sample.Frames, b.frames[b.Stacks[id].Frame])
			}
			*sample.Sample = perfdata.Sample{
				Event: events[s.Event], Sampler: events[s.Sampler], ExactIP: s.Exact, IP: sample.Frames[0].PC, PID: sample.Thread.PID, TID: sample.Thread.TID,
				CPU: s.CPU, Time: s.Time, Period: s.Period, Address: addr.Runtime(s.Address), Raw: s.Payload, Branches: s.Branches,
				Weight: s.Weight, DataSource: perfdata.DataSource(s.DataSource),
			}
			return visit(&sample)
		})
	}}
}
