package pprof

import (
	"cmp"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"

	proto "github.com/google/pprof/profile"

	"github.com/hotlens/hotlens/internal/base/addr"
	"github.com/hotlens/hotlens/internal/base/parallel"
	"github.com/hotlens/hotlens/internal/base/symname"
	"github.com/hotlens/hotlens/internal/binary/module"
	"github.com/hotlens/hotlens/internal/format/object"
	"github.com/hotlens/hotlens/internal/profile"
	"github.com/hotlens/hotlens/internal/source"
)

// stackReader turns the locations of samples into stacks.
type stackReader struct {
	modules   *module.Set
	summed    *source.Summed
	positions []module.Position
	moduleOf  map[*proto.Mapping]*module.Module // also for nil, which is the mapping of a location with none
	locations []*proto.Location
	landings  []source.Frame // by location
	// known has two entries for each location: where a sample landed, and as a caller. Each is an id plus 1, or 0.
	known [][2]profile.LocationID
}

func newStackReader(p *proto.Profile, modules *module.Set, summed *source.Summed) *stackReader {
	r := &stackReader{modules: modules, summed: summed, moduleOf: map[*proto.Mapping]*module.Module{}, known: make([][2]profile.LocationID, len(p.Location))}
	r.locations, r.landings = p.Location, make([]source.Frame, len(p.Location))
	byMapping := map[*proto.Mapping][]*proto.Location{}
	for i, location := range p.Location {
		location.ID = uint64(i) // the file's own can be any numbers, and are no longer needed
		byMapping[location.Mapping] = append(byMapping[location.Mapping], location)
	}
	var process []*module.Module
	for _, mapping := range append(slices.Clip(p.Mapping), nil) {
		if locations := byMapping[mapping]; len(locations) > 0 {
			m := r.chooseModule(p, cmp.Or(mapping, &proto.Mapping{}), locations)
			if m.Kind == module.Given {
				m.ExpectPoints(len(locations))
			}
			r.moduleOf[mapping], process = m, append(process, m)
		}
	}
	modules.Link(process)
	return r
}

// prepare returns the indexes of all samples' locations, one sample after another. Meanwhile it names the
// locations that no binary will. Each of the two is mostly waiting for memory, so they go well side by side.
func (r *stackReader) prepare(samples []*proto.Sample) (indexes []uint32) {
	parallel.Do(
		func() {
			count := 0
			for _, sample := range samples {
				count += len(sample.Location)
			}
			indexes = make([]uint32, 0, count)
			for _, sample := range samples {
				for _, location := range sample.Location {
					indexes = append(indexes, uint32(location.ID))
				}
			}
		},
		func() {
			for i, location := range r.locations {
				r.landings[i] = r.landingAt(location)
			}
		},
	)
	return indexes
}

// read takes the indexes of a sample's locations.
func (r *stackReader) read(indexes []uint32) profile.StackID {
	stack := profile.NoStack
	for depth, index := range slices.Backward(indexes) {
		known := &r.known[index][min(depth, 1)]
		if *known == 0 {
			frame := r.landings[index]
			if depth > 0 && r.modules.At(frame.Module).Kind != module.Given {
				// A caller's address lies within its call, so the byte after it serves as a return address.
				frame.Offset++
				frame.IsReturn = true
			}
			*known = 1 + r.summed.Location(frame)
		}
		stack = r.summed.Call(stack, *known-1)
	}
	if stack == profile.NoStack {
		m := r.modules.AddGiven("", "", noBinaryNamed())
		location := profile.Location{Module: m.ID, Offset: m.AddPoint([]module.Position{{Function: source.NoStackName}})}
		stack = r.summed.Call(stack, r.summed.Location(source.Frame{Location: location}))
	}
	return stack
}

// landingAt returns the frame of a sample that landed at a location.
func (r *stackReader) landingAt(location *proto.Location) source.Frame {
	m := r.moduleOf[location.Mapping]
	frame := source.Frame{Location: profile.Location{Module: m.ID, Offset: addr.Offset(location.Address)}, PC: addr.Runtime(location.Address)}
	if m.Kind == module.Given {
		if r.positions = appendPositions(r.positions[:0], location); len(r.positions) > 0 {
			frame.Offset = m.AddPoint(r.positions)
		}
		return frame
	}
	frame.Offset = fileOffset(location)
	return frame
}

func fileOffset(l *proto.Location) addr.Offset {
	return addr.Offset(l.Address - l.Mapping.Start + l.Mapping.Offset)
}

func isNamed(line proto.Line) bool {
	return line.Function != nil && (line.Function.Name != "" || line.Function.SystemName != "")
}

func appendPositions(positions []module.Position, location *proto.Location) []module.Position {
	for _, line := range location.Line {
		if f := line.Function; isNamed(line) {
			positions = append(positions, module.Position{Function: cmp.Or(f.Name, f.SystemName), File: f.Filename, Line: int(max(0, line.Line))})
		}
	}
	return positions
}

func noBinaryNamed() module.WhyGiven {
	return module.WhyGiven{Cause: "the profile does not say which binary that code is in", Remedy: "record the program with `hotlens record`"}
}

// chooseModule prefers a mapping's binary, which also has instructions and types. It falls back
// on the profile's own names wherever the binary could give other or fewer ones.
func (r *stackReader) chooseModule(p *proto.Profile, mapping *proto.Mapping, locations []*proto.Location) *module.Module {
	buildID, err := hex.DecodeString(mapping.BuildID)
	if err != nil {
		buildID = nil // such as the id of Go's own linker, which is not the ELF note
	}
	given := func(why module.WhyGiven) *module.Module {
		return r.modules.AddGiven(mapping.File, string(buildID), why)
	}
	identity := module.IdentifyUser(mapping.File, 0)
	if identity.Kind != module.Binary || strings.HasPrefix(mapping.File, "[") {
		return given(noBinaryNamed())
	}
	named := slices.DeleteFunc(slices.Clone(locations), func(l *proto.Location) bool { return !slices.ContainsFunc(l.Line, isNamed) })
	if len(named) > 0 && !samplesInstructions(p) {
		return given(module.WhyGiven{
			Cause:  fmt.Sprintf("a profile of %s measures calls, and not instructions that ran", p.PeriodType.Type),
			Remedy: "take a CPU profile",
		})
	}
	identity.BuildID = string(buildID)
	identity.Base, identity.Size, identity.Offset = addr.Runtime(mapping.Start), mapping.Limit-mapping.Start, addr.Offset(mapping.Offset)
	binary := r.modules.Add(identity)
	switch {
	case len(named) == 0:
		return binary
	case binary.Problem() != nil:
		return given(module.WhyGiven{Cause: binary.Problem().Cause, Remedy: binary.Problem().Remedy, NeedsFile: true})
	case !agrees(binary, named):
		return given(module.WhyGiven{
			NeedsFile: true,
			Cause:     binary.FoundAt() + " does not have the functions and lines that the profile gives for its addresses",
			Remedy:    "name the folder of the build that was profiled, with its symbols, with --search-path",
		})
	}
	return binary
}

// samplesInstructions tells a profile that interrupts a program from one that notes certain calls.
func samplesInstructions(p *proto.Profile) bool {
	notesCalls := []string{"space", "contentions", "goroutine", "goroutineleak", "threadcreate", "wallclock"}
	return p.PeriodType == nil || !slices.Contains(notesCalls, p.PeriodType.Type)
}

// agrees reports whether a binary names the locations as the profile does.
func agrees(binary *module.Module, locations []*proto.Location) bool {
	// With a build id the file is the right one, and this only asks whether it has been stripped. Without
	// one, lines must agree too, since a small change moves no function. Some locations always
	// differ: a function can have several names, and Go splits one in which it inlined a recursive call.
	const leastPercent = 95
	isSameBuild, hasLines := binary.BuildID != "", binary.HasLines()
	agreeing := 0
	for _, location := range locations {
		address, ok := binary.Address(fileOffset(location))
		if !ok || !hasFunction(binary, address, location) {
			continue
		}
		switch given := int(location.Line[0].Line); {
		case given == 0 || isSameBuild && hasLines:
			agreeing++
		case hasLines:
			if _, line, _ := binary.Line(address); line == given {
				agreeing++
			}
		}
	}
	return 100*agreeing >= leastPercent*len(locations)
}

func hasFunction(binary *module.Module, address addr.ELF, location *proto.Location) bool {
	table := binary.Symbols()
	id, given := table.Lookup(address), location.Line[len(location.Line)-1].Function
	if id == object.NoSymbol || given == nil {
		return false
	}
	linked := table.Symbols[table.Symbols[id].Function].Name
	// Go's runtime omits the suffix of an assembly function, and its older versions the arguments of a generic one.
	stem := func(name string) string {
		name, _, _ = strings.Cut(strings.TrimSuffix(name, ".abi0"), "[")
		return name
	}
	return linked == given.SystemName || stem(linked) == stem(given.Name) || symname.Demangle(linked) == given.Name
}
