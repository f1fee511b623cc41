package query

import (
	"fmt"
	"path"

	"github.com/hotlens/hotlens/internal/base/addr"
	"github.com/hotlens/hotlens/internal/format/object"
)

// Site is a Link whose File owns its memory, and so can be part of a result.
type Site Link

// String returns the function and its line, such as lookup (cache.c:29). It is empty for the zero value.
func (s Site) String() string {
	if s.Function == nil {
		return ""
	}
	return s.Function.Name() + s.Position()
}

// Position returns what String adds to the function's name.
func (s Site) Position() string {
	if s.File == "" {
		return ""
	}
	return fmt.Sprintf(" (%s:%d)", path.Base(s.File), s.Line)
}

// Instruction is a place that a listing can open at.
type Instruction struct {
	Host    *Frame // its machine function; nil if the code cannot be listed
	Address addr.ELF
}

// InstructionAt returns the zero value if the place's code is not at hand.
func (n *Namer) InstructionAt(p Place) Instruction {
	if !p.Found || p.Symbol == object.NoSymbol || p.Module.CheckCode(p.Address) != nil {
		return Instruction{}
	}
	return Instruction{n.AppendSymbols(nil, p)[0], p.Address}
}
