package tui

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hotlens/hotlens/internal/analysis/listing"
	"github.com/hotlens/hotlens/internal/base/symname"
	"github.com/hotlens/hotlens/internal/datatype"
	"github.com/hotlens/hotlens/internal/query"
)

// lead is what Enter does on a row. Its value is the key's hint.
type lead string

const (
	leadsNowhere  lead = ""
	leadsToCopies lead = "copies"
	leadsToJump   lead = "jump"
	leadsToCallee lead = "open"
	leadsToLayout lead = "layout"
)

func (v *codeView) lead() lead {
	if v.selected() < 0 {
		return leadsNowhere
	}
	row := v.rows[v.cursor]
	instruction := &v.Instructions[row.instruction]
	switch {
	case row.kind == sourceRow && row.depth > 0:
		return leadsToCopies
	case row.kind != instructionRow:
		return leadsNowhere
	case instruction.Jump != 0:
		return leadsToJump
	case isCall(instruction):
		return leadsToCallee
	case dataOf(instruction) != nil && instruction.Data.Outcome == datatype.Typed:
		return leadsToLayout
	}
	return leadsNowhere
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
	if v.selected() < 0 {
		return
	}
	switch row, lead := v.rows[v.cursor], v.lead(); {
	case lead == leadsToCopies:
		function := v.frameOf(row).Function
		v.open(listing.SpotOf(function), function.Name())
	case lead == leadsToJump:
		v.followJump(row.instruction)
	case lead == leadsToCallee:
		v.followCall(&v.Instructions[row.instruction])
	case row.kind != instructionRow:
		v.goTo(row.instruction)
	case v.listing.HasTypes: // which shows the layout, or says why there is none
		v.openLayout()
	default:
		v.browser.say("Enter follows a jump, or a call whose target is known; d shows the data")
	}
}

func (v *codeView) followJump(from int) {
	address := v.Instructions[from].Jump
	if to, listed := v.byAddress[address]; listed {
		v.trail = append(v.trail, from)
		v.goTo(to)
	} else { // out of an inlined copy, or into the middle of an instruction
		v.open(listing.Spot{Module: v.Frame.Module, Address: address}, "")
	}
}

func (v *codeView) followCall(instruction *listing.Instruction) {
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
		label.add(normal, "  ").join(fittedName(callee.Frame, v.width-label.width)).add(faint, "  "+callee.Frame.Module.Name)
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
	lines := slices.DeleteFunc(v.LinesByCost(), func(l *listing.Line) bool { return l.Children == nil && l.Blamed == nil && l.BlamedInlined == nil })
	width := 0
	for _, l := range lines {
		width = max(width, cells(v.browser.position(l.File, l.Number)))
	}
	for _, l := range lines {
		label := v.costColumns(l.Blamed, l.Children)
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
	v.browser.offer("Source lines by blamed cost", items)
}

func (v *codeView) offerCopies() {
	var items []menuItem
	for _, c := range v.CopiesByCost() {
		label := v.costColumns(c.Self, c.Children)
		items = append(items, menuItem{*label.add(normal, "  "+v.describeCopy(c, v.width-label.width)), func() {
			v.goTo(slices.IndexFunc(v.Instructions, func(i listing.Instruction) bool { return i.Notes != nil && i.Copy == c }))
		}})
	}
	if items == nil {
		v.browser.say("Only an inlined function has copies; Enter on one of its source lines opens it")
		return
	}
	v.browser.offer("Copies of "+v.name, items)
}

func (v *codeView) describeCopy(c *listing.Copy, room int) string {
	return fmt.Sprintf("copy %d, in %s at %s", c.Number, symname.Shorten(c.Host.Name(), room/2), v.browser.position(c.File, c.Line))
}

// destinations says where a call goes, as far as its own text does not.
func (v *codeView) destinations(instruction *listing.Instruction, shorten func(name string) string) string {
	const mostNamed = 3
	if target := finalTarget(instruction); target != nil && target.Module != nil && (target.Address != 0 || len(instruction.Callees) == 0) {
		var words []string
		if instruction.Target.IsIndirect && !strings.Contains(instruction.Text, target.Name) {
			words = append(words, "→", shorten(target.Name))
		}
		if target.Module != v.Frame.Module {
			words = append(words, "in", target.Module.Name)
		}
		return strings.Join(words, " ")
	}
	var names []string
	for _, callee := range instruction.Callees[:min(len(instruction.Callees), mostNamed)] {
		name := shorten(callee.Frame.Name())
		if callee.Frame.Module.Name != v.Frame.Module.Name {
			name += " in " + callee.Frame.Module.Name
		}
		names = append(names, name)
	}
	if more := len(instruction.Callees) - mostNamed; more > 0 {
		names = append(names, fmt.Sprintf("%d more", more))
	}
	if names == nil {
		return ""
	}
	return "→ " + strings.Join(names, ", ")
}
