package module

import (
	"bytes"
	"cmp"
	"crypto/md5"
	"errors"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/hotlens/hotlens/internal/base/addr"
	"github.com/hotlens/hotlens/internal/base/mmap"
	"github.com/hotlens/hotlens/internal/binary/debuginfod"
	"github.com/hotlens/hotlens/internal/format/object"
)

// Source is the text of a source file.
type Source struct {
	Path  string   // where it was found
	Lines []string // valid UTF-8, without line ends; line n is Lines[n-1]
	// Changed says that the file is not the one that the binary was built from,
	// or is newer than the binary, so its lines may not match.
	Changed bool
}

type sourceKey struct {
	module *Module
	file   string
}

const (
	// maxSourceSize is well above the largest amalgamated sources.
	maxSourceSize  = 256 << 20
	sourceQuestion = "source "
	byteOrderMark  = "\ufeff"
)

func isSourceQuestion(quoted string) bool { return strings.HasPrefix(quoted, `"`+sourceQuestion) }

// Source returns a file that the debug information names at an address, or nil if it is not found.
func (m *Module) Source(file string, at addr.ELF) *Source {
	slot, _ := m.set.sources.LoadOrStore(sourceKey{m, file}, new(mmap.Lazy[*Source]))
	return slot.(*mmap.Lazy[*Source]).Get(func() *Source {
		found := m.lookUp(sourceQuestion+file, func() answer { return m.findSource(file, at) })
		if found.Path == "" {
			return nil
		}
		return &Source{Path: found.Path, Lines: splitLines(string(found.data)), Changed: found.Problem != nil}
	})
}

// findSource takes the first file that is known to be unchanged, or else the first.
func (m *Module) findSource(file string, a addr.ELF) answer {
	s, search := m.set, search{set: m.set}
	var checksum [md5.Size]byte
	if data := m.DWARF(); data != nil {
		checksum, _ = data.FileChecksum(a, file)
	}
	hasChecksum := checksum != [md5.Size]byte{}
	var changed answer
	for name := range pathsIn([]place{at(s.sourcePaths(file)...), m.inProcessRoot(file), s.besideRecording(file)}) {
		text := s.readSource(name)
		if text == nil {
			continue
		}
		if hasChecksum && matchesChecksum(text, checksum) || !hasChecksum && !s.isNewer(name, m.builtFile()) {
			return answer{Path: name, data: text}
		}
		if changed.Path == "" {
			changed = answer{Path: name, data: text, Problem: &Problem{Kind: Changed}}
		}
		if !hasChecksum {
			break // an older file further on is no likelier to be the right one
		}
	}
	fetch := func(c *debuginfod.Client, id, file string) (string, error) {
		return c.Source(id, file, func(name string) error {
			if text, _ := os.ReadFile(name); hasChecksum && !matchesChecksum(text, checksum) {
				return errors.New("its checksum differs")
			}
			return nil
		})
	}
	for name := range pathsIn([]place{search.fetched(fetch, m.rawBuildID(), file)}) {
		if text := s.readSource(name); text != nil {
			return answer{Path: name, data: text}
		}
	}
	return changed
}

// builtFile returns the file whose time says when the module's code was made.
func (m *Module) builtFile() string {
	if m.Kind == JITDump || m.IsInjected() {
		return m.set.recording
	}
	return cmp.Or(m.DebugInfoAt(), m.FoundAt())
}

func (s *Set) readSource(name string) []byte {
	blob, err := s.read(name)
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
	clean := bytes.ReplaceAll(bytes.TrimPrefix(text, []byte(byteOrderMark)), []byte("\r\n"), []byte("\n"))
	return md5.Sum(clean) == checksum || md5.Sum(bytes.ReplaceAll(clean, []byte("\n"), []byte("\r\n"))) == checksum
}

// sourcePaths puts longer ends of the path first, so that a/util.c is not taken for b/util.c.
func (s *Set) sourcePaths(file string) []string {
	parts := strings.Split(strings.TrimPrefix(file, "/"), "/")
	var paths []string
	if s.options.Prefix != "" {
		paths = append(paths, path.Join(s.options.Prefix, path.Join(parts[min(s.options.PrefixStrip, len(parts)-1):]...)))
	}
	const mostParts = 64
	for i := max(0, len(parts)-mostParts); i < len(parts); i++ {
		for _, folder := range s.options.SourcePaths {
			paths = append(paths, path.Join(folder, path.Join(parts[i:]...)))
		}
	}
	return append(paths, s.rooted(file), file)
}

// besideRecording is the place of a source file with a relative path, as -ffile-prefix-map leaves it.
func (s *Set) besideRecording(file string) place {
	return func() []string {
		if path.IsAbs(file) || s.origin.Folder == "" {
			return nil
		}
		return []string{path.Join(s.origin.Folder, file)}
	}
}

func splitLines(text string) []string {
	lines := slices.Collect(strings.Lines(strings.TrimPrefix(text, byteOrderMark)))
	for i, line := range lines {
		lines[i] = object.AsUTF8(strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r"))
	}
	return lines
}
