package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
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

const statusRegression exitStatus = 3

type diffFlags struct {
	*reading
	paths            [2]string
	keys             report.Keys
	format, symbol   string
	gated            bool
	failAbove, limit float64
}

func (a *app) diffCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "diff [BEFORE AFTER]",
		Short: "Compare two recordings, and tell changes from sampling noise",
		Long: `Compare two recordings, by default perf.data.old and perf.data, also across a rebuild.
Costs are compared as amounts, not as shares, so both should be of the same work.`,
		Example: `  hotlens diff                                # the last two recordings, by function
  hotlens diff old.data new.data -s srcline   # by source line; or by type, or field
  hotlens diff --annotate FUNCTION            # its lines before and after
  hotlens diff --format svg > diff.svg        # a differential flame graph
  hotlens diff --fail-above 5                 # in CI: status 3 on a regression`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) > 2 {
				return fmt.Errorf("give two recordings, not %d", len(args))
			}
			return nil
		},
	}
	f := &diffFlags{reading: a.newReading(command, "dS"), format: formatText}
	flags, allKeys := command.Flags(), report.Keys(report.AllKeys()).String()
	flags.Lookup("input").Hidden, flags.Lookup("demo").Hidden = true, true
	flags.FuncP("sort", "s", "match rows by these `KEYS` (default dso,sym): "+allKeys, appendParsed((*[]report.Key)(&f.keys), parseKeys))
	completeWith(command, "sort", completeList(strings.Split(allKeys, ", ")))
	flags.StringVar(&f.symbol, "annotate", "", "compare the source lines of the function `SYMBOL`")
	percentFlag(flags, &f.failAbove, "fail-above", "exit with status 3 if a significant row grows by more than this `PERCENT` of the total before")
	percentFlag(flags, &f.limit, "percent-limit", "leave out rows that are not significant, and below this `PERCENT` of both totals")
	defineChoice(command, &f.format, "format", "", "the form of the output", formatText, formatJSON, formatSVG)
	command.RunE = func(_ *cobra.Command, args []string) error {
		f.gated = flags.Changed("fail-above")
		if err := f.check(args, flags.Changed("input")); err != nil {
			return err
		}
		return f.compare()
	}
	return command
}

func (f *diffFlags) check(args []string, hasInput bool) error {
	// As in perf, a single recording is the later one.
	f.paths = [...]string{defaultInput + ".old", defaultInput}
	copy(f.paths[len(f.paths)-len(args):], args)
	switch {
	case hasInput || f.demo:
		return usagef("diff reads two recordings; name them as in `hotlens diff BEFORE AFTER`")
	case f.paths == [...]string{"-", "-"}:
		return usagef("only one of the recordings can come from standard input")
	case f.symbol != "" && f.format == formatSVG:
		return usagef("--annotate shows lines as text or json, and svg is a flame graph; choose one")
	case (f.symbol != "" || f.format == formatSVG) && (f.gated || f.keys != nil):
		return usagef("--sort and --fail-above work on rows; leave them out with --annotate or --format svg")
	}
	if f.keys == nil {
		f.keys = diff.DefaultKeys()
	}
	return nil
}

// openCompared opens a recording that -i does not name, so that the usual remedy for a missing one would mislead.
func (r *reading) openCompared(path, remedy string) (*explorer.Explorer, error) {
	if _, err := os.Stat(path); path != "-" && errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s does not exist; %s", path, remedy)
	}
	other := *r
	other.demo = false
	return other.openPaths(path)
}

func (f *diffFlags) compare() error {
	var sides [2]*explorer.Explorer
	for i, path := range f.paths {
		var err error
		if sides[i], err = f.openCompared(path, "record twice, or name both recordings as in `hotlens diff BEFORE AFTER`"); err != nil {
			return err
		}
		defer sides[i].Close()
	}
	comparison, err := explorer.Compare(f.ctx, sides[0], sides[1])
	if err != nil {
		return err
	}
	switch {
	case f.symbol != "":
		return f.showLines(comparison)
	case f.format == formatSVG:
		tree, warnings, err := comparison.Tree(f.ctx, f.filter(), export.LeastFlameShare)
		if f.warn(warnings); err != nil {
			return err
		}
		return export.DiffSVG(f.out, tree, f.paths[0]+" → "+f.paths[1])
	}
	return f.showRows(comparison)
}

func (f *diffFlags) look() text.DiffOptions {
	return text.DiffOptions{Style: f.style(), Before: f.paths[0], After: f.paths[1], Quiet: f.quiet}
}

func (f *diffFlags) showLines(comparison *explorer.Comparison) error {
	result, warnings, err := comparison.Annotate(f.ctx, f.filter(), f.symbol)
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
	result, warnings, err := comparison.Rows(f.ctx, f.filter(), diff.Options{Keys: f.keys})
	if err != nil {
		return err
	}
	if f.gated && !slices.ContainsFunc(result.Tables, func(t *diff.Table) bool { return len(t.Rows) > 0 }) {
		f.warn(warnings)
		return errors.New("the filters leave no sample of either recording, so --fail-above could never trip; check their names")
	}
	for _, table := range result.Tables {
		table.DropBelow(f.limit)
	}
	if f.format == formatJSON {
		err = structured.Write(f.out, structured.NewDiff(result, warnings))
	} else {
		err = text.Diff(f.out, result, f.look())
	}
	if f.warn(warnings); err != nil || !f.gated {
		return err
	}
	return f.gate(comparison, result)
}

func (f *diffFlags) gate(comparison *explorer.Comparison, result *diff.Result) error {
	const hotPercent, leastHotPercent = 5, 1
	if f.keys.NeedNames() {
		for _, table := range result.Tables {
			if err := comparison.CheckHotBinaries(f.ctx, f.filter(), table.Event, max(leastHotPercent, min(hotPercent, f.failAbove))); err != nil {
				return err
			}
		}
	}
	var status error
	f.meter.stop()
	for _, table := range result.Tables {
		for _, row := range table.Regressions(f.failAbove) {
			status = statusRegression
			fmt.Fprintf(f.Err, "hotlens: regression: %s grew by %.2f%% of the %s before, which is above %g%%\n",
				plain.String(strings.Join(slices.Compact(slices.Clone(row.Values)), " ")), table.Percent(row.Growth()), plain.String(table.Name), f.failAbove)
		}
	}
	return status
}
