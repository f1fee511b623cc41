package web

import (
	"errors"
	"fmt"
	"hash/fnv"
	"strconv"
	"strings"
	"sync"

	"github.com/hotlens/hotlens/internal/analysis/listing"
	"github.com/hotlens/hotlens/internal/base/addr"
	"github.com/hotlens/hotlens/internal/binary/module"
	"github.com/hotlens/hotlens/internal/query"
	"github.com/hotlens/hotlens/internal/ui/plain"
)

// frame is a function, or something else that a stack passes through.
type frame struct {
	// ID names it in addresses, and is the same in every run on one recording.
	ID     string `json:"id"`
	Name   string `json:"name"`
	DSO    string `json:"dso"`
	Kind   string `json:"kind" ts:"'function' | 'label' | 'cold' | 'inlined' | 'unnamed' | 'end'"`
	Kernel bool   `json:"kernel,omitempty"`
	// IsGiven tells that a profile names it, but that its instructions cannot be had.
	IsGiven bool `json:"is_given,omitempty"`
}

// frameIDs finds frames again by the ids that the page was given.
type frameIDs struct{ known sync.Map }

func (ids *frameIDs) describe(f *query.Frame) frame {
	id := idOf(f)
	if f.Kind == query.Source {
		ids.known.LoadOrStore(id, f)
	}
	return frame{id, nameOf(f), plain.String(f.Module.Name), kindOf(f), f.Module.InKernel, f.Module.WhyOnlyGiven() != nil}
}

// nameOf is the name that a terminal shows: one line, that cannot reorder the text around it.
func nameOf(f *query.Frame) string { return plain.String(f.GroupName()) }

func kindOf(f *query.Frame) string {
	if f.IsStackEnd() {
		return "end"
	}
	return [...]string{query.Function: "function", query.Label: "label", query.ColdPart: "cold", query.Source: "inlined", query.Unnamed: "unnamed"}[f.Kind]
}

// hashed returns a short text that stands for some values.
func hashed(values ...any) string {
	hash := fnv.New64a()
	fmt.Fprintln(hash, values...)
	return strconv.FormatUint(hash.Sum64(), 36)
}

// idOf gives MODULE-ADDRESS for a symbol, MODULE-iHASH for a source function and MODULE-u for unnamed code.
func idOf(f *query.Frame) string {
	switch f.Kind {
	case query.Unnamed:
		return fmt.Sprintf("%d-u", f.Module.ID)
	case query.Source:
		return fmt.Sprintf("%d-i%s", f.Module.ID, hashed(f.Linked, f.DeclaredIn+f.DeclaredWhere, f.DeclaredAt))
	}
	return idAt(f.Module, f.Address)
}

func idAt(m *module.Module, address addr.ELF) string {
	return fmt.Sprintf("%d-%x", m.ID, uint64(address))
}

func withID(id string) func(*query.Frame) bool {
	return func(f *query.Frame) bool { return idOf(f) == id }
}

// among returns the frame with an id, or nil.
func among(frames []*query.Frame, id string) *query.Frame {
	number, rest, _ := strings.Cut(id, "-")
	moduleID, _ := strconv.Atoi(number)
	address, err := strconv.ParseUint(rest, 16, 64)
	for _, f := range frames {
		// Making ids is the slow part, so first compare what is at hand.
		if int(f.Module.ID) == moduleID && (err != nil || uint64(f.Address) == address) && idOf(f) == id {
			return f
		}
	}
	return nil
}

var errUnknownFunction = requestError{errors.New("the address names no function of this recording; choose one from the summary")}

// spotOf returns the code that a request names.
func (s *Site) spotOf(r *request) (listing.Spot, error) {
	id := r.Get("fn")
	number, rest, _ := strings.Cut(id, "-")
	modules := s.contents.Modules
	moduleID, moduleErr := strconv.ParseUint(number, 10, 32)
	if address, err := strconv.ParseUint(rest, 16, 64); err == nil && moduleErr == nil && moduleID < uint64(len(modules)) {
		return listing.Spot{Module: modules[moduleID], Address: addr.ELF(address)}, nil
	}
	if known, ok := s.frames.known.Load(id); ok {
		return listing.SpotOf(known.(*query.Frame)), nil
	}
	calls, err := s.recording.Calls(r.ctx, query.Filter{Event: s.event})
	if err != nil {
		return listing.Spot{}, err
	}
	if found := among(calls.Frames, id); found != nil {
		return listing.SpotOf(found), nil
	}
	return listing.Spot{}, errUnknownFunction
}
