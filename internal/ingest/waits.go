package ingest

import "github.com/hotlens/hotlens/internal/format/perfdata"

// addWaitFrames makes the frames that stand in for the stack of a wait that has none.
func (h *history) addWaitFrames() {
	if h.file.WaitsEnd == 0 {
		return
	}
	h.waitFrames[perfdata.Blocked] = h.modules.AddMarker("[blocked, no stack]").ID
	h.waitFrames[perfdata.Preempted] = h.modules.AddMarker("[preempted, no stack]").ID
}
