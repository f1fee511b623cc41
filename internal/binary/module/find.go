package module

import (
	"debug/elf"
	"hash/crc32"
	"path"
	"slices"
	"strings"

	"github.com/hotlens/hotlens/internal/base/addr"
	"github.com/hotlens/hotlens/internal/binary/debuginfod"
	"github.com/hotlens/hotlens/internal/format/object"
)

const binaryRemedy = "put the recorded build in a folder and name it with --search-path, or give its root with --symfs"

func (m *Module) loadBinary() *image {
	if strings.HasPrefix(m.Path, "[") {
		return &image{} // such as [vsyscall] and [uprobes], which no file holds
	}
	found := m.lookUpELF("binary", m.findBinary)
	if found.file == nil {
		return &image{problem: found.Problem}
	}
	result := &image{file: found.file, address: found.file.Address, doubt: found.Problem}
	if !found.file.HasCode() {
		if result.address = m.inferAddresses(found.file); result.address == nil {
			return &image{problem: &Problem{Missing, "only the debug file of " + m.Name + " was found, and the recorded mapping does not show where its code lay", binaryRemedy}}
		}
	}
	return result
}

// judgeBuild takes a debug file for want of the binary: names and lines need no code.
func (m *Module) judgeBuild(file *object.File) fitness {
	switch {
	case m.BuildID != "" && !sameBuild(m.BuildID, file.BuildID):
		return otherBuild
	// Every machine has its own file at such a path.
	case m.BuildID == "" && m.IsOfSystem() && !runsOn(m.set.origin.Machine, file.Machine):
		return unlike
	case !file.HasCode():
		return makeshift
	// A file that merely has the name must at least have its code where the recording shows it.
	case m.BuildID == "" && m.Kind == Binary && !slices.Contains(m.paths, file.Path) && !m.fitsMappings(file):
		return unlike
	}
	return perfect
}

// runsOn reports whether a kernel, whose machine may be unknown, can run a program.
func runsOn(kernel, program elf.Machine) bool {
	return kernel == elf.EM_NONE || kernel == program || kernel == elf.EM_X86_64 && program == elf.EM_386 || kernel == elf.EM_AARCH64 && program == elf.EM_ARM
}

// fitsMappings reports whether any recorded mapping lies within the pages of a segment of code.
func (m *Module) fitsMappings(file *object.File) bool {
	const largestPage = 64 << 10
	return len(file.Segments) == 0 || slices.ContainsFunc(file.Segments, func(s elf.ProgHeader) bool {
		return s.Type == elf.PT_LOAD && s.Flags&elf.PF_X != 0 && slices.ContainsFunc(m.extents, func(e extent) bool {
			start, end := uint64(e.offset), uint64(e.offset)+e.size
			// A loader maps the whole file with the rights of its first segment.
			return start+largestPage > s.Off && start < s.Off+s.Filesz && (end < s.Off+s.Filesz+largestPage || s.Off == 0)
		})
	})
}

// IsOfSystem reports whether the module lies where distributions put their files.
func (m *Module) IsOfSystem() bool {
	has := func(folder string) bool { return strings.HasPrefix(m.Path, folder) }
	return m.InKernel || (has("/usr/") || has("/lib") || has("/bin/") || has("/sbin/")) && !has("/usr/local/")
}

func (m *Module) findBinary() answer {
	s, id := m.set, m.BuildID
	search := search{set: s}
	var recorded []string
	for _, name := range m.paths {
		// What now has the name of a deleted file is that file only if the build id says so.
		if name, deleted := strings.CutSuffix(name, deletedSuffix); !deleted || id != "" {
			recorded = append(recorded, s.rooted(name))
		}
	}
	places := []place{at(recorded...), s.cached(id, "elf"), m.inProcess}
	if id == "" && s.options.SymFS == "" {
		// Nothing would tell the host's file of that path from a container's, or from its successor.
		places = []place{m.inProcess, at(recorded...)}
	}
	names := []string{m.livePath(), m.livePath() + ".debug"}
	if id == "" && len(recorded) == 0 {
		// The recording may lie beside the deleted file's successor.
		names = nil
		base := path.Base(m.livePath())
		places = append(places, func() []string {
			return slices.DeleteFunc(slices.Clone(s.belowByName(base)()), func(name string) bool {
				return path.Join(s.realFolder(name), base) == m.livePath()
			})
		})
	}
	places = append(places, s.nearby(id, names...), s.belowByName(names...), s.belowByID(id),
		search.fetched((*debuginfod.Client).Executable, id, m.Name),
		s.cached(id, "debug"), s.installed(id), search.fetched((*debuginfod.Client).DebugInfo, id, m.Name))
	found := answerWith(search.findELF(m.judgeBuild, places...))
	switch {
	case found.file == nil && len(recorded) == 0:
		return search.failure(m.livePath()+" was deleted or replaced while it ran, and the recording has no build id to know it by", binaryRemedy)
	case found.file == nil:
		return search.failure(s.rooted(m.livePath())+" was not found", binaryRemedy)
	case id != "" || !slices.Contains(m.paths, found.Path) || m.stillMapped() != nil:
	case s.isNewer(found.Path, s.recording):
		found.Problem = &Problem{Changed, found.Path + " has changed since the recording, which has no build id to tell whether it was rebuilt", buildIDRemedy}
	case m.IsOfSystem() && s.options.Sealed == nil && !s.isThisHost() && s.origin.KernelRelease != "" && !s.mayBeThisKernel():
		found.Problem = &Problem{
			Changed, found.Path + " is this machine's, and the recording, made on " + s.origin.Hostname + ", has no build id to compare it with",
			"give that machine's files with --symfs, or " + buildIDRemedy,
		}
	}
	return found
}

const buildIDRemedy = "record again, with --buildid-mmap if perf cannot add build ids at the end"

// inferAddresses gives the rule from offsets to addresses for a debug file, or nil.
// objcopy keeps the addresses and sizes of segments there, but not their offsets. Those
// follow from the recorded mapping, which starts on the page where its segment does.
func (m *Module) inferAddresses(file *object.File) func(addr.Offset) (addr.ELF, bool) {
	isFirst := true
	for _, segment := range file.Segments {
		if segment.Type != elf.PT_LOAD {
			continue
		}
		wasFirst := isFirst
		if isFirst = false; segment.Flags&elf.PF_X == 0 {
			continue
		}
		if segment.Filesz == segment.Memsz {
			return file.Address // eu-strip keeps the headers as they were
		}
		for _, page := range [...]uint64{4 << 10, 16 << 10, 64 << 10} {
			start, end := segment.Vaddr&^(page-1), (segment.Vaddr+segment.Memsz+page-1)&^(page-1)
			for _, mapped := range m.extents {
				// A loader maps the whole file with the rights of its first segment.
				if uint64(mapped.offset)%page == 0 && (mapped.size == end-start || wasFirst && mapped.offset == 0) {
					return func(offset addr.Offset) (addr.ELF, bool) {
						a := start + uint64(offset-mapped.offset)
						return addr.ELF(a), a-segment.Vaddr < segment.Memsz
					}
				}
			}
		}
	}
	return nil
}

// separateDebugFile answers with the file that holds what was stripped from the module.
func (m *Module) separateDebugFile() answer {
	return m.debugFile.Get(func() answer {
		if m.loaded().file == nil {
			return answer{}
		}
		return m.lookUpELF("debug file", m.findDebugFile)
	})
}

func (m *Module) findDebugFile() answer {
	s, binary := m.set, m.loaded().file
	id, search := binary.BuildID, search{set: m.set}
	link, checksum := binary.DebugLink()
	if id == "" && link == "" {
		return answer{}
	}
	judge := func(file *object.File) fitness {
		switch {
		case file.BuildID != "" && id != "" && file.BuildID != id:
			return otherBuild
		// A debug link can bear the binary's own name, and so lead back to the stripped file.
		case !file.HasDWARF() && (!file.HasSymtab() || binary.HasSymtab()):
			return useless
		case (id == "" || file.BuildID == "") && (link == "" || crc32.ChecksumIEEE(file.Data()) != checksum):
			return unlike
		case file.HasDWARF():
			return perfect
		}
		return makeshift
	}
	recorded := m.livePath()
	if m.Kind == KernelModule {
		recorded = uncompressedName(recorded)
	}
	names := []string{recorded + ".debug", recorded}
	if link != "" {
		names = slices.Insert(names, 0, path.Join(path.Dir(recorded), link))
	}
	var inTree []string
	for _, name := range names {
		// Packages still say /lib where the system's /lib is a link to /usr/lib.
		inTree = append(inTree, path.Join(systemDebugFolder, name), path.Join(systemDebugFolder, strings.TrimPrefix(name, "/usr")))
	}
	beside := func() (paths []string) {
		for _, folder := range [...]string{path.Dir(binary.Path), s.rooted(path.Dir(recorded))} {
			paths = append(paths, path.Join(folder, path.Base(names[0])), path.Join(folder, ".debug", path.Base(names[0])))
		}
		for _, name := range inTree {
			paths = append(paths, s.rooted(name))
		}
		return paths
	}
	file := search.findELF(judge, s.installed(id), s.cached(id, "debug"), beside, s.cached(id, "elf"),
		m.inProcessRoot(append(inTree, byBuildID(systemDebugFolder, id, ".debug"), names[0])...),
		s.nearby(id, names...), s.belowByName(names...), s.belowByID(id), search.fetched((*debuginfod.Client).DebugInfo, id, m.Name))
	if file == nil && (search.problem != nil || search.fetchFailure != nil) {
		return search.failure("no debug file was found", "")
	}
	return answerWith(file)
}

// WhyNoDebugFile tells of a debug file that was seen but refused, or of a server that failed. It is "" otherwise.
func (m *Module) WhyNoDebugFile() string {
	if problem := m.separateDebugFile().Problem; problem != nil {
		return problem.Cause
	}
	return ""
}
