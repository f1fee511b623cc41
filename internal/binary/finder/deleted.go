package finder

import (
	"debug/elf"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/hotlens/hotlens/internal/format/object"
)

// memfdPrefix starts the path of a file that only ever existed in memory. The rest is a name of the program's choice.
const memfdPrefix = "/memfd:"

// findDeleted finds a binary that had no path any more while it ran, and has no recorded build id.
func (l *Locator) findDeleted() Found {
	search := l.finder.newSearch()
	if found := search.findBinary(l, l.inProcess, l.copiesByName); found.ELF != nil {
		return found
	}
	const lacksID = ", and the recording has no build id to know it by"
	remedy := fmt.Sprintf("put a copy named `%s` in a folder and name that with --search-path, or record with --buildid-mmap first", l.copyName())
	if !strings.HasPrefix(l.Path, memfdPrefix) {
		return search.failure(l.livePath()+" was deleted or replaced while it ran"+lacksID, remedy)
	}
	// A memfd's name says little about the file that was copied into it.
	file := l.finder.newSearch().findELF(l.judgeBuild, l.onlyFileThatFits)
	if file == nil {
		return search.failure(l.livePath()+" was a file in memory"+lacksID, remedy)
	}
	found := foundELF(file)
	found.Problem = &Problem{
		Kind:   Changed,
		Cause:  fmt.Sprintf("%s is taken for %s only because its code has the recorded place and size", file.Path, l.livePath()),
		Remedy: fmt.Sprintf("if it is the right file, name it `%s`; or record with --buildid-mmap", l.copyName()),
	}
	return found
}

// copyName is the name by which a copy of a deleted file is known.
func (l *Locator) copyName() string { return path.Base(strings.TrimPrefix(l.livePath(), memfdPrefix)) }

// copiesByName is the place of the files in the search paths that have a deleted file's name, but
// for its successor. The recording's own folder is left out, since the successor often lies there.
func (l *Locator) copiesByName() []string {
	base := path.Base(l.livePath())
	isSuccessor := func(name string) bool { return path.Join(l.finder.realFolder(name), base) == l.livePath() }
	return slices.DeleteFunc(l.finder.belowByName(base, l.copyName())(), isSuccessor)
}

// onlyFileThatFits is the place of the one build in the search paths whose code
// fills exactly the recorded pages. It is empty if there are several.
func (l *Locator) onlyFileThatFits() []string {
	var fitting []string
	for id, paths := range l.finder.filesByID() {
		for _, name := range paths {
			if !l.fillsMappingExactly(name) {
				continue
			}
			fitting = append(fitting, name)
			if id != "" {
				break // the others are copies
			}
		}
		if len(fitting) > 1 {
			return nil
		}
	}
	return fitting
}

func (l *Locator) fillsMappingExactly(name string) bool {
	file, err := l.finder.readELF(name)
	if err != nil {
		return false
	}
	defer file.Close()
	if !file.HasCode() || !runsOn(l.finder.origin.Machine, file.Machine) {
		return false
	}
	return slices.ContainsFunc(file.Segments, func(s elf.ProgHeader) bool {
		return isCode(s) && slices.ContainsFunc(l.extents, func(e Extent) bool { return e.isPagesOf(s) })
	})
}

func (e Extent) isPagesOf(segment elf.ProgHeader) bool {
	for _, page := range object.PageSizes() {
		start := segment.Off &^ (page - 1)
		end := (segment.Off + segment.Filesz + page - 1) &^ (page - 1)
		if uint64(e.Offset) == start && e.Size == end-start {
			return true
		}
	}
	return false
}
