package repair

import (
	"github.com/hotlens/hotlens/internal/base/shared"
	"github.com/hotlens/hotlens/internal/binary/module"
	"github.com/hotlens/hotlens/internal/binary/unwind"
	"github.com/hotlens/hotlens/internal/profile"
)

// Code is what has been learnt of a recording's binaries. All of its repairers share it.
type Code struct {
	modules  *module.Set
	pages    shared.Map[pageKey, *linkagePage]
	bare     shared.Map[profile.Location, unwind.Linkage] // where there is no call frame information
	bodies   shared.Map[function, *body]
	direct   shared.Map[function, []directCall]
	named    shared.Map[nameKey, function]
	ends     shared.Map[endKey, naturalEnd]
	restored shared.Map[restoredKey, joint]
}

// NewCode knows nothing yet, and opens nothing.
func NewCode(modules *module.Set) *Code { return &Code{modules: modules} }
