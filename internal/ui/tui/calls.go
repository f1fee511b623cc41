package tui

import (
	"cmp"
	"context"
	"slices"

	"github.com/hotlens/hotlens/internal/analysis/calltree"
	"github.com/hotlens/hotlens/internal/analysis/report"
	"github.com/hotlens/hotlens/internal/query"
)

const noStacks = "The samples have no stacks; record with -g or --call-graph dwarf"

// node is a line of the table: a row, the heading of its callers or callees, or a frame among those.
type node struct {
	row       *report.Row
	parent    *node
	branch    *calltree.Branch // nil for a row
	heading   string           // empty unless it is one
	ofCallers bool

	children    []*node
	rest        *node // stands for the children after the first few, until it is opened
	grown, open bool
	deep        bool // it was opened with all that matters below it
	depth       int
	// continues marks the only child of an only child. Such a chain is not indented, so deep stacks fit.
	continues bool
}

// frame returns the code that the node stands for, or nil.
func (n *node) frame() *query.Frame {
	if n.branch != nil && n.heading == "" {
		return n.branch.Frame
	}
	if n.row.Branch != nil {
		return n.row.Branch.Spot.Symbol
	}
	return cmp.Or(n.row.Symbol, n.row.Function)
}

// firstFew lets a row's callers and callees share a small screen.
const firstFew = 7

func (n *node) isRest() bool { return n.parent != nil && n.parent.rest == n }

func (n *node) appendVisible(dst []*node) []*node {
	if dst = append(dst, n); n.open {
		for i, child := range n.children {
			if i == firstFew && n.rest != nil {
				return append(dst, n.rest)
			}
			dst = child.appendVisible(dst)
		}
	}
	return dst
}

func (v *tableView) hasCalls() bool {
	return v.browser.options.Report.Graph != nil && v.table.Events[0].HasStacks && v.table.Branches == report.NoBranches
}

// share returns the percentage that a branch is shown with.
func (v *tableView) share(branch *calltree.Branch, parent *node) float64 {
	if v.browser.options.Report.Graph.Relative && parent.branch != nil {
		return query.Percent(branch.Total.Period, parent.branch.Total.Period)
	}
	return query.Percent(branch.Total.Period, v.table.Events[0].Total.Period)
}

// grow works out the children of a node below a row.
func (v *tableView) grow(n *node) []*node {
	if n.grown || n.branch == nil {
		return n.children
	}
	n.grown = true
	branches := slices.DeleteFunc(n.branch.Children(), func(b *calltree.Branch) bool { return v.share(b, n) < v.browser.options.Report.Graph.Threshold })
	for _, branch := range branches {
		child := &node{row: n.row, parent: n, branch: branch, ofCallers: n.ofCallers, depth: n.depth + 1}
		if len(branches) == 1 && n.heading == "" && len(n.parent.children) == 1 {
			child.depth, child.continues = n.depth, true
		}
		n.children = append(n.children, child)
	}
	if more := len(branches) - firstFew; more > 1 {
		n.rest = &node{row: n.row, parent: n, branch: &calltree.Branch{}, heading: grouped(more) + " more", depth: n.depth + 1, grown: true}
	}
	return n.children
}

// withCalls calls then once the rows have their callers and callees.
func (v *tableView) withCalls(rows []*node, then func()) {
	rows = slices.DeleteFunc(slices.Clone(rows), func(n *node) bool { return n.grown || n.parent != nil })
	if len(rows) == 0 {
		then()
		return
	}
	trees, options, inclusive := v.trees, v.state.zoomed(), v.table.HasChildren
	options.Filter.Event = v.table.Events[0].Name
	q := &question{label: "Merging stacks"}
	q.work = func(ctx context.Context) (apply func(), err error) {
		var warnings []string
		if trees == nil {
			if trees, warnings, err = v.browser.recording.Trees(ctx, options.Filter, options.Options); err != nil {
				return nil, err
			}
		}
		callees, callers := make([]*calltree.Branch, len(rows)), make([]*calltree.Branch, len(rows))
		for i := 0; i < len(rows) && ctx.Err() == nil; i++ {
			calls := trees.Of(rows[i].row)
			if !inclusive {
				calls.Callers = calls.SelfCallers
			}
			callees[i], callers[i] = belowRow(rows[i], calls.Callees), belowRow(rows[i], calls.Callers)
		}
		return func() {
			v.trees, v.warnings = trees, union(v.warnings, warnings)
			for i, n := range rows {
				v.attach(n, callees[i], callers[i])
			}
			then()
		}, nil
	}
	v.browser.ask(q)
}

// belowRow skips the level of a view that would only repeat the row's name.
func belowRow(n *node, top *calltree.Branch) *calltree.Branch {
	if own := top.Children(); len(own) == 1 && n.frame() != nil {
		return own[0]
	}
	return top
}

func union(known, more []string) []string {
	return slices.Concat(known, slices.DeleteFunc(slices.Clone(more), func(s string) bool { return slices.Contains(known, s) }))
}

func (v *tableView) attach(n *node, callees, callers *calltree.Branch) {
	sections := []*node{{heading: "callees", branch: callees}, {heading: "callers", branch: callers, ofCallers: true}}
	if v.browser.options.Report.Graph.FromCallee || !v.table.HasChildren {
		slices.Reverse(sections)
	}
	for _, section := range sections {
		if section.row, section.parent, section.open = n.row, n, true; len(v.grow(section)) > 0 {
			n.children = append(n.children, section)
		}
	}
	n.grown = true
}

// opening returns the selected node if it can have calls. Otherwise it says why not.
func (v *tableView) opening() *node {
	switch {
	case !v.table.Events[0].HasStacks:
		v.browser.say(noStacks)
	case !v.hasCalls():
		v.browser.say("-g none hides callers and callees")
	default:
		return v.selected()
	}
	return nil
}

// open shows a node's children, and below them, those of the nodes that deeper accepts.
func (v *tableView) open(n *node, deeper func(child *node) bool) {
	if n.isRest() {
		n.parent.rest, v.visible[v.cursor] = nil, n.parent.children[firstFew]
		v.flatten()
		return
	}
	var descend func(*node)
	descend = func(n *node) {
		n.open = len(v.grow(n)) > 0
		for i, child := range n.children {
			if deeper(child) {
				if i >= firstFew {
					n.rest = nil
				}
				descend(child)
			}
		}
	}
	v.withCalls([]*node{n}, func() {
		if descend(n); !n.open {
			v.browser.say("The stacks go no further")
		}
		v.flatten()
		// Scroll what opened into sight, as far as the cursor lets.
		v.top = max(v.top, v.cursor+len(n.appendVisible(nil))-v.height)
	})
}

func (v *tableView) close(n *node) {
	for _, shown := range n.appendVisible(nil) {
		shown.open, shown.deep = shown != n && shown.heading != "" && !shown.isRest(), false
	}
	v.flatten()
}

func isOnlyFrame(n *node) bool { return n.heading == "" && len(n.parent.children) == 1 }

func (v *tableView) toggle() {
	switch n := v.selected(); {
	case n == nil:
	case !v.hasCalls():
		v.annotate()
	case n.open:
		v.close(n)
	default:
		v.open(n, isOnlyFrame)
	}
}

func (v *tableView) toggleDeep() {
	const leastPercent = 2 // of the node that is opened
	switch n := v.opening(); {
	case n == nil:
	case n.open && n.deep:
		v.close(n)
	default:
		whole := n.row.Children[0]
		if n.branch != nil {
			whole = n.branch.Total
		}
		n.deep = true
		v.open(n, func(child *node) bool { return query.Percent(child.branch.Total.Period, whole.Period) >= leastPercent })
	}
}

func (v *tableView) stepIn() {
	if n := v.selected(); n != nil && n.open {
		v.moveTo(v.cursor + 1)
	} else {
		v.toggle()
	}
}

func (v *tableView) stepOut() {
	switch n := v.selected(); {
	case n != nil && n.open:
		v.close(n)
	case n != nil && n.parent != nil:
		for n = n.parent; n.continues; {
			n = n.parent
		}
		v.reveal(slices.Index(v.visible, n))
	default:
		v.zoomOut()
	}
}

func (v *tableView) openAll() {
	const leastPercent = 0.5
	if v.opening() == nil {
		return
	}
	rows := slices.DeleteFunc(slices.Clone(v.visible), func(n *node) bool {
		return n.parent != nil || query.Percent(n.row.Children[0].Period, v.table.Events[0].Total.Period) < leastPercent
	})
	v.withCalls(rows, func() {
		for _, n := range rows {
			n.open = len(n.children) > 0
		}
		v.flatten()
	})
}

func (v *tableView) closeAll() {
	for v.cursor > 0 && v.visible[v.cursor].parent != nil {
		v.cursor--
	}
	for i := range v.rows {
		v.rows[i].open = false
	}
	v.flatten()
}

func (v *tableView) goToRow() {
	n := v.selected()
	if n == nil || n.parent == nil {
		v.browser.say("Select a caller or a callee first")
		return
	}
	frame := n.frame()
	for _, row := range v.rows {
		if row.row.Who == n.row.Who && frame != nil && row.frame() == frame {
			v.sought = ""
			v.flatten()
			v.reveal(slices.Index(v.visible, row))
			return
		}
	}
	if v.withMore != nil {
		v.withMore(v.goToRow)
		return
	}
	v.browser.say("It has no row in this table")
}
