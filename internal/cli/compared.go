package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/hotlens/hotlens/internal/explorer"
)

// compared holds the flags that name the runs of a comparison.
type compared struct {
	before, after []string
	operations    []float64
}

func (c *compared) define(command *cobra.Command, beforeHelp, afterHelp string) {
	const more = "; repeat it, or quote a pattern such as 'runs/*.data', for several runs"
	flags := command.Flags()
	flags.Func("before", beforeHelp+more, appendParsed(&c.before, expandPattern))
	flags.Func("after", afterHelp+more, appendParsed(&c.after, expandPattern))
	flags.Func("operations", "compare the cost of one operation, given how many each side did as `BEFORE,AFTER`, or a number for each run", appendChoices(&c.operations, parseOperations))
}

// expandPattern leaves a name that matches nothing as it is, so that opening it says what is wrong.
func expandPattern(pattern string) ([]string, error) {
	if pattern == "" {
		return nil, errors.New("the name is empty; give a recording, or leave the flag out")
	}
	if _, err := os.Stat(pattern); err != nil {
		if matches, _ := filepath.Glob(pattern); len(matches) > 0 {
			return matches, nil
		}
	}
	return []string{pattern}, nil
}

func parseOperations(text string) (counts []float64, err error) {
	// Within these, the square of a cost for one operation is still a float64.
	const fewest, most = 1e-9, 1e24
	for _, item := range splitList(text) {
		count, err := strconv.ParseFloat(item, 64)
		if err != nil || math.IsNaN(count) || count < fewest || count > most {
			return nil, fmt.Errorf("%q is not a number of operations; write positive numbers with no separators of thousands, as in 1000,2500", item)
		}
		counts = append(counts, count)
	}
	return counts, nil
}

// check takes the number of later runs, since the web command's own input is one.
func (c *compared) check(laterRuns int) error {
	runs := len(c.before) + laterRuns
	switch len(c.operations) {
	case 0, runs:
	case 2:
		c.operations = slices.Concat(slices.Repeat(c.operations[:1], len(c.before)), slices.Repeat(c.operations[1:], laterRuns))
	default:
		return usagef("--operations has %d numbers for %d recordings; give two, as in 1000,2500, or one for each recording, first those before", len(c.operations), runs)
	}
	all := slices.Concat(c.before, c.after)
	if first := slices.Index(all, "-"); first >= 0 && slices.Contains(all[first+1:], "-") {
		return usagef("only one of the recordings can come from standard input")
	}
	for _, side := range [...][]string{c.before, c.after} {
		for i, path := range side {
			if slices.ContainsFunc(side[:i], func(other string) bool { return isSameFile(path, other) }) {
				return usagef("%s is given twice for one side, which would hide the noise between runs; record each run anew", path)
			}
		}
	}
	return nil
}

func isSameFile(a, b string) bool {
	first, firstErr := os.Stat(a)
	second, secondErr := os.Stat(b)
	return firstErr == nil && secondErr == nil && os.SameFile(first, second)
}

// openRuns opens the runs for the length of body. The remedy is for one that does not exist.
func (r *reading) openRuns(c *compared, remedy string, body func(explorer.Runs) error) error {
	var opened []*explorer.Explorer
	for _, path := range slices.Concat(c.before, c.after) {
		// The usual message would point to -i, which does not name these.
		if _, err := os.Stat(path); path != "-" && errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("%s does not exist; %s", path, remedy)
		}
		other := *r
		other.demo = false
		recording, err := other.openPaths(path)
		if err != nil {
			return err
		}
		defer recording.Close()
		opened = append(opened, recording)
	}
	split := len(c.before)
	return body(explorer.Runs{Before: opened[:split:split], After: opened[split:], Operations: c.operations})
}
