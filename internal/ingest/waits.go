package ingest

import (
	"github.com/hotlens/hotlens/internal/module"
	"github.com/hotlens/hotlens/internal/perfdata"
)

// addWaitFrames makes the frames that stand in for the stack of a wait that has none.
func (h *history) addWaitFrames() {
	if h.file.WaitsEnd == 0 {
		return
	}
	add := func(cause perfdata.WaitCause, name string) {
		h.waitFrames[cause] = h.modules.Add(module.Identity{Kind: module.Generated, Path: name, Size: 1}).ID
	}
	add(perfdata.Blocked, "[blocked, no stack]")
	add(perfdata.Preempted, "[preempted, no stack]")
}
