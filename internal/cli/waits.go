package cli

import (
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/hotlens/hotlens/internal/analysis/waits"
	"github.com/hotlens/hotlens/internal/explorer"
	"github.com/hotlens/hotlens/internal/query"
	"github.com/hotlens/hotlens/internal/ui/structured"
	"github.com/hotlens/hotlens/internal/ui/text"
)

// defineWaitFlags adds the flags of every reading command that concern a recording with context switches.
func defineWaitFlags(flags *pflag.FlagSet, filter *query.Filter) {
	flags.BoolFunc("latency", "weigh time on the CPU by how few threads were running: the same as --event latency", func(value string) error {
		if value == "true" {
			filter.Event = query.LatencyEvent
		}
		return nil
	})
	flags.BoolVar(&filter.WholeWaits, "whole-waits", false, "keep the frames of the kernel and of threading libraries in the stacks of waits")
}

type waitsFlags struct {
	*reading
	limit  float64
	format string
}

func (a *app) waitsCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "waits",
		Short: "Say why threads were off the CPU: for which lock, in which line, and who woke them",
		Long: `Divide each thread's time into running, runnable, held up and idle. Then list the waits,
each with its kind, its lock, the code that waits, and the thread and code that ended it.
Record with hotlens record --off-cpu.`,
		Example: `  hotlens record --off-cpu -- ./server
  hotlens waits
  hotlens waits --comms worker -v     # whole stacks, for the threads of one name
  hotlens waits --hide lock_wrapper   # blame the callers of a wrapper
  hotlens waits --format json`,
		Args: noArguments,
	}
	f := &waitsFlags{reading: a.newReading(command, "dcCS"), format: formatText}
	percentFlag(command.Flags(), &f.limit, "percent-limit", "leave out causes below this `PERCENT` of all off-CPU time")
	f.defineTop(command, "causes of each sort, held up and idle (default 10 in text)")
	defineChoice(command, &f.format, "format", "", "the form of the output", formatText, formatJSON)
	command.RunE = func(*cobra.Command, []string) error { return f.run(f.show) }
	return command
}

func (f *waitsFlags) show(recording *explorer.Explorer) error {
	options := waits.Options{Limit: f.limit, Top: f.top}
	if options.Top == 0 && f.format == formatText && !f.verbose {
		const fitsAPage = 10
		options.Top, options.Brief = fitsAPage, true
	}
	summary, warnings, err := recording.Waits(f.ctx, f.filter(), options)
	defer f.warn(warnings)
	switch {
	case err != nil:
		return err
	case f.format == formatJSON:
		return structured.Write(f.out, structured.NewWaits(summary, warnings))
	}
	return text.Waits(f.out, summary, text.WaitsOptions{Style: f.style(), Verbose: f.verbose})
}
