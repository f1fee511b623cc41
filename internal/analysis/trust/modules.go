package trust

import (
	"errors"
	"fmt"
	"slices"

	"github.com/hotlens/hotlens/internal/base/addr"
	"github.com/hotlens/hotlens/internal/binary/module"
	"github.com/hotlens/hotlens/internal/format/dwarf"
	"github.com/hotlens/hotlens/internal/profile"
	"github.com/hotlens/hotlens/internal/query"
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

// checkNames returns the part of a module's own cost that has names.
func (a *assessor) checkNames(m *module.Module) profile.Cost {
	cost := a.byModule[m.ID]
	switch problem := m.Problem(); {
	case m.ID == module.UnknownKernel:
		a.add(UnmappedCode, nil, cost, "it lies in kernel code that the recording does not describe: hidden code, a BPF program or a thunk",
			"record as root or with kernel.kptr_restrict=0, and with perf for BPF programs that are already loaded", "sudo "+a.rerecord("", ""))
	case m.Kind == module.Unknown && a.Header.ForkLimit > 0:
		a.add(UnmappedCode, nil, cost, fmt.Sprintf("it lies in processes that inherit their code through more than %d forks, which are not followed", a.Header.ForkLimit),
			"record the last of them alone, with -p PID", "hotlens record -p PID")
	case m.Kind == module.Unknown:
		a.add(UnmappedCode, nil, cost, "it lies at addresses where the recording shows no code",
			"in case the mappings were lost, record with "+largerBuffer, a.rerecord("-m", "16M"))
	case problem != nil:
		a.addMissingFile(kindOf(problem), m, cost, problem.Cause, problem.Remedy)
	default:
		unnamed := a.naming[m.ID].unnamed
		a.checkUnnamed(m, unnamed)
		a.checkFolding(m)
		return profile.Cost{Samples: cost.Samples - unnamed.Samples, Period: cost.Period - unnamed.Period}
	}
	return profile.Cost{}
}

// split divides a module's own cost by a test of its addresses.
func (a *assessor) split(m *module.Module, test func(addr.ELF) bool) (passed, failed profile.Cost) {
	for id, location := range a.Locations {
		if location.Module != m.ID || a.byLocation[id].IsZero() {
			continue
		}
		if address, ok := m.Address(location.Instruction()); ok && test(address) {
			passed.Add(a.byLocation[id])
		} else {
			failed.Add(a.byLocation[id])
		}
	}
	return passed, failed
}

// checkDoubts finds the cost whose names may be those of other code.
func (a *assessor) checkDoubts() {
	isDoubtful := func(m *module.Module) bool {
		return !a.byModule[m.ID].IsZero() && a.ShowsModule(m) && m.HasDoubts()
	}
	if !slices.ContainsFunc(a.Modules.All(), isDoubtful) {
		return
	}
	costs, doubts := make([]profile.Cost, len(a.byModule)), make([]*module.Problem, len(a.byModule))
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
		if doubt.Cure == module.GiveRoot && !a.Modules.IsBundle() {
			command = a.reread("--symfs", "DIR")
		} else if doubt.Kind == module.Changed {
			command = a.rerecord("--buildid-mmap", "")
		}
		a.add(kindOf(doubt), a.Modules.At(profile.ModuleID(id)), costs[id], doubt.Cause, doubt.Remedy, command)
	}
}

// checkCallers finds the cost that has a name itself, but is called from a binary that
// was not found. Each sample counts for the innermost such binary.
func (a *assessor) checkCallers() {
	lacking := make([]bool, len(a.byModule))
	for _, m := range a.UsedModules() {
		lacking[m.ID] = m.Problem() != nil
	}
	for _, f := range a.findings {
		if f.Module != nil && f.Share >= materialPercent {
			lacking[f.Module.ID] = false // it has a cost of its own, and a finding for that
		}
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
	costs := make([]profile.Cost, len(a.byModule))
	a.EachSample([]profile.EventID{a.event}, func(i int, cost profile.Cost) {
		costs[culprits[a.Stacks[a.Samples.Stack[i]].Parent]].Add(cost)
	})
	for _, m := range a.Modules.All() {
		if lacking[m.ID] {
			a.addMissingFile(UnnamedCallers, m, costs[m.ID], m.Problem().Cause, m.Problem().Remedy)
		}
	}
}

// publicServer federates the debuginfod servers of the large distributions.
const publicServer = "https://debuginfod.elfutils.org/"

// isPackaged reports whether a module probably comes from a distribution, and can be asked for.
func isPackaged(m *module.Module) bool { return m.HexBuildID() != "" && m.IsOfSystem() }

// addMissingFile adds a finding that a file would mend, with a command that looks in
// the likeliest further place. The module may be nil.
func (a *assessor) addMissingFile(kind Kind, m *module.Module, cost profile.Cost, cause, remedy string) {
	command := a.reread("--search-path", "DIR")
	switch {
	case m != nil && m.Kind == module.Kernel && m.Base == 0:
		command = "sudo " + a.rerecord("", "")
	case a.Modules.IsBundle():
		remedy, command = a.Modules.FileRemedy(remedy), "hotlens export -i FILE --search-path DIR --format bundle -o BUNDLE"
	case m == nil:
	case m.Problem() != nil && m.Problem().Cure == module.Unpack:
		command = shellLine("tar", "xf", a.Modules.Tarball(), "-C", "DIR") + " && " + command
	case isPackaged(m) && !a.Modules.UsesDebuginfod():
		remedy, command = remedy+", or set DEBUGINFOD_URLS", "DEBUGINFOD_URLS="+publicServer+" "+a.reread()
	case m.Kind == module.Kernel:
		command = a.reread("--vmlinux", "FILE")
	}
	a.add(kind, m, cost, cause, remedy, command)
}

func (a *assessor) addNoDebugFile(kind Kind, m *module.Module, cost profile.Cost, cause string) {
	if cost.IsZero() {
		return
	}
	if why := m.WhyNoDebugFile(); why != "" {
		cause += " (" + why + ")"
	}
	const bySearch = ", or name the folder of its debug file with --search-path"
	remedy := "install its debug package"
	switch {
	case m.Kind == module.Kernel:
		remedy = "install the kernel's debug package, or name its vmlinux with --vmlinux"
	case !isPackaged(m):
		remedy = m.BuildRemedy() + bySearch
	case a.Modules.UsesDebuginfod():
		remedy += bySearch
	}
	a.addMissingFile(kind, m, cost, cause, remedy)
}

// checkDebugInfo takes the part of the module's cost that has no finding yet.
func (a *assessor) checkDebugInfo(m *module.Module, cost profile.Cost, concerns Concerns) {
	switch {
	case m.Kind == module.Given:
		a.checkGiven(m, cost, concerns)
	case m.Kind != module.Binary && m.Kind != module.Kernel && m.Kind != module.KernelModule || m.IsInjected():
	case !m.HasLines():
		a.addNoDebugFile(MissingDebugInfo, m, cost, m.Name+" has no debug information")
	case m.DWARF() == nil:
		if concerns.Types {
			a.addNoDebugFile(MissingTypes, m, cost, m.Name+" has only Go's own table of lines and inlined functions")
		}
	case len(m.DWARF().Problems()) > 0:
		a.addFaults(m, cost, m.DWARF().Problems())
	case concerns.Coverage:
		// Below this share it is usually assembly or the compiler's own glue, which no flag gives lines.
		const leastPercent = 5
		if bare, _ := a.split(m, m.WasBuiltWithoutLines); query.Percent(bare.Period, cost.Period) >= leastPercent {
			a.add(MissingDebugInfo, m, bare, m.Name+" has debug information, but not for that code", m.BuildRemedy()+", and record again", a.rerecord("", ""))
		}
	}
}

// checkGiven says why code that the profile itself names has no lines or no types.
func (a *assessor) checkGiven(m *module.Module, cost profile.Cost, concerns Concerns) {
	kind, why := MissingTypes, m.WhyOnlyGiven()
	if !m.HasLines() {
		kind = MissingDebugInfo
	}
	switch {
	case kind == MissingTypes && !concerns.Types:
	case why.NeedsFile:
		a.addMissingFile(kind, m, cost, why.Cause, why.Remedy)
	case !concerns.Coverage: // what the format cannot hold is no fault, so it is told only to those who ask for it
		a.add(kind, m, cost, why.Cause, why.Remedy, "hotlens record -- COMMAND")
	}
}

func (a *assessor) addFaults(m *module.Module, cost profile.Cost, problems []error) {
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
	a.addMissingFile(kind, m, cost, cause, remedy)
}
