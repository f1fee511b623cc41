package finder

import (
	"bytes"
	"crypto/md5"
	"errors"
	"os"
	"path"
	"strings"

	"github.com/hotlens/hotlens/internal/binary/debuginfod"
)

// SourceClues are what a binary tells about one of its source files, apart from the path.
type SourceClues struct {
	Checksum [md5.Size]byte // zero if the compiler recorded none
	// BuiltFile is the file whose time says when the code was made.
	BuiltFile string
	BuildID   string
	Go        GoBuild
}

const (
	// maxSourceSize is well above the largest amalgamated sources.
	maxSourceSize  = 256 << 20
	sourceQuestion = "source "
	byteOrderMark  = "\ufeff"
)

// Source finds a source file by the path that it was compiled at. The result's Data is a copy,
// and it has a Problem if the file seems to have changed since the build.
func (l *Locator) Source(file string, clues func() SourceClues) Found {
	return l.answer(sourceQuestion+file, func() Found { return l.findSource(file, clues()) })
}

// findSource takes the first file that is known to be unchanged, or else the first.
func (l *Locator) findSource(file string, clues SourceClues) Found {
	f := l.finder
	var changed Found
	for name := range pathsIn(at(f.sourcePaths(file)...), l.inProcessRoot(file), f.besideRecording(file)) {
		text := f.readSource(name)
		if text == nil {
			continue
		}
		if f.isUnchanged(name, text, clues) {
			return Found{Path: name, Data: text}
		}
		if changed.Path == "" {
			changed = Found{Path: name, Data: text, Problem: &Problem{Kind: Changed}}
		}
		if !clues.hasChecksum() {
			break // an older file further on is no likelier to be the right one
		}
	}
	for name := range pathsIn(f.published(file, clues.Go), f.newSearch().fetchedSource(file, clues)) {
		text := f.readSource(name)
		// The very file that was just found changed has been edited since it was published.
		if text != nil && name != changed.Path && (!clues.hasChecksum() || matchesChecksum(text, clues.Checksum)) {
			return Found{Path: name, Data: text}
		}
	}
	return changed
}

func (c SourceClues) hasChecksum() bool { return c.Checksum != [md5.Size]byte{} }

func (f *Finder) isUnchanged(name string, text []byte, clues SourceClues) bool {
	if clues.hasChecksum() {
		return matchesChecksum(text, clues.Checksum)
	}
	return !f.isNewer(name, clues.BuiltFile) && !f.isOfAnotherGo(name, clues.Go)
}

func (s *search) fetchedSource(file string, clues SourceClues) place {
	verify := func(download string) error {
		text, _ := os.ReadFile(download) // what cannot be read does not match
		if clues.hasChecksum() && !matchesChecksum(text, clues.Checksum) {
			return errors.New("its checksum differs")
		}
		return nil
	}
	return s.fetched(clues.BuildID, func(c *debuginfod.Client) (string, error) {
		return c.Source(s.finder.options.Context, clues.BuildID, file, verify)
	})
}

// readSource returns a copy of a file, or nil if it cannot be source text.
func (f *Finder) readSource(name string) []byte {
	blob, err := f.read(name)
	if err != nil {
		return nil
	}
	defer blob.Close()
	if len(blob.Data) == 0 || len(blob.Data) > maxSourceSize {
		return nil
	}
	return bytes.Clone(blob.Data)
}

// matchesChecksum also accepts a copy whose line ends or byte-order mark differ, since its lines do not.
func matchesChecksum(text []byte, checksum [md5.Size]byte) bool {
	if md5.Sum(text) == checksum {
		return true
	}
	withLF := bytes.ReplaceAll(bytes.TrimPrefix(text, []byte(byteOrderMark)), []byte("\r\n"), []byte("\n"))
	return md5.Sum(withLF) == checksum || md5.Sum(bytes.ReplaceAll(withLF, []byte("\n"), []byte("\r\n"))) == checksum
}

// maxPathParts bounds the paths that are tried for a damaged name. No real path has as many folders.
const maxPathParts = 64

// sourcePaths puts longer ends of the path first, so that a/util.c is not taken for b/util.c.
func (f *Finder) sourcePaths(file string) []string {
	parts := strings.Split(strings.TrimPrefix(file, "/"), "/")
	var paths []string
	if f.options.Prefix != "" {
		stripped := min(f.options.PrefixStrip, len(parts)-1)
		paths = append(paths, path.Join(f.options.Prefix, path.Join(parts[stripped:]...)))
	}
	for i := max(0, len(parts)-maxPathParts); i < len(parts); i++ {
		for _, folder := range f.options.SourcePaths {
			paths = append(paths, path.Join(folder, path.Join(parts[i:]...)))
		}
	}
	return append(paths, f.rooted(file), file)
}

// besideRecording is the place of a source file with a relative path, as -ffile-prefix-map leaves it.
func (f *Finder) besideRecording(file string) place {
	if path.IsAbs(file) || f.origin.Folder == "" {
		return at()
	}
	return at(path.Join(f.origin.Folder, file))
}
