package cli

import (
	"errors"
	"fmt"
	"strconv"

	"github.com/hotlens/hotlens/internal/analysis/report"
	"github.com/hotlens/hotlens/internal/ui/text"
)

// graphFlag is the value of report's -g.
type graphFlag struct {
	given     bool
	form      text.GraphForm // empty for none
	value     text.GraphValue
	threshold *float64
	order     string
	inverted  bool
	points    report.Points
}

const defaultThreshold = 0.5

func defaultGraph() graphFlag { return graphFlag{form: text.Tree, value: text.AsPercent} }

func (g *graphFlag) String() string { return "" }
func (g *graphFlag) Type() string   { return "STYLE" }

// Set takes the words in any order, as perf does.
func (g *graphFlag) Set(list string) error {
	g.given = true
	for _, word := range splitList(list) {
		switch word {
		case "none":
			g.form = ""
		case string(text.Tree), string(text.Flat), string(text.Fractal), string(text.Folded):
			g.form = text.GraphForm(word)
		case "caller", "callee":
			g.order = word
		case string(text.AsPercent), string(text.AsPeriod), string(text.AsCount):
			g.value = text.GraphValue(word)
		case "function":
			g.points = report.WholeFunctions
		case "srcline":
			g.points = report.ByLine
		case "address":
			g.points = report.ByAddress
		case "branch":
			return errors.New("a graph has no branch records; `hotlens annotate` shows the paths through a function")
		default:
			if _, err := strconv.ParseFloat(word, 64); err != nil {
				return fmt.Errorf("%q is none of graph, flat, fractal, folded, none, caller, callee, function, srcline, address, percent, period, count, or a threshold", word)
			}
			if g.threshold != nil {
				return fmt.Errorf("give a single threshold; perf's limit on the number of stacks, here %s, is not supported, so raise the threshold instead", word)
			}
			threshold, err := parsePercent(word)
			if err != nil {
				return err
			}
			g.threshold = &threshold
		}
	}
	return nil
}

// options returns nil for no graph. As in perf, --percent-limit is also the default threshold.
func (g *graphFlag) options(children bool, limit float64) *report.Graph {
	if g.form == "" {
		return nil
	}
	graph := &report.Graph{Threshold: defaultThreshold, Relative: g.form == text.Fractal, Points: g.points}
	if g.threshold != nil {
		graph.Threshold = *g.threshold
	} else if limit > 0 {
		graph.Threshold = limit
	}
	graph.FromCallee = g.order == "callee" || g.order == "" && !children && !g.inverted
	return graph
}
