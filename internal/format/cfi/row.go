package cfi

import "github.com/hotlens/hotlens/internal/base/addr"

// NumRegisters bounds the DWARF register numbers that have rules in a Row. It
// covers the integer registers of x86 and Arm; unwinding needs no others.
const NumRegisters = 32

// RuleKind says how to find the value that a register has in the caller.
type RuleKind uint8

// The kinds of rule. CFA is the canonical frame address.
const (
	Unspecified  RuleKind = iota // by convention unchanged, or the CFA for the stack pointer
	Undefined                    // lost
	SameValue                    // unchanged
	AtOffset                     // stored at CFA+Value
	IsOffset                     // equal to CFA+Value
	InRegister                   // held in register Value
	AtExpression                 // stored at the address that Row.Evaluate gives
	IsExpression                 // equal to what Row.Evaluate gives
)

// Rule is the rule for one register. It is kept small, since rows are copied.
type Rule struct {
	Kind  RuleKind
	Value int32 // for an expression, its position in the section
}

// CFARule gives the canonical frame address, which is normally the caller's
// stack pointer: Register plus Offset bytes, unless IsExpression is set.
type CFARule struct {
	Register     int
	Offset       int64
	IsExpression bool
	expression   int32 // position in the section
}

// Row holds the rules for a range of instructions.
type Row struct {
	Range     addr.Range
	Function  addr.Range // the whole entry
	CFA       CFARule
	Registers [NumRegisters]Rule // by DWARF number

	// ReturnRegister is the index in Registers of the return address.
	ReturnRegister int
	// IsSignal marks a signal trampoline: its "return address" is the
	// interrupted instruction, not one that follows a call.
	IsSignal bool
	// IsGo marks rules from Go's linker, which follow only constant changes to
	// the stack pointer and describe no saved register but the return address.
	IsGo bool

	section *section
}
