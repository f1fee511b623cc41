package record

import (
	"errors"
	"fmt"
	"os"

	"golang.org/x/sys/unix"

	"github.com/hotlens/hotlens/internal/format/perfdata"
)

const paranoidSetting = "proc/sys/kernel/perf_event_paranoid"

func (s system) paranoidRemedy(level int) string {
	return fmt.Sprintf("root or `sudo sysctl kernel.perf_event_paranoid=%d`, now %s", level, s.text(paranoidSetting))
}

// explainRefusal names the cause and the remedy of an error from perf_event_open.
// c is nil if even a harmless event was refused.
func (s system) explainRefusal(err error, c *counter, o *Options) error {
	what := "any event"
	if c != nil {
		what = c.event.String()
	}
	return fmt.Errorf("the kernel refuses to record %s (%w): %s", what, err, s.remedy(err, c, o))
}

func (s system) remedy(err error, c *counter, o *Options) string {
	switch {
	case errors.Is(err, os.ErrPermission):
		return s.permissionRemedy(c, o)
	case errors.Is(err, unix.EMFILE):
		return "each event takes a file for each thread and CPU; raise `ulimit -n`"
	case errors.Is(err, unix.EBUSY):
		return "another profiler has the PMU to itself; stop it"
	case c == nil:
		return "it needs CONFIG_PERF_EVENTS, which emulators and some sandboxes lack"
	case c.BranchSampleType != 0 && o.Branches != 0:
		return "this CPU keeps no branch records, or not of that kind; they need Intel's LBR, AMD Zen 3 or later, or Arm's BRBE, and few virtual machines pass them on"
	case c.BranchSampleType != 0:
		return "this CPU may keep no call stack in its branch records; use --call-graph dwarf"
	case c.Precision() > 0:
		return "this CPU may not sample it so precisely; use :P for the most that it can, or -e cpu-clock if there is no PMU"
	case c.follows && c.Name != "": // it was accepted alone
		return "the PMU cannot count it together with the rest of its group; record them apart"
	}
	return "this machine cannot sample that event, and many virtual machines have no PMU at all; use -e cpu-clock"
}

func (s system) permissionRemedy(c *counter, o *Options) string {
	level, _ := s.number(paranoidSetting)
	switch {
	case o.SystemWide && level > 0:
		return "recording whole CPUs needs " + s.paranoidRemedy(0)
	case c != nil && !c.Flags.Has(perfdata.FlagExcludeKernel) && level > 1:
		return "sampling the kernel needs " + s.paranoidRemedy(1)
	case c == nil && level > 2:
		return "that needs " + s.paranoidRemedy(2)
	case c != nil && c.Type == perfdata.TypeTracepoint && level > -1:
		return "the fields of a tracepoint need " + s.paranoidRemedy(-1)
	case c != nil && len(o.Processes)+len(o.Threads) > 0:
		return "the process belongs to another user or is not dumpable; record as root, or with CAP_PERFMON and CAP_SYS_PTRACE"
	}
	return "kernel.perf_event_paranoid allows it, so a seccomp filter or a security module does not; give a container --cap-add PERFMON"
}
