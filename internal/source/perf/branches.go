package perf

import (
	"github.com/hotlens/hotlens/internal/base/addr"
	"github.com/hotlens/hotlens/internal/profile"
)

// LocateBranch implements source.BranchLocator for the sample that was resolved last.
func (r *resolver) LocateBranch(_ int, from, to addr.Runtime) (profile.Location, profile.Location) {
	return r.locateAnywhere(from), r.locateAnywhere(to)
}

// locateAnywhere finds an address that comes with no CPU mode. One sample's branches can lie on both sides of a system call.
func (r *resolver) locateAnywhere(pc addr.Runtime) profile.Location {
	const upperHalf = 1 << 63 // where every 64-bit kernel lies
	user := r.task.view.at(pc, r.now)
	if user.mapped {
		return user.locate(pc, false)
	}
	// Some recorders map the kernel from address 0, which would claim every stray address.
	if kernel := r.kernel.at(pc, r.now); pc >= upperHalf || kernel.mapped && kernel.end <= upperHalf {
		return kernel.locate(pc, false)
	}
	return user.locate(pc, false)
}
