package explain

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/hotlens/hotlens/internal/profile"
	"github.com/hotlens/hotlens/internal/query"
)

// symbol is the function that the user asked about. One name can mean several.
type symbol struct {
	frames []*query.Frame
	places map[query.Place]bool // those that lie in one of them
}

// findSymbol returns nil for no name. An exact name goes before a shortened one.
func findSymbol(v *query.View, name string) (*symbol, error) {
	if name == "" {
		return nil, nil
	}
	frames, isNamed := v.Frames(), map[*query.Frame]bool{}
	var known []*query.Frame
	for location := range profile.LocationID(len(v.Locations)) {
		for _, f := range frames.At(location) {
			if _, seen := isNamed[f]; !seen {
				isNamed[f], known = false, append(known, f)
			}
		}
	}
	s := &symbol{frames: query.FramesNamed(name, known), places: map[query.Place]bool{}}
	if len(s.frames) == 0 {
		return nil, explainUnknown(name, known)
	}
	for _, f := range s.frames {
		isNamed[f] = true
	}
	for location, place := range v.Places() {
		if slices.ContainsFunc(frames.At(profile.LocationID(location)), func(f *query.Frame) bool { return isNamed[f] }) {
			s.places[place] = true
		}
	}
	return s, nil
}

// narrow keeps the samples whose stacks pass through the symbol, or all if it is nil.
func (s *symbol) narrow(v *query.View) *query.View {
	if s == nil {
		return v
	}
	return v.Through(func(p query.Place) bool { return s.places[p] })
}

func explainUnknown(symbol string, frames []*query.Frame) error {
	var known []string
	for _, f := range frames {
		if f.Kind != query.Unnamed && !f.IsStackEnd() {
			known = append(known, f.Name())
		}
	}
	slices.Sort(known)
	near := query.Suggest(symbol, slices.Compact(known))
	return errors.New(fmt.Sprintf("no sample lies in or under a function named %q", symbol) + cmp.Or(near, "; `hotlens report` lists those that have samples"))
}
