package cli

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/hotlens/hotlens/internal/analysis/diff"
	"github.com/hotlens/hotlens/internal/analysis/report"
	"github.com/hotlens/hotlens/internal/explorer"
	"github.com/hotlens/hotlens/internal/ui/export"
	"github.com/hotlens/hotlens/internal/ui/plain"
	"github.com/hotlens/hotlens/internal/ui/structured"
	"github.com/hotlens/hotlens/internal/ui/text"
)

const (
	statusRegression exitStatus = 3
	formatMarkdown              = "markdown"
)

type diffFlags struct {
	*reading
	compared
	keys           report.Keys
	children       bool
	format, symbol string
	compute        string
	trim           diff.Trim
	gated, browses bool
	failAbove      float64
}

func (a *app) diffCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "diff [BEFORE AFTER]",
		Short: "Compare recordings, and tell real changes from noise",
		Long: `Compare two recordings, by default perf.data.old and perf.data, also across a rebuild.
Costs are compared as amounts, not as shares, so both should be of the same work; if
they are not, give --operations. Two runs of one build can differ by more than sampling
explains. On a noisy machine, record about five a side and give --before and --after.`,
		Example: `  hotlens diff                                # the last two recordings, by function
  hotlens diff --children                     # with all that each function calls
  hotlens diff old.data new.data -s srcline   # by source line; or by type, or field
  hotlens diff --annotate FUNCTION            # its lines before and after
  hotlens diff --operations 1000,2500         # the cost of one request
  hotlens diff --format svg > diff.svg        # a differential flame graph
  hotlens diff --before 'old/*.data' --after 'new/*.data' --children \
    --fail-above 5 --format markdown          # in CI: status 3 on a regression`,
	}
	f := &diffFlags{reading: a.newReading(command, "dS"), format: formatText, compute: string(diff.BySize)}
	f.defineFlags(command)
	command.RunE = func(_ *cobra.Command, args []string) error {
		f.gated = command.Flags().Changed("fail-above")
		if command.Flags().Changed("input") || f.demo {
			return usagef("diff reads two recordings; name them as in `hotlens diff BEFORE AFTER`")
		}
		if err := cmp.Or(f.takeOperands(args), f.checkForm()); err != nil {
			return err
		}
		f.browses = f.browses && (&screenFlags{}).browses(a, command)
		return f.openRuns(&f.compared, "record twice, or name both recordings as in `hotlens diff BEFORE AFTER`", f.compare)
	}
	return command
}

func (f *diffFlags) defineFlags(command *cobra.Command) {
	flags, allKeys := command.Flags(), report.Keys(report.AllKeys()).String()
	flags.Lookup("input").Hidden, flags.Lookup("demo").Hidden = true, true
	f.define(command, "an earlier recording is in this `FILE`", "a later recording is in this `FILE`")
	flags.FuncP("sort", "s", "match rows by these `KEYS` (default dso,sym): "+allKeys, appendParsed((*[]report.Key)(&f.keys), parseKeys))
	completeWith(command, "sort", completeList(strings.Split(allKeys, ", ")))
	flags.BoolVar(&f.children, "children", false, "compare inclusive cost: each function with all that it calls")
	flags.StringVar(&f.symbol, "annotate", "", "compare the source lines of the function `SYMBOL`")
	percentFlag(flags, &f.failAbove, "fail-above", "exit with status 3 if a significant row grows by more than this `PERCENT` of the total before")
	percentFlag(flags, &f.trim.Limit, "percent-limit", "leave out rows that are not significant, and below this `PERCENT` of both totals")
	f.defineTop(command, "rows")
	flags.BoolVarP(&f.trim.OnlyBaseline, "baseline-only", "b", false, "leave out rows that had no cost before")
	defineChoice(command, &f.compute, "compute", "c", "what to order rows by; ratio also adds a column", string(diff.BySize), string(diff.ByGrowth), string(diff.ByRatio))
	flags.BoolVar(&f.browses, "tui", false, "on a terminal, browse the comparison instead of printing it")
	defineIgnored(flags, "period", "p") // periods are always shown
	defineChoice(command, &f.format, "format", "", "the form of the output", formatText, formatJSON, formatMarkdown, formatSVG)
}

func (f *diffFlags) takeOperands(args []string) error {
	hasRuns := f.before != nil || f.after != nil
	switch {
	case hasRuns && len(args) > 0:
		return usagef("%s belongs to neither side; put --before or --after in front of each recording, or quote a pattern, as in --before 'old/*.data'", args[0])
	case hasRuns && (f.before == nil || f.after == nil):
		return usagef("give both --before and --after")
	case len(args) > 2:
		return usagef("give two recordings, not %d; for several runs a side, give --before and --after", len(args))
	case !hasRuns:
		// As in perf, a single recording is the later one.
		paths := []string{defaultInput + ".old", defaultInput}
		copy(paths[len(paths)-len(args):], args)
		f.before, f.after = paths[:1], paths[1:]
	}
	return f.check(len(f.after))
}

func (f *diffFlags) checkForm() error {
	switch {
	case f.browses && (f.gated || f.symbol != ""):
		return usagef("--tui browses the rows; leave out --fail-above and --annotate")
	case f.symbol != "" && (f.format == formatSVG || f.format == formatMarkdown):
		return usagef("--annotate shows lines as text or json, and not as %s; choose one", f.format)
	case (f.symbol != "" || f.format == formatSVG) && (f.gated || f.keys != nil):
		return usagef("--sort and --fail-above work on rows; leave them out with --annotate or --format svg")
	}
	return nil
}

func (f *diffFlags) compare(runs explorer.Runs) error {
	comparison, err := explorer.CompareRuns(f.ctx, runs)
	if err != nil {
		return err
	}
	switch {
	case f.browses:
		return f.browse(comparison, runs.After[len(runs.After)-1])
	case f.symbol != "":
		return f.showLines(comparison)
	case f.format == formatSVG:
		return f.showFlames(comparison)
	}
	return f.showRows(comparison)
}

func (f *diffFlags) look() text.DiffOptions {
	return text.DiffOptions{Style: f.style(), Quiet: f.quiet, Ratio: diff.Order(f.compute) == diff.ByRatio}
}

func (f *diffFlags) showFlames(comparison *explorer.Comparison) error {
	tree, warnings, err := comparison.Tree(f.ctx, f.filter(), export.LeastFlameShare)
	f.warn(warnings)
	if err != nil {
		return err
	}
	nameOf := func(paths []string) string {
		if len(paths) == 1 {
			return paths[0]
		}
		return fmt.Sprintf("%s and %d more", paths[0], len(paths)-1)
	}
	return export.DiffSVG(f.out, tree, nameOf(f.before)+" → "+nameOf(f.after))
}

func (f *diffFlags) showLines(comparison *explorer.Comparison) error {
	result, warnings, err := comparison.Annotate(f.ctx, f.filter(), diff.AnnotateOptions{Symbol: f.symbol, Children: f.children})
	defer f.warn(warnings)
	switch {
	case err != nil:
		return err
	case f.format == formatJSON:
		return structured.Write(f.out, structured.NewDiffAnnotation(result, warnings))
	}
	return text.DiffAnnotation(f.out, result, f.look())
}

func (f *diffFlags) showRows(comparison *explorer.Comparison) error {
	if f.keys == nil {
		f.keys = diff.DefaultKeys()
	}
	result, warnings, err := comparison.Rows(f.ctx, f.filter(), diff.Options{Keys: f.keys, Children: f.children})
	if err != nil {
		return err
	}
	var gate *diff.Gate
	var untrusted error
	if f.gated {
		if !slices.ContainsFunc(result.Tables, func(t *diff.Table) bool { return len(t.Rows) > 0 }) {
			f.warn(warnings)
			return errors.New("the filters leave no sample of either recording, so --fail-above could never trip; check their names")
		}
		if untrusted = f.checkBinaries(comparison, result); untrusted == nil {
			gate = result.Gate(f.failAbove)
		}
	}
	err = f.writeRows(result, gate, warnings)
	f.warn(warnings)
	if err := cmp.Or(err, untrusted); err != nil || gate == nil {
		return err
	}
	return f.reportGate(gate)
}

func (f *diffFlags) writeRows(result *diff.Result, gate *diff.Gate, warnings []string) error {
	f.trim.Order = diff.Order(f.compute)
	if f.format != formatMarkdown { // which says how many rows it leaves out
		f.trim.Top = f.top
	}
	for _, table := range result.Tables {
		table.Trim(f.trim)
	}
	switch f.format {
	case formatJSON:
		return structured.Write(f.out, structured.NewDiff(result, warnings))
	case formatMarkdown:
		if f.quiet {
			warnings = nil
		}
		return text.DiffMarkdown(f.out, result, text.MarkdownOptions{Top: f.top, Gate: gate, Warnings: warnings})
	}
	return text.Diff(f.out, result, f.look())
}

// checkBinaries refuses a gate that could pass only because a hot binary has no names.
func (f *diffFlags) checkBinaries(comparison *explorer.Comparison, result *diff.Result) error {
	// A binary is hot if it could hide a regression. The floor keeps --fail-above 0 from needing every library.
	const hotPercent, leastHotPercent = 5, 1
	if !f.keys.NeedNames() {
		return nil
	}
	for _, table := range result.Tables {
		if err := comparison.CheckHotBinaries(f.ctx, table.Event, max(leastHotPercent, min(hotPercent, f.failAbove))); err != nil {
			return err
		}
	}
	return nil
}

func (f *diffFlags) reportGate(gate *diff.Gate) error {
	if len(gate.Regressions) == 0 {
		return nil
	}
	f.meter.stop()
	for _, r := range gate.Regressions {
		name := "the total"
		if r.Values != nil {
			name = strings.Join(slices.Compact(slices.Clone(r.Values)), " ")
		}
		if r.Event.IsNew() {
			fmt.Fprintf(f.Err, "hotlens: regression: %s grew by %s, and there was no %s before\n",
				plain.String(name), text.DiffAmount(r.Event, r.Growth()), plain.String(r.Event.Name))
			continue
		}
		fmt.Fprintf(f.Err, "hotlens: regression: %s grew by %.2f%% of the %s before, which is above %g%%\n",
			plain.String(name), r.Event.Percent(r.Growth()), plain.String(r.Event.Name), gate.Percent)
	}
	if event := gate.Regressions[0].Event; !f.children && event.Shown.Verdict() == diff.Better {
		f.warn([]string{"the total fell, so work may only have moved into these rows; --children judges each function together with what it calls"})
	}
	return statusRegression
}
