package hotlens

import (
	"context"
	"errors"

	"github.com/hotlens/hotlens/internal/analysis/listing"
	"github.com/hotlens/hotlens/internal/datatype"
)

// AnnotateOptions describe a listing.
type AnnotateOptions struct {
	// Types says which type and field each instruction accesses.
	Types bool
}

// Listing is the code of the functions that a name means, the hottest first.
type Listing struct {
	Event     Event
	Functions []Function
	Warnings  []string
}

// Function is a machine function, or all copies of an inlined one.
type Function struct {
	Frame
	Self, Inclusive Cost
	Instructions    []Instruction
	Lines           []Line // by file and number
}

// Instruction is one line of disassembly.
type Instruction struct {
	Address uint64 // as objdump prints it for the binary
	Text    string // likewise
	// Self is the cost of the samples that landed here, and Inclusive adds what a call led to.
	Self, Inclusive Cost
	// Blamed is Self after correction for skid: an imprecise sample counts for the instruction that ran before it.
	// It is the better guide to what is slow.
	Blamed Cost
	// Source is the chain of inlined functions, innermost first. It is empty without debug information.
	Source []Position
	// Callees are the functions that stacks show a call to have reached, the costliest first.
	Callees []Callee
	// Access is nil unless types were asked for and the instruction accesses a known type.
	Access *Access
}

// Access is the data that an instruction reads or writes.
type Access struct {
	Type   string
	Field  string // the path to the innermost member, such as cells[].count; empty for none
	Offset int64  // in bytes, from the start of Type
	Writes bool
	// Cost is what the access is charged. An imprecise sample lands after the instruction
	// that it waited for, so this is often the self cost of the next instruction.
	Cost Cost
}

// Line is a source line, with the cost of its code in one function.
type Line struct {
	File   string
	Number int
	Text   string // empty if the file was not found
	// Self is the cost of its own instructions. Inclusive adds the code inlined there, and its calls.
	Self, Inclusive Cost
	Blamed          Cost // see [Instruction]
}

// Annotate lists a function by any name that the command's annotate takes.
func (v *View) Annotate(ctx context.Context, name string, options AnnotateOptions) (*Listing, error) {
	if name == "" {
		return nil, errors.New("the name to annotate is empty; View.Report gives the names of the hot functions")
	}
	result := &Listing{}
	var err error
	result.Warnings, err = v.explorer.Annotate(ctx, v.filter, listing.Options{Symbol: name, Source: true, Types: options.Types},
		func(l *listing.Listing, _ []string) (warnings []string, _ error) {
			result.Event = newEvent(l.Events[0])
			reader := l.NewReader()
			for i := 0; i < l.Len() && ctx.Err() == nil; i++ {
				function := reader.Function(i)
				result.Functions = append(result.Functions, newFunction(function))
				warnings = append(warnings, function.Warnings...)
			}
			return warnings, nil
		})
	if err != nil {
		return nil, err
	}
	return result, nil
}

func first(costs listing.Costs) Cost { return Cost(costs.At(0)) }

func newFunction(f *listing.Function) Function {
	return Function{
		Frame: newFrame(f.Frame), Self: first(f.Self), Inclusive: first(f.Children),
		Instructions: convert(f.Instructions, newInstruction),
		Lines: convert(f.Lines, func(l *listing.Line) Line {
			text, _ := l.Text()
			return Line{File: l.File, Number: l.Number, Text: text, Self: first(l.Self), Inclusive: first(l.Children), Blamed: first(l.Blamed)}
		}),
	}
}

func newInstruction(from listing.Instruction) Instruction {
	to := Instruction{Address: uint64(from.Address), Text: from.Text, Self: first(from.Self), Inclusive: first(from.Children), Blamed: first(from.Blamed)}
	for depth, frame := range from.Frames {
		position := Position{newFrame(frame.Function), frame.Line.File, frame.Line.Number}
		position.Inlined = depth < len(from.Frames)-1
		to.Source = append(to.Source, position)
	}
	if from.Notes == nil {
		return to
	}
	to.Callees = convert(from.Callees, func(c listing.Callee) Callee { return Callee{newFrame(c.Frame), first(c.Cost)} })
	if data := from.Data; data != nil && data.Outcome == datatype.Typed {
		to.Access = &Access{Type: data.Type.Name, Field: data.Field, Offset: data.Offset, Writes: data.Write, Cost: first(data.Cost)}
	}
	return to
}
