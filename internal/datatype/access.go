package datatype

import (
	"fmt"
	"strings"

	"github.com/hotlens/hotlens/internal/base/addr"
)

// Access is one instruction's use of memory. Nothing in it points into a mapped file.
type Access struct {
	Address     addr.ELF // of the instruction
	Size        int      // in bytes; 0 if unknown
	Read, Write bool
	Outcome     Outcome

	// With Typed, the access is at Offset bytes of the outermost known Type. An
	// index that varies stands for the first element of its array. Offset passes
	// the type's size only in a flexible array.
	Type   *Type
	Offset int64
	// Field is the path to the innermost member, such as cells[].count, or ""
	// for none. It leaves out base classes and anonymous members. Where the code
	// does not show which member is meant, it lists those that fit, as in
	// value.{id|count} or left|right, and Path ends at the union or the first. An access that is exactly
	// two fields names both, as in key+value, and Path leads to the first.
	Field    string
	Path     []Step // the members behind Field, outermost first, with none left out
	Evidence Evidence

	Reason Reason // with Unresolved

	Origin  Origin // with Typed
	OnStack bool   // whatever the outcome
}

// Step is one member on a path. If it is an array, the next step is in its element.
type Step struct {
	In    *Type
	Index int // in In.Members
}

// Member returns the member that the step names.
func (s Step) Member() *Member { return &s.In.Members[s.Index] }

// Outcome is what an access was found to be.
type Outcome uint8

// The outcomes.
const (
	Unresolved     Outcome = iota
	Typed                  // a variable or an object
	StackOperation         // a push, pop, call or return, a saved register, or a temporary on the stack
	StackCanary
)

// Evidence says how sure an answer is.
type Evidence uint8

// The kinds of evidence, strongest first.
const (
	EvidenceDWARF    Evidence = iota // a variable's location at that very instruction
	EvidenceFlow                     // followed through the code from declared types
	EvidenceInferred                 // the only type or element that fits
)

func (e Evidence) String() string { return [...]string{"dwarf", "flow", "inferred"}[e] }

// Reason is the stable name of why an access has no type.
type Reason string

// The reasons.
const (
	NoDebugInfo  Reason = "no_debug_info" // no DWARF describes the function
	NoVariable   Reason = "no_var"        // no variable leads to the address
	NoType       Reason = "no_type"       // the pointer is void, or its type is defined nowhere
	BadOffset    Reason = "bad_offset"    // the pointer's type has no member there
	Conflict     Reason = "conflict"      // types that disagree are equally likely
	Constant     Reason = "constant"      // a literal or table that the compiler made
	TooDeep      Reason = "too_deep"      // the type nests more types than the limit allows
	DamagedDWARF Reason = "damaged_dwarf"
)

// Origin is where a pointer's type was found. Access.Explanation puts it in words.
type Origin struct {
	Variable string   // its name, with FromVariable and FromGlobal
	At       addr.ELF // the instruction that shows the type
	Kind     OriginKind
}

// OriginKind is the rule that gave a pointer its type.
type OriginKind uint8

// The kinds of origin.
const (
	FromVariable OriginKind = iota
	FromGlobal
	FromLoad
	FromResult
	FromParameter
	FromArgument
	FromStore
	FromReturn
	FromContainer
	FromArray
	FromScope
	FromSameMember
	FromAssertion
	FromConvention
)

// Explanation says in one line how the answer was reached.
func (a *Access) Explanation() string {
	switch a.Outcome {
	case StackOperation:
		return "the stack, where DWARF places no variable"
	case StackCanary:
		return "the stack protector's guard value"
	case Unresolved:
		return a.Reason.explanation()
	}
	o := a.Origin
	switch o.Kind {
	case FromVariable:
		if a.Evidence == EvidenceDWARF {
			return fmt.Sprintf("DWARF locates the variable '%s' here", o.Variable)
		}
		return fmt.Sprintf("the address derives from the variable '%s', which DWARF locates at %#x", o.Variable, o.At)
	case FromGlobal:
		return fmt.Sprintf("the address lies in the global variable '%s'", o.Variable)
	case FromConvention:
		return "the compiler keeps this type there"
	}
	return fmt.Sprintf([...]string{
		FromLoad:       "the address derives from the pointer loaded at %#x",
		FromResult:     "the address derives from the result of the call at %#x",
		FromParameter:  "the address derives from a parameter of the function at %#x",
		FromArgument:   "the pointer is passed as a parameter of this type at %#x",
		FromStore:      "the pointer is stored in a member of this type at %#x",
		FromReturn:     "the pointer is returned as this type at %#x",
		FromContainer:  "the access at %#x lies outside the pointer's type, and only this enclosing type fits",
		FromArray:      "the access at %#x lies outside the pointer's type, and fits another element of an array of it",
		FromAssertion:  "the interface was found to hold this type at %#x",
		FromSameMember: "the void pointer used at %#x comes from a member that this function casts to this type elsewhere",
		FromScope:      "of the types in scope at %#x, only this one fits every use of the pointer",
	}[o.Kind], o.At)
}

func (r Reason) explanation() string {
	switch r {
	case NoDebugInfo:
		return "no DWARF describes this function's variables; build with -g, or install the debug package"
	case NoType:
		return "the pointer is void, or no unit defines its type"
	case BadOffset:
		return "the pointer's type has no member at this offset"
	case Conflict:
		return "the pointer has several types that disagree here"
	case Constant:
		return "a literal or table that belongs to no variable"
	case TooDeep:
		return "a type here nests more than 200 others, one within the next, which is beyond the limit"
	case DamagedDWARF:
		return "the DWARF of this function or of its types is damaged"
	}
	return "no variable with a known location leads to this address"
}

// FieldName writes a path as source code would.
func FieldName(path []Step) string {
	var text strings.Builder
	for _, step := range path {
		m := step.Member()
		if m.Role == RoleBase || m.Role == RoleAnonymous {
			continue
		}
		if text.Len() > 0 {
			text.WriteByte('.')
		}
		text.WriteString(m.Name)
		for t := m.Type; t.Kind == KindArray; t = t.Elem {
			text.WriteString("[]")
		}
	}
	return text.String()
}
