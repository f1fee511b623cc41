// Package bundle is the source that reads a bundle, and it writes any source as one.
package bundle

import (
	"context"
	"errors"
	"io/fs"
	"slices"

	"github.com/hotlens/hotlens/internal/base/addr"
	"github.com/hotlens/hotlens/internal/base/wire"
	"github.com/hotlens/hotlens/internal/binary/module"
	"github.com/hotlens/hotlens/internal/binary/unwind"
	format "github.com/hotlens/hotlens/internal/format/bundle"
	"github.com/hotlens/hotlens/internal/profile"
	"github.com/hotlens/hotlens/internal/source"
	"github.com/hotlens/hotlens/internal/source/perf"
)

// Bundle is an open bundle. It gives samples once it is attached to a set of modules.
type Bundle struct {
	stored      *format.Bundle
	description source.Description
}

// Read opens the bundle in data, which must stay valid while the bundle is used. name is for messages.
func Read(ctx context.Context, name string, data []byte) (*Bundle, error) {
	stored, err := format.Read(ctx, name, data)
	if err != nil {
		return nil, err
	}
	return &Bundle{stored, descriptionOf(name, &stored.Manifest)}, nil
}

// Describe implements source.Source.
func (b *Bundle) Describe() *source.Description { return &b.description }

// Files returns the binaries and sources, for module.Options.Sealed.
func (b *Bundle) Files() fs.FS { return b.stored.Files }

// attached is a bundle whose frames have the ids of one set's modules.
type attached struct {
	*Bundle
	frames        []source.Frame
	threads       []profile.Thread
	labelSets     [][]profile.Label // the first is empty
	start, end    uint64
	regions       []*profile.Region // the first is nil
	hasCounts     bool
	hasScheduling bool
}

// Attach adds the bundle's modules to a set that is sealed with its files.
func (b *Bundle) Attach(ctx context.Context, modules *module.Set) (source.Source, error) {
	if err := module.CheckCount(b.description.Header.Name, len(b.stored.Modules)); err != nil {
		return nil, err
	}
	a := &attached{Bundle: b, end: b.stored.Recording.End}
	restored, err := restoreModules(&b.stored.Manifest, modules)
	if err = errors.Join(err, module.CheckSealed(b.Files())); err == nil {
		err = a.restoreFrames(restored)
	}
	if err != nil {
		return nil, format.Damaged(b.description.Header.Name, err)
	}
	for _, t := range b.stored.Threads {
		a.threads = append(a.threads, profile.Thread{PID: t.PID, TID: t.TID, Name: string(t.Name)})
	}
	a.restoreLabels()
	a.restoreRegions(restored)
	return a, a.stored.EachSample(ctx, func(s *format.Sample) error {
		a.hasCounts = a.hasCounts || s.Count != 1
		a.hasScheduling = a.hasScheduling || s.Scheduling != 0
		a.start, a.end = source.Earlier(a.start, realTime(s)), max(a.end, realTime(s))
		return nil
	})
}

func (a *attached) restoreFrames(modules []restoredModule) error {
	a.frames = make([]source.Frame, len(a.stored.Frames))
	for i, frame := range a.stored.Frames {
		in := &modules[frame.Module]
		id := in.ID
		if id == module.StackEnds && !isKnownStackEnd(frame) {
			return errors.New("a stack ends for an unknown reason")
		}
		a.frames[i] = source.Frame{Location: locationOf(frame, id), PC: addr.Runtime(frame.PC)}
		if point, ok := module.PointIndex(addr.Offset(frame.Offset), len(in.points)); ok {
			a.frames[i].Offset = in.points[point]
		}
	}
	return nil
}

func (a *attached) restoreLabels() {
	a.labelSets = make([][]profile.Label, 1+len(a.stored.LabelSets))
	for i, set := range a.stored.LabelSets {
		for _, label := range set {
			a.labelSets[1+i] = append(a.labelSets[1+i], profile.Label{Key: string(label.Key), Value: string(label.Value)})
		}
	}
}

func isKnownStackEnd(frame format.Frame) bool {
	return frame.Offset < uint64(unwind.NumEnds) && unwind.End(frame.Offset).IsMark() && !frame.IsReturn
}

func locationOf(frame format.Frame, in profile.ModuleID) profile.Location {
	return profile.Location{Module: in, Offset: addr.Offset(frame.Offset), IsReturn: frame.IsReturn, IsInferred: frame.IsInferred}
}

func realTime(s *format.Sample) uint64 {
	if !perf.IsRealTime(s.Time) {
		return 0
	}
	return s.Time
}

func memoryOf(s *format.Sample) profile.MemoryAccess {
	return profile.MemoryAccess{Address: addr.Runtime(s.Address), Latency: s.Weight, Source: profile.DataSource(s.DataSource)}
}

func schedulingOf(s *format.Sample) profile.Scheduling {
	if s.Scheduling >= profile.SchedulingKinds {
		return profile.Scheduling{}
	}
	return profile.Scheduling{Kind: profile.SchedulingKind(s.Scheduling), Woken: s.Woken}
}

// isExact also serves the bundles that store only the processor's own flag.
func (b *Bundle) isExact(s *format.Sample) bool {
	sampler := b.description.PerfEvents[s.Sampler]
	return s.Exact || sampler != nil && sampler.IsSynchronous()
}

func (a *attached) Load(ctx context.Context, _ source.LoadOptions) (*profile.Profile, error) {
	p := a.description.NewProfile()
	p.Threads, p.Start, p.End = a.threads, a.start, a.end
	p.Gaps = a.gaps()
	p.Samples = profile.NewSamples(a.stored.SampleCount, slices.ContainsFunc(p.Events, func(e profile.Event) bool { return e.HasMemory }))
	if a.hasCounts {
		p.Samples.Count = make([]uint64, a.stored.SampleCount)
	}
	if len(a.stored.LabelSets) > 0 {
		p.LabelSets = a.labelSets
		p.Samples.Labels = make([]profile.LabelSetID, a.stored.SampleCount)
	}
	if a.hasScheduling {
		p.Samples.Scheduling = make([]profile.Scheduling, a.stored.SampleCount)
	}
	stackOf := a.internStacks(p)
	row, columns := 0, &p.Samples
	err := a.stored.EachSample(ctx, func(s *format.Sample) error {
		columns.Time[row] = realTime(s)
		columns.Period[row] = s.Period
		columns.Stack[row] = stackOf[s.Stack]
		columns.Thread[row] = profile.ThreadID(s.Thread)
		columns.CPU[row] = int16(s.CPU)
		columns.Event[row] = profile.EventID(s.Event)
		columns.Exact[row] = a.isExact(s)
		if columns.Memory != nil {
			columns.Memory[row] = memoryOf(s)
		}
		if columns.Count != nil {
			columns.Count[row] = s.Count
		}
		if columns.Labels != nil {
			columns.Labels[row] = profile.LabelSetID(s.Labels)
		}
		if columns.Scheduling != nil {
			columns.Scheduling[row] = schedulingOf(s)
		}
		p.Events[s.Event].Total.Add(columns.Cost(row))
		row++
		return nil
	})
	if err != nil {
		return nil, err
	}
	return p, nil
}

// internStacks gives the profile its locations and stacks, and returns the id of each stored stack.
// Stacks that differ only in where their modules were loaded become one.
func (a *attached) internStacks(p *profile.Profile) []profile.StackID {
	var locations profile.LocationTable
	stacks := profile.StackTable{Stacks: make([]profile.Stack, 1)}
	stackOf := make([]profile.StackID, len(a.stored.Stacks))
	for id := 1; id < len(stackOf); id++ {
		stack := a.stored.Stacks[id]
		stackOf[id] = stacks.Intern(profile.Stack{Parent: stackOf[stack.Parent], Location: locations.Intern(a.frames[stack.Frame].Location)})
	}
	p.Locations, p.Stacks = locations.Locations, stacks.Stacks
	return stackOf
}

func (a *attached) Stream(ctx context.Context) (source.Stream, error) {
	each := func(visit func(*source.Sample) error) ([]string, error) {
		var sample source.Sample
		var data format.Data
		dataAddress := func() profile.DataAddress { return a.dataAddressOf(data) }
		branches := &storedBranches{frames: a.frames}
		return nil, a.stored.EachSample(ctx, func(s *format.Sample) error {
			a.convert(s, &sample)
			if branches.ends = s.BranchEnds; len(branches.ends) > 0 {
				sample.Branches.Locator = branches
			}
			data = storedData(s)
			sample.Scheduling, sample.DataAddress = schedulingOf(s), dataAddress
			return visit(&sample)
		})
	}
	return source.Stream{Start: a.start, End: a.end, Gaps: a.gaps(), Each: each}, nil
}

func (a *attached) convert(s *format.Sample, to *source.Sample) {
	order := wire.LittleEndian
	if a.description.Header.BigEndian {
		order = wire.BigEndian
	}
	*to = source.Sample{
		Event:    profile.EventID(s.Event),
		Sampler:  profile.EventID(s.Sampler),
		Thread:   a.threads[s.Thread],
		CPU:      s.CPU,
		Exact:    a.isExact(s),
		Time:     s.Time,
		Period:   s.Period,
		Count:    s.Count,
		Labels:   a.labelSets[s.Labels],
		Frames:   to.Frames[:0],
		Memory:   memoryOf(s),
		Branches: source.Branches{Data: s.Branches, Order: order},
	}
	for id := s.Stack; id != 0; id = a.stored.Stacks[id].Parent {
		to.Frames = append(to.Frames, a.frames[a.stored.Stacks[id].Frame])
	}
	if sampler := a.description.PerfEvents[s.Sampler]; sampler != nil && sampler.Format != nil {
		to.Payload = source.Payload{Data: s.Payload, Order: order, Format: sampler.Format}
	}
}

func (a *attached) gaps() (gaps profile.Gaps) {
	for _, gap := range a.stored.Recording.Gaps {
		gaps = append(gaps, profile.Interval(gap))
	}
	return gaps
}
