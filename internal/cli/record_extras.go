package cli

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/hotlens/hotlens/internal/record"
)

// defineExtras adds the flags for what a recording holds only on request, and for when it starts and stops.
func (f *recordFlags) defineExtras(flags *pflag.FlagSet) {
	o := &f.options
	flags.BoolFuncP("branch-any", "b", "also record the last branches before each sample (default stacks: none)", func(string) error {
		o.Branches |= record.AnyBranch
		return nil
	})
	flags.FuncP("branch-filter", "j", "the same, but only these `KINDS`, such as any_call,u", parseInto(&o.Branches, record.ParseBranchFilter))
	flags.BoolVarP(&o.DataAddresses, "data", "d", false, "also record the address and source of the data, where the event has them")
	flags.BoolVarP(&o.Weights, "weight", "W", false, "also record the latency, where the event has one")
	flags.BoolVarP(&o.ThreadCounts, "stat", "s", false, "also record each thread's count as it ends, for perf report -T")
	flags.BoolVar(&o.OnlyUser, "all-user", false, "sample only user space")
	flags.BoolVar(&o.OnlyKernel, "all-kernel", false, "sample only the kernel")
	flags.BoolVarP(&o.NoCache, "no-buildid", "B", false, "the same as -N: build ids cost nothing here, and are always kept")
	flags.FuncP("delay", "D", "start sampling after this many `MILLISECONDS`", func(text string) error {
		milliseconds, err := strconv.ParseUint(text, 10, 31)
		if err != nil {
			return errors.New("give one number of milliseconds; for ranges, record it all and choose with `report --time`")
		}
		o.Delay = time.Duration(milliseconds) * time.Millisecond
		return nil
	})
	flags.Func("max-size", "stop sampling when the file reaches this `SIZE`, such as 500M", parseInto(&o.MaxSize, parseSize))
}

// parseSize reads a number with one of perf's units.
func parseSize(text string) (int64, error) {
	if last := len(text) - 1; last > 0 {
		power := strings.Index("BKMG", strings.ToUpper(text[last:]))
		if count, err := strconv.ParseUint(text[:last], 10, 32); err == nil && power >= 0 && count > 0 {
			return int64(count << (10 * power)), nil
		}
	}
	return 0, fmt.Errorf("%q is not a size with B, K, M or G, such as 500M", text)
}
