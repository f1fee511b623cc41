package diff

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/hotlens/hotlens/internal/analysis/diff/noise"
	"github.com/hotlens/hotlens/internal/analysis/listing"
	"github.com/hotlens/hotlens/internal/base/addr"
	"github.com/hotlens/hotlens/internal/binary/module"
	"github.com/hotlens/hotlens/internal/profile"
	"github.com/hotlens/hotlens/internal/query"
)

// Annotation is the source lines of one function in both recordings.
type Annotation struct {
	*Event
	Symbol string
	// IsInclusive tells that every cost includes what is called.
	IsInclusive bool
	// Cost is that of all the function's instructions, its clones and inlined copies included.
	Cost     Change
	Lines    []*Line          // in the later order, with those that went after the line that they followed
	Modules  []*module.Module // of all runs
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

// ownLine is a line of the annotated function in one run.
type ownLine struct {
	function *query.Frame
	source   *module.Source
	cost     profile.Cost
}

// AnnotateOptions say which function's lines to compare.
type AnnotateOptions struct {
	Symbol string
	DSO    string // if set, only the functions of this binary, as the later side names it
	// Children makes every cost inclusive.
	Children bool
}

// annotator lines up the lines of one function in all runs.
type annotator struct {
	*Annotation
	pair    *Pair
	options AnnotateOptions
	matcher *lineMatcher

	earlier, later map[lineID]*Line
	// gone holds the lines that only the earlier build has, under the line that they followed; nil for the start.
	gone     map[*Line][]*Line
	previous *Line // the last earlier line that had a counterpart
}

// Annotate compares the lines of the functions that a name stands for.
func (p *Pair) Annotate(ctx context.Context, filter query.Filter, options AnnotateOptions) (*Annotation, error) {
	filter.NoInline = false // a line's cost includes what is inlined at it
	event, warnings, err := p.oneEvent(ctx, filter)
	if err != nil {
		return nil, err
	}
	if options.Children {
		more, err := event.checkInclusive()
		if err != nil {
			return nil, err
		}
		warnings = append(warnings, more...)
	}
	a := &annotator{
		Annotation: &Annotation{Event: event, Symbol: options.Symbol, IsInclusive: options.Children},
		pair:       p, options: options, matcher: newLineMatcher(p),
		earlier: map[lineID]*Line{}, later: map[lineID]*Line{}, gone: map[*Line][]*Line{},
	}
	// A function can be new, or gone, so only its absence from every run is an error.
	absences := map[int]error{}
	for run := range slices.Backward(p.runs) {
		if err := a.addRun(run); err != nil {
			absences[run] = fmt.Errorf("%s: %w", p.runs[run].Name, err)
		}
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if len(absences) == len(p.runs) {
		return nil, absences[p.latest()]
	}
	for _, run := range slices.Sorted(maps.Keys(absences)) {
		if m := a.unreadableIn(run); m != nil {
			return nil, fmt.Errorf("the lines of %s cannot be compared, since the code of %s is not at hand for every run: %w", options.Symbol, m.Name, absences[run])
		}
		warnings = append(warnings, absences[run].Error())
	}
	a.finish()
	a.Warnings = slices.Concat(warnings, a.matcher.warnings())
	return a.Annotation, nil
}

// unreadableIn returns a run's version of a binary that has the function in other runs, if that version cannot show
// whether it has it too. The function's cost there is then unknown, and not zero.
func (a *annotator) unreadableIn(run int) *module.Module {
	b := a.pair.binaries()
	for _, m := range a.pair.runs[run].UsedModules() {
		isHost := slices.ContainsFunc(a.Modules, func(host *module.Module) bool { return b.name(host.Name) == b.name(m.Name) })
		if isHost && (m.Kind == module.Given || b.lumped[m]) {
			return m
		}
	}
	return nil
}

// addRun must see the later runs first.
func (a *annotator) addRun(run int) error {
	r := a.runs[run]
	own, err := a.ownLines(r.view)
	if err != nil {
		return err
	}
	tallies, whole, err := a.tallyLines(r, own)
	if err != nil {
		return err
	}
	a.add(&a.Cost, run, whole)
	a.previous = nil
	for _, id := range slices.SortedFunc(maps.Keys(own), compareLines) {
		from := own[id]
		if !slices.Contains(a.Modules, from.function.Module) {
			a.Modules = append(a.Modules, from.function.Module)
		}
		if a.pair.isLater(run) {
			a.add(&a.laterLine(id, from).Change, run, tallies[id])
		} else {
			a.add(&a.earlierLine(id, from).Change, run, tallies[id])
		}
	}
	return nil
}

// tallyLines returns the cost of each line, and of them all.
func (a *annotator) tallyLines(r *eventRun, own map[lineID]*ownLine) (tallies map[lineID]noise.Tally, whole noise.Tally, err error) {
	if a.IsInclusive {
		tallies, whole = inclusiveLines(r, own)
		return tallies, whole, nil
	}
	squared := own
	if r.squared != nil {
		if squared, err = a.ownLines(r.squared); err != nil {
			return nil, whole, err
		}
	}
	tallies = map[lineID]noise.Tally{}
	for id, line := range own {
		tallies[id] = r.tally(line.cost, cmp.Or(squared[id], line).cost)
		whole.Add(tallies[id])
	}
	return tallies, whole, nil
}

// inclusiveLines counts a sample once for a line, and once for the whole, however many
// calls, clones and inlined copies of the function its stack has. It adds any lines that own lacks.
func inclusiveLines(r *eventRun, own map[lineID]*ownLine) (tallies map[lineID]noise.Tally, whole noise.Tally) {
	functions, modules := map[*query.Frame]bool{}, map[*module.Module]bool{}
	for _, line := range own {
		functions[line.function], modules[line.function.Module] = true, true
	}
	const wholeKey = 0 // the key of a line is its id + 1
	var ids query.Interner[lineID]
	v := r.view
	keys, reader := query.NewPerLocation[int32](len(v.Locations)), v.NewEntryReader(query.Detail{Inlined: true})
	for location := range profile.LocationID(len(v.Locations)) {
		if !modules[v.ModuleOf(location)] {
			continue
		}
		var list []int32
		for _, entry := range reader.At(location) {
			if !functions[entry.Function] && !functions[entry.Frame] {
				continue
			}
			id := lineID{entry.File, entry.Line}
			if own[id] == nil {
				id = lineID{}
				own[id] = cmp.Or(own[id], &ownLine{function: entry.Function})
			}
			list = append(list, wholeKey, ids.ID(id)+1)
		}
		keys.Set(location, list)
	}
	inclusive := r.stacks().inclusive(keys, len(ids.Values)+1)
	tallies = map[lineID]noise.Tally{}
	for i, id := range ids.Values {
		tallies[id] = inclusive[i+1]
	}
	return tallies, inclusive[wholeKey]
}

func (a *annotator) laterLine(id lineID, from *ownLine) *Line {
	if a.later[id] == nil {
		a.matcher.learn(from.function, id.file)
		a.later[id] = &Line{Later: from.version(id)}
	}
	return a.later[id]
}

func (a *annotator) earlierLine(id lineID, from *ownLine) *Line {
	if line := a.earlier[id]; line != nil {
		return line
	}
	target, found := id, id.file == ""
	if !found {
		target.file, target.number, found = a.matcher.follow(from.function, id.file, id.number)
	}
	line := a.later[target]
	if found && line != nil {
		a.previous = line
	} else {
		line = &Line{}
		a.gone[a.previous] = append(a.gone[a.previous], line)
	}
	line.Earlier = from.version(id)
	a.earlier[id] = line
	return line
}

// finish puts the lines in order, and judges them.
func (a *annotator) finish() {
	a.Lines = a.gone[nil]
	for _, id := range slices.SortedFunc(maps.Keys(a.later), compareLines) {
		a.Lines = append(append(a.Lines, a.later[id]), a.gone[a.later[id]]...)
	}
	family := []*Change{&a.Cost}
	for _, line := range a.Lines {
		family = append(family, &line.Change)
	}
	a.judge(a.risk(), family...)
}

func (l *ownLine) version(id lineID) *Version {
	v := &Version{File: id.file, Number: id.number}
	if l.source != nil && !l.source.Changed {
		v.Text, v.HasText = (&listing.Line{Number: id.number, Source: l.source}).Text()
	}
	return v
}

// ownLines charges each instruction to its line in the listed function itself.
func (a *annotator) ownLines(v *query.View) (map[lineID]*ownLine, error) {
	functions, err := listing.New(v, listing.Options{Symbol: a.options.Symbol, Source: true})
	if err != nil {
		return nil, err
	}
	// Where a function is inlined into itself, the same code is listed with the function and with its copies.
	type code struct {
		module  *module.Module
		address addr.ELF
	}
	lines, charged, reader := map[lineID]*ownLine{}, map[code]bool{}, functions.NewReader()
	for i, frame := range functions.Functions {
		if a.options.DSO != "" && a.pair.Identify(frame).DSO != a.options.DSO {
			continue
		}
		for _, instruction := range reader.Function(i).Instructions {
			at := code{frame.Module, instruction.Address}
			if charged[at] {
				continue
			}
			charged[at] = true
			owner := addOwnLines(lines, functions.Functions, frame, instruction.Frames)
			if owner == nil {
				if instruction.Self == nil && (!a.IsInclusive || instruction.Children == nil) {
					continue
				}
				owner = cmp.Or(lines[lineID{}], &ownLine{function: frame})
				lines[lineID{}] = owner
			}
			owner.cost.Add(instruction.Self.At(0))
		}
	}
	addLinesBetween(lines)
	return lines, nil
}

// addOwnLines adds the lines of an inline chain that lie in the listed functions, of which the instruction was met in one.
// It returns the innermost, so that a line costs the same however often a recursion was inlined. That is nil for code with no line.
func addOwnLines(lines map[lineID]*ownLine, listed []*query.Frame, metIn *query.Frame, chain []listing.Frame) (innermost *ownLine) {
	for depth, frame := range slices.Backward(chain) {
		isHost := depth == len(chain)-1 && metIn.Kind != query.Source
		if frame.Line.Number == 0 || !isHost && !slices.Contains(listed, frame.Function) {
			continue
		}
		id := lineID{frame.Line.File, frame.Line.Number}
		if lines[id] == nil {
			lines[id] = &ownLine{function: frame.Function, source: frame.Line.Source}
		}
		innermost = lines[id]
	}
	return innermost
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
