package trust

import (
	"fmt"

	"github.com/hotlens/hotlens/internal/analysis/query"
	"github.com/hotlens/hotlens/internal/module"
	"github.com/hotlens/hotlens/internal/perfdata"
	"github.com/hotlens/hotlens/internal/profile"
	"github.com/hotlens/hotlens/internal/unwind"
)

type assessor struct {
	*query.Subject
	*Assessment
	file  *perfdata.File
	event profile.EventID

	byEnd     [unwind.BadFrame + 1]profile.Cost
	imprecise profile.Cost
}

func (a *assessor) addUp(filter *query.Filter, withStacks bool) {
	var ends []unwind.End
	if withStacks && a.file.Events[a.event].SampleType.Has(perfdata.SampleStackUser) {
		ends = a.stackEnds()
	}
	a.EachSample(filter, []profile.EventID{a.event}, func(i int) {
		cost, stack := a.Samples.Cost(i), a.Samples.Stack[i]
		a.Total.Add(cost)
		a.ByModule[a.Locations[a.Leaf(stack)].Module].Add(cost)
		if ends != nil {
			a.byEnd[ends[stack]].Add(cost)
		}
		if !a.Samples.Exact[i] {
			a.imprecise.Add(cost)
		}
	})
}

// stackEnds returns how the walk of each stack ended.
func (a *assessor) stackEnds() []unwind.End {
	ends := make([]unwind.End, len(a.Stacks))
	for id := 1; id < len(a.Stacks); id++ {
		if stack := a.Stacks[id]; stack.Parent != profile.NoStack {
			ends[id] = ends[stack.Parent]
		} else if root := a.Locations[stack.Location]; root.Module == module.StackEnds {
			ends[id] = unwind.End(root.Offset)
		}
	}
	return ends
}

func (a *assessor) add(kind Kind, m *module.Module, cost profile.Cost, cause, remedy string) {
	if !cost.IsZero() {
		a.Findings = append(a.Findings, Finding{kind, m, cost, query.Percent(cost.Period, a.Total.Period), cause, remedy})
	}
}

// checkNames reports whether the module was found.
func (a *assessor) checkNames(m *module.Module) bool {
	cost := a.ByModule[m.ID]
	switch problem := m.Problem(); {
	case m.ID == module.UnknownKernel:
		a.add(UnmappedCode, nil, cost, "it lies in kernel code that the recording does not describe", "record as root, or with kernel.kptr_restrict=0")
	case m.Kind == module.Unknown:
		a.add(UnmappedCode, nil, cost, "it lies at addresses where the recording shows no code", "record with a larger buffer (-m 16M), in case the mappings were lost")
	case problem != nil:
		kind := [...]Kind{module.Missing: MissingBinary, module.WrongBuild: MismatchedBinary, module.Unreadable: UnreadableBinary}[problem.Kind]
		a.add(kind, m, cost, problem.Cause, problem.Remedy)
	case m.IsStripped():
		a.add(MissingSymbols, m, cost, m.Name+" is stripped, so only its exports are named", debugInfoRemedy(m))
	default:
		return true
	}
	return false
}

func debugInfoRemedy(m *module.Module) string {
	if m.InKernel {
		return "install the kernel's debug package, or name its vmlinux with --vmlinux"
	}
	return "build it with -g and do not strip it, or install its debug package"
}

func (a *assessor) checkDebugInfo(m *module.Module) {
	if m.Kind != module.Binary && m.Kind != module.Kernel && m.Kind != module.KernelModule {
		return
	}
	if m.DebugInfoAt() == "" {
		a.add(MissingDebugInfo, m, a.ByModule[m.ID], m.Name+" has no debug information", debugInfoRemedy(m))
	} else if problems := m.DWARF().Problems(); len(problems) > 0 {
		cause := fmt.Sprintf("%s: %v", m.DebugInfoAt(), problems[0])
		if len(problems) > 1 {
			cause += fmt.Sprintf(", and %d more faults", len(problems)-1)
		}
		a.add(DamagedDebugInfo, m, a.ByModule[m.ID], cause, "build or install it again")
	}
}

// maxStackCopy is the most that fits in a sample.
const maxStackCopy = 65528

func (a *assessor) checkStacks() {
	copied := a.file.Events[a.event].UserStackSize
	remedy := fmt.Sprintf("record with --call-graph dwarf,%d", min(4*uint64(copied), maxStackCopy))
	if copied >= maxStackCopy {
		remedy = "perf can copy no more, so build with -fno-omit-frame-pointer and record with --call-graph fp"
	}
	a.add(CutStacks, nil, a.byEnd[unwind.Cut], fmt.Sprintf("its stacks are deeper than the %d bytes that perf copied", copied), remedy)
	a.add(BrokenStacks, nil, a.byEnd[unwind.MissingBinary], "its stacks pass through a binary that was not found", "`hotlens info` lists the binaries; name their folder with --search-path")
	a.add(BrokenStacks, nil, a.byEnd[unwind.NoUnwindInfo], "its stacks pass through code with neither unwind tables nor frame pointers", "build that code with -fasynchronous-unwind-tables")
	a.add(BrokenStacks, nil, a.byEnd[unwind.BadFrame], "the unwind tables of its stacks lead to no code", "look for hand-written assembly or stack switching just below "+module.StackEndName(unwind.BadFrame))
}

func (a *assessor) checkLosses() {
	losses, kept := a.file.Losses, uint64(a.Samples.Len())
	// The two counts can describe the same drops, so the greater stands for both.
	if lost := max(losses.Records, losses.Samples); lost > 0 {
		a.Findings = append(a.Findings, Finding{
			Kind: LostSamples, Cost: profile.Cost{Samples: lost}, Share: 100 * float64(lost) / (float64(lost) + float64(kept)),
			Cause:  fmt.Sprintf("the kernel reports %d records dropped from full buffers and %d samples lost, which can be the same ones", losses.Records, losses.Samples),
			Remedy: "record with a larger buffer (-m 16M) or a lower frequency (-F)",
		})
	}
	// Each pause follows a sample, so their number bounds how many samples stand for too little.
	if losses.Throttles > 0 {
		a.Findings = append(a.Findings, Finding{
			Kind: Throttling, Cost: profile.Cost{Samples: losses.Throttles}, Share: min(100, query.Percent(losses.Throttles, kept)),
			Cause:  fmt.Sprintf("the kernel paused sampling %d times because it took too long", losses.Throttles),
			Remedy: "record with a lower frequency (-F), or raise kernel.perf_event_max_sample_rate",
		})
	}
}

func (a *assessor) checkPrecision() {
	name := a.Events[a.event].Name
	a.add(ImpreciseEvent, nil, a.imprecise, name+" interrupts after the instruction that it counts",
		"for costs by instruction, record with -e cycles:pp on a machine that has a PMU")
}
