package explain

import (
	"slices"

	"github.com/hotlens/hotlens/internal/binary/module"
	"github.com/hotlens/hotlens/internal/datatype"
	"github.com/hotlens/hotlens/internal/datatype/infer"
	"github.com/hotlens/hotlens/internal/query"
)

// Field is a member of a struct, in the binary that describes the struct.
type Field struct {
	Module *module.Module
	*datatype.Access
}

// touched is the struct that some accesses go to.
type touched struct {
	*datatype.Type          // nil if it is not known, or is no struct
	fields         []string // the dearest first
	dearest        *Field   // nil with Type
	isKnown        bool     // the access has a type, if perhaps a plain one
}

// touchedBy returns what the dearest of the instructions that some samples are due to accesses, and
// the fields of the same type that the others do.
func (q *inquiry) touchedBy(f *hotFunction, culprits hits) (t touched) {
	analyzer := q.Analyzer(f.module)
	if analyzer == nil || !q.stacks.wantsLines(culprits[0].leaf.Place) {
		return t
	}
	var samples infer.Samples
	for _, g := range groupBy(culprits, func(h *hit) *location { return h.leaf }) {
		samples.Exact = append(samples.Exact, g.key.Address)
	}
	function := analyzer.Sampled(f.Insts[f.Blocks[f.Entry].First].Addr, infer.Samples{Exact: slices.Clone(samples.Exact)})
	if function == nil {
		return t
	}
	for i, address := range samples.Exact {
		access := function.AccessAt(address)
		isTyped := access != nil && access.Outcome == datatype.Typed
		if i == 0 {
			if t.isKnown = isTyped; !isTyped || access.Field == "" {
				return t
			}
			t.Type, t.dearest = access.Type, &Field{f.module, access}
		}
		if isTyped && access.Type == t.Type && access.Field != "" && !slices.Contains(t.fields, access.Field) {
			t.fields = append(t.fields, access.Field)
		}
	}
	return t
}

// String gives "open and cents of struct order".
func (t touched) String() string {
	const mostNamed = 4
	fields := t.fields
	if len(fields) > mostNamed {
		fields = append(slices.Clone(fields[:mostNamed-1]), "other fields")
	}
	return listed(fields) + " of " + query.ShortTypeName(t.Name)
}
