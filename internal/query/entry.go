package query

import (
	"context"
	"slices"

	"github.com/hotlens/hotlens/internal/profile"
)

// Entry is one frame of a location, and where that frame is in the source.
//
// A location has an entry for its machine function, then one for its label or cold part if it lies
// in one, then one for each function inlined there, from the outermost in.
type Entry struct {
	Frame *Frame
	// Link's Function is the source function that Frame was compiled from, or without debug
	// information the machine function. Its File can point into a mapped file.
	Link
}

// Detail says how much to read about a location. The zero value reads only symbols.
type Detail struct {
	Inlined bool // inline chains, which include lines
	Lines   bool // without those, the innermost line
}

// EntryReader is the one way from a location to its frames. Each goroutine needs its own.
type EntryReader struct {
	subject *Subject // nil in a Stream, which has only places
	detail  Detail
	chains  *ChainReader
	symbols []*Frame
	entries []Entry
}

// NewEntryReader returns a reader of the subject's locations.
func (s *Subject) NewEntryReader(detail Detail) *EntryReader {
	return &EntryReader{subject: s, detail: detail, chains: s.NewChainReader()}
}

// At returns the entries that the view leaves of a location: at least one. They are valid until the next call.
func (r *EntryReader) At(location profile.LocationID) []Entry {
	s := r.subject
	place := s.Places()[location]
	if !s.IsRewritten() || s.parts[location].isWhole() {
		return r.atPlace(place, r.detail)
	}
	r.entries = s.parts[location].appendEntries(r.entries[:0], s.Namer, s.recordedEntries.At(s.parts[location].location))
	return r.entries
}

func (r *EntryReader) atPlace(place Place, detail Detail) []Entry {
	r.symbols = r.chains.namer.AppendSymbols(r.symbols[:0], place)
	var chain []Link // innermost first
	if detail.Inlined {
		chain = r.chains.At(place)
	}
	outermost := Link{Function: r.symbols[0]}
	if last := len(chain) - 1; last >= 0 {
		outermost, chain = chain[last], chain[:last]
	} else if detail.Lines && place.Found {
		outermost.File, outermost.Line, _ = place.Module.Line(place.Address)
	}
	r.entries = r.entries[:0]
	for _, symbol := range r.symbols {
		r.entries = append(r.entries, Entry{symbol, outermost})
	}
	for _, link := range slices.Backward(chain) {
		r.entries = append(r.entries, Entry{link.Function, link})
	}
	return r.entries
}

// Owner returns what the self cost of a location belongs to: its innermost machine symbol, with its
// innermost source function and line. If a filter has removed the symbols, the outermost frame stands in.
func Owner(entries []Entry) Entry {
	owner := Entry{entries[0].Frame, entries[len(entries)-1].Link}
	if len(entries) > 1 && entries[1].Frame.isPartOfFunction() {
		owner.Frame = entries[1].Frame
	}
	return owner
}

// collectFrames is the slow half of View.Frames. Its result is shared, so it is never given up.
func (s *Subject) collectFrames(inlined bool) *PerLocation[*Frame] {
	return Collect(context.Background(), s, func() func([]*Frame, profile.LocationID) []*Frame {
		reader := s.NewEntryReader(Detail{Inlined: inlined})
		return func(dst []*Frame, location profile.LocationID) []*Frame {
			for _, entry := range reader.At(location) {
				dst = append(dst, entry.Frame)
			}
			return dst
		}
	})
}
