package cli

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/hotlens/hotlens/internal/analysis/explain"
	"github.com/hotlens/hotlens/internal/explorer"
	"github.com/hotlens/hotlens/internal/ui/structured"
	"github.com/hotlens/hotlens/internal/ui/text"
)

type explainFlags struct {
	*reading
	symbol string
	format string
}

func newExplainFlags(a *app, command *cobra.Command) *explainFlags {
	f := &explainFlags{reading: a.newReading(command, ""), format: formatText}
	f.defineTop(command, "findings, even if they take more than a page")
	defineChoice(command, &f.format, "format", "", "the form of the output", formatText, formatJSON)
	return f
}

func (a *app) explainCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "explain [SYMBOL]",
		Short: "Say why the program is slow, at which line, and what to try",
		Long: `Say on one page why the program is slow. Each finding has its share of the time, the
line of your own code, the evidence, and a remedy. With SYMBOL, explain only the time
in that function and in all that it calls.`,
		Example: `  hotlens explain
  hotlens explain parse_request     # only what happens under this function
  hotlens explain --hide xmalloc    # blame the callers of a wrapper
  hotlens explain --format json`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) > 1 {
				return fmt.Errorf("explain takes one function, not %d; quote a name that has spaces, and name a recording with -i FILE", len(args))
			}
			return nil
		},
	}
	f := newExplainFlags(a, command)
	command.RunE = func(_ *cobra.Command, args []string) error {
		if len(args) > 0 {
			f.symbol = args[0]
		}
		return f.run(f.show)
	}
	return command
}

func (f *explainFlags) show(recording *explorer.Explorer) error {
	result, warnings, err := recording.Explain(f.ctx, f.filter(), explain.Options{Symbol: f.symbol, Top: f.top})
	switch {
	case err != nil:
		f.warn(warnings)
		return err
	case f.format == formatJSON:
		defer f.warn(warnings)
		return structured.Write(f.out, structured.NewExplanation(result, warnings, f.spell))
	}
	// The warnings are part of the page.
	return text.Explain(f.out, result, warnings, text.ExplainOptions{Style: f.style(), Spell: f.spell, Whole: f.top > 0})
}

// spell makes a command line that reads the same recording and finds the same files.
func (f *explainFlags) spell(arguments []string) string {
	words := []string{"hotlens", arguments[0]}
	add := func(flag string, values ...string) {
		for _, value := range values {
			if value != "" {
				words = append(words, flag, shellWord(value))
			}
		}
	}
	if f.demo {
		words = append(words, "--demo")
	}
	add("-i", f.named...)
	add("--event", f.chosen.Event)
	add("--symfs", f.files.SymFS)
	add("--buildid-dir", f.files.BuildIDDir)
	add("--vmlinux", f.files.Vmlinux)
	add("--kallsyms", f.files.Kallsyms)
	add("--prefix", f.files.Prefix)
	if f.files.PrefixStrip > 0 {
		add("--prefix-strip", strconv.Itoa(f.files.PrefixStrip))
	}
	add("--search-path", f.files.SearchPaths...)
	add("--source-path", f.files.SourcePaths...)
	for _, argument := range arguments[1:] {
		words = append(words, shellWord(argument))
	}
	return strings.Join(words, " ")
}

// shellWord quotes a word unless a shell would leave it alone.
func shellWord(word string) string {
	const harmless = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+.,/:=@%"
	if word != "" && strings.Trim(word, harmless) == "" {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}
