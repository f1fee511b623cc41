package perf

import (
	"context"
	"slices"
	"sort"

	"github.com/hotlens/hotlens/internal/base/addr"
	"github.com/hotlens/hotlens/internal/base/parallel"
	"github.com/hotlens/hotlens/internal/binary/module"
	"github.com/hotlens/hotlens/internal/format/perfdata"
	"github.com/hotlens/hotlens/internal/machine/arch"
	"github.com/hotlens/hotlens/internal/profile"
	"github.com/hotlens/hotlens/internal/source/perf/operand"
)

// DataAddresses implements source.Addresser. It reads the batches as Load does, but walks no stack.
func (r *Recording) DataAddresses(ctx context.Context) ([]profile.DataAddress, error) {
	batches, _, _ := r.plan()
	found := make([][]profile.DataAddress, len(batches))
	groups := r.groupByBlock(batches)
	finders := make([]*addressFinder, parallel.Workers(len(groups)))
	for i := range finders {
		finders[i] = r.newAddressFinder()
	}
	parallel.EachOn(len(finders), len(groups), func(worker, group int) {
		if ctx.Err() != nil {
			return
		}
		for _, i := range groups[group].batches {
			found[i] = finders[worker].findAll(&batches[i])
		}
		groups[group].release(finders[worker].window)
	})
	return slices.Concat(found...), ctx.Err()
}

// addressFinder works out the data addresses of samples. Each worker has its own.
type addressFinder struct {
	*resolver
	recording *Recording
	operands  operand.Finder
	images    map[imagesKey][]image
	goModules map[profile.ModuleID]bool
	stack     *profile.Region
	// The data mappings of the last sample's process.
	data view
}

func (r *Recording) newAddressFinder() *addressFinder {
	return &addressFinder{
		resolver: newResolver(r.history, r.machine), recording: r,
		images: map[imagesKey][]image{}, goModules: map[profile.ModuleID]bool{},
		stack: &profile.Region{Kind: profile.StackRegion, Name: stackName},
	}
}

func (f *addressFinder) findAll(b *batch) []profile.DataAddress {
	found := make([]profile.DataAddress, 0, b.rows.Count)
	var s perfdata.Sample
	for i := range b.waits {
		if f.recording.waits.read(&b.waits[i], f.window, &s) {
			found = append(found, f.find(&s))
		}
	}
	if b.waits == nil {
		reader := f.window.Samples(b.block)
		for len(found) < b.rows.Count && reader.Next(&s) {
			found = append(found, f.find(&s))
		}
	}
	return found
}

func (f *addressFinder) find(s *perfdata.Sample) profile.DataAddress {
	if s.Address == 0 && len(s.Registers) == 0 {
		return profile.DataAddress{}
	}
	f.begin(s)
	hasRegisters := len(s.Registers) > 0 && f.loadRegisters(s)
	var data profile.DataAddress
	switch {
	case s.Event == f.recording.waits.event:
		if hasRegisters {
			data = f.firstArgument()
		}
	case s.Address != 0:
		data = f.givenAddress(s)
	case hasRegisters && f.isMomentOfRegisters(s):
		data = f.computedAddress(s)
	}
	if data.Use != 0 && data.Region == nil {
		data.Region = f.regionAt(s, data.Address, hasRegisters)
	}
	if data.Use == profile.Passed && data.Region == nil && data.Address < lowestAddress {
		return profile.DataAddress{} // a number, such as that of a file
	}
	return data
}

// lowestAddress is the usual value of vm.mmap_min_addr.
const lowestAddress = 1 << 16

// firstArgument reads the register that a system call has its first argument in until it returns.
func (f *addressFinder) firstArgument() profile.DataAddress {
	spec := f.registers.Arch()
	if spec == nil || spec.Code == nil {
		return profile.DataAddress{}
	}
	// On x86-64 and arm64, that is also the first argument of a function.
	value, ok := f.registers.Get(int(spec.C.Arguments[0]))
	if !ok {
		return profile.DataAddress{}
	}
	return profile.DataAddress{Address: addr.Runtime(value), Use: profile.Passed}
}

// isMomentOfRegisters reports whether the registers are those that the sampled instruction saw.
// A precise event notes its address some instructions before the interrupt that saves them.
func (f *addressFinder) isMomentOfRegisters(s *perfdata.Sample) bool {
	return s.Mode == perfdata.ModeUser && !s.ExactIP && s.Sampler.Precision() == 0 && f.registers.PC() == s.IP
}

// operandAt returns the access that a sample belongs to, or nil.
func (f *addressFinder) operandAt(s *perfdata.Sample) (found *operand.Operand, bias addr.Runtime) {
	if s.Mode != perfdata.ModeUser {
		return nil, 0
	}
	in := f.task.view.at(s.IP, f.now)
	m := f.history.modules.At(in.module)
	at, ok := m.Address(in.locate(s.IP, false).Offset)
	if !in.mapped || !ok {
		return nil, 0
	}
	return f.operands.Find(m, at, isExact(s)), s.IP - addr.Runtime(at)
}

// givenAddress takes the address that the processor or the kernel gave.
func (f *addressFinder) givenAddress(s *perfdata.Sample) profile.DataAddress {
	data := profile.DataAddress{Address: s.Address, Use: profile.DataSource(s.DataSource).Use()}
	if !isExact(s) {
		return data
	}
	if found, _ := f.operandAt(s); found != nil {
		data.Size = found.Size
		data.Use |= found.Use
	}
	return data
}

func (f *addressFinder) computedAddress(s *perfdata.Sample) profile.DataAddress {
	found, bias := f.operandAt(s)
	if found == nil {
		return profile.DataAddress{}
	}
	address, ok := found.Address(bias, func(r arch.Reg) (uint64, bool) { return f.registers.Get(int(r)) })
	if !ok {
		return profile.DataAddress{}
	}
	data := profile.DataAddress{Address: address, Size: found.Size, Use: found.Use}
	if found.OnStack {
		data.Region = f.stack
	}
	if f.isInGo() {
		g, _ := f.registers.Get(int(f.registers.Arch().GoRuntime.Goroutine))
		data.Goroutine = uint32(g >> 3) // its descriptor is aligned, and two that are 32 GiB apart are rare
	}
	return data
}

// isInGo reports whether the sample in hand, whose registers are loaded, is in a Go program.
func (f *addressFinder) isInGo() bool {
	id := f.task.view.at(f.registers.PC(), f.now).module
	isGo, known := f.goModules[id]
	if !known {
		isGo = f.history.modules.At(id).IsGo()
		f.goModules[id] = isGo
	}
	return isGo
}

func (f *addressFinder) regionAt(s *perfdata.Sample, address addr.Runtime, hasRegisters bool) *profile.Region {
	if region := f.imageAt(address); region != nil {
		return region
	}
	spaces := f.recording.dataSpaces()
	if current, _, _ := spaces.processes[s.PID].at(f.now); f.data.space != current {
		f.data = view{space: current}
	}
	in := f.data.at(address, f.now)
	if !in.mapped {
		return nil
	}
	region := spaces.regions[in.module]
	if region.Kind == profile.AnonymousRegion && hasRegisters && f.isInOwnStack(address, in) {
		return f.stack
	}
	return region
}

// isInOwnStack finds a thread's stack, which to the kernel is memory like any other.
func (f *addressFinder) isInOwnStack(address addr.Runtime, in *region) bool {
	sp, _ := f.registers.Get(int(f.registers.Arch().StackPointer))
	const redZone = 128 // the bytes below the stack pointer that a function may use on x86-64
	if address+redZone < addr.Runtime(sp) || !in.holds(addr.Runtime(sp), f.now) {
		return false
	}
	return !f.isInGo() // Go keeps its stacks among the objects of its heap
}

// image is where the segments of a binary lie. They include the variables
// that start as zeros, for which the kernel reports only anonymous memory.
type image struct {
	start, end addr.Runtime
	region     *profile.Region
}

type imagesKey struct {
	space *space
	count int // of its own mappings that had been made
}

// imageAt returns the region of the binary that holds an address, or nil.
func (f *addressFinder) imageAt(address addr.Runtime) *profile.Region {
	s := f.task.space
	if s == nil {
		return nil
	}
	key := imagesKey{s, sort.Search(len(s.mappings), func(i int) bool { return s.mappings[i].since > f.now })}
	images, known := f.images[key]
	if !known {
		images = f.listImages(s)
		const mostRemembered = 256 // a JIT makes mappings without end
		if len(f.images) == mostRemembered {
			clear(f.images)
		}
		f.images[key] = images
	}
	for _, i := range images {
		if i.start <= address && address < i.end {
			return i.region
		}
	}
	return nil
}

// listImages returns the binaries that a process has mapped by now, the latest first.
func (f *addressFinder) listImages(s *space) (images []image) {
	time := f.now
	for depth := 0; s != nil && depth <= maxAncestors; depth++ {
		for _, m := range slices.Backward(s.mappings) {
			binary := f.history.modules.At(m.module)
			if m.since > time || binary.Kind != module.Binary || binary.IsInjected() {
				continue
			}
			if extent, mapped, ok := binary.Extent(m.offset); ok {
				base := m.start - addr.Runtime(mapped)
				region := &profile.Region{Kind: profile.ImageRegion, Name: binary.Path, Module: binary.ID, Base: base}
				images = append(images, image{base + addr.Runtime(extent.Start), base + addr.Runtime(extent.End), region})
			}
		}
		time, s = s.forkedAt, s.parent
	}
	return images
}
