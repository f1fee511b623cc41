package cli

import (
	"github.com/spf13/cobra"

	"github.com/hotlens/hotlens/internal/explorer"
	"github.com/hotlens/hotlens/internal/ui/structured"
	"github.com/hotlens/hotlens/internal/ui/text"
)

func (a *app) infoCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "info",
		Short: "Show a recording's header, events and binaries, and how far it can be trusted",
		Example: `  hotlens info        # what was recorded, what was found, what is missing
  hotlens info -v     # with the path and build id of each binary`,
		Args: noArguments,
	}
	r, format := a.newReading(command, ""), formatText
	defineChoice(command, &format, "format", "", "the form of the output", formatText, formatJSON)
	r.defineTop(command, "binaries")
	show := func(recording *explorer.Explorer) error {
		result, warnings, err := recording.Overview(r.ctx, r.filter())
		defer r.warn(warnings)
		if err != nil {
			return err
		}
		if r.top > 0 {
			result.Binaries = result.Binaries[:min(len(result.Binaries), r.top)]
		}
		if format == formatJSON {
			return structured.Write(r.out, structured.NewInfo(result, warnings))
		}
		return text.Info(r.out, result, r.style(), r.verbose)
	}
	command.RunE = func(*cobra.Command, []string) error { return r.run(show) }
	return command
}
