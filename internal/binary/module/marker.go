package module

import "github.com/hotlens/hotlens/internal/format/object"

// AddMarker returns a new module with no code, whose offset 0 is a frame with that name.
func (s *Set) AddMarker(name string) *Module {
	m := s.append(Identity{Kind: Marker, Path: unknownName})
	m.image.Get(func() *image { return &image{symbols: []object.Candidate{{Name: name, Size: 1}}, address: shifted(0)} })
	return m
}
