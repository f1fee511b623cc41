package finder

import (
	"debug/elf"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/hotlens/hotlens/internal/base/addr"
	"github.com/hotlens/hotlens/internal/format/object"
	"github.com/hotlens/hotlens/internal/machine/arch"
)

// binaryQuestion asks for a module's own ELF file, whatever its kind.
const binaryQuestion = "binary"

// Binary finds a program or a library. For want of it, it gives its debug file, which has no code.
func (l *Locator) Binary() Found { return l.answerELF(binaryQuestion, l.findBinary) }

func (l *Locator) findBinary() Found {
	f, search, recorded := l.finder, l.finder.newSearch(), l.recordedPaths()
	if len(recorded) == 0 {
		return l.findDeleted()
	}
	isInDoubt := l.pathHoldsAnotherFile()
	if isInDoubt {
		if file := l.findWithoutBuildID(); file != nil {
			return foundELF(file)
		}
	}
	found := search.findBinary(l, l.binaryPlaces(search, recorded)...)
	switch {
	case found.ELF == nil && l.BuildID != "":
		return f.adviseUnpacking(search.failure(f.rooted(l.livePath())+" was not found", BinaryRemedy))
	case found.ELF == nil:
		// Only its name can find it.
		remedy := fmt.Sprintf("put the recorded build, named `%s`, in a folder and name that with --search-path, or give its root with --symfs", path.Base(l.Path))
		return search.failure(f.rooted(l.livePath())+" was not found", remedy)
	}
	found.Problem = l.doubtAbout(found)
	// With no build id, a file from anywhere else is one that the user chose.
	if found.Problem == nil && isInDoubt && (l.BuildID != "" || found.Path == l.Path) {
		found.Problem = l.doubtOfInode()
	}
	return found
}

// findBinary is findELF for a module's own binary, which may lie within an archive.
func (s *search) findBinary(l *Locator, places ...place) Found {
	var start addr.Offset
	var embedded *object.File
	s.unwrap = func(name string) *object.File {
		blob, err := s.finder.read(name)
		if err != nil {
			return nil
		}
		embedded, start = object.FindEmbedded(name, blob.Data, l.Offset)
		if embedded == nil {
			_ = blob.Close()
			return nil
		}
		s.finder.closeLater(blob)
		return embedded
	}
	judge := func(file *object.File) fitness {
		if file == embedded && l.BuildID == "" {
			return perfect // it holds the recorded offset, in an archive of the recorded name
		}
		return l.judgeBuild(file)
	}
	found := foundELF(s.findELF(judge, places...))
	if found.ELF != nil && found.ELF == embedded {
		found.Start = start
	}
	return found
}

// recordedPaths returns the paths that the module was mapped from, and that may still hold it.
func (l *Locator) recordedPaths() []string {
	var paths []string
	for _, name := range l.paths {
		// What now has the name of a deleted file is that file only if the build id says so.
		name, wasDeleted := strings.CutSuffix(name, deletedSuffix)
		if !wasDeleted || l.BuildID != "" {
			paths = append(paths, l.finder.rooted(name))
		}
	}
	return paths
}

func (l *Locator) binaryPlaces(search *search, recorded []string) []place {
	f, id := l.finder, l.BuildID
	places := []place{at(recorded...), f.cached(id, "elf"), l.inProcess}
	if id == "" && f.options.SymFS == "" {
		// Nothing would tell the host's file of that path from a container's, or from its successor.
		places = []place{l.inProcess, at(recorded...)}
	}
	names := []string{l.livePath(), l.livePath() + ".debug"}
	return append(places, f.nearby(id, names...), f.belowByName(names...), f.belowByID(id), search.fetchedBinary(id, l.name),
		f.cached(id, "debug"), f.installed(id), search.fetchedDebugFile(id, l.name))
}

// doubtAbout returns why a file that was taken for its path alone may not be the one that ran, or nil.
func (l *Locator) doubtAbout(found Found) *Problem {
	f, name := l.finder, found.Path
	if l.BuildID != "" || !slices.Contains(l.paths, name) || l.stillMapped() != nil {
		return nil
	}
	switch {
	case f.isNewer(name, f.recording):
		return &Problem{Kind: Changed, Cause: name + " has changed since the recording, which has no build id to tell whether it was rebuilt", Remedy: buildIDRemedy}
	case l.IsOfSystem() && f.isOfAnotherSystem():
		return &Problem{
			Kind:   Changed,
			Cause:  name + " is this machine's, and the recording, made on " + f.origin.Hostname + ", has no build id to compare it with",
			Remedy: "give that machine's files with --symfs, or " + buildIDRemedy,
			Cure:   GiveRoot,
		}
	case found.Start == 0 && found.ELF.HasCode() && !l.fitsMappings(found.ELF):
		return &Problem{
			Kind:   Changed,
			Cause:  name + " has no code where the recording shows it, and there is no build id to compare it with",
			Remedy: "give the root that it ran in with --symfs, or " + buildIDRemedy,
			Cure:   GiveRoot,
		}
	}
	return nil
}

// isOfAnotherSystem reports whether the recording is from a machine with another name and another kernel.
func (f *Finder) isOfAnotherSystem() bool {
	return !f.isSealed() && !f.isThisHost() && f.origin.KernelRelease != "" && !f.mayBeThisKernel()
}

// judgeBuild says whether a file is the module's binary.
func (l *Locator) judgeBuild(file *object.File) fitness {
	hasID := l.BuildID != ""
	merelyHasTheName := !hasID && l.Kind == Binary && !slices.Contains(l.paths, file.Path)
	switch {
	case hasID && !sameBuild(l.BuildID, file.BuildID):
		return otherBuildID
	// Every machine has its own file at such a path.
	case !hasID && l.IsOfSystem() && !runsOn(l.finder.origin.Machine, file.Machine):
		return mismatched
	// This is a debug file. Names and lines need no code.
	case !file.HasCode():
		return fallback
	case merelyHasTheName && !l.fitsMappings(file):
		return mismatched
	}
	return perfect
}

// runsOn reports whether a kernel, whose machine may be unknown, can run a program.
func runsOn(kernel, program elf.Machine) bool {
	if known := arch.Of(kernel); known != nil && known.Compat != nil && known.Compat.Machine == program {
		return true
	}
	return kernel == elf.EM_NONE || kernel == program
}

// fitsMappings reports whether a file has its code where the recording shows code.
func (l *Locator) fitsMappings(file *object.File) bool {
	for _, segment := range file.Segments {
		if isCode(segment) && slices.ContainsFunc(l.extents, func(e Extent) bool { return e.liesInPagesOf(segment) }) {
			return true
		}
	}
	return len(file.Segments) == 0
}

func isCode(segment elf.ProgHeader) bool {
	return segment.Type == elf.PT_LOAD && segment.Flags&elf.PF_X != 0
}

// largestPage is the largest page size of x86-64 and arm64 kernels.
const largestPage = 64 << 10

func (e Extent) liesInPagesOf(segment elf.ProgHeader) bool {
	start, end := uint64(e.Offset), uint64(e.Offset)+e.Size
	segmentEnd := segment.Off + segment.Filesz
	startsWithin := start+largestPage > segment.Off && start < segmentEnd
	// A loader first maps the whole file with the rights of its first segment.
	endsWithin := end < segmentEnd+largestPage || segment.Off == 0
	return startsWithin && endsWithin
}
