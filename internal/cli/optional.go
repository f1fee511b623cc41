package cli

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"
)

// joinCallGraph rewrites `-g VALUE` and `-gVALUE` as `--call-graph=VALUE`. As in
// perf the value is optional, and pflag takes an optional value only after =.
func joinCallGraph(args []string) []string {
	joined := make([]string, 0, len(args))
	for i := 0; i < len(args); i++ {
		switch arg := args[i]; {
		case arg == "--":
			return append(joined, args[i:]...)
		case (arg == "-g" || arg == "--call-graph") && i+1 < len(args) && !strings.HasPrefix(args[i+1], "-"):
			i++
			joined = append(joined, "--call-graph="+args[i])
		case strings.HasPrefix(arg, "-g") && len(arg) > 2:
			joined = append(joined, "--call-graph="+strings.TrimPrefix(arg[2:], "="))
		default:
			joined = append(joined, arg)
		}
	}
	return joined
}

// joinCompression likewise rewrites record's `-z3` as `-z=3`, but not among the arguments of the recorded command.
func joinCompression(args []string, root *cobra.Command) []string {
	record, _, _ := root.Find(args[:1])
	joined := slices.Clone(args)
	for i := 1; i < len(args) && len(args[i]) > 1 && args[i][0] == '-' && args[i] != "--"; i++ {
		flag := record.Flags().Lookup(args[i][2:])
		if len(args[i]) == 2 {
			flag = record.Flags().ShorthandLookup(args[i][1:])
		}
		if before, level, _ := strings.Cut(args[i][1:], "z"); level != "" && level[0]-'0' <= 9 && takeNoValues(record, before) {
			joined[i] = "-" + before + "z=" + level
		} else if flag != nil && flag.NoOptDefVal == "" {
			i++ // its value
		}
	}
	return joined
}

// takeNoValues reports whether each letter is a short flag with no value, as in the "q" of -qz0.
func takeNoValues(command *cobra.Command, letters string) bool {
	for i := range len(letters) {
		if flag := command.Flags().ShorthandLookup(letters[i : i+1]); flag == nil || flag.NoOptDefVal == "" {
			return false
		}
	}
	return true
}
