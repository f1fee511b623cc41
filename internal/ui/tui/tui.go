// Package tui is the terminal browser. It only draws the explorer's answers, so
// its numbers are those of the command line.
package tui

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/signal"
	"slices"
	"syscall"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/hotlens/hotlens/internal/analysis/diff"
	"github.com/hotlens/hotlens/internal/analysis/layout"
	"github.com/hotlens/hotlens/internal/analysis/listing"
	"github.com/hotlens/hotlens/internal/analysis/report"
	"github.com/hotlens/hotlens/internal/explorer"
	"github.com/hotlens/hotlens/internal/query"
	"github.com/hotlens/hotlens/internal/ui/text"
)

// Start is the view that the browser opens with.
type Start uint8

// The first views.
const (
	AtTable      Start = iota
	AtInfo             // over the table
	AtCode             // of Listing.Symbol; without one, of the first row, over the table
	AtTypes            // that Types describes
	AtComparison       // that Comparison answers
	AtFindings         // over the table
)

// Options are the browser's first state.
type Options struct {
	Start  Start
	Filter query.Filter

	// Report describes the table. Of its Graph, the browser takes the order of callers
	// and callees, the threshold and whether it is relative; nil hides them.
	Report     report.Options
	Columns    []text.Column
	GraphValue text.GraphValue

	// Listing and Code describe listings. One opened from another view takes that view's filter.
	Listing listing.Options
	Code    text.AnnotateOptions

	Types layout.Options

	// Comparison has the browser's recording as its latest run. Diff and Trim describe its rows.
	Comparison *explorer.Comparison
	Diff       diff.Options
	Trim       diff.Trim

	Live *Live // nil for a recording

	Color bool
	Quiet bool // warnings are shown only on request
	// Progress, if set, describes what a slow question is waiting for, or returns "".
	Progress func() string
}

// New answers the first question, before the screen is taken over. If it
// fails, the warnings may explain why.
func New(ctx context.Context, recording *explorer.Explorer, options Options) (*Browser, []string, error) {
	b := &Browser{ctx: ctx, recording: recording, options: options, theme: theme{color: options.Color}, read: map[string]bool{}}
	if options.Start == AtComparison {
		(&compareView{browser: b}).reload(options.Diff)
		return b, nil, b.answerNow()
	}
	var err error
	if b.contents, err = recording.Contents(ctx, options.Filter); err != nil {
		return nil, nil, err
	}
	b.events = chooseEvents(b.contents, &options)
	if options.Start == AtCode && options.Listing.Symbol != "" {
		request := codeRequest{options: codeOptions{options.Listing, options.Filter}}
		request.options.Filter.Event, b.options.Listing.Copy = b.events[0], 0
		found, err := request.answer(ctx, recording)
		if err != nil {
			return nil, found.doubts, err
		}
		b.push(newCodeView(b, found))
		return b, nil, nil
	}
	if options.Start == AtTypes {
		request := typesRequest{options.Types, options.Filter}
		request.Filter.Event = b.events[slices.IndexFunc(b.events, func(name string) bool { return name != "" })]
		found, err := findTypes(ctx, recording, request)
		if err != nil {
			return nil, found.doubts, err
		}
		b.showTypes(found, nil)
		return b, nil, nil
	}
	table := newTableView(b)
	if table.reload(table.state); b.answerNow() != nil {
		return nil, nil, b.failure
	}
	switch options.Start {
	case AtInfo:
		b.showInfo(table.state.options.Filter)
	case AtFindings:
		b.openFindings(table.state.zoomed().Filter)
	case AtCode:
		table.annotate()
	}
	// The table stands, and says why the view over it does not.
	_ = b.answerNow()
	return b, nil, b.ending
}

// Signaled is the error of a browser that a signal ended.
type Signaled syscall.Signal

func (s Signaled) Error() string { return syscall.Signal(s).String() }

// Run shows the browser until it is left, and restores the terminal however that happens.
func (b *Browser) Run(keyboard io.Reader, screen io.Writer) error {
	program := tea.NewProgram(b, tea.WithInput(keyboard), tea.WithOutput(screen), tea.WithoutSignalHandler())
	signals, finished := make(chan os.Signal, 1), make(chan struct{})
	signal.Notify(signals, syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT)
	defer signal.Stop(signals)
	defer close(finished)
	go func() {
		select {
		case received := <-signals:
			program.Send(Signaled(received.(syscall.Signal)))
		case <-finished:
		}
	}()
	if _, err := program.Run(); err != nil && b.ending == nil {
		return fmt.Errorf("the terminal browser failed: %w; --stdio prints text instead", err)
	}
	return b.ending
}

// IsBusy reports whether a question that was given up has yet to stop.
func (b *Browser) IsBusy() bool { return b.running.Load() > 0 }

// suspension stops the job while the terminal is released. tea.Suspend would wait
// for ever where no shell has job control, since the kernel then drops the signal.
type suspension struct{}

func (suspension) Run() error {
	const timeToStop = 100 * time.Millisecond
	defer time.Sleep(timeToStop)
	return syscall.Kill(0, syscall.SIGTSTP)
}

func (suspension) SetStdin(io.Reader)  {}
func (suspension) SetStdout(io.Writer) {}
func (suspension) SetStderr(io.Writer) {}
