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

func loadMarkers() *contents {
	found := &contents{address: shifted(0)}
	for end := unwind.Cut; end.IsMark(); end++ {
		found.symbols = append(found.symbols, object.Candidate{Name: end.Name(), Start: addr.ELF(end), Size: 1})
	}
	return found
}
