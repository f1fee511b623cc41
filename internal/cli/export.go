package cli

import (
	"io"

	"github.com/spf13/cobra"

	"github.com/hotlens/hotlens/internal/explorer"
	"github.com/hotlens/hotlens/internal/export"
	"github.com/hotlens/hotlens/internal/profile"
)

type exportFlags struct {
	*reading
	format, output, weight string
}

func (a *app) exportCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "export --format FORMAT",
		Short: "Write the profile in another tool's format",
		Example: `  hotlens export --format folded | flamegraph.pl > flame.svg
  hotlens export --format folded --weight period -o stacks.txt`,
		Args: noArguments,
	}
	f := &exportFlags{reading: a.newReading(command, "")}
	command.Flags().StringVarP(&f.output, "output", "o", "-", "write to this `FILE`, which appears whole or not at all")
	defineChoice(command, &f.format, "format", "", "the format to write", "folded")
	defineChoice(command, &f.weight, "weight", "", "what to count for each stack (default samples; period for off-CPU time)", "samples", "period")
	command.RunE = func(*cobra.Command, []string) error {
		if f.format == "" {
			return usagef("say what to write with --format %s", command.Flags().Lookup("format").Value.Type())
		}
		return f.run(f.writeFolded)
	}
	return command
}

func (f *exportFlags) writeFolded(recording *explorer.Explorer) error {
	stacks, warnings, err := recording.Stacks(&f.filter, f.inline.or(true))
	defer f.warn(warnings)
	if err != nil {
		return err
	}
	byPeriod := f.weight == "period" || f.weight == "" && stacks.Event.Name == profile.OffCPUEvent
	return f.write(func(w io.Writer) error { return export.Folded(w, stacks, byPeriod) })
}

func (f *exportFlags) write(write func(io.Writer) error) error {
	if f.output == "-" {
		return write(f.out)
	}
	return export.WriteFile(f.output, write)
}
