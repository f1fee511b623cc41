package bundle

import (
	"context"
	"io"
	"maps"
	"slices"

	"github.com/hotlens/hotlens/internal/base/progress"
	"github.com/hotlens/hotlens/internal/binary/module"
	format "github.com/hotlens/hotlens/internal/format/bundle"
	"github.com/hotlens/hotlens/internal/profile"
	"github.com/hotlens/hotlens/internal/source"
)

// Options say what goes into a bundle.
type Options struct {
	Source   bool // the source files of the sampled functions
	Progress progress.Func
}

// Write writes a source's samples, and the files that its modules answer from.
func Write(ctx context.Context, output io.Writer, from source.Source, modules *module.Set, options Options) error {
	stream, err := from.Stream(ctx)
	if err != nil {
		return err
	}
	w, t := format.NewWriter(output), newTables()
	options.Progress.Report("Packing samples", 0, 0)
	warnings, err := stream.Each(func(s *source.Sample) error {
		stored := t.store(s)
		return w.Sample(&stored)
	})
	if err != nil {
		return err
	}
	options.Progress.Report("Gathering files", 0, 0)
	files := modules.Seal(t.regions.addNeeds(needsOf(t.frames, modules, options.Source), modules))
	if err := packFiles(ctx, w, files, options.Progress); err != nil {
		return err
	}
	manifest := manifestOf(from.Describe(), warnings)
	manifest.Threads = t.threads
	manifest.LabelSets = t.labelSets
	manifest.Regions = t.regions.stored
	manifest.Recording.End = stream.End
	for _, gap := range stream.Gaps {
		manifest.Recording.Gaps = append(manifest.Recording.Gaps, format.Gap(gap))
	}
	describeModules(manifest, modules)
	return w.Close(manifest, t.frames, t.storedStacks())
}

func packFiles(ctx context.Context, w *format.Writer, files map[string][]byte, report progress.Func) error {
	var done, total int64
	for _, data := range files {
		total += int64(len(data))
	}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if err := ctx.Err(); err != nil {
			return err
		}
		report.Report("Packing files", done, total)
		if err := w.File(name, files[name]); err != nil {
			return err
		}
		done += int64(len(files[name]))
	}
	return nil
}

// tables number the threads, frames and stacks that samples refer to.
type tables struct {
	threadIDs map[profile.Thread]uint32
	threads   []format.Thread
	labelIDs  map[string]uint32
	labelSets [][]format.Label
	regions   regionTable
	frameIDs  map[source.Frame]profile.LocationID
	frames    []format.Frame
	stacks    profile.StackTable // with a frame in place of each location
	last      []stackStep        // the last stack, outermost first; the next usually starts the same way

	located    []source.Located
	branchEnds []uint32
}

type stackStep struct {
	frame source.Frame
	stack profile.StackID
}

func newTables() *tables {
	return &tables{threadIDs: map[profile.Thread]uint32{}, labelIDs: map[string]uint32{}, frameIDs: map[source.Frame]profile.LocationID{}}
}

func (t *tables) store(s *source.Sample) format.Sample {
	return format.Sample{
		Time: s.Time, Period: s.Period, Count: s.Count, Labels: t.labelsID(s.Labels),
		Event: uint32(s.Event), Sampler: uint32(s.Sampler),
		Thread: t.threadID(s.Thread), Stack: uint32(t.stackID(s.Frames)), CPU: s.CPU, Exact: s.Exact,
		Address: uint64(s.Memory.Address), Weight: s.Memory.Latency, DataSource: uint64(s.Memory.Source),
		Branches: s.Branches.Data, BranchEnds: t.branchFrames(s.Branches), Payload: s.Payload.Data,
		Scheduling: uint8(s.Scheduling.Kind), Woken: s.Scheduling.Woken, Data: t.regions.store(s),
	}
}

func (t *tables) threadID(thread profile.Thread) uint32 {
	id, known := t.threadIDs[thread]
	if !known {
		id = uint32(len(t.threads))
		t.threadIDs[thread] = id
		t.threads = append(t.threads, format.Thread{PID: thread.PID, TID: thread.TID, Name: format.Text(thread.Name)})
	}
	return id
}

func (t *tables) labelsID(labels []profile.Label) uint32 {
	if len(labels) == 0 {
		return 0
	}
	key := source.LabelsKey(labels)
	if t.labelIDs[key] == 0 {
		set := make([]format.Label, len(labels))
		for i, label := range labels {
			set[i] = format.Label{Key: format.Text(label.Key), Value: format.Text(label.Value)}
		}
		t.labelSets = append(t.labelSets, set)
		t.labelIDs[key] = uint32(len(t.labelSets))
	}
	return t.labelIDs[key]
}

func (t *tables) stackID(frames []source.Frame) profile.StackID {
	stack := profile.NoStack
	for depth := range frames {
		frame := frames[len(frames)-1-depth]
		if depth < len(t.last) && t.last[depth].frame == frame {
			stack = t.last[depth].stack
			continue
		}
		stack = t.stacks.Intern(profile.Stack{Parent: stack, Location: t.frameID(frame)})
		t.last = append(t.last[:depth], stackStep{frame, stack})
	}
	return stack
}

func (t *tables) frameID(frame source.Frame) profile.LocationID {
	id, known := t.frameIDs[frame]
	if !known {
		id = profile.LocationID(len(t.frames))
		t.frameIDs[frame] = id
		t.frames = append(t.frames, format.Frame{
			Module: uint32(frame.Module), IsReturn: frame.IsReturn, IsInferred: frame.IsInferred,
			Offset: uint64(frame.Offset), PC: uint64(frame.PC),
		})
	}
	return id
}

func (t *tables) storedStacks() []format.Stack {
	stacks := make([]format.Stack, len(t.stacks.Stacks))
	for id, stack := range t.stacks.Stacks {
		stacks[id] = format.Stack{Parent: uint32(stack.Parent), Frame: uint32(stack.Location)}
	}
	return stacks
}
