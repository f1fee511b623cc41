package cli

import (
	"errors"
	"regexp"

	"github.com/spf13/cobra"

	"github.com/hotlens/hotlens/internal/query"
)

// defineStackFilter adds the flags that look at the frames of stacks.
func defineStackFilter(command *cobra.Command, filter *query.StackFilter) {
	flags := command.Flags()
	flags.Func("focus", "only samples with a frame that matches the regular expression `RE`", addPattern(&filter.Focus))
	flags.Func("ignore", "only samples with no frame that matches `RE`", addPattern(&filter.Ignore))
	flags.Func("hide", "remove the frames that match `RE`, and give their self cost to their callers", addPattern(&filter.Hide))
	flags.Func("show-from", "start each stack at its outermost frame that matches `RE`", addPattern(&filter.ShowFrom))
	flags.BoolVar(&filter.CollapseRecursion, "collapse-recursion", false, "make a function that calls itself, directly or not, one frame")
	flags.BoolFunc("mine", "charge libraries, runtimes and the kernel to your own code; with --mine=DIR, that is the sources under DIR", func(value string) error {
		switch value {
		case "":
			return errors.New("the folder is empty; write --mine, or --mine=DIR")
		case "true", "false": // the first is what --mine alone gives
			filter.Mine, filter.MineDir = value == "true", ""
		default:
			filter.Mine, filter.MineDir = true, value
		}
		return nil
	})
}

// addPattern lets a flag be repeated: a frame then has to match any one of its patterns.
func addPattern(pattern **regexp.Regexp) func(string) error {
	return func(text string) error {
		added, err := query.CompilePattern(text)
		if err == nil {
			*pattern, err = query.Either(*pattern, added)
		}
		return err
	}
}
