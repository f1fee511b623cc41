package trust

import (
	"slices"
	"strings"

	"github.com/hotlens/hotlens/internal/binary/module"
	"github.com/hotlens/hotlens/internal/profile"
)

// checkUnwindInfo explains the cost whose stacks end in code that has no rules to unwind by.
func (a *assessor) checkUnwindInfo(cost profile.Cost) {
	switch {
	case cost.IsZero():
	case slices.ContainsFunc(a.UsedModules(), isPythonPerfMap):
		a.add(BrokenStacks, nil, cost, "its stacks pass through the code by which python -X perf names a function, and a perf map does not say how to unwind that",
			"run Python 3.13 or later with -X perf_jit instead", a.rerecordWithPerfJIT())
	default:
		a.add(BrokenStacks, nil, cost, "its stacks pass through code with neither unwind tables nor frame pointers",
			"build that code with -fasynchronous-unwind-tables, and record again", a.rerecord("", ""))
	}
}

func isPythonPerfMap(m *module.Module) bool {
	if m.Kind != module.JIT {
		return false
	}
	symbols := m.Symbols().Symbols
	return len(symbols) > 0 && strings.HasPrefix(symbols[0].Name, "py::")
}

// rerecordWithPerfJIT returns the recording's own command line with -X perf_jit for -X perf.
func (a *assessor) rerecordWithPerfJIT() string {
	command := parseRecordCommand(&a.Header)
	command.workload = slices.Clone(command.workload)
	for i, word := range command.workload {
		if word == "-Xperf" || word == "perf" && i > 0 && command.workload[i-1] == "-X" {
			command.workload[i] += "_jit"
			return command.with("", "")
		}
	}
	return "PYTHON_PERF_JIT_SUPPORT=1 " + command.with("", "")
}
