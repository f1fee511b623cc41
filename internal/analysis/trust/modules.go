package trust

import (
	"errors"
	"fmt"
	"slices"

	"github.com/hotlens/hotlens/internal/analysis/query"
	"github.com/hotlens/hotlens/internal/dwarf"
	"github.com/hotlens/hotlens/internal/module"
	"github.com/hotlens/hotlens/internal/profile"
)

// kindOf returns the kind of finding that a module's problem is.
func kindOf(problem *module.Problem) Kind {
	switch problem.Kind {
	case module.Missing:
		return MissingBinary
	case module.WrongBuild:
		return MismatchedBinary
	case module.Changed:
		return ChangedBinary
	case module.Reused:
		return ReusedAddresses
	}
	return UnreadableBinary
}

// checkNames reports whether the module was found with its symbols.
func (a *assessor) checkNames(m *module.Module) bool {
	cost := a.ByModule[m.ID]
	switch problem := m.Problem(); {
	case m.ID == module.UnknownKernel:
		a.add(UnmappedCode, nil, cost, "it lies in kernel code that the recording does not describe",
			"record as root, or with kernel.kptr_restrict=0", "sudo "+a.rerecord("", ""))
	case m.Kind == module.Unknown:
		a.add(UnmappedCode, nil, cost, "it lies at addresses where the recording shows no code",
			"record with a larger buffer (-m 16M), in case the mappings were lost", a.rerecord("-m", "16M"))
	case problem != nil:
		a.add(kindOf(problem), m, cost, problem.Cause, problem.Remedy, a.findCommand(m))
	case m.IsStripped():
		a.addNoDebugFile(MissingSymbols, m, m.Name+" is stripped, so only its exports are named")
	default:
		return true
	}
	return false
}

// checkDoubts finds the cost whose names may be those of other code.
func (a *assessor) checkDoubts(filter *query.Filter) {
	isDoubtful := func(m *module.Module) bool {
		return !a.ByModule[m.ID].IsZero() && filter.AllowsModule(m) && m.HasDoubts()
	}
	if !slices.ContainsFunc(a.Modules.All(), isDoubtful) {
		return
	}
	costs, doubts := make([]profile.Cost, len(a.ByModule)), make([]*module.Problem, len(a.ByModule))
	for id, location := range a.Locations {
		if m := a.Modules.At(location.Module); !a.byLocation[id].IsZero() && isDoubtful(m) {
			if doubt := m.Doubt(location.Instruction()); doubt != nil {
				doubts[m.ID] = doubt
				costs[m.ID].Add(a.byLocation[id])
			}
		}
	}
	for id, doubt := range doubts {
		if doubt == nil {
			continue
		}
		command := a.rerecord("-k", "1")
		if doubt.Kind == module.Changed {
			command = a.rerecord("--buildid-mmap", "")
		}
		a.add(kindOf(doubt), a.Modules.At(profile.ModuleID(id)), costs[id], doubt.Cause, doubt.Remedy, command)
	}
}

// checkCallers finds the cost that has a name itself, but is called from a binary that
// was not found. Each sample counts for the innermost such binary.
func (a *assessor) checkCallers(filter *query.Filter) {
	lacking := make([]bool, len(a.ByModule))
	for _, m := range a.UsedModules() {
		// One with a cost of its own has a finding already.
		lacking[m.ID] = m.Problem() != nil && !slices.ContainsFunc(a.Findings, func(f Finding) bool { return f.Module == m && f.Share >= materialPercent })
	}
	if !slices.Contains(lacking, true) {
		return
	}
	culprits := make([]profile.ModuleID, len(a.Stacks)) // UnknownUser, which has no problem, stands for none
	for id := 1; id < len(a.Stacks); id++ {
		if culprits[id] = a.Locations[a.Stacks[id].Location].Module; !lacking[culprits[id]] {
			culprits[id] = culprits[a.Stacks[id].Parent]
		}
	}
	costs := make([]profile.Cost, len(a.ByModule))
	a.EachSample(filter, []profile.EventID{a.event}, func(i int, cost profile.Cost) {
		costs[culprits[a.Stacks[a.Samples.Stack[i]].Parent]].Add(cost)
	})
	for _, m := range a.Modules.All() {
		if lacking[m.ID] {
			a.add(UnnamedCallers, m, costs[m.ID], m.Problem().Cause, m.Problem().Remedy, a.findCommand(m))
		}
	}
}

func (a *assessor) addNoDebugFile(kind Kind, m *module.Module, cause string) {
	if why := m.WhyNoDebugFile(); why != "" {
		cause += " (" + why + ")"
	}
	remedy := "build it with -g and do not strip it, or name the folder of its debug file with --search-path"
	switch {
	case m.Kind == module.Kernel:
		remedy = "install the kernel's debug package, or name its vmlinux with --vmlinux"
	case isPackaged(m):
		remedy = "install its debug package, or set DEBUGINFOD_URLS"
	}
	a.add(kind, m, a.ByModule[m.ID], cause, remedy, a.findCommand(m))
}

func (a *assessor) checkDebugInfo(m *module.Module, forTypes bool) {
	switch {
	case m.Kind != module.Binary && m.Kind != module.Kernel && m.Kind != module.KernelModule || m.IsInjected():
	case m.DebugInfoAt() != "":
		a.checkDWARF(m)
	case !m.HasLines():
		a.addNoDebugFile(MissingDebugInfo, m, m.Name+" has no debug information")
	case forTypes:
		a.add(MissingDebugInfo, m, a.ByModule[m.ID], m.Name+" has lines and inlined functions from Go's own table, but no types",
			"build it without -ldflags=-s or -w, or name the folder of such a build with --search-path", a.findCommand(m))
	}
}

func (a *assessor) checkDWARF(m *module.Module) {
	problems := m.DWARF().Problems()
	if len(problems) == 0 {
		return
	}
	kind, cause, remedy := DamagedDebugInfo, fmt.Sprintf("%s: %v", m.DebugInfoAt(), problems[0]), "build or install it again"
	if split, ok := errors.AsType[*dwarf.MissingSplitError](problems[0]); ok {
		kind, remedy = MissingDebugInfo, "put it or a .dwp file beside the binary, or name its folder with --search-path"
		if cause = fmt.Sprintf("%s of %s, built in %s, was not found", split.Name, m.Name, split.CompDir); split.Stale {
			cause = fmt.Sprintf("%s is of another build of %s", split.Name, m.Name)
		}
	} else if errors.Is(problems[0], dwarf.ErrNoSupplementary) {
		kind, cause = MissingDebugInfo, "the file that dwz moved part of "+m.DebugInfoAt()+" to was not found"
		remedy = "install the package's common debug files, or name their folder with --search-path"
	}
	if len(problems) > 1 {
		cause += fmt.Sprintf(", and %d more faults", len(problems)-1)
	}
	a.add(kind, m, a.ByModule[m.ID], cause, remedy, a.findCommand(m))
}
