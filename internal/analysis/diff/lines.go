package diff

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/hotlens/hotlens/internal/base/addr"
	"github.com/hotlens/hotlens/internal/binary/module"
	"github.com/hotlens/hotlens/internal/query"
)

// lineMatcher follows source lines from the earlier build into the later one: by their text if both
// versions are at hand (align.go), and else by their code (bycode.go). It is not safe for concurrent use.
type lineMatcher struct {
	*Pair
	// What the later recording has. A build in another folder has other paths, so base names lead to them.
	functions map[functionIn]fileOf
	files     map[string][]fileOf

	addresses map[*query.Subject]map[sourceFile]addr.ELF
	aligned   map[[2]sourceFile][]int // nil where text is lacking
	code      map[*module.Module]map[fileOf]codeLines
	byCode    map[fileOf][]match // by the earlier function
	textless  map[string]bool    // the files whose lines were matched by code
	// matchedByNumber tells that a profile named some lines itself, and so gave no code to match them by.
	matchedByNumber bool
}

type functionIn struct {
	Identity
	base   string
	linked string // tells overloads apart; empty for whichever was met first
}

type sourceFile struct {
	module *module.Module
	path   string
}

// fileOf is a function and a file that it has lines in.
type fileOf struct {
	function *query.Frame
	path     string
}

func (f fileOf) source() sourceFile { return sourceFile{f.function.Module, f.path} }

func newLineMatcher(p *Pair) *lineMatcher {
	return &lineMatcher{
		Pair: p, functions: map[functionIn]fileOf{}, files: map[string][]fileOf{},
		addresses: map[*query.Subject]map[sourceFile]addr.ELF{}, aligned: map[[2]sourceFile][]int{},
		code: map[*module.Module]map[fileOf]codeLines{}, byCode: map[fileOf][]match{}, textless: map[string]bool{},
	}
}

// fileAddresses finds an address in each file, by which its checksum is looked up.
func fileAddresses(s *query.Subject) map[sourceFile]addr.ELF {
	addresses := map[sourceFile]addr.ELF{}
	for _, place := range s.Places() {
		if place.Found {
			file, _, _ := place.Module.Line(place.Address)
			addresses[sourceFile{place.Module, file}] = place.Address
		}
	}
	return addresses
}

// learn notes that a function of the later recording has lines in a file.
func (m *lineMatcher) learn(function *query.Frame, file string) {
	key, found := functionIn{m.Identify(function), path.Base(file), function.Linked}, fileOf{function, file}
	if _, known := m.functions[key]; known || file == "" {
		return
	}
	m.functions[key] = found
	key.linked = ""
	m.functions[key] = cmp.Or(m.functions[key], found)
	if !slices.ContainsFunc(m.files[key.base], func(f fileOf) bool { return f.source() == found.source() }) {
		m.files[key.base] = append(m.files[key.base], found)
	}
}

// follow returns where a line of the earlier build lies in the later one.
func (m *lineMatcher) follow(function *query.Frame, file string, line int) (laterFile string, laterLine int, found bool) {
	if m.binaries().unchanged[function.Module] {
		return file, line, true
	}
	earlier, key := fileOf{function, file}, functionIn{m.Identify(function), path.Base(file), function.Linked}
	later, sameFunction := m.functions[key]
	if !sameFunction {
		key.linked = ""
		later, sameFunction = m.functions[key]
	}
	if !sameFunction {
		candidates := slices.DeleteFunc(slices.Clone(m.files[key.base]), func(f fileOf) bool { return m.Identify(f.function).DSO != key.DSO })
		if len(candidates) == 0 {
			return "", 0, false
		}
		later = slices.MaxFunc(candidates, func(a, b fileOf) int { return commonEnd(a.path, file) - commonEnd(b.path, file) })
	}
	if line == 0 {
		return later.path, 0, true
	}
	if to := m.alignment(earlier.source(), later.source()); line <= len(to) {
		return later.path, to[line-1] + 1, to[line-1] != gone
	}
	if !sameFunction {
		return "", 0, false
	}
	if function.Module.Kind == module.Given || later.function.Module.Kind == module.Given {
		m.matchedByNumber = true
		return later.path, line, true
	}
	laterLine, found = m.followPlace(earlier, later, line)
	return later.path, laterLine, found
}

// followPlace finds a line from the start of its function, and without its text, from its code.
func (m *lineMatcher) followPlace(earlier, later fileOf, line int) (int, bool) {
	shift := 0
	if from, to := earlier.function, later.function; from.DeclaredIn == path.Base(earlier.path) && from.DeclaredIn == to.DeclaredIn {
		shift = to.DeclaredAt - from.DeclaredAt
	}
	matches, known := m.byCode[earlier]
	if !known && (m.text(earlier.source()) == nil || m.text(later.source()) == nil) {
		old, now := m.codeOf(earlier), m.codeOf(later)
		matches = alignCode(old, now, shift)
		m.textless[path.Base(later.path)] = true
		m.byCode[earlier] = matches
	}
	return followMatches(matches, shift, line)
}

func (m *lineMatcher) codeOf(f fileOf) codeLines {
	in := f.function.Module
	if m.code[in] == nil {
		m.code[in] = readCode(m.subjectOf(in), in)
	}
	delete(m.code[in][f], 0) // code that has no line
	return m.code[in][f]
}

func commonEnd(a, b string) int {
	n := 0
	for n < min(len(a), len(b)) && a[len(a)-1-n] == b[len(b)-1-n] {
		n++
	}
	return n
}

// text returns the lines of a file as it was built, or nil.
func (m *lineMatcher) text(file sourceFile) []string {
	subject := m.subjectOf(file.module)
	if m.addresses[subject] == nil {
		m.addresses[subject] = fileAddresses(subject)
	}
	if source := file.module.Source(file.path, m.addresses[subject][file]); source != nil && !source.Changed {
		return source.Lines
	}
	return nil
}

func (m *lineMatcher) alignment(earlier, later sourceFile) []int {
	key := [...]sourceFile{earlier, later}
	to, known := m.aligned[key]
	if !known {
		// One text for both builds may be that of only one, with the edit unnoticed.
		// If it is of both, places say the same.
		if old, now := m.text(earlier), m.text(later); old != nil && now != nil && !slices.Equal(old, now) {
			to = align(old, now)
		}
		m.aligned[key] = to
	}
	return to
}

func (m *lineMatcher) warnings() (warnings []string) {
	if m.matchedByNumber {
		warnings = append(warnings, "the lines that a pprof profile names are matched by their numbers, so a line that an edit has moved looks like a change; "+
			"if the source differs, compare with -s func")
	}
	if len(m.textless) == 0 {
		return warnings
	}
	const mostNamed = 3
	files := slices.Sorted(maps.Keys(m.textless))
	if len(files) > mostNamed {
		files = append(files[:mostNamed], fmt.Sprintf("%d more", len(files)-mostNamed))
	}
	return append(warnings, fmt.Sprintf("the text of %s is not at hand for both builds, so lines are matched by their code and their place in the function, which can err near an edit; "+
		"to match them by text, keep each recording as a bundle (`hotlens export --format bundle`) before you edit", strings.Join(files, ", ")))
}
