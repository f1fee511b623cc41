package source

import (
	"github.com/hotlens/hotlens/internal/format/perfdata"
	"github.com/hotlens/hotlens/internal/profile"
)

// Notice is a record of a recording that is no sample. One of Change, Switch and IsExit is set.
type Notice struct {
	Time   uint64
	Thread profile.Thread
	Change *perfdata.Change
	Switch *perfdata.Switch
	IsExit bool
}

// Noticer is a source that still has those records. Only a perf.data recording does.
type Noticer interface {
	// Notices returns them in time order.
	Notices() []Notice
}
