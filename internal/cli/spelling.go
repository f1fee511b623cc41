package cli

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// spellOut rewrites the ways of typing a long flag that perf allows and pflag does not.
func spellOut(args []string, root *cobra.Command) []string {
	command, first := root, 0
	for _, candidate := range root.Commands() {
		if len(args) > 0 && candidate.Name() == args[0] {
			command, first = candidate, 1
		}
	}
	flags, spelled := command.Flags(), slices.Clone(args)
	for i := first; i < len(args) && args[i] != "--"; i++ {
		awaitsValue := false
		switch {
		case args[i] == "--stdio-color" && (i+1 == len(args) || strings.HasPrefix(args[i+1], "-")):
			spelled[i] += "=always"
		case strings.HasPrefix(args[i], "--"):
			spelled[i] = "--" + spellLongFlag(command, args[i][2:])
			flag := flags.Lookup(spelled[i][2:])
			awaitsValue = flag != nil && flag.NoOptDefVal == ""
		case strings.HasPrefix(args[i], "-"):
			awaitsValue = endsBeforeItsValue(flags, args[i][1:])
		case command.Name() == "record":
			return spelled // the rest belongs to the recorded command
		}
		if !awaitsValue {
			continue
		}
		// Someone who types `top --comms --help` asks what the flag takes, and must not start a recorder.
		if i++; i < len(args) && (args[i] == "--help" || args[i] == "-h") {
			return append(spelled[:first], "--help")
		}
	}
	return spelled
}

// spellLongFlag takes what follows the dashes. A flag can be cut short while no other starts the same way, and no- turns one off.
func spellLongFlag(command *cobra.Command, typed string) string {
	name, _, hasValue := strings.Cut(typed, "=")
	if command.Flags().Lookup(name) != nil || name == "help" || name == "version" {
		return typed
	}
	if longer := flagsStartingWith(command, name); len(longer) == 1 {
		return longer[0] + typed[len(name):]
	}
	positive, isNegated := strings.CutPrefix(name, "no-")
	switch flag := command.Flags().Lookup(positive); {
	case !isNegated || hasValue || flag == nil:
	case flag.Value.Type() == "bool":
		return positive + "=false"
	case positive == "call-graph":
		return positive + "=none"
	case positive == "compression-level":
		return positive + "=0"
	}
	return typed
}

// endsBeforeItsValue takes a run of short flags such as "ns", and reports whether the next argument is the last one's value.
func endsBeforeItsValue(flags *pflag.FlagSet, letters string) bool {
	for i := range len(letters) {
		if flag := flags.ShorthandLookup(letters[i : i+1]); flag != nil && flag.NoOptDefVal == "" {
			return i == len(letters)-1
		}
	}
	return false
}
