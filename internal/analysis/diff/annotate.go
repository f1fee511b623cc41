package diff

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/hotlens/hotlens/internal/analysis/listing"
	"github.com/hotlens/hotlens/internal/binary/module"
	"github.com/hotlens/hotlens/internal/profile"
	"github.com/hotlens/hotlens/internal/query"
)

// Annotation is the source lines of one function in both recordings.
type Annotation struct {
	*Event
	Symbol string
	// Cost is that of all the function's instructions, its clones and inlined copies included.
	Cost     Change
	Lines    []*Line          // in the later order, with those that went after the line that they followed
	Modules  []*module.Module // of both recordings
	Warnings []string
}

// Line is a source line with the cost of its own code and of all that is inlined at it.
type Line struct {
	Change
	Earlier, Later *Version // nil in the build that lacks the line
}

// Version is a line as one build has it.
type Version struct {
	File    string // empty, with Number 0, for code that has no line
	Number  int
	Text    string
	HasText bool
}

// IsEdited reports whether both texts are known, and differ by more than spacing.
func (l *Line) IsEdited() bool {
	if l.Earlier == nil || l.Later == nil || !l.Earlier.HasText || !l.Later.HasText {
		return false
	}
	texts := squeezed([]string{l.Earlier.Text, l.Later.Text})
	return texts[0] != texts[1]
}

type lineID struct {
	file   string
	number int
}

func compareLines(a, b lineID) int { return cmp.Or(cmp.Compare(a.file, b.file), a.number-b.number) }

// ownLine is a line of the annotated function on one side.
type ownLine struct {
	function *query.Frame
	source   *module.Source
	cost     profile.Cost
}

// Annotate compares the lines of the functions that a name stands for.
func (p *Pair) Annotate(ctx context.Context, filter query.Filter, symbol string) (*Annotation, error) {
	filter.NoInline = false // a line's cost includes what is inlined at it
	event, warnings, err := p.oneEvent(ctx, &filter)
	if err != nil {
		return nil, err
	}
	result, matcher := &Annotation{Event: event, Symbol: symbol}, newLineMatcher(p)
	later, follows := map[lineID]*Line{}, map[*Line][]*Line{}
	var ordered []*Line
	var previous *Line
	for _, side := range [...]int{after, before} {
		wanted := listing.Options{Symbol: symbol, Source: true}
		own, err := ownLines(event.views[side], wanted)
		var squared map[lineID]*ownLine
		if v := event.squared(side); v != nil && err == nil {
			squared, err = ownLines(v, wanted)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", p.sides[side].Name, err)
		}
		for _, id := range slices.SortedFunc(maps.Keys(own), compareLines) {
			from, line := own[id], &Line{}
			if !slices.Contains(result.Modules, from.function.Module) {
				result.Modules = append(result.Modules, from.function.Module)
			}
			if side == after {
				matcher.learn(from.function, id.file)
				line.Later, later[id], ordered = from.version(id), line, append(ordered, line)
			} else {
				target, found := id, id.file == ""
				if !found {
					target.file, target.number, found = matcher.follow(from.function, id.file, id.number)
				}
				if match := later[target]; found && match != nil {
					line, previous = match, match
				} else {
					follows[previous] = append(follows[previous], line)
				}
				line.Earlier = from.version(id)
			}
			squares := event.spreads[side].squares(from.cost.Period, cmp.Or(squared[id], from).cost.Period)
			line.add(side, from.cost, squares)
			result.Cost.add(side, from.cost, squares)
		}
	}
	result.Lines = follows[nil]
	for _, line := range ordered {
		result.Lines = append(append(result.Lines, line), follows[line]...)
	}
	family := []*Change{&result.Cost}
	for _, line := range result.Lines {
		family = append(family, &line.Change)
	}
	judge(family, event.typical(), 1-Confidence)
	result.Warnings = slices.Concat(warnings, matcher.warnings())
	return result, nil
}

func (l *ownLine) version(id lineID) *Version {
	v := &Version{File: id.file, Number: id.number}
	if l.source != nil && !l.source.Changed {
		v.Text, v.HasText = (&listing.Line{Number: id.number, Source: l.source}).Text()
	}
	return v
}

// ownLines charges each instruction to its line in the listed function itself.
func ownLines(v *query.View, options listing.Options) (map[lineID]*ownLine, error) {
	functions, err := listing.New(v, options)
	if err != nil {
		return nil, err
	}
	lines, reader := map[lineID]*ownLine{}, functions.NewReader()
	for i := range functions.Len() {
		function := reader.Function(i)
		for _, instruction := range function.Instructions {
			id, fresh := lineID{}, ownLine{function: function.Frame}
			if frame := ownFrame(function.Frame, instruction.Frames); frame != nil && frame.Line.Number > 0 {
				id, fresh = lineID{frame.Line.File, frame.Line.Number}, ownLine{function: frame.Function, source: frame.Line.Source}
			} else if instruction.Self == nil {
				continue
			}
			if lines[id] == nil {
				lines[id] = &fresh
			}
			lines[id].cost.Add(instruction.Self.At(0))
		}
	}
	addLinesBetween(lines)
	return lines, nil
}

// ownFrame returns the outermost frame, or for an inlined function, its own.
func ownFrame(function *query.Frame, chain []listing.Frame) *listing.Frame {
	for i := len(chain) - 1; i >= 0; i-- {
		if function.Kind != query.Source || chain[i].Function == function {
			return &chain[i]
		}
	}
	return nil
}

// addLinesBetween adds the lines that have no code, so that the function reads as it was written.
func addLinesBetween(lines map[lineID]*ownLine) {
	const longestGap = 40 // beyond which the next line is of another function or a macro
	ids := slices.SortedFunc(maps.Keys(lines), compareLines)
	for i := 1; i < len(ids); i++ {
		last, next := ids[i-1], ids[i]
		if line := lines[next]; last.file == next.file && next.number-last.number <= longestGap {
			for number := last.number + 1; number < next.number; number++ {
				lines[lineID{next.file, number}] = &ownLine{function: line.function, source: line.source}
			}
		}
	}
}
