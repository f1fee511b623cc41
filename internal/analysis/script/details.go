package script

import (
	"slices"
	"strings"

	"github.com/hotlens/hotlens/internal/base/addr"
	"github.com/hotlens/hotlens/internal/binary/module"
	"github.com/hotlens/hotlens/internal/format/object"
	"github.com/hotlens/hotlens/internal/format/perfdata"
	"github.com/hotlens/hotlens/internal/profile"
	"github.com/hotlens/hotlens/internal/query"
	"github.com/hotlens/hotlens/internal/source"
)

// Code is the instruction that a sample landed on. What cannot be read is empty.
type Code struct {
	Bytes []byte
	File  string
	Line  int
	Text  string // of the source line
}

func readCode(place query.Place) *Code {
	code, m := &Code{}, place.Module
	if !place.Found {
		return code
	}
	const longestInstruction = 15
	if m.CheckCode(place.Address) == nil {
		if decoded := m.Decode(nil, addr.Range{Start: place.Address, End: place.Address + longestInstruction}, nil); len(decoded) > 0 {
			code.Bytes = slices.Clone(m.Code(place.Address, int(decoded[0].Size)))
		}
	}
	if file, line, _ := m.Line(place.Address); file != "" {
		if text := m.Source(file, place.Address); text != nil && line >= 1 && line <= len(text.Lines) {
			code.File, code.Line, code.Text = strings.Clone(file), line, text.Lines[line-1]
		}
	}
	return code
}

// NamedBranch is a branch record with the symbols of its ends.
type NamedBranch struct {
	profile.Branch
	Source, Target BranchEnd
}

// BranchEnd is an offset in a symbol. Frame is nil if there is none.
type BranchEnd struct {
	Frame  *query.Frame
	Offset uint64
}

func nameBranches(dst []NamedBranch, branches source.Branches, modules *module.Set, namer *query.Namer) ([]NamedBranch, error) {
	if len(branches.Data) == 0 {
		return dst, nil
	}
	if branches.Locator == nil {
		return nil, source.ErrUnplacedBranches
	}
	name := func(location profile.Location) BranchEnd {
		place := query.PlaceOf(modules, location)
		if place.Symbol == object.NoSymbol {
			return BranchEnd{}
		}
		frame := namer.SymbolFrame(place.Module, place.Symbol)
		return BranchEnd{frame, uint64(place.Address - frame.Address)}
	}
	for _, branch := range branches.AppendLocated(nil) {
		dst = append(dst, NamedBranch{branch.Branch, name(branch.Source), name(branch.Target)})
	}
	return dst, nil
}

// Notices says which records other than samples to give, and takes them.
type Notices struct {
	Mappings, Tasks, Switches bool
	Visit                     func(*source.Notice) error
}

func (n *Notices) areWanted() bool { return n.Mappings || n.Tasks || n.Switches }

func (n *Notices) wants(notice *source.Notice) bool {
	switch {
	case notice.Switch != nil:
		return n.Switches
	case notice.IsExit:
		return n.Tasks
	case notice.Change.Kind == perfdata.Mapped:
		return n.Mappings
	}
	return n.Tasks && notice.Change.Kind != perfdata.KernelSymbol
}

// noticeQueue hands out the notices between the samples.
type noticeQueue struct {
	*Notices
	pending []source.Notice
	view    *query.Stream
}

func (q *noticeQueue) giveUpTo(time uint64) error {
	for ; len(q.pending) > 0 && q.pending[0].Time <= time; q.pending = q.pending[1:] {
		if notice := &q.pending[0]; q.wants(notice) && q.view.AllowsThread(notice.Thread) {
			if err := q.Visit(notice); err != nil {
				return err
			}
		}
	}
	return nil
}
