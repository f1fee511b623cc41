package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/hotlens/hotlens/internal/analysis/listing"
	"github.com/hotlens/hotlens/internal/analysis/report"
	"github.com/hotlens/hotlens/internal/explorer"
	"github.com/hotlens/hotlens/internal/machine/disasm"
	"github.com/hotlens/hotlens/internal/machine/timing"
	"github.com/hotlens/hotlens/internal/query"
	"github.com/hotlens/hotlens/internal/ui/plain"
	"github.com/hotlens/hotlens/internal/ui/structured"
	"github.com/hotlens/hotlens/internal/ui/text"
)

type annotateFlags struct {
	*reading
	symbol          string
	copy            int
	source, group   toggle
	limit           float64
	syntax          string
	percentType     string
	format          string
	samples, period bool
	hot, timings    bool
	cpuModel        string
	screen          screenFlags
	look            text.AnnotateOptions
	types           typeFlags
}

func (a *app) annotateCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "annotate [SYMBOL]",
		Short: "Show a function's source and instructions with their cost",
		Long: `Show a function's source and instructions with their cost.

SYMBOL is a function, an assembler label, an address such as 0x1180, or a function
that exists only inlined. With none, every sampled function is shown, hottest first.`,
		Example: `  hotlens annotate parse_line             # source, instructions, and the cost of each call
  hotlens annotate --hot                  # only the loops and blocks that hold the cost
  hotlens annotate hash --copy 2          # one copy of an inlined function
  hotlens annotate -M intel --asm-raw f   # Intel syntax, with the bytes
  hotlens annotate --percent-limit 5      # every function with 5% or more
  hotlens annotate --code-with-type f     # the field that each instruction touches
  hotlens annotate --data-type=node       # a struct's layout, with cost and advice`,
		Args: cobra.MaximumNArgs(1),
	}
	f := newAnnotateFlags(a, command)
	command.ValidArgsFunction = f.completeSymbol
	completeWith(command, "symbol", f.completeSymbol)
	command.RunE = func(_ *cobra.Command, args []string) error {
		if len(args) > 0 && f.symbol != "" {
			return usagef("name one symbol, not both %s and %s", f.symbol, args[0])
		} else if len(args) > 0 {
			f.symbol = args[0]
		}
		if f.copy < 0 || f.copy > 0 && f.symbol == "" {
			return usagef("--copy takes a number from 1, and the name of an inlined function")
		}
		if f.screen.browses(a, command) {
			return f.run(f.browse)
		}
		return f.run(f.show)
	}
	return command
}

func newAnnotateFlags(a *app, command *cobra.Command) *annotateFlags {
	f := &annotateFlags{reading: a.newReading(command, "dC"), syntax: "att", percentType: "local-period", format: formatText}
	flags := command.Flags()
	flags.StringVarP(&f.symbol, "symbol", "s", "", "the `SYMBOL` to annotate")
	flags.IntVar(&f.copy, "copy", 0, "of an inlined function, only the copy with this `NUMBER`")
	f.source.define(flags, "source", "interleave source lines (default)", "show only instructions, and read no line tables")
	f.group.define(flags, "group", "", "show only the first event of a group")
	flags.BoolVarP(&f.look.LineNotes, "print-line", "l", false, "end each hot instruction with its file and line")
	flags.BoolVarP(&f.look.FullPaths, "full-paths", "P", false, "show the whole paths of source files")
	flags.BoolVar(&f.look.RawBytes, "asm-raw", false, "show the bytes of each instruction")
	flags.BoolVarP(&f.samples, "show-nr-samples", "n", false, "show numbers of samples, not percentages")
	flags.BoolVar(&f.period, "show-total-period", false, "show sums of periods, not percentages")
	percentFlag(flags, &f.limit, "percent-limit", "leave out functions below this `PERCENT`")
	flags.BoolVar(&f.hot, "hot", false, "show only the functions, loops and blocks that hold the cost")
	flags.BoolVar(&f.timings, "timings", false, "show the latency and throughput of each instruction")
	flags.Func("cpu-model", "estimate cycles for the core with this `NAME`, such as skylake, znver3 or neoverse-n1 (default: the recording's)", func(name string) error {
		f.cpuModel = name
		_, err := timing.Load(name)
		return err
	})
	completeWith(command, "cpu-model", cobra.FixedCompletions(timing.Names(nil), cobra.ShellCompDirectiveNoFileComp))
	f.screen.define(command)
	flags.BoolVar(&f.screen.stdio, "stdio2", false, "the same as --stdio")
	f.types.define(command)
	defineSkid(command, &f.chosen.Skid)
	f.defineTop(command, "functions or types")
	defineIgnored(flags, "skip-missing", "")
	defineChoice(command, &f.syntax, "disassembler-style", "M", "the syntax of x86 instructions", "att", "intel")
	defineChoice(command, &f.percentType, "percent-type", "", "what percentages are of", "local-period", "global-period", "local-hits", "global-hits")
	defineChoice(command, &f.format, "format", "", "the form of the output", formatText, formatJSON)
	return f
}

func (f *annotateFlags) options() listing.Options {
	options := listing.Options{
		Symbol: f.symbol, Copy: f.copy, Top: f.top, Limit: f.limit,
		Grouped: f.format == formatText && f.group.or(true), Source: f.source.or(true), Types: f.types.inCode,
		Hot: f.hot, Brief: f.format == formatText, CPUModel: f.cpuModel,
	}
	if f.timings {
		options.Latencies = listing.AllLatencies
	}
	if f.syntax == "intel" {
		options.Syntax = disasm.Intel
	}
	return options
}

func (f *annotateFlags) unit() listing.Unit {
	unit := listing.Unit{Global: strings.HasPrefix(f.percentType, "global"), Hits: strings.HasSuffix(f.percentType, "hits")}
	if f.period {
		unit.Measure = listing.PeriodCount
	} else if f.samples {
		unit.Measure = listing.SampleCount
	}
	return unit
}

func (f *annotateFlags) show(recording *explorer.Explorer) error {
	if f.types.replacesCode() {
		return f.showTypes(recording)
	}
	warnings, err := recording.Annotate(f.ctx, f.filter(), f.options(), f.print)
	f.warn(warnings)
	return err
}

// print returns the warnings that came to light while it ran.
func (f *annotateFlags) print(result *listing.Listing, warnings []string) (later []string, err error) {
	switch {
	case result.Len() == 0 && f.limit == 0 && !f.hot:
		return nil, errors.New("there is nothing to annotate: " + result.WhyEmpty())
	case f.format == formatJSON:
		later, err = structured.WriteListing(f.out, result, warnings, structured.Detail{Bytes: f.look.RawBytes, Explanations: f.verbose})
	default:
		f.look.Style, f.look.Unit, f.look.Explain = f.style(), f.unit(), f.verbose
		later, err = text.Annotate(f.out, result, f.look)
	}
	if err == nil && result.Len() == 0 && f.hot && f.symbol == "" && f.limit <= listing.HotPercent {
		later = append(later, fmt.Sprintf("no function with a name has %d%% of the cost; name one, or leave out --hot", listing.HotPercent))
	} else if err == nil && result.Len() == 0 {
		later = append(later, "no function reaches --percent-limit; lower it")
	}
	return later, err
}

// completeSymbol offers the recording's functions, hottest first.
func (f *annotateFlags) completeSymbol(_ *cobra.Command, args []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
	var completions []cobra.Completion
	if len(args) > 0 || slices.Contains(f.inputs(), "-") {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	f.quiet = true
	// Without a readable recording there is nothing to offer, and nowhere to say why.
	_ = f.run(func(recording *explorer.Explorer) error {
		table, err := recording.Table(f.ctx, f.filter(), report.Options{Keys: report.Keys{report.Symbol}, Children: true})
		if err != nil {
			return err
		}
		for _, row := range table.Rows {
			if name := row.Symbol.Name(); row.Symbol.Kind != query.Unnamed && !row.Symbol.IsStackEnd() && strings.HasPrefix(name, typed) {
				completions = append(completions, plain.String(name))
			}
		}
		return nil
	})
	return completions, cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveKeepOrder
}
