package diff

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/hotlens/hotlens/internal/analysis/report"
)

// rowMatcher says which rows of the runs' reports are the same thing. It must
// see the later runs first, and is not safe for concurrent use.
type rowMatcher struct {
	keys  report.Keys
	lines *lineMatcher
}

// needsFunction reports whether reports need the key func added: a line is matched through the function that it lies in.
func needsFunction(keys report.Keys) bool {
	return keys.Has(report.SourceLine, report.SourceFile) && !keys.Has(report.Function)
}

// reportKeys returns what each run's report must be sorted by.
func (m *rowMatcher) reportKeys() report.Keys {
	if needsFunction(m.keys) {
		return append(slices.Clone(m.keys), report.Function)
	}
	return m.keys
}

// identify returns a row's values to show, and a text that is equal for the rows that match.
func (m *rowMatcher) identify(row *report.Row, isLater bool) (values []string, id string) {
	if isLater && m.keys.Has(report.SourceLine) {
		m.lines.learn(row.Function, row.File)
	}
	values, matched := make([]string, len(m.keys)), make([]string, len(m.keys))
	for i, key := range m.keys {
		values[i], matched[i] = m.value(row, key, isLater)
	}
	return values, strings.Join(matched, "\x00")
}

// value returns a row's value of a key to show, and the one to match by.
func (m *rowMatcher) value(row *report.Row, key report.Key, isLater bool) (shown, matched string) {
	b := m.lines.binaries()
	switch key {
	case report.Comm:
		shown = b.comm(row.Comm)
	case report.DSO:
		shown = b.name(row.DSO)
	case report.Symbol:
		return b.frameName(row.Symbol)
	case report.Function:
		return b.frameName(row.Function)
	case report.SymbolOffset:
		shown, matched = b.frameName(row.Symbol)
		if b.isNameless(row.Symbol) {
			return shown, matched
		}
		offset := fmt.Sprintf("%+#x", int64(row.Offset))
		return shown + offset, matched + offset
	case report.SourceLine:
		// An offset does not outlive a rebuild, so code with no line counts by function.
		if row.File == "" || b.isNameless(row.Function) {
			return b.frameName(row.Function)
		}
		shown, matched = row.Value(key), fmt.Sprint(row.File, ":", row.Line)
		if isLater {
			return shown, matched
		}
		file, line, found := m.lines.follow(row.Function, row.File, row.Line)
		if !found {
			return shown + " (before)", matched + " (before)"
		}
		return fmt.Sprint(path.Base(file), ":", line), fmt.Sprint(file, ":", line)
	case report.SourceFile:
		shown = row.Value(key)
		if b.isNameless(row.Function) {
			shown = report.Unknown
		}
	default:
		shown = row.Value(key)
	}
	return shown, shown
}
