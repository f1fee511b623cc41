package cli

import (
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/hotlens/hotlens/internal/analysis/diff"
	"github.com/hotlens/hotlens/internal/analysis/listing"
	"github.com/hotlens/hotlens/internal/analysis/report"
	"github.com/hotlens/hotlens/internal/explorer"
	"github.com/hotlens/hotlens/internal/ui/text"
	"github.com/hotlens/hotlens/internal/ui/tui"
)

// screenFlags choose between the terminal browser and printed text.
type screenFlags struct{ stdio bool }

func (s *screenFlags) define(command *cobra.Command) {
	command.Flags().BoolVar(&s.stdio, "stdio", false, "print text, even on a terminal")
	// As in perf, it does not force a browser on a pipe.
	command.Flags().Bool("tui", false, "open the terminal browser (default on a terminal)")
}

// browses reports whether to open the terminal browser.
func (s *screenFlags) browses(a *app, command *cobra.Command) bool {
	if terminal := os.Getenv("TERM"); s.stdio || !isTerminal(a.Out) || terminal == "dumb" || terminal == "" {
		return false
	}
	for _, textOnly := range [...]string{"format", "field-separator", "header-only", "hierarchy", "stats", "type-stat", "insn-stat"} {
		if command.Flags().Changed(textOnly) {
			return false
		}
	}
	keyboard, err := a.openKeyboard()
	if err == nil {
		keyboard.release()
	}
	return err == nil
}

type keyboard struct {
	io.Reader
	release func()
}

// openKeyboard takes the controlling terminal where standard input is something else, such as the recording.
func (a *app) openKeyboard() (keyboard, error) {
	if isTerminal(a.In) {
		return keyboard{a.In, func() {}}, nil
	}
	terminal, err := os.OpenFile("/dev/tty", os.O_RDWR, 0)
	if err != nil {
		return keyboard{}, fmt.Errorf("there is no keyboard: %w; --stdio prints text", err)
	}
	return keyboard{terminal, func() { _ = terminal.Close() }}, nil
}

func (f *reportFlags) browse(recording *explorer.Explorer) error {
	columns, keys := f.columns(recording.Header().Format)
	options := tui.Options{
		Start: f.start, Filter: f.filter(), Columns: columns, GraphValue: f.graph.value,
		Report:  f.options(columns, keys),
		Listing: listing.Options{Source: true, Grouped: f.group.or(true)},
	}
	// Branches open on request, so none is hidden unless a threshold is given.
	if options.Report.Graph = f.graph.options(options.Report.Children, f.limit); options.Report.Graph != nil && f.graph.threshold == nil {
		options.Report.Graph.Threshold = f.limit
	}
	if f.period {
		options.Code.Unit.Measure = listing.PeriodCount
	} else if f.samples {
		options.Code.Unit.Measure = listing.SampleCount
	}
	if f.header {
		options.Start = tui.AtInfo
	}
	return f.runBrowser(recording, options)
}

func (f *annotateFlags) browse(recording *explorer.Explorer) error {
	options := tui.Options{
		Start: tui.AtCode, Filter: f.filter(), Listing: f.options(), Code: f.look, Types: f.typeOptions(),
		Columns: []text.Column{{Measure: text.Overhead}, {Key: report.DSO}, {Key: report.Symbol}},
		Report: report.Options{
			Keys: report.Keys{report.DSO, report.Symbol}, Limit: f.limit, Top: f.top,
			Tables: tablesOf(f.group), Graph: &report.Graph{},
		},
	}
	options.Code.Unit = f.unit()
	if f.types.layouts {
		options.Start, options.Filter = tui.AtTypes, f.typeFilter()
	}
	return f.runBrowser(recording, options)
}

func (r *reading) runBrowser(recording *explorer.Explorer, options tui.Options) error {
	options.Color, options.Quiet, options.Progress = r.style().Color, r.quiet, r.meter.unfinished
	options.Live = r.live
	browser, warnings, err := tui.New(r.ctx, recording, options)
	if err != nil {
		r.warn(warnings)
		return err
	}
	keyboard, err := r.openKeyboard()
	if err != nil {
		return err
	}
	r.meter.stop()
	err = browser.Run(keyboard.Reader, r.Out)
	keyboard.release()

	r.leftWorkBehind = browser.IsBusy()
	const signalBase = 128 // as shells report a death by signal
	if signal := tui.Signaled(0); errors.As(err, &signal) {
		return exitStatus(signalBase + int(signal))
	}
	return err
}

func (f *diffFlags) browse(comparison *explorer.Comparison, latest *explorer.Explorer) error {
	options := tui.Options{Start: tui.AtComparison, Filter: f.filter(), Comparison: comparison, Diff: diff.Options{Keys: f.keys, Children: f.children}, Trim: f.trim}
	options.Trim.Order, options.Trim.Top = diff.Order(f.compute), f.top
	if f.keys == nil {
		options.Diff.Keys = diff.DefaultKeys()
	}
	return f.runBrowser(latest, options)
}
