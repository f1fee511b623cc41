package cli

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// toggle is a setting with the flags --NAME and --no-NAME, of which the last wins.
type toggle struct{ given, on bool }

func (t toggle) or(otherwise bool) bool {
	if t.given {
		return t.on
	}
	return otherwise
}

// define adds both flags. The one with no help text is hidden.
func (t *toggle) define(flags *pflag.FlagSet, name, onHelp, offHelp string) {
	t.defineWithShort(flags, name, "", onHelp, offHelp)
}

func (t *toggle) defineWithShort(flags *pflag.FlagSet, name, short, onHelp, offHelp string) {
	for _, side := range [...]struct {
		name, short, help string
		sense             bool
	}{{name, short, onHelp, true}, {"no-" + name, "", offHelp, false}} {
		flags.BoolFuncP(side.name, side.short, side.help, func(text string) error {
			value, err := strconv.ParseBool(text)
			*t = toggle{given: true, on: value == side.sense}
			return err
		})
		flags.Lookup(side.name).Hidden = side.help == ""
	}
}

// choice is a flag that takes one of a few words.
type choice struct {
	value   *string
	allowed []string
}

func (c choice) String() string { return *c.value }
func (c choice) Type() string   { return strings.Join(c.allowed, "|") }

func (c choice) Set(text string) error {
	if !slices.Contains(c.allowed, text) {
		return fmt.Errorf("choose one of %s", strings.Join(c.allowed, ", "))
	}
	*c.value = text
	return nil
}

// defineChoice takes the default from *value.
func defineChoice(command *cobra.Command, value *string, name, short, help string, allowed ...string) {
	command.Flags().VarP(choice{value, allowed}, name, short, help)
	completeWith(command, name, cobra.FixedCompletions(allowed, cobra.ShellCompDirectiveNoFileComp))
}

func completeWith(command *cobra.Command, flag string, complete cobra.CompletionFunc) {
	// It fails only for a flag that does not exist, which the tests of completion would show.
	_ = command.RegisterFlagCompletionFunc(flag, complete)
}

// completeList completes the last item of a comma-separated list.
func completeList(items []string) cobra.CompletionFunc {
	return func(_ *cobra.Command, _ []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
		done := typed[:strings.LastIndexByte(typed, ',')+1]
		completions := make([]cobra.Completion, len(items))
		for i, item := range items {
			completions[i] = done + item
		}
		return completions, cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveNoSpace
	}
}

// defineIgnored accepts a flag of perf's that has nothing to do here.
func defineIgnored(flags *pflag.FlagSet, name, short string) {
	flags.BoolP(name, short, false, "")
	flags.Lookup(name).Hidden = true
}

func hideFlags(command *cobra.Command, except ...string) {
	command.Flags().VisitAll(func(flag *pflag.Flag) { flag.Hidden = flag.Hidden || !slices.Contains(except, flag.Name) })
}

// percentFlag defines a flag that takes a number from 0 to 100.
func percentFlag(flags *pflag.FlagSet, value *float64, name, help string) {
	flags.Func(name, help, func(text string) (err error) {
		*value, err = parsePercent(text)
		return err
	})
}

func parsePercent(text string) (float64, error) {
	value, err := strconv.ParseFloat(strings.TrimSuffix(text, "%"), 64)
	if err != nil || !(value >= 0 && value <= 100) {
		return 0, fmt.Errorf("%q is not a percentage from 0 to 100", text)
	}
	return value, nil
}

// splitList splits at the commas that lie outside brackets, so that a C++ name stays whole.
func splitList(text string) []string {
	var items []string
	depth, start := 0, 0
	for i, c := range text + "," {
		switch {
		case c == '<' || c == '(' || c == '[':
			depth++
		case c == '>' && !strings.HasSuffix(text[:i], "-") || c == ')' || c == ']':
			depth = max(0, depth-1)
		case c == ',' && (depth == 0 || i == len(text)):
			if item := strings.TrimSpace(text[start:i]); item != "" {
				items = append(items, item)
			}
			start = i + 1
		}
	}
	return items
}
