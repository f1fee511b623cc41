// Package cli turns a command line into questions for the explorer, and hands the
// answers to a renderer.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/hotlens/hotlens/internal/ui/plain"
)

// The exit statuses.
const (
	statusResult  = 0
	statusFailure = 1
	statusUsage   = 2
)

// Streams are the program's standard input, output and error.
type Streams struct {
	In       io.Reader
	Out, Err io.Writer
}

func isTerminal(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// usageError is a fault in the command line, as opposed to one in what it names.
type usageError struct{ error }

// exitStatus ends the program with a status of its own, after the command has said why.
type exitStatus int

func (s exitStatus) Error() string { return fmt.Sprintf("exit status %d", int(s)) }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// Main runs the program with its arguments, less its name, and returns the exit status.
func Main(args []string, streams Streams) int {
	app := &app{ctx: context.Background(), Streams: streams, meter: newMeter(streams.Err)}
	app.out = app.meter.around(streams.Out)
	root := app.rootCommand()
	switch {
	case len(args) == 0 || args[0] == cobra.ShellCompRequestCmd:
	case args[0] == "record":
		args = joinCompression(spellOut(args, root), root)
	case args[0] == "top" || args[0] == "script": // their -g is not report's
		args = spellOut(args, root)
	default:
		args = joinCallGraph(spellOut(args, root))
	}
	root.SetArgs(append([]string{}, args...)) // nil would stand for os.Args
	root.SetIn(streams.In)
	help := &checkedWriter{Writer: app.out}
	root.SetOut(help)
	root.SetErr(streams.Err)

	command, err := root.ExecuteC()
	if app.meter.stop(); help.err != nil {
		err, app.started = help.err, true
	}
	if err == nil {
		return statusResult
	}
	if status := exitStatus(0); errors.As(err, &status) {
		return int(status)
	}
	// Until a command starts to run, every error is about its arguments.
	if errors.As(err, new(usageError)) || !app.started {
		fmt.Fprintf(streams.Err, "hotlens: %s\nRun `%s --help` for its flags and examples.\n", plain.String(err.Error()), command.CommandPath())
		return statusUsage
	}
	fmt.Fprintf(streams.Err, "hotlens: %s\n", plain.String(err.Error()))
	return statusFailure
}

// checkedWriter keeps an error that cobra would drop.
type checkedWriter struct {
	io.Writer
	err error
}

func (w *checkedWriter) Write(p []byte) (int, error) {
	if w.err == nil {
		_, w.err = w.Writer.Write(p)
	}
	return len(p), nil
}

// app is the state of one run.
type app struct {
	Streams
	// ctx never ends: a signal ends the whole program instead.
	ctx     context.Context
	out     io.Writer // Out, which first clears the progress line
	meter   *meter
	started bool
}

// Commands returns the tree of commands, to be described and not run.
func Commands() *cobra.Command { return (&app{}).rootCommand() }

func (a *app) rootCommand() *cobra.Command {
	root := a.reportCommand()
	root.Use, root.Short = "hotlens [FILE]", "Show where a program's time goes"
	root.Long = `hotlens records a program or opens any perf.data. It says where the time goes, why, which
line to change, and whether the change helped. With no command, it is report.`
	root.Example = `  hotlens demo                      # try it on a built-in recording
  hotlens record -- ./program       # record, or use perf record ...
  hotlens explain                   # ... learn why it is slow ...
  hotlens                           # ... see the hot functions ...
  hotlens annotate FUNCTION         # ... and look inside one`
	root.Args = fileOrTypo
	root.Version = version()
	root.SilenceErrors, root.SilenceUsage, root.SuggestionsMinimumDistance = true, true, 2
	root.PersistentPreRun = func(*cobra.Command, []string) { a.started = true }
	// The flags of report work here too, but would bury the list of commands.
	hideFlags(root, "input")
	root.AddCommand(a.explainCommand(), a.waitsCommand(), a.c2cCommand(), a.reportCommand(), a.annotateCommand(), a.scriptCommand(), a.infoCommand(), a.exportCommand(),
		a.webCommand(), a.recordCommand(), a.topCommand(), a.listCommand(), a.diffCommand(), a.demoCommand())
	root.AddCommand(a.versionCommand())
	for _, command := range root.Commands() {
		// These only ever print. perf's users type --stdio out of habit, and it would be taken as short for --stdio-color.
		if slices.Contains([]string{"explain", "waits", "c2c", "diff", "info", "script"}, command.Name()) {
			defineIgnored(command.Flags(), "stdio", "")
		}
	}
	meetPerfFlags(root)
	return root
}

// fileOrTypo accepts one file, but not a word that is rather a mistyped command.
func fileOrTypo(root *cobra.Command, args []string) error {
	if len(args) == 0 {
		return nil
	}
	if _, err := os.Stat(args[0]); err != nil && args[0] != "-" && !strings.ContainsAny(args[0], "./") {
		if near := root.SuggestionsFor(args[0]); len(near) > 0 {
			return fmt.Errorf("there is no command or file %q; did you mean %s?", args[0], strings.Join(near, " or "))
		}
		return fmt.Errorf("there is no command or file %q", args[0])
	}
	if len(args) > 1 {
		return fmt.Errorf("give one recording, not %d", len(args))
	}
	return root.Flags().Set("input", args[0])
}

func noArguments(command *cobra.Command, args []string) error {
	if len(args) > 0 && command.Flags().Changed("mine") {
		return fmt.Errorf("%s takes no argument, but got %q; write --mine=DIR for a folder, or -i FILE for a recording", command.Name(), args[0])
	}
	if len(args) > 0 {
		return fmt.Errorf("%s takes no argument, but got %q; name a recording with -i FILE", command.Name(), args[0])
	}
	return nil
}
