package ingest

import (
	"io"
	"maps"
	"slices"

	"github.com/hotlens/hotlens/internal/base/progress"
	"github.com/hotlens/hotlens/internal/binary/module"
	"github.com/hotlens/hotlens/internal/format/bundle"
	"github.com/hotlens/hotlens/internal/profile"
)

// BundleOptions say what goes into a bundle.
type BundleOptions struct {
	Source   bool
	Progress progress.Func
}

// bundler numbers what the samples refer to.
type bundler struct {
	threadIDs map[profile.Thread]uint32
	threads   []bundle.Thread
	frameIDs  map[Frame]profile.LocationID
	frames    []bundle.Frame
	stacks    profile.StackTable // with a frame in place of each location
	last      []stackStep        // the last stack, outermost first; the next usually starts the same way
}

type stackStep struct {
	frame Frame
	stack profile.StackID
}

// WriteBundle writes a source's samples, and the files that its modules answer from.
func WriteBundle(output io.Writer, source Source, modules *module.Set, options BundleOptions) error {
	w, sequence := bundle.NewWriter(output), source.Sequence()
	b := &bundler{threadIDs: map[profile.Thread]uint32{}, frameIDs: map[Frame]profile.LocationID{}}
	options.Progress.Report("Packing samples", 0, 0)
	warnings, err := sequence.Each(func(s *Sample) error {
		stored := b.convert(s)
		return w.Sample(&stored)
	})
	if err != nil {
		return err
	}
	options.Progress.Report("Gathering files", 0, 0)
	files := modules.Seal(needsOf(b.frames, modules, options.Source))
	if err := packFiles(w, files, options.Progress); err != nil {
		return err
	}
	manifest := manifestOf(source.File(), warnings)
	manifest.Threads, manifest.Recording.End = b.threads, sequence.End
	describeModules(manifest, modules)
	stacks := make([]bundle.Stack, len(b.stacks.Stacks))
	for id, stack := range b.stacks.Stacks {
		stacks[id] = bundle.Stack{Parent: uint32(stack.Parent), Frame: uint32(stack.Location)}
	}
	return w.Close(manifest, b.frames, stacks)
}

func packFiles(w *bundle.Writer, files map[string][]byte, report progress.Func) error {
	var done, total int64
	for _, data := range files {
		total += int64(len(data))
	}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		report.Report("Packing files", done, total)
		if err := w.File(name, files[name]); err != nil {
			return err
		}
		done += int64(len(files[name]))
	}
	return nil
}

func (b *bundler) convert(s *Sample) bundle.Sample {
	thread, known := b.threadIDs[s.Thread]
	if !known {
		thread = uint32(len(b.threads))
		b.threadIDs[s.Thread], b.threads = thread, append(b.threads, bundle.Thread{PID: s.Thread.PID, TID: s.Thread.TID, Name: bundle.Text(s.Thread.Name)})
	}
	stack := profile.NoStack
	for depth := range s.Frames {
		frame := s.Frames[len(s.Frames)-1-depth]
		if depth < len(b.last) && b.last[depth].frame == frame {
			stack = b.last[depth].stack
			continue
		}
		id, known := b.frameIDs[frame]
		if !known {
			id = profile.LocationID(len(b.frames))
			b.frameIDs[frame] = id
			b.frames = append(b.frames, bundle.Frame{Module: uint32(frame.Module), IsReturn: frame.IsReturn, Offset: uint64(frame.Offset), PC: uint64(frame.PC)})
		}
		stack = b.stacks.Intern(profile.Stack{Parent: stack, Location: id})
		b.last = append(b.last[:depth], stackStep{frame, stack})
	}
	stored := bundle.Sample{
		Time: s.Time, Period: s.Period, Event: uint32(s.Event.Index), Sampler: uint32(s.Sampler.Index), Thread: thread, Stack: uint32(stack), CPU: s.CPU,
		Exact: s.ExactIP, Address: uint64(s.Address), Weight: s.Weight, DataSource: uint64(s.DataSource), Branches: s.Branches,
	}
	// Other raw data, such as a BPF program's output, is never shown and could be anything.
	if s.Sampler.Format != nil {
		stored.Payload = s.Raw
	}
	return stored
}
