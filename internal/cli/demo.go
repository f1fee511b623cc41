package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/hotlens/hotlens/internal/analysis/report"
	"github.com/hotlens/hotlens/internal/explorer"
	"github.com/hotlens/hotlens/internal/query"
	"github.com/hotlens/hotlens/internal/ui/tui"
)

func (a *app) demoCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "demo",
		Short: "Try hotlens on a built-in recording of a small C program",
		Long: `Try hotlens on a real recording of a small C program, which is built in together
with its binary and source. Every reading command opens it when given --demo.`,
		Example: `  hotlens demo
  hotlens explain --demo
  hotlens annotate --demo line_total`,
		Args: noArguments,
	}
	var screen screenFlags
	screen.define(command)
	command.RunE = func(*cobra.Command, []string) error {
		// The demo is the ordinary commands with their default flags.
		reporting, annotating := newReportFlags(a, &cobra.Command{}), newAnnotateFlags(a, &cobra.Command{})
		if reporting.demo = true; screen.browses(a, command) {
			reporting.start = tui.AtFindings
			return reporting.run(reporting.browse)
		}
		reporting.graph.form = ""
		return reporting.run(func(recording *explorer.Explorer) error { return a.showDemo(recording, reporting, annotating) })
	}
	return command
}

func (a *app) showDemo(recording *explorer.Explorer, reporting *reportFlags, annotating *annotateFlags) error {
	hottest, err := recording.Table(a.ctx, query.Filter{}, report.Options{Keys: report.Keys{report.Symbol}})
	if err != nil {
		return err
	}
	annotating.symbol = hottest.Rows[0].Symbol.Name()
	annotating.types.inCode = true
	explaining := newExplainFlags(a, &cobra.Command{})
	explaining.demo = true
	layouts := newAnnotateFlags(a, &cobra.Command{})
	layouts.types.layouts, layouts.limit = true, 10
	for _, step := range [...]struct {
		typed string
		show  func(*explorer.Explorer) error
	}{
		{"explain --demo", explaining.show},
		{"report --demo -g none", reporting.show},
		{"annotate --demo --code-with-type " + annotating.symbol, annotating.show},
		{"annotate --demo --data-type --percent-limit 10", layouts.show},
	} {
		if _, err := fmt.Fprintf(a.out, "$ hotlens %s\n", step.typed); err != nil {
			return err
		}
		if err := step.show(recording); err != nil {
			return err
		}
	}
	return nil
}
