package text

import (
	"bufio"
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/hotlens/hotlens/internal/analysis/calltree"
	"github.com/hotlens/hotlens/internal/profile"
	"github.com/hotlens/hotlens/internal/query"
	"github.com/hotlens/hotlens/internal/ui/plain"
)

// GraphForm is a way to draw a call graph, under its name in -g.
type GraphForm string

// The forms.
const (
	Tree    GraphForm = "graph"   // percentages of the whole
	Fractal GraphForm = "fractal" // percentages of the parent
	Flat    GraphForm = "flat"    // one stack after another
	Folded  GraphForm = "folded"  // the same, each on one line
)

// GraphValue is what a call graph's numbers are.
type GraphValue string

// The values.
const (
	AsPercent GraphValue = "percent"
	AsPeriod  GraphValue = "period"
	AsCount   GraphValue = "count"
)

// GraphOptions describe the look of call graphs.
type GraphOptions struct {
	Form      GraphForm
	Value     GraphValue
	Threshold float64 // the least percentage of a stack in the flat and folded forms
}

// graphWriter writes line by line, since the text of one deep graph can take hundreds of megabytes.
type graphWriter struct {
	GraphOptions
	Style
	total  profile.Cost
	out    *bufio.Writer
	line   []byte
	indent []byte
}

const graphMargin = "            "

func (g *graphWriter) write(top *calltree.Node) {
	g.indent = append(g.indent[:0], graphMargin...)
	switch {
	case len(top.Children) == 0:
	case g.Form == Flat || g.Form == Folded:
		g.stacks(top)
	case len(top.Children) == 1 && top.Children[0].Total == top.Total:
		g.line = append(g.line, graphMargin+"|\n"+graphMargin+"---"...)
		g.indent = append(g.indent, "   "...)
		g.chain(top.Children[0])
		g.endLine()
	default:
		g.branches(top)
		g.endLine()
	}
}

func (g *graphWriter) endLine() {
	g.line = append(g.line, '\n')
	_, _ = g.out.Write(g.line)
	g.line = g.line[:0]
}

// chain writes a node, and under it those that follow with the same cost.
func (g *graphWriter) chain(node *calltree.Node) {
	for {
		g.line = plain.Append(g.line, frameLabel(node.Frame))
		g.endLine()
		if len(node.Children) != 1 || node.Children[0].Total != node.Total {
			break
		}
		node, g.line = node.Children[0], append(g.line, g.indent...)
	}
	g.branches(node)
}

func (g *graphWriter) branches(parent *calltree.Node) {
	depth := len(g.indent)
	for i, child := range parent.Children {
		stem := byte('|')
		if i == len(parent.Children)-1 {
			stem = ' '
		}
		base := g.total
		if g.Form == Fractal {
			base = parent.Total
		}
		g.indent = g.indent[:depth]
		g.line = append(append(g.line, g.indent...), '|')
		g.endLine()
		g.line = append(append(g.line, g.indent...), stem, '-', '-')
		g.value(child.Total, base)
		g.line = append(g.line, "--"...)
		g.indent = append(append(g.indent, stem), "          "...)
		g.chain(child)
	}
}

func (g *graphWriter) value(cost, base profile.Cost) {
	switch g.Value {
	case AsPeriod:
		g.line = strconv.AppendUint(g.line, cost.Period, 10)
	case AsCount:
		g.line = strconv.AppendUint(g.line, cost.Samples, 10)
	default:
		g.line = g.appendHeated(g.line, query.Percent(cost.Period, base.Period), 0)
	}
}

func (g *graphWriter) stacks(top *calltree.Node) {
	type stack struct {
		names []string
		cost  profile.Cost
	}
	var stacks []stack
	var collect func(node *calltree.Node, path []string)
	collect = func(node *calltree.Node, path []string) {
		for _, child := range node.Children {
			path := append(path, plain.String(frameLabel(child.Frame))) // siblings take turns in one array
			if !child.Ending.IsZero() && query.Percent(child.Ending.Period, g.total.Period) >= g.Threshold {
				stacks = append(stacks, stack{slices.Clone(path), child.Ending})
			}
			collect(child, path)
		}
	}
	collect(top, nil)
	slices.SortStableFunc(stacks, func(a, b stack) int { return cmp.Compare(b.cost.Period, a.cost.Period) })
	for _, s := range stacks {
		if g.Form == Folded {
			g.value(s.cost, g.total)
			g.line = append(g.line, " "+strings.Join(s.names, ";")...)
			g.endLine()
			continue
		}
		const frameIndent = "\n" + graphMargin + "    "
		g.line = append(g.line, graphMargin[1:]...)
		g.value(s.cost, g.total)
		g.line = append(g.line, frameIndent+strings.Join(s.names, frameIndent)+"\n"...)
		g.endLine()
	}
}
