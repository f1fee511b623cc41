package bundle

import (
	"encoding/hex"
	"errors"
	"fmt"
	"slices"

	"github.com/hotlens/hotlens/internal/base/addr"
	"github.com/hotlens/hotlens/internal/binary/module"
	format "github.com/hotlens/hotlens/internal/format/bundle"
)

// kindNames are part of the bundle format.
var kindNames = [...]string{
	module.Unknown: "unknown", module.Binary: "binary", module.VDSO: "vdso", module.JIT: "jit", module.Kernel: "kernel",
	module.KernelModule: "kernel_module", module.Generated: "generated", module.Marker: "stack_end", module.JITDump: "jitdump",
	module.Given: "given",
}

// namedMarker is the kind of a module from module.Set.AddMarker, with its frame's name as its path.
const namedMarker = "marker"

// describeModules lists a set's modules under their own ids, and restoreModules is its reverse.
func describeModules(manifest *format.Manifest, modules *module.Set) {
	// The modules of one process share a slice, so the address of its first element identifies the process.
	processes := map[**module.Module]int{}
	for _, m := range modules.All() {
		described, relations := describeModule(m), m.Relations()
		if process := relations.Process; len(process) > 0 {
			if _, known := processes[&process[0]]; !known {
				processes[&process[0]] = len(manifest.Processes)
				manifest.Processes = append(manifest.Processes, idsOf(process))
			}
			described.Process = new(processes[&process[0]])
		}
		if relations.StandsInFor != nil {
			described.StandsInFor = new(int(relations.StandsInFor.ID))
		}
		manifest.Modules = append(manifest.Modules, described)
	}
}

func idsOf(modules []*module.Module) []int {
	ids := make([]int, len(modules))
	for i, m := range modules {
		ids[i] = int(m.ID)
	}
	return ids
}

func describeModule(m *module.Module) format.Module {
	described := format.Module{
		Kind: kindNames[m.Kind], InKernel: m.InKernel, Path: format.Text(m.Path), BuildID: hex.EncodeToString([]byte(m.BuildID)),
		PID: m.PID, Base: uint64(m.Base), Size: m.Size, Offset: uint64(m.Offset),
		Anchor: format.Text(m.Anchor), Region: format.Text(m.Region), Monotonic: m.Monotonic,
		Namesake: m.Namesake,
	}
	switch {
	case m.Kind == module.Marker && m.ID != module.StackEnds:
		described.Kind, described.Path = namedMarker, format.Text(m.Symbols().Symbols[0].Name)
	case m.Kind == module.Given:
		described.Given = describeGiven(m)
	}
	return described
}

func describeGiven(m *module.Module) *format.Given {
	why := m.WhyOnlyGiven()
	given := &format.Given{Cause: format.Text(why.Cause), Remedy: format.Text(why.Remedy)}
	if why.NeedsFile {
		given.Remedy = "export the bundle again where the binary can be found, since it uses only its own files"
	}
	for _, point := range m.Points() {
		positions := make([]format.Position, len(point))
		for i, p := range point {
			positions[i] = format.Position{Function: format.Text(p.Function), File: format.Text(p.File), Line: p.Line}
		}
		given.Points = append(given.Points, positions)
	}
	return given
}

// restoredModule is a module of the bundle in the set that it is attached to.
type restoredModule struct {
	*module.Module
	// points are the offsets that a given module's points have now. Another input may have added its own first.
	points []addr.Offset
}

func restoreModules(manifest *format.Manifest, modules *module.Set) ([]restoredModule, error) {
	restored := make([]restoredModule, len(manifest.Modules))
	for i := range manifest.Modules {
		var err error
		if restored[i], err = restoreModule(&manifest.Modules[i], modules); err != nil {
			return nil, fmt.Errorf("module %d has %w", i, err)
		}
	}
	processes := make([][]*module.Module, len(manifest.Processes))
	for i, ids := range manifest.Processes {
		for _, id := range ids {
			processes[i] = append(processes[i], restored[id].Module)
		}
	}
	for i, m := range manifest.Modules {
		relations := restored[i].Relations() // another bundle's, if they share the module
		if m.Process != nil && relations.Process == nil {
			relations.Process = processes[*m.Process]
		}
		if m.StandsInFor != nil && restored[*m.StandsInFor].Kind == module.JITDump {
			relations.StandsInFor = restored[*m.StandsInFor].Module
		}
		restored[i].Relate(relations)
	}
	return restored, nil
}

func restoreModule(m *format.Module, modules *module.Set) (restored restoredModule, err error) {
	index := slices.Index(kindNames[:], m.Kind)
	id, err := hex.DecodeString(m.BuildID)
	switch kind := module.Kind(index); {
	case m.Kind == namedMarker:
		restored.Module = modules.AddMarker(string(m.Path))
	case index < 0 || err != nil:
		return restored, errors.New("an unknown kind or a malformed build id")
	case kind == module.Given:
		return restoreGiven(m, string(id), modules)
	case kind == module.Marker:
		restored.Module = modules.At(module.StackEnds)
	case kind == module.Unknown && m.InKernel:
		restored.Module = modules.At(module.UnknownKernel)
	case kind == module.Unknown:
		restored.Module = modules.At(module.UnknownUser)
	default:
		restored.Module = modules.Add(module.Identity{
			Kind: kind, InKernel: m.InKernel, Path: string(m.Path), BuildID: string(id),
			PID: m.PID, Base: addr.Runtime(m.Base), Size: m.Size, Offset: addr.Offset(m.Offset),
			Anchor: string(m.Anchor), Region: string(m.Region), Monotonic: m.Monotonic,
			Namesake: m.Namesake,
		})
	}
	return restored, nil
}

func restoreGiven(m *format.Module, buildID string, modules *module.Set) (restored restoredModule, err error) {
	if m.Given == nil || slices.ContainsFunc(m.Given.Points, func(point []format.Position) bool { return len(point) == 0 }) {
		return restored, errors.New("no points, or a point in no function")
	}
	restored.Module = modules.AddGiven(string(m.Path), buildID, module.WhyGiven{Cause: string(m.Given.Cause), Remedy: string(m.Given.Remedy)})
	var positions []module.Position
	for _, point := range m.Given.Points {
		positions = positions[:0]
		for _, p := range point {
			positions = append(positions, module.Position{Function: string(p.Function), File: string(p.File), Line: p.Line})
		}
		restored.points = append(restored.points, restored.AddPoint(positions))
	}
	return restored, nil
}
