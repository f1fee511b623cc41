package query

import (
	"fmt"
	"slices"

	"github.com/hotlens/hotlens/internal/base/addr"
	"github.com/hotlens/hotlens/internal/base/symname"
	"github.com/hotlens/hotlens/internal/binary/module"
	"github.com/hotlens/hotlens/internal/datatype"
	"github.com/hotlens/hotlens/internal/datatype/infer"
)

// Skid says which samples have their data cost charged to the instruction before them.
type Skid uint8

// The values of --skid.
const (
	SkidAuto Skid = iota // those whose address is not exact
	SkidOff
	SkidOn
)

// Reasons for an unknown type that lie outside the engine.
const (
	NoCode        datatype.Reason = "no_code"        // the instruction is not at hand
	AmbiguousSkid datatype.Reason = "ambiguous_skid" // more than one instruction can have run before the sample
)

// What stands in place of a type's name.
const (
	UnknownType    = "(unknown)"
	NoMemoryAccess = "(no memory access)"
	StackOperation = "(stack operation)"
	StackCanary    = "(stack canary)"
	NoField        = "(no field)"
)

// Touch is the instruction that some samples' data cost belongs to.
type Touch struct {
	Module  *module.Module
	Address addr.ELF
	// Access is nil if the instruction uses no memory.
	Access *datatype.Access
	// Guessed marks a choice among the instructions that can have run before the samples.
	Guessed bool
	// Unplaced says that Address is only where the samples landed: the instruction itself is not known.
	Unplaced bool
}

// Type returns the type that was accessed, or nil.
func (t *Touch) Type() *datatype.Type {
	if t.Access == nil || t.Access.Outcome != datatype.Typed {
		return nil
	}
	return t.Access.Type
}

// TypeName returns the name of an access's type, or what stands in for one. The access may be nil.
func TypeName(access *datatype.Access) string {
	switch {
	case access == nil:
		return NoMemoryAccess
	case access.Outcome == datatype.Typed:
		return access.Type.Name
	case access.Outcome == datatype.StackOperation:
		return StackOperation
	case access.Outcome == datatype.StackCanary:
		return StackCanary
	}
	return UnknownType
}

// DataFilter chooses the samples whose data cost belongs to a type, or to one of its members.
type DataFilter struct {
	Type *datatype.Type
	Path []datatype.Step // empty for the whole type
}

func (f *DataFilter) allows(t *Touch) bool {
	return t.Type() == f.Type && len(t.Access.Path) >= len(f.Path) && slices.Equal(t.Access.Path[:len(f.Path)], f.Path)
}

// Analyzer returns the data-type analyzer of a module, or nil if its code cannot be decoded.
func (s *Subject) Analyzer(m *module.Module) *infer.Analyzer {
	slot := &s.analyzers[m.ID]
	slot.once.Do(func() {
		if image := m.Image(); image != nil {
			slot.analyzer = s.workshop.NewAnalyzer(image)
		}
	})
	return slot.analyzer
}

// Accesses returns the analysis of the function at a place, or nil if there can be none.
func (s *Subject) Accesses(p Place) *infer.Function {
	if !p.Found || s.Analyzer(p.Module) == nil || p.Module.CheckCode(p.Address) != nil {
		return nil
	}
	return s.Analyzer(p.Module).Function(p.Address)
}

// FormatOffset writes an offset in a type as perf does: +0, +0x8.
func FormatOffset(offset int64) string {
	if offset == 0 {
		return "+0"
	}
	return fmt.Sprintf("%+#x", offset)
}

// ShortTypeName fits a type's name on a screen.
func ShortTypeName(name string) string {
	const longest = 60
	return symname.Shorten(name, longest)
}
