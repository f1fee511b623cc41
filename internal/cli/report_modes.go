package cli

import (
	"cmp"
	"errors"
	"regexp"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/hotlens/hotlens/internal/analysis/report"
	"github.com/hotlens/hotlens/internal/profile"
	"github.com/hotlens/hotlens/internal/query"
	"github.com/hotlens/hotlens/internal/ui/text"
)

// reportModes are the flags that change what a report's rows are.
type reportModes struct {
	branches     toggle
	totalCycles  bool
	hierarchy    bool
	percentage   string
	parent       *regexp.Regexp
	excludeOther bool
	timeQuantum  time.Duration
	symbolFilter string
}

func (f *reportFlags) defineModes(command *cobra.Command) {
	flags, m := command.Flags(), &f.modes
	m.branches.defineWithShort(flags, "branch-stack", "b", "count branch records in place of samples", "")
	flags.BoolVar(&m.totalCycles, "total-cycles", false, "list blocks of code by the cycles that branch records measured")
	flags.BoolVar(&f.chosen.ByLatency, "mem-mode", false, "weigh memory samples by their latency, and group them by where the data came from")
	flags.BoolVarP(&m.hierarchy, "hierarchy", "H", false, "nest the rows by one sort key after another")
	m.percentage = "absolute"
	defineChoice(command, &m.percentage, "percentage", "", "whether percentages are of all samples, or of those that the filters keep", "absolute", "relative")
	flags.FuncP("parent", "p", "add the key parent: the innermost frame that matches `RE`", addPattern(&m.parent))
	flags.BoolVarP(&m.excludeOther, "exclude-other", "x", false, "leave out the samples with no such parent")
	flags.Func("time-quantum", "the `LENGTH` of a slice for the key time (default 100ms)", func(length string) (err error) {
		if m.timeQuantum, err = time.ParseDuration(length); err != nil || m.timeQuantum <= 0 {
			return errors.New("give a length with its unit, such as 50ms or 1s")
		}
		return nil
	})
	flags.StringVar(&m.symbolFilter, "symbol-filter", "", "only the rows whose symbol has this `TEXT`")
	flags.BoolVarP(&f.chosen.OnlyNamed, "hide-unresolved", "U", false, "leave out the samples that landed in no symbol")
	flags.Func("ignore-callees", "end each stack at its outermost frame that matches `RE`", addPattern(&f.chosen.EndAt))
	defineMaxStack(command, &f.chosen.StackFilter)
}

func defineMaxStack(command *cobra.Command, filter *query.StackFilter) {
	command.Flags().Func("max-stack", "keep only the innermost `N` frames of each stack", func(text string) error {
		if text == "0" {
			text = "1" // where a sample landed is always known
		}
		depth, err := parsePositive(text, 31)
		filter.MaxDepth = int(depth)
		return err
	})
}

// branchMode also takes a key about branches as the wish for them.
func (f *reportFlags) branchMode() report.BranchMode {
	isAboutBranches := func(c text.Column) bool { return c.Key.IsAboutBranches() }
	switch {
	case f.modes.totalCycles:
		return report.ByBranchCycles
	case f.modes.branches.on || slices.ContainsFunc(slices.Concat(f.sort, f.fields), isAboutBranches):
		return report.ByBranchCount
	}
	return report.NoBranches
}

func (f *reportFlags) defaultKeys(format profile.Format) report.Keys {
	if f.chosen.ByLatency {
		return report.MemoryKeys()
	}
	if mode := f.branchMode(); mode != report.NoBranches {
		return mode.DefaultKeys()
	}
	return report.DefaultKeysFor(format)
}

// settleModes refuses flags that exclude each other, and turns -x into a filter.
func (f *reportFlags) settleModes() error {
	m := &f.modes
	switch {
	case f.chosen.ByLatency && f.branchMode() != report.NoBranches:
		return usagef("--mem-mode is about memory samples, and -b about branch records; give one of them")
	case m.hierarchy && f.format != formatText:
		return usagef("--hierarchy is for text; with --format %s, add up the rows by their first keys", f.format)
	case m.hierarchy && (f.children.on || f.separator != "" || f.top > 0):
		return usagef("--hierarchy goes with none of --children, -t and --top; --percent-limit shortens it")
	case m.excludeOther && f.chosen.Focus != nil:
		return usagef("-x is --focus with the pattern of --parent; give one of them")
	}
	if m.excludeOther {
		f.chosen.Focus = cmp.Or(m.parent, regexp.MustCompile(report.DefaultParent))
	}
	return nil
}

func (f *reportFlags) applyModes(options *report.Options) {
	m := &f.modes
	options.Branches, options.Relative = f.branchMode(), m.percentage == "relative"
	options.Parent, options.TimeQuantum, options.SymbolText = m.parent, m.timeQuantum, m.symbolFilter
	options.Rates = true
	options.BySamples = f.ordersBySamples()
	if m.hierarchy || options.Branches != report.NoBranches {
		options.Children = false
	}
	if m.hierarchy {
		options.Limit = 0 // small rows still add up to large levels
	}
}

// ordersBySamples follows perf: overhead is the first sort key, unless -s places it or -F is given.
func (f *reportFlags) ordersBySamples() bool {
	measures := slices.DeleteFunc(slices.Clone(f.sort), func(c text.Column) bool { return c.Measure == "" })
	isPlaced := !f.hasUsualFields() || slices.Contains(measures, text.Column{Measure: text.Overhead})
	return isPlaced && len(measures) > 0 && measures[0].Measure == text.SampleCount
}
