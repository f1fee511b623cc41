package bundle

import (
	"encoding/hex"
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
}

// namedMarker is the kind of a module from module.Set.AddMarker, with its frame's name as its path.
const namedMarker = "marker"

// describeModules lists a set's modules under their own ids, and restoreModules is its reverse.
func describeModules(manifest *format.Manifest, modules *module.Set) {
	processes := map[**module.Module]int{} // modules of one process share a slice
	for _, m := range modules.All() {
		described := format.Module{
			Kind: kindNames[m.Kind], InKernel: m.InKernel, Path: format.Text(m.Path), BuildID: hex.EncodeToString([]byte(m.BuildID)), PID: m.PID,
			Base: uint64(m.Base), Size: m.Size, Offset: uint64(m.Offset), Anchor: format.Text(m.Anchor), Region: format.Text(m.Region), Monotonic: m.Monotonic,
		}
		if m.Kind == module.Marker && m.ID != module.StackEnds {
			described.Kind, described.Path = namedMarker, format.Text(m.Symbols().Symbols[0].Name)
		}
		relations := m.Relations()
		if process := relations.Process; len(process) > 0 {
			if _, known := processes[&process[0]]; !known {
				ids := make([]int, len(process))
				for i, member := range process {
					ids[i] = int(member.ID)
				}
				processes[&process[0]], manifest.Processes = len(manifest.Processes), append(manifest.Processes, ids)
			}
			described.Process = new(processes[&process[0]])
		}
		if relations.StandsInFor != nil {
			described.StandsInFor = new(int(relations.StandsInFor.ID))
		}
		manifest.Modules = append(manifest.Modules, described)
	}
}

func restoreModules(manifest *format.Manifest, modules *module.Set) ([]*module.Module, error) {
	restored := make([]*module.Module, len(manifest.Modules))
	for i, m := range manifest.Modules {
		kind := slices.Index(kindNames[:], m.Kind)
		id, err := hex.DecodeString(m.BuildID)
		switch {
		case m.Kind == namedMarker:
			restored[i] = modules.AddMarker(string(m.Path))
		case kind < 0 || err != nil:
			return nil, fmt.Errorf("module %d has an unknown kind or a malformed build id", i)
		case module.Kind(kind) == module.Marker:
			restored[i] = modules.At(module.StackEnds)
		case module.Kind(kind) == module.Unknown && m.InKernel:
			restored[i] = modules.At(module.UnknownKernel)
		case module.Kind(kind) == module.Unknown:
			restored[i] = modules.At(module.UnknownUser)
		default:
			restored[i] = modules.Add(module.Identity{
				Kind: module.Kind(kind), InKernel: m.InKernel, Path: string(m.Path), BuildID: string(id), PID: m.PID,
				Base: addr.Runtime(m.Base), Size: m.Size, Offset: addr.Offset(m.Offset), Anchor: string(m.Anchor), Region: string(m.Region), Monotonic: m.Monotonic,
			})
		}
	}
	processes := make([][]*module.Module, len(manifest.Processes))
	for i, ids := range manifest.Processes {
		for _, id := range ids {
			processes[i] = append(processes[i], restored[id])
		}
	}
	for i, m := range manifest.Modules {
		relations := restored[i].Relations() // another bundle's, if they share the module
		if m.Process != nil && relations.Process == nil {
			relations.Process = processes[*m.Process]
		}
		if m.StandsInFor != nil && restored[*m.StandsInFor].Kind == module.JITDump {
			relations.StandsInFor = restored[*m.StandsInFor]
		}
		restored[i].Relate(relations)
	}
	return restored, nil
}
