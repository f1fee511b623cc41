package tui

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hotlens/hotlens/internal/analysis/listing"
	"github.com/hotlens/hotlens/internal/analysis/query"
	"github.com/hotlens/hotlens/internal/datatype"
)

// followHint says what Enter would do, or is empty.
func (v *codeView) followHint() string {
	if v.selected() < 0 {
		return ""
	}
	row := v.rows[v.cursor]
	instruction := &v.Instructions[row.instruction]
	switch {
	case row.kind == sourceRow && row.depth > 0:
		return "copies"
	case row.kind != instructionRow:
		return ""
	case instruction.Jump != 0:
		return "jump"
	case isCall(instruction):
		return "open"
	case dataOf(instruction) != nil && instruction.Data.Outcome == datatype.Typed:
		return "layout"
	}
	return ""
}

func isCall(instruction *listing.Instruction) bool {
	return instruction.Notes != nil && (instruction.Target != nil || len(instruction.Callees) > 0)
}

// finalTarget returns where a call leads past any PLT stub, or nil.
func finalTarget(instruction *listing.Instruction) *listing.Target {
	if target := instruction.Target; target != nil && target.Through != nil {
		return target.Through
	}
	return instruction.Target
}

func (v *codeView) follow() {
	switch hint := v.followHint(); {
	case v.selected() < 0:
		return
	case hint == "" && v.rows[v.cursor].kind != instructionRow:
		v.goTo(v.selected())
		return
	case hint == "layout" || hint == "" && v.listing.HasTypes:
		v.openLayout()
		return
	case hint == "":
		v.browser.say("Enter follows a jump, or a call whose target is known; d shows the data")
		return
	}
	row := v.rows[v.cursor]
	instruction := &v.Instructions[row.instruction]
	if row.kind == sourceRow {
		function := v.frameOf(row).Function
		v.open(listing.SpotOf(function), function.Name())
		return
	}
	if instruction.Jump != 0 {
		if to, listed := v.byAddress[instruction.Jump]; listed {
			v.trail = append(v.trail, row.instruction)
			v.goTo(to)
		} else { // out of an inlined copy, or into the middle of an instruction
			v.open(listing.Spot{Module: v.Frame.Module, Address: instruction.Jump}, "")
		}
		return
	}
	target := finalTarget(instruction)
	switch spot, known := instruction.Destination(); {
	case target == nil && len(instruction.Callees) > 1:
		v.offerCallees(instruction)
	case known && target != nil:
		v.open(spot, target.Name)
	case known:
		v.open(spot, instruction.Callees[0].Frame.Name())
	case target != nil:
		v.browser.say("No binary at hand has the code of %s", target.Name)
	default:
		v.browser.say("The call went to code without a symbol, in %s", instruction.Callees[0].Frame.Module.Name)
	}
}

// retrace returns from the last jump, and if there was none, calls otherwise.
func (v *codeView) retrace(otherwise func()) {
	last := len(v.trail) - 1
	if last < 0 {
		otherwise()
		return
	}
	v.goTo(v.trail[last])
	v.trail = v.trail[:last]
}

func (v *codeView) offerCallees(instruction *listing.Instruction) {
	var items []menuItem
	for _, callee := range instruction.Callees {
		var label line
		v.addCosts(&label, callee.Cost, v.Children)
		label.add(normal, "  ").join(frameName(callee.Frame, callee.Frame.Name())).add(faint, "  "+callee.Frame.Module.Name)
		items = append(items, menuItem{label, func() {
			if callee.Frame.Kind == query.Unnamed {
				v.browser.say("No symbol of %s covers that address", callee.Frame.Module.Name)
				return
			}
			v.open(listing.SpotOf(callee.Frame), callee.Frame.Name())
		}})
	}
	v.browser.offer("The call went to", items)
}

func (v *codeView) offerLines() {
	var items []menuItem
	lines := slices.DeleteFunc(v.LinesByCost(), func(l *listing.Line) bool { return l.Children == nil })
	width := 0
	for _, l := range lines {
		width = max(width, cells(v.browser.position(l.File, l.Number)))
	}
	for _, l := range lines {
		label := v.costColumns(l.Self, l.Children)
		text, _ := l.Text()
		label.add(normal, "  ").addColumn(styled(faint, v.browser.position(l.File, l.Number)), width+columnGap).add(source, sourceText(text))
		items = append(items, menuItem{label, func() {
			for _, i := range v.hot {
				if slices.ContainsFunc(v.Instructions[i].Frames, func(f listing.Frame) bool { return f.Line == l }) {
					v.goTo(i)
					return
				}
			}
		}})
	}
	if items == nil {
		v.browser.say("No source line is known to have cost here")
		return
	}
	v.browser.offer("Source lines by own cost", items)
}

func (v *codeView) offerCopies() {
	var items []menuItem
	for _, c := range v.CopiesByCost() {
		label := v.costColumns(c.Self, c.Children)
		items = append(items, menuItem{*label.add(normal, "  "+v.describeCopy(c)), func() {
			v.goTo(slices.IndexFunc(v.Instructions, func(i listing.Instruction) bool { return i.Notes != nil && i.Copy == c }))
		}})
	}
	if items == nil {
		v.browser.say("Only an inlined function has copies; Enter on one of its source lines opens it")
		return
	}
	v.browser.offer("Copies of "+v.name, items)
}

func (v *codeView) describeCopy(c *listing.Copy) string {
	return fmt.Sprintf("copy %d, in %s at %s", c.Number, c.Host.Name(), v.browser.position(c.File, c.Line))
}

// destinations says where a call goes, as far as its own text does not.
func (v *codeView) destinations(instruction *listing.Instruction) string {
	const mostNamed = 3
	var names []string
	add := func(name, module string) {
		if module != v.Frame.Module.Name {
			name += " in " + module
		}
		names = append(names, name)
	}
	if target := finalTarget(instruction); target != nil && target.Module != nil && (target.Address != 0 || len(instruction.Callees) == 0) {
		if target.Module == v.Frame.Module {
			return ""
		}
		return "in " + target.Module.Name
	}
	for _, callee := range instruction.Callees[:min(len(instruction.Callees), mostNamed)] {
		add(callee.Frame.Name(), callee.Frame.Module.Name)
	}
	if more := len(instruction.Callees) - mostNamed; more > 0 {
		names = append(names, fmt.Sprintf("%d more", more))
	}
	if names == nil {
		return ""
	}
	return "→ " + strings.Join(names, ", ")
}
