package cli

import (
	"errors"
	"regexp"

	"github.com/spf13/cobra"

	"github.com/hotlens/hotlens/internal/query"
)

// anyOwnCode is the value of --mine with no folder. A folder of that name is written ./auto.
const anyOwnCode = "auto"

// defineStackFilter adds the flags that look at the frames of stacks.
func defineStackFilter(command *cobra.Command, filter *query.StackFilter) {
	flags := command.Flags()
	flags.Func("focus", "only samples with a frame that matches the regular expression `RE`", addPattern(&filter.Focus))
	flags.Func("ignore", "only samples with no frame that matches `RE`", addPattern(&filter.Ignore))
	flags.Func("hide", "remove the frames that match `RE`, and give their self cost to their callers", addPattern(&filter.Hide))
	flags.Func("show-from", "start each stack at its outermost frame that matches `RE`", addPattern(&filter.ShowFrom))
	flags.BoolVar(&filter.CollapseRecursion, "collapse-recursion", false, "make a function that calls itself, directly or not, one frame")
	flags.Func("mine", "charge libraries, runtimes and the kernel to your own code: with --mine=`DIR`, the sources under it", func(folder string) error {
		if folder == "" {
			return errors.New("the folder is empty; write --mine, or --mine=DIR")
		}
		filter.Mine, filter.MineDir = true, folder
		if folder == anyOwnCode {
			filter.MineDir = ""
		}
		return nil
	})
	flags.Lookup("mine").NoOptDefVal = anyOwnCode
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
