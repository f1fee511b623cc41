package module

import (
	"cmp"
	"fmt"
	"path"
	"strings"

	"github.com/hotlens/hotlens/internal/base/addr"
	"github.com/hotlens/hotlens/internal/base/mmap"
	"github.com/hotlens/hotlens/internal/binary/debuginfod"
	"github.com/hotlens/hotlens/internal/format/object"
)

const (
	vmlinuxRemedy = "name the recorded kernel's image with --vmlinux, or a copy of its /proc/kallsyms with --kallsyms"
	hiddenRemedy  = "record as root, or after `sudo sysctl kernel.kptr_restrict=0`"
)

func (m *Module) loadKernel() *image {
	// If perf could not see where the kernel lay, only the addresses of that boot can tell.
	var found answer
	if m.Base != 0 {
		found = m.lookUpELF("vmlinux", m.findVmlinux)
	}
	if found.file != nil {
		if anchor, ok := found.file.SymbolAddress(cmp.Or(m.Anchor, "_text")); ok {
			return &image{file: found.file, address: shifted(anchor)}
		}
	}
	list := m.set.kallsyms()
	if list.problem != nil {
		if found.Problem != nil && found.Problem.Kind != Missing {
			return &image{problem: found.Problem}
		}
		return &image{problem: list.problem}
	}
	// The list may be of another boot, with the kernel at another random address.
	base, ok := list.Anchors[m.Anchor]
	if !ok || m.Base == 0 {
		base = addr.ELF(m.Base)
	}
	result := m.set.imageInCore(list.Code[""], base)
	result.path = list.path
	m.debugFile.Get(func() answer { return answer{Problem: found.telling()} })
	return result
}

// telling returns the answer's problem if it says more than that a file is missing.
func (a answer) telling() *Problem {
	if a.Problem == nil || a.Problem.Cause == vmlinuxMissing {
		return nil
	}
	return a.Problem
}

const vmlinuxMissing = "the recorded kernel's vmlinux was not found"

func (m *Module) findVmlinux() answer {
	s, id, release := m.set, m.BuildID, m.set.origin.KernelRelease
	search := search{set: s}
	judge := func(file *object.File) fitness {
		if fit := m.judgeBuild(file); fit < useless || file.HasSymtab() {
			return fit
		}
		return useless
	}
	places := []place{at(s.options.Vmlinux)}
	// As in perf, --kallsyms alone asks for that list's names.
	if s.options.Kallsyms == "" && (id != "" || s.options.Vmlinux == "") {
		var installed, names []string
		if release != "" {
			names = []string{"vmlinux-" + release}
			for _, pattern := range [...]string{
				"/usr/lib/debug/boot/vmlinux-%s", "/usr/lib/debug/lib/modules/%s/vmlinux", "/usr/lib/debug/boot/vmlinux-%s.debug",
				"/boot/vmlinux-%s", "/lib/modules/%s/build/vmlinux",
			} {
				installed = append(installed, s.rooted(fmt.Sprintf(pattern, release)))
			}
		}
		if id != "" {
			names = append(names, "vmlinux") // a name that says nothing of the build
		}
		places = append(places, s.cached(id, "elf"), s.installed(id), at(installed...), s.nearby(id, names...), s.belowByName(names...), s.belowByID(id),
			search.fetched((*debuginfod.Client).DebugInfo, id, "vmlinux"))
	}
	if file := search.findELF(judge, places...); file != nil {
		return answerWith(file)
	}
	if s.options.Vmlinux != "" {
		search.note(Unreadable, s.options.Vmlinux+" has no symbols")
	}
	return search.failure(vmlinuxMissing, vmlinuxRemedy)
}

// uncompressedName gives ext4.ko for ext4.ko.xz.
func uncompressedName(name string) string {
	if stem := strings.TrimSuffix(name, path.Ext(name)); path.Ext(stem) == ".ko" {
		return stem
	}
	return name
}

func (m *Module) loadKernelModule() *image {
	if m.Base == 0 {
		return &image{problem: &Problem{Missing, "the address of " + m.Name + " was hidden from perf", hiddenRemedy}}
	}
	found := m.lookUpELF("binary", m.findKernelModule)
	if found.file != nil {
		return &image{file: found.file, symbols: found.file.Imports(), address: shifted(found.file.ModuleBase())}
	}
	list := m.set.kallsyms()
	if list.problem == nil {
		// Modules move with every load, so the list must show this one where it was recorded.
		if own := list.Code[m.kernelModuleName()]; own != nil && uint64(own.Symbols[0].Start)-uint64(m.Base) < min(m.Size, firstSymbolSlack) {
			result := m.set.imageInCore(own, addr.ELF(m.Base))
			result.path = list.path
			return result
		}
	}
	return &image{problem: found.Problem}
}

// firstSymbolSlack is less than a page, the least by which a module can have moved.
const firstSymbolSlack = 4096

func (m *Module) findKernelModule() answer {
	s, id := m.set, m.BuildID
	search := search{set: s}
	plain := uncompressedName(m.Path)
	stems := []string{plain}
	var recorded []string
	if path.IsAbs(m.Path) {
		recorded = []string{s.rooted(m.Path), s.rooted(plain), s.rooted(path.Join(systemDebugFolder, plain))}
	} else {
		stems = []string{m.kernelModuleName() + ".ko", strings.ReplaceAll(m.kernelModuleName(), "_", "-") + ".ko"}
	}
	var names []string
	for _, stem := range stems {
		names = append(names, stem, stem+".xz", stem+".zst", stem+".gz", stem+".debug")
	}
	judge := func(file *object.File) fitness {
		if len(file.Segments) > 0 {
			return useless
		}
		return m.judgeBuild(file)
	}
	file := search.findELF(judge, at(recorded...), s.cached(id, "elf"), s.nearby(id, names...), s.belowByName(names...), s.belowByID(id),
		search.fetched((*debuginfod.Client).Executable, id, m.Name), s.cached(id, "debug"), s.installed(id),
		search.fetched((*debuginfod.Client).DebugInfo, id, m.Name))
	if file == nil {
		return search.failure(stems[0]+" was not found, and no list of kernel symbols shows it where it was recorded",
			"name the folder of the recorded kernel's modules with --search-path, or a copy of its /proc/kallsyms with --kallsyms")
	}
	return answerWith(file)
}

// loadGenerated takes the name from the recording, and the code from the kernel's
// memory as long as that still has a function of this name at this address.
func (m *Module) loadGenerated() *image {
	symbol := object.Candidate{Name: m.Path, Start: addr.ELF(m.Base), Size: m.Size}
	if m.Base == 0 {
		return &image{symbols: []object.Candidate{symbol}, address: shifted(0)}
	}
	result := m.set.imageInCore(object.NewTable([]object.Candidate{symbol}), symbol.Start)
	read, isStillThere := result.code, new(mmap.Lazy[bool])
	result.code = func(a addr.ELF, n int) []byte {
		if !isStillThere.Get(func() bool { return m.set.kallsyms().lists(symbol) }) {
			return nil
		}
		return read(a, n)
	}
	return result
}

func (list symbolList) lists(symbol object.Candidate) bool {
	if list.problem != nil {
		return false
	}
	for _, own := range list.Code {
		if id := own.Lookup(symbol.Start); id != object.NoSymbol && own.Symbols[id].Start == symbol.Start && own.Symbols[id].Name == symbol.Name {
			return true
		}
	}
	return false
}
