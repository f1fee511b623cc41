package module

import (
	"path"
	"strings"
	"sync"

	"github.com/hotlens/hotlens/internal/addr"
)

// Source is the text of a source file.
type Source struct {
	Path  string   // where it was found
	Lines []string // without line ends; line n is Lines[n-1]
	// Changed says that the file is not the one that the binary was built from,
	// or is newer than the binary, so its lines may not match.
	Changed bool
}

type sourceKey struct {
	module *Module
	file   string
}

// maxSourceSize is well above the largest amalgamated sources.
const maxSourceSize = 256 << 20

// Source returns a file that the debug information names at an address, or nil if it is not found.
func (m *Module) Source(file string, at addr.ELF) *Source {
	load, _ := m.set.sources.LoadOrStore(sourceKey{m, file}, sync.OnceValue(func() *Source { return m.loadSource(file, at) }))
	return load.(func() *Source)()
}

func (m *Module) loadSource(file string, _ addr.ELF) *Source {
	for _, candidate := range m.set.sourcePaths(file) {
		blob, err := m.set.read(candidate)
		if err != nil {
			continue
		}
		var source *Source
		if len(blob.Data) <= maxSourceSize {
			source = &Source{Path: candidate, Lines: splitLines(string(blob.Data))}
		}
		_ = blob.Close()
		return source
	}
	return nil
}

func (s *Set) sourcePaths(file string) []string {
	parts := strings.Split(strings.TrimPrefix(file, "/"), "/")
	var paths []string
	if s.options.Prefix != "" {
		paths = append(paths, path.Join(s.options.Prefix, path.Join(parts[min(s.options.PrefixStrip, len(parts)-1):]...)))
	}
	for _, folder := range s.options.SourcePaths {
		for i := range parts {
			paths = append(paths, path.Join(folder, path.Join(parts[i:]...)))
		}
	}
	return append(paths, s.rooted(file), file)
}

func splitLines(text string) []string {
	lines := strings.Split(strings.TrimSuffix(strings.TrimPrefix(text, "\ufeff"), "\n"), "\n")
	for i, line := range lines {
		lines[i] = strings.TrimSuffix(line, "\r")
	}
	return lines
}
