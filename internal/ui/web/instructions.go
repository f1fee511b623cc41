package web

import (
	"github.com/hotlens/hotlens/internal/analysis/listing"
	"github.com/hotlens/hotlens/internal/binary/module"
	"github.com/hotlens/hotlens/internal/datatype"
	"github.com/hotlens/hotlens/internal/query"
	"github.com/hotlens/hotlens/internal/ui/plain"
	"github.com/hotlens/hotlens/internal/ui/text"
)

// packedInstructions has a column for each property of a function's instructions. There can be tens of
// thousands, which each filter sends anew, and an object for each would take twice the bytes.
// The page unpacks them in code/unpack.ts.
type packedInstructions struct {
	Addresses []string `json:"addresses"`
	Texts     []string `json:"texts"`
	Sites     []int32  `json:"sites"` // into the code's sites, or -1
	Jumps     []string `json:"jumps"` // an address, or empty
	Notes     []int32  `json:"notes"` // into DistinctNotes

	Self    costColumn `json:"self"`
	Total   costColumn `json:"total"`
	Blamed  costColumn `json:"blamed"`
	Charged costColumn `json:"charged"` // to its access

	DistinctNotes []notes          `json:"distinct_notes"`
	Callees       map[int][]callee `json:"callees"` // by instruction
}

// costColumn holds two numbers for each instruction: samples, then period.
type costColumn []uint64

func (c *costColumn) add(costs listing.Costs) {
	*c = append(*c, costs.At(0).Samples, costs.At(0).Period)
}

func (c costColumn) at(instruction int) cost { return cost(c[2*instruction:]) }

// notes are the properties of an instruction that many others have alike, or lack.
type notes struct {
	IsHot       bool   `json:"is_hot,omitempty"`
	Link        string `json:"link,omitempty"` // its part in the chain of its loop
	Timing      string `json:"timing,omitempty"`
	Branch      string `json:"branch,omitempty"` // what branch records show
	Starts      string `json:"starts,omitempty"` // a label or a cold part
	StartsID    string `json:"starts_id,omitempty"`
	Copy        int    `json:"copy,omitempty"`        // the one that starts or resumes here
	Destination string `json:"destination,omitempty"` // the id of the code that a call leads to
	Data        access `json:"data,omitzero"`
}

// access has a type, or else the reason why it has none.
type access struct {
	Type    string          `json:"type,omitempty"`
	TypeID  string          `json:"type_id,omitempty"`
	Offset  int64           `json:"offset,omitempty"`
	Field   string          `json:"field,omitempty"`
	Member  string          `json:"member,omitempty"` // the path to that field
	IsGuess bool            `json:"is_guess,omitempty"`
	Reason  datatype.Reason `json:"reason,omitempty"`
}

type callee struct {
	ID   string `json:"id"`
	Name string `json:"name"`
	Cost cost   `json:"cost"`
}

// packInstructions takes the index of each instruction's site.
func (s *Site) packInstructions(f *listing.Function, sites []int32) packedInstructions {
	count := len(f.Instructions)
	newColumn := func() costColumn { return make(costColumn, 0, 2*count) }
	packed := packedInstructions{
		Addresses: make([]string, count), Texts: make([]string, count), Sites: sites, Jumps: make([]string, count), Notes: make([]int32, count),
		Self: newColumn(), Total: newColumn(), Blamed: newColumn(), Charged: newColumn(), Callees: map[int][]callee{},
	}
	writer := notesWriter{s, f.Frame.Module, map[*datatype.Type]string{}}
	var distinct query.Interner[notes]
	for i := range f.Instructions {
		from := &f.Instructions[i]
		packed.Addresses[i], packed.Texts[i], packed.Notes[i] = addressText(from.Address), plain.String(from.Text), distinct.ID(writer.notesOf(from))
		if from.Jump != 0 {
			packed.Jumps[i] = addressText(from.Jump)
		}
		packed.Self.add(from.Self)
		packed.Total.add(from.Children)
		packed.Blamed.add(from.Blamed)
		packed.Charged.add(from.DataCost())
		if from.Notes != nil && len(from.Callees) > 0 {
			packed.Callees[i] = each(from.Callees, func(c listing.Callee) callee { return callee{idOf(c.Frame), nameOf(c.Frame), costOf(c.Cost.At(0))} })
		}
	}
	packed.DistinctNotes = orEmpty(distinct.Values)
	return packed
}

// notesWriter words the notes of one module's instructions.
type notesWriter struct {
	site    *Site
	module  *module.Module
	typeIDs map[*datatype.Type]string
}

func (w *notesWriter) notesOf(from *listing.Instruction) notes {
	to := notes{IsHot: from.IsHot}
	if spot, known := from.Destination(); known {
		to.Destination = idAt(spot.Module, spot.Address)
	}
	if from.Notes == nil {
		return to
	}
	if link := from.HotLink(); link != nil {
		to.Link = text.LinkText(link)
	}
	if from.Timing != nil {
		to.Timing = text.TimingText(from.Timing)
	}
	to.Branch = text.BranchText(from)
	if from.Starts != nil {
		to.Starts, to.StartsID = nameOf(from.Starts), idOf(from.Starts)
	}
	if from.Copy != nil {
		to.Copy = from.Copy.Number
	}
	if from.Data != nil {
		to.Data = w.accessOf(from.Data)
	}
	return to
}

// accessOf returns the zero value for an access that the page does not show.
func (w *notesWriter) accessOf(data *listing.Data) access {
	switch data.Outcome {
	case datatype.Typed:
		if w.typeIDs[data.Type] == "" {
			w.typeIDs[data.Type] = w.site.typeID(w.module, data.Type)
		}
		return access{
			Type: data.Type.Name, TypeID: w.typeIDs[data.Type], Offset: data.Offset, Field: data.Field, Member: pathText(data.Path),
			IsGuess: data.Evidence == datatype.EvidenceInferred,
		}
	case datatype.Unresolved:
		return access{Reason: data.Reason}
	default:
		return access{}
	}
}
