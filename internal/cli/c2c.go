package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/hotlens/hotlens/internal/analysis/sharing"
	"github.com/hotlens/hotlens/internal/explorer"
	"github.com/hotlens/hotlens/internal/ui/structured"
	"github.com/hotlens/hotlens/internal/ui/text"
)

type c2cFlags struct {
	*reading
	limit  float64
	format string
}

func (a *app) c2cCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "c2c",
		Short: "Show the cache lines that threads share, and tell true sharing from false",
		Long: `List the cache lines that threads use at the same time while one of them writes, with the
fields, source lines and threads on each. An ordinary recording of hotlens record is enough:
the addresses come from the registers. One of perf c2c record adds the processor's own evidence.`,
		Example: `  hotlens record -- ./server
  hotlens c2c
  hotlens c2c --focus push     # the lines that this function contends for
  hotlens c2c --format json`,
		Args: func(command *cobra.Command, args []string) error {
			switch {
			case len(args) == 1 && args[0] == "report": // as in perf
				return nil
			case len(args) > 0 && args[0] == "record":
				return errors.New("c2c needs no recording of its own; use `hotlens record`")
			}
			return noArguments(command, args)
		},
	}
	f := &c2cFlags{reading: a.newReading(command, ""), format: formatText}
	percentFlag(command.Flags(), &f.limit, "percent-limit", "leave out lines below this `PERCENT`")
	f.defineTop(command, "lines (default 10 in text)")
	defineChoice(command, &f.format, "format", "", "the form of the output", formatText, formatJSON)
	command.RunE = func(*cobra.Command, []string) error { return f.run(f.show) }
	return command
}

func (f *c2cFlags) show(recording *explorer.Explorer) error {
	options := sharing.Options{Limit: f.limit, Top: f.top}
	if options.Top == 0 && f.format == formatText {
		const fitsAPage = 10
		options.Top = fitsAPage
	}
	result, warnings, err := recording.SharedLines(f.ctx, f.filter(), options)
	defer f.warn(warnings)
	switch {
	case err != nil:
		return err
	case f.format == formatJSON:
		return structured.Write(f.out, structured.NewSharedLines(result, warnings))
	}
	return text.SharedLines(f.out, result, f.style())
}
