package finder

import (
	"hash/crc32"
	"path"
	"slices"
	"strings"

	"github.com/hotlens/hotlens/internal/format/object"
)

// DebugFile finds the file that holds what was stripped from the module's binary. Most binaries
// have none, so the result has a Problem only if a file was refused or a server failed.
func (l *Locator) DebugFile(binary *object.File) Found {
	return l.answerELF("debug file", func() Found { return l.findDebugFile(binary) })
}

func (l *Locator) findDebugFile(binary *object.File) Found {
	f, search, id := l.finder, l.finder.newSearch(), binary.BuildID
	link, checksum := binary.DebugLink()
	if id == "" && link == "" {
		return Found{}
	}
	judge := func(file *object.File) fitness {
		bothHaveIDs := id != "" && file.BuildID != ""
		addsSomething := file.HasDWARF() || file.HasSymtab() && !binary.HasSymtab() || file.HasLocalFunctions() && !binary.HasLocalFunctions()
		switch {
		case bothHaveIDs && file.BuildID != id:
			return otherBuildID
		// A debug link can bear the binary's own name, and so lead back to the stripped file.
		case !addsSomething:
			return useless
		case !bothHaveIDs && (link == "" || crc32.ChecksumIEEE(file.Data()) != checksum):
			return mismatched
		case file.HasDWARF():
			return perfect
		}
		return fallback
	}
	names := l.debugFileNames(link)
	likeliest, installed := names[0], inSystemDebugFolder(names)
	besideBinary := func() (paths []string) {
		for _, folder := range [...]string{path.Dir(binary.Path), f.rooted(path.Dir(l.livePath()))} {
			paths = append(paths, path.Join(folder, path.Base(likeliest)), path.Join(folder, ".debug", path.Base(likeliest)))
		}
		return paths
	}
	file := search.findELF(judge, f.installed(id), f.cached(id, "debug"), besideBinary, f.allRooted(installed...), f.cached(id, "elf"),
		l.inProcessRoot(installed...), l.inProcessRoot(byBuildID(systemDebugFolder, id, ".debug"), likeliest),
		f.nearby(id, names...), f.belowByName(names...), f.belowByID(id), search.fetchedDebugFile(id, l.name))
	if file == nil && (search.refusal != nil || search.fetchFailure != nil) {
		return search.failure("no debug file was found", "")
	}
	return foundELF(file)
}

// debugFileNames returns the paths that the debug file would have beside the recorded binary, likeliest first.
func (l *Locator) debugFileNames(link string) []string {
	recorded := l.livePath()
	if l.Kind == KernelModule {
		recorded = uncompressedName(recorded)
	}
	names := []string{recorded + ".debug", recorded}
	if link != "" {
		names = slices.Insert(names, 0, path.Join(path.Dir(recorded), link))
	}
	return names
}

func inSystemDebugFolder(names []string) (paths []string) {
	for _, name := range names {
		// Packages still say /lib where the system's /lib is a link to /usr/lib.
		paths = append(paths, path.Join(systemDebugFolder, name), path.Join(systemDebugFolder, strings.TrimPrefix(name, "/usr")))
	}
	return paths
}

// Supplementary finds the file to which dwz moved the entries that a file's DWARF shares with other binaries, or nil.
func (l *Locator) Supplementary(debugFile *object.File) *object.File {
	name, id := debugFile.SupplementaryLink()
	if id == "" {
		return nil
	}
	return l.answerELF("dwz file", func() Found { return l.findSupplementary(debugFile.Path, name, id) }).ELF
}

func (l *Locator) findSupplementary(debugFile, name, id string) Found {
	f, search, folder := l.finder, l.finder.newSearch(), path.Dir(debugFile)
	asLinked := at(f.rooted(name), name)
	if !path.IsAbs(name) {
		asLinked = at(path.Join(f.realFolder(debugFile), name), path.Join(folder, name))
	}
	judge := func(file *object.File) fitness {
		if file.SupplementaryID() != id {
			return otherBuildID
		}
		return perfect
	}
	return foundELF(search.findELF(judge, asLinked, f.installed(id), at(path.Join(folder, path.Base(name))),
		l.inProcessRoot(name), f.nearby(id, name), f.belowByName(name), f.belowByID(id), search.fetchedDebugFile(id, path.Base(name))))
}
