package cli

import (
	"github.com/spf13/cobra"

	"github.com/hotlens/hotlens/internal/explorer"
)

// screenFlags choose between the terminal browser and printed text.
type screenFlags struct{ stdio bool }

func (s *screenFlags) define(command *cobra.Command) {
	command.Flags().BoolVar(&s.stdio, "stdio", false, "print text, even on a terminal")
}

// browses reports whether to open the terminal browser.
func (s *screenFlags) browses(a *app, command *cobra.Command) bool {
	return !s.stdio && !command.Flags().Changed("format") && isTerminal(a.Out)
}

func (f *reportFlags) browse(recording *explorer.Explorer) error { return f.show(recording) }

func (f *annotateFlags) browse(recording *explorer.Explorer) error { return f.show(recording) }
