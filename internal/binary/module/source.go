package module

import (
	"bytes"
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/hotlens/hotlens/internal/base/addr"
	"github.com/hotlens/hotlens/internal/base/mmap"
	"github.com/hotlens/hotlens/internal/binary/finder"
	"github.com/hotlens/hotlens/internal/format/object"
)

// Source is the text of a source file. It owns its memory.
type Source struct {
	Path  string   // where it was found
	Lines []string // valid UTF-8, without line ends; line n is Lines[n-1]
	// Changed says that the file is not the one that the binary was built from,
	// or is newer than the binary, so its lines may not match.
	Changed bool
	// IsNotText says that the file has zero bytes, as UTF-16 does. It then has no Lines.
	IsNotText bool
}

type sourceKey struct {
	module *Module
	file   string
}

// Source returns a file that the debug information names at an address, or nil if it is not found.
func (m *Module) Source(file string, at addr.ELF) *Source {
	slot, _ := m.set.sources.LoadOrStore(sourceKey{m, file}, new(mmap.Lazy[*Source]))
	return slot.(*mmap.Lazy[*Source]).Get(func() *Source {
		found := m.files.Source(file, func() finder.SourceClues { return m.sourceClues(file, at) })
		if found.Path == "" {
			return nil
		}
		if bytes.IndexByte(found.Data, 0) >= 0 {
			return &Source{Path: found.Path, IsNotText: true}
		}
		return &Source{Path: found.Path, Lines: splitLines(string(found.Data)), Changed: found.Problem != nil}
	})
}

func (m *Module) sourceClues(file string, at addr.ELF) finder.SourceClues {
	clues := finder.SourceClues{BuildID: m.rawBuildID(), BuiltFile: cmp.Or(m.DebugInfoAt(), m.FoundAt())}
	clues.Go = m.goBuild.Get(m.readGoBuild)
	if m.Kind == JITDump || m.IsInjected() {
		clues.BuiltFile = m.set.Recording() // the code was made while it was recorded
	}
	if data := m.DWARF(); data != nil {
		clues.Checksum, _ = data.FileChecksum(at, file)
	}
	return clues
}

func (m *Module) readGoBuild() finder.GoBuild {
	file := m.loaded().file
	if file == nil || file.GoVersion() == "" {
		return finder.GoBuild{}
	}
	build := finder.GoBuild{Version: file.GoVersion()}
	// A function that every Go program has shows where the standard library lay.
	table := m.Symbols()
	if id := slices.IndexFunc(table.Symbols, func(s object.Symbol) bool { return s.Name == "runtime.main" }); id >= 0 {
		if source, _, _ := m.Line(table.Symbols[id].Start); path.IsAbs(source) {
			build.Root = path.Dir(path.Dir(source))
		}
	}
	return build
}

func splitLines(text string) []string {
	const byteOrderMark = "\ufeff"
	lines := slices.Collect(strings.Lines(strings.TrimPrefix(text, byteOrderMark)))
	for i, line := range lines {
		lines[i] = object.AsUTF8(strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r"))
	}
	return lines
}
