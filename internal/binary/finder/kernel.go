package finder

import (
	"path"
	"strings"

	"github.com/hotlens/hotlens/internal/format/object"
)

const vmlinuxMissing = "the recorded kernel's vmlinux was not found"

// Vmlinux finds the kernel's ELF image. Most machines have none, so the result has a
// Problem only if a file was refused or a server failed.
func (l *Locator) Vmlinux() Found {
	found := l.answerELF("vmlinux", l.findVmlinux)
	if found.Problem != nil && found.Problem.Cause == vmlinuxMissing {
		found.Problem = nil
	}
	return found
}

func (l *Locator) findVmlinux() Found {
	options, search := &l.finder.options, l.finder.newSearch()
	judge := func(file *object.File) fitness {
		fit := l.judgeBuild(file)
		if !file.HasSymtab() {
			return min(fit, useless)
		}
		return fit
	}
	places := []place{at(options.Vmlinux)}
	// As in perf, --kallsyms alone asks for that list's names. And only a build id can outrank --vmlinux.
	if options.Kallsyms == "" && (l.BuildID != "" || options.Vmlinux == "") {
		places = append(places, l.vmlinuxPlaces(search)...)
	}
	if file := search.findELF(judge, places...); file != nil {
		return foundELF(file)
	}
	if options.Vmlinux != "" {
		search.refuse(Unreadable, options.Vmlinux+" has no symbols")
	}
	return search.failure(vmlinuxMissing, vmlinuxRemedy)
}

func (l *Locator) vmlinuxPlaces(search *search) []place {
	f, id := l.finder, l.BuildID
	var installed, names []string
	if release := f.origin.KernelRelease; release != "" {
		names = []string{"vmlinux-" + release}
		installed = []string{
			"/usr/lib/debug/boot/vmlinux-" + release, "/usr/lib/debug/lib/modules/" + release + "/vmlinux", "/usr/lib/debug/boot/vmlinux-" + release + ".debug",
			"/boot/vmlinux-" + release, "/lib/modules/" + release + "/build/vmlinux",
		}
	}
	if id != "" {
		names = append(names, "vmlinux") // a name that says nothing of the build
	}
	return []place{
		f.cached(id, "elf"), f.installed(id), f.allRooted(installed...),
		f.nearby(id, names...), f.belowByName(names...), f.belowByID(id), search.fetchedDebugFile(id, "vmlinux"),
	}
}

// KernelModule finds the .ko file of a loadable part of the kernel.
func (l *Locator) KernelModule() Found { return l.answerELF(binaryQuestion, l.findKernelModule) }

func (l *Locator) findKernelModule() Found {
	f, search, id := l.finder, l.finder.newSearch(), l.BuildID
	plain := uncompressedName(l.Path)
	stems := []string{plain}
	var recorded []string
	if path.IsAbs(l.Path) {
		recorded = []string{l.Path, plain, path.Join(systemDebugFolder, plain)}
	} else {
		// The recording has only a name such as [snd_pcm], and the file may be snd-pcm.ko.
		stems = []string{l.KernelModuleName() + ".ko", strings.ReplaceAll(l.KernelModuleName(), "_", "-") + ".ko"}
	}
	var names []string
	for _, stem := range stems {
		names = append(names, stem, stem+".xz", stem+".zst", stem+".gz", stem+".debug")
	}
	judge := func(file *object.File) fitness {
		if len(file.Segments) > 0 { // a program or a library: a .ko has only sections
			return useless
		}
		return l.judgeBuild(file)
	}
	file := search.findELF(judge, f.allRooted(recorded...), f.cached(id, "elf"), f.nearby(id, names...), f.belowByName(names...), f.belowByID(id),
		search.fetchedBinary(id, l.name), f.cached(id, "debug"), f.installed(id), search.fetchedDebugFile(id, l.name))
	if file == nil {
		return search.failure(stems[0]+" was not found, and no list of kernel symbols shows it where it was recorded",
			"name the folder of the recorded kernel's modules with --search-path, or a copy of its /proc/kallsyms with --kallsyms")
	}
	return foundELF(file)
}

// uncompressedName gives ext4.ko for ext4.ko.xz.
func uncompressedName(name string) string {
	if stem := strings.TrimSuffix(name, path.Ext(name)); path.Ext(stem) == ".ko" {
		return stem
	}
	return name
}
