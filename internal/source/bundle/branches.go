package bundle

import (
	"github.com/hotlens/hotlens/internal/base/addr"
	"github.com/hotlens/hotlens/internal/profile"
	"github.com/hotlens/hotlens/internal/source"
)

// branchFrames numbers both ends of each branch. The list is valid until the next call.
func (t *tables) branchFrames(branches source.Branches) []uint32 {
	if branches.Locator == nil {
		return nil
	}
	t.branchEnds = t.branchEnds[:0]
	t.located = branches.AppendLocated(t.located[:0])
	for _, branch := range t.located {
		from := t.frameID(source.Frame{Location: branch.Source, PC: branch.From})
		to := t.frameID(source.Frame{Location: branch.Target, PC: branch.To})
		t.branchEnds = append(t.branchEnds, uint32(from), uint32(to))
	}
	return t.branchEnds
}

// storedBranches is a source.BranchLocator for one stored sample.
type storedBranches struct {
	frames []source.Frame
	ends   []uint32
}

func (b *storedBranches) LocateBranch(index int, _, _ addr.Runtime) (from, to profile.Location) {
	return b.frames[b.ends[2*index]].Location, b.frames[b.ends[2*index+1]].Location
}
