package query

import (
	"github.com/hotlens/hotlens/internal/format/dwarf"
)

// Link is one source function of an inline chain, and the line that it is at.
type Link struct {
	Function *Frame
	File     string // empty if unknown
	Line     int
}

// ChainReader looks up inline chains. Each goroutine needs its own.
type ChainReader struct {
	namer   *Namer
	known   map[dwarf.Ref]*Frame
	raw     []dwarf.Frame
	chain   []Link
	symbols []*Frame
}

// NewChainReader returns a reader with an empty cache.
func (n *Namer) NewChainReader() *ChainReader {
	return &ChainReader{namer: n, known: map[dwarf.Ref]*Frame{}}
}

// At returns the chain at a place, innermost first, or nothing if there is no debug
// information for it. The result is valid until the next call.
func (r *ChainReader) At(p Place) []Link {
	if r.chain = r.chain[:0]; !p.Found {
		return nil
	}
	r.raw = p.Module.Frames(r.raw[:0], p.Address)
	for i := range r.raw {
		raw := &r.raw[i]
		link := Link{File: raw.File, Line: raw.Line}
		if raw.Name == "" && raw.LinkageName == "" {
			// Assembly has lines, and only its symbol for a name.
			r.symbols = r.namer.AppendSymbols(r.symbols[:0], p)
			link.Function = r.symbols[0]
		} else if link.Function = r.known[raw.Function]; link.Function == nil {
			if link.Function = r.namer.SourceFrame(p.Module, *raw); raw.Function.Valid() {
				r.known[raw.Function] = link.Function
			}
		}
		r.chain = append(r.chain, link)
	}
	return r.chain
}
