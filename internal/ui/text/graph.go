package text

import (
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

type graphWriter struct {
	GraphOptions
	Style
	total profile.Cost
	out   []byte
}

const graphMargin = "            "

func (options GraphOptions) append(dst []byte, style Style, top *calltree.Node, total profile.Cost) []byte {
	g := graphWriter{options, style, total, dst}
	switch {
	case len(top.Children) == 0:
	case g.Form == Flat || g.Form == Folded:
		g.stacks(top)
	case len(top.Children) == 1 && top.Children[0].Total == top.Total:
		g.out = append(g.out, graphMargin+"|\n"+graphMargin+"---"...)
		g.chain(top.Children[0], graphMargin+"   ")
		g.out = append(g.out, '\n')
	default:
		g.branches(top, graphMargin)
		g.out = append(g.out, '\n')
	}
	return g.out
}

// chain writes a node, and under it those that follow with the same cost.
func (g *graphWriter) chain(node *calltree.Node, indent string) {
	for {
		g.out = append(plain.Append(g.out, frameLabel(node.Frame)), '\n')
		if len(node.Children) != 1 || node.Children[0].Total != node.Total {
			break
		}
		node, g.out = node.Children[0], append(g.out, indent...)
	}
	g.branches(node, indent)
}

func (g *graphWriter) branches(parent *calltree.Node, indent string) {
	for i, child := range parent.Children {
		stem := "|"
		if i == len(parent.Children)-1 {
			stem = " "
		}
		base := g.total
		if g.Form == Fractal {
			base = parent.Total
		}
		g.out = append(g.out, indent+"|\n"+indent+stem+"--"...)
		g.value(child.Total, base)
		g.out = append(g.out, "--"...)
		g.chain(child, indent+stem+"          ")
	}
}

func (g *graphWriter) value(cost, base profile.Cost) {
	switch g.Value {
	case AsPeriod:
		g.out = strconv.AppendUint(g.out, cost.Period, 10)
	case AsCount:
		g.out = strconv.AppendUint(g.out, cost.Samples, 10)
	default:
		g.out = g.appendHeated(g.out, query.Percent(cost.Period, base.Period), 0, "%")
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
			g.out = append(g.out, " "+strings.Join(s.names, ";")+"\n"...)
			continue
		}
		const frameIndent = "\n" + graphMargin + "    "
		g.out = append(g.out, graphMargin[1:]...)
		g.value(s.cost, g.total)
		g.out = append(g.out, frameIndent+strings.Join(s.names, frameIndent)+"\n\n"...)
	}
}
