package module

import (
	"github.com/hotlens/hotlens/internal/base/addr"
	"github.com/hotlens/hotlens/internal/binary/finder"
	"github.com/hotlens/hotlens/internal/binary/unwind"
	"github.com/hotlens/hotlens/internal/format/object"
)

// AddMarker returns a new module with no code, whose offset 0 is a frame with that name.
func (s *Set) AddMarker(name string) *Module {
	m := s.append(Identity{Kind: Marker, Path: finder.UnknownName})
	m.contents.Get(func() *contents {
		return &contents{symbols: []object.Candidate{{Name: name, Size: 1}}, address: shifted(0)}
	})
	return m
}

// StackEndName names the root that a stack gets when it ends for that reason.
func StackEndName(end unwind.End) string {
	switch end {
	case unwind.Cut:
		return "[cut stack]"
	case unwind.MissingBinary:
		return "[cut stack: missing binary]"
	case unwind.NoUnwindInfo:
		return "[cut stack: no unwind info]"
	}
	return "[cut stack: bad frame]"
}

func loadMarkers() *contents {
	found := &contents{address: shifted(0)}
	for end := unwind.Cut; end <= unwind.BadFrame; end++ {
		found.symbols = append(found.symbols, object.Candidate{Name: StackEndName(end), Start: addr.ELF(end), Size: 1})
	}
	return found
}
