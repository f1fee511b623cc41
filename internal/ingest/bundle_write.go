package ingest

import (
	"io"
	"maps"
	"slices"

	"github.com/hotlens/hotlens/internal/addr"
	"github.com/hotlens/hotlens/internal/bundle"
	"github.com/hotlens/hotlens/internal/disasm"
	"github.com/hotlens/hotlens/internal/dwarf"
	"github.com/hotlens/hotlens/internal/module"
	"github.com/hotlens/hotlens/internal/object"
	"github.com/hotlens/hotlens/internal/parallel"
	"github.com/hotlens/hotlens/internal/profile"
	"github.com/hotlens/hotlens/internal/progress"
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
	for i, name := range slices.Sorted(maps.Keys(files)) {
		options.Progress.Report("Packing files", int64(i), int64(len(files)))
		if err := w.File(name, files[name]); err != nil {
			return err
		}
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

// needsOf lists what annotating every function that a stack passes through takes:
// its module, those that its calls lead to, and its source files.
func needsOf(frames []bundle.Frame, modules *module.Set, withSource bool) []module.Need {
	offsets := make([][]addr.Offset, len(modules.All()))
	for _, frame := range frames {
		offsets[frame.Module] = append(offsets[frame.Module], locationOf(frame, 0).Instruction())
	}
	needs, callees := make([]module.Need, len(offsets)), make([][]*module.Module, len(offsets))
	parallel.Each(len(offsets), func(_, id int) {
		if len(offsets[id]) > 0 {
			slices.Sort(offsets[id])
			needs[id], callees[id] = needOf(modules.All()[id], slices.Compact(offsets[id]), withSource)
		}
	})
	for _, m := range slices.Concat(callees...) {
		needs[m.ID].Module = m
	}
	return slices.DeleteFunc(needs, func(need module.Need) bool { return need.Module == nil })
}

func needOf(m *module.Module, offsets []addr.Offset, withSource bool) (need module.Need, callees []*module.Module) {
	need = module.Need{Module: m, Sources: map[string]addr.ELF{}}
	var chain []dwarf.Frame
	noteSources := func(at addr.ELF) {
		if !withSource {
			return
		}
		chain = m.Frames(chain[:0], at)
		for _, frame := range chain {
			if _, known := need.Sources[frame.File]; !known && frame.File != "" {
				need.Sources[frame.File] = at
			}
		}
	}
	table, functions := m.Symbols(), map[object.SymbolID]bool{}
	var code []disasm.Inst
	for _, offset := range offsets {
		address, found := m.Address(offset)
		if !found {
			continue
		}
		need.Addresses = append(need.Addresses, address)
		noteSources(address)
		id := table.Lookup(address)
		if id == object.NoSymbol || functions[table.Symbols[id].Function] || m.CheckCode(address) != nil {
			continue
		}
		functions[table.Symbols[id].Function], code = true, code[:0]
		for _, r := range table.Ranges(table.Symbols[id].Function) {
			code = m.Decode(code, r, nil)
		}
		for i := range code {
			noteSources(code[i].Addr)
			target, _ := m.TargetOf(code, i)
			for t := &target; t != nil; t = t.Through {
				if t.Module != nil && !slices.Contains(callees, t.Module) {
					callees = append(callees, t.Module)
				}
			}
		}
	}
	return need, callees
}
