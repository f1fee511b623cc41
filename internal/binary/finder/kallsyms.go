package finder

import (
	"os"

	"github.com/hotlens/hotlens/internal/base/addr"
	"github.com/hotlens/hotlens/internal/format/object"
)

const hostKallsyms = "/proc/kallsyms"

// KernelSymbols is the recorded kernel's own list of its symbols, or why there is none.
type KernelSymbols struct {
	*object.Kallsyms // nil if there is a Problem
	Found
}

// Kallsyms finds the list that the kernel and all its modules share. It searches only once.
func (f *Finder) Kallsyms() KernelSymbols { return f.kallsyms() }

func (f *Finder) loadKallsyms() KernelSymbols {
	var list KernelSymbols
	found := f.allKernelCode.answer("kallsyms", func() Found {
		list = f.findKallsyms()
		return list.Found
	})
	switch {
	case found.Path == "" && found.Problem == nil:
		return noKernelSymbols(Missing, "the kernel's symbols are not in the bundle", bundleRemedy)
	case found.Path == "":
		return KernelSymbols{Found: found}
	case list.Kallsyms == nil: // the answer came from a bundle
		return parseKallsyms(found.Path, found.Data)
	}
	return list
}

func noKernelSymbols(kind ProblemKind, cause, remedy string) KernelSymbols {
	return KernelSymbols{Found: notFound(kind, cause, remedy)}
}

func parseKallsyms(name string, text []byte) KernelSymbols {
	return KernelSymbols{object.ParseKallsyms(text), Found{Path: name, Data: text}}
}

func (list KernelSymbols) hasFunctions() bool { return list.Kallsyms != nil && list.HasFunctions }

// isOfRecordedBoot reports whether a list has the kernel at the recorded address, which each boot picks at random.
func (f *Finder) isOfRecordedBoot(list KernelSymbols) bool {
	return f.kernel.Base != 0 && list.Anchors[f.kernel.Anchor] == addr.ELF(f.kernel.Base)
}

func (f *Finder) findKallsyms() KernelSymbols {
	if f.options.Kallsyms != "" && !f.isSealed() {
		return readNamedKallsyms(f.options.Kallsyms)
	}
	if list := f.readKallsyms(f.inRecording("kcore_dir/kallsyms")); list.hasFunctions() {
		return list
	}
	inCache := f.cached(f.kernel.BuildID, "kallsyms")
	for _, where := range [...]place{inCache, f.nearby("", hostKallsyms), f.underSymFS(hostKallsyms)} {
		if list := f.readKallsyms(where); list.hasFunctions() && f.isOfRecordedBoot(list) {
			return list
		}
	}
	host := f.readHostKallsyms()
	// The cache's copy is of the first boot that was recorded. Its distances still hold.
	if host.Problem != nil && f.kernel.Base != 0 {
		if list := f.readKallsyms(inCache); list.hasFunctions() {
			return list
		}
	}
	if host.Problem != nil && host.Problem.Kind == WrongBuild {
		host.Found = f.adviseUnpacking(host.Found)
	}
	return host
}

func readNamedKallsyms(name string) KernelSymbols {
	text, err := os.ReadFile(name) // the user's own path, so a pipe is fine
	if err != nil {
		return noKernelSymbols(Unreadable, err.Error(), vmlinuxRemedy)
	}
	if list := parseKallsyms(name, text); list.hasFunctions() {
		return list
	}
	return noKernelSymbols(Unreadable, name+" lists no kernel function with an address", "copy /proc/kallsyms as root, since it shows zeros to other users")
}

func (f *Finder) readKallsyms(where place) KernelSymbols {
	found := f.newSearch().findFile(where)
	return parseKallsyms(found.Path, found.Data)
}

// readHostKallsyms returns the running kernel's list, if that is the recorded kernel.
func (f *Finder) readHostKallsyms() KernelSymbols {
	otherKernel := noKernelSymbols(WrongBuild, "the recording is of another kernel build than the one running here", vmlinuxRemedy)
	hasID, wasHidden := f.kernel.BuildID != "", f.kernel.Base == 0
	symFSMeansElsewhere := f.options.SymFS != "" && !hasID
	if f.isSealed() || symFSMeansElsewhere || !f.mayBeThisKernel() {
		return otherKernel
	}
	list := f.openHostKallsyms()
	switch {
	case len(list.Anchors) == 0:
		return noKernelSymbols(Unreadable, hostKallsyms+" hides its addresses from this user",
			"run as root, or after `sudo sysctl kernel.kptr_restrict=0 kernel.perf_event_paranoid=1`")
	case wasHidden && !f.mayBeThisBoot():
		return noKernelSymbols(Missing, "the kernel's address was hidden from perf, and is another after each boot", HiddenRemedy)
	// With no build id to go by, only an equal load address shows that it is the same kernel.
	case !wasHidden && !hasID && !f.isOfRecordedBoot(list):
		return otherKernel
	}
	return list
}

// openHostKallsyms gives an empty list if the file cannot be read.
func (f *Finder) openHostKallsyms() KernelSymbols {
	file, err := os.Open(hostKallsyms)
	if err != nil {
		return parseKallsyms(hostKallsyms, nil)
	}
	f.closeLater(file)
	list := object.ReadKallsyms(file)
	return KernelSymbols{list, Found{Path: hostKallsyms, readData: list.Text}}
}
