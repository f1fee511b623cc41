package object

import (
	"sort"

	"github.com/hotlens/hotlens/internal/base/addr"
	"github.com/hotlens/hotlens/internal/base/wire"
)

// maxGoInlineDepth bounds a chain of inlined calls, which damage can make a circle.
const maxGoInlineDepth = 256

// Positions appends the source functions at an address, innermost first.
func (t *GoTable) Positions(dst []Position, a addr.ELF) []Position {
	function, start, ok := t.functionAt(a)
	if !ok {
		return dst
	}
	offset, first := uint64(a-start), len(dst)
	indexes, tree := t.inlineTables(function)
	for len(dst)-first < maxGoInlineDepth {
		file, line, ok := t.lineAt(function, offset)
		if !ok {
			break
		}
		index := t.valueAt(indexes, offset)
		name, site, isInlined := t.inlinedCall(tree, index)
		if !isInlined {
			return append(dst, Position{wire.StringAt(t.names, t.word(function, goName)), file, line})
		}
		dst = append(dst, Position{wire.StringAt(t.names, name), file, line})
		offset = site
	}
	return dst[:first]
}

func (t *GoTable) lineAt(function []byte, offset uint64) (file string, line int, ok bool) {
	index := t.valueAt(t.word(function, goFileTable), offset)
	number := t.valueAt(t.word(function, goLineTable), offset)
	if index < 0 || index > goNone || number < 0 {
		return "", 0, false
	}
	return wire.StringAt(t.files, t.word(t.units, 4*(t.word(function, goUnit)+uint64(index)))), int(number), true
}

// inlineTables returns a function's array of inlined calls, and the table that gives
// an index into it for each address. Both are 0 if nothing is inlined.
func (t *GoTable) inlineTables(function []byte) (indexes uint64, tree addr.ELF) {
	fixed, tables := t.layout.functionSize, t.word(function, goTableCount)
	if t.funcData == 0 || uint64(len(function)) < fixed {
		return 0, 0
	}
	if funcDataCount := function[fixed-1]; tables <= goInlineIndexTable || funcDataCount <= goInlineTree {
		return 0, 0
	}
	offset := t.word(function, fixed+4*(tables+goInlineTree))
	if offset == goNone {
		return 0, 0
	}
	return t.word(function, fixed+4*goInlineIndexTable), t.funcData + addr.ELF(offset)
}

// inlinedCall reads a runtime.inlinedCall: where the callee's name is, and the offset
// within the function of an instruction whose position is that of the call.
func (t *GoTable) inlinedCall(tree addr.ELF, index int64) (name, site uint64, ok bool) {
	if index < 0 {
		return 0, 0, false
	}
	call := t.file.Bytes(tree+addr.ELF(uint64(index)*t.layout.callSize), int(t.layout.callSize))
	return t.word(call, t.layout.callName), t.word(call, t.layout.callParent), call != nil
}

// GoCall is the code of one inlined call, with the calls that were inlined into it in turn.
type GoCall struct {
	Position // the function called, and the line that calls it
	Ranges   []addr.Range
}

// InlinedCalls returns the inlined calls of the functions whose names match, in order of address.
func (t *GoTable) InlinedCalls(match func(name string) bool) []GoCall {
	s := goCallSearch{GoTable: t, match: match, matched: map[uint64]bool{}, budget: goStepsPerByte * len(t.file.Data())}
	for i := 0; i < t.count && s.budget > 0; i++ {
		s.search(t.function(i), t.entry(i))
	}
	return s.found
}

// goStepsPerByte bounds a search by the file's size, since any number of functions
// can share one long table. Real files take less than one step for each byte.
const goStepsPerByte = 16

type goCallSearch struct {
	*GoTable
	match   func(name string) bool
	matched map[uint64]bool // by the name's offset
	budget  int
	runs    []goRun
	found   []GoCall
}

func (s *goCallSearch) search(function []byte, start addr.ELF) {
	indexes, tree := s.inlineTables(function)
	s.runs = s.runs[:0]
	for run := range s.runsOf(indexes) {
		s.runs = append(s.runs, run)
	}
	s.budget -= len(s.runs)
	places := map[int64]int{} // in found, by the call's index
	for _, run := range s.runs {
		code := addr.Range{Start: start + addr.ELF(run.start), End: start + addr.ELF(run.end)}
		for index, depth := run.value, 0; depth < maxGoInlineDepth && s.budget > 0; depth++ {
			name, site, ok := s.inlinedCall(tree, index)
			if !ok {
				break
			}
			if s.matches(name) {
				if _, known := places[index]; !known {
					file, line, _ := s.lineAt(function, site)
					places[index] = len(s.found)
					s.found = append(s.found, GoCall{Position: Position{wire.StringAt(s.names, name), file, line}})
					s.budget -= len(s.runs)
				}
				s.found[places[index]].extend(code)
			}
			index = s.indexAt(site)
			s.budget--
		}
	}
}

func (s *goCallSearch) indexAt(offset uint64) int64 {
	if i := sort.Search(len(s.runs), func(i int) bool { return s.runs[i].end > offset }); i < len(s.runs) {
		return s.runs[i].value
	}
	return -1
}

func (s *goCallSearch) matches(name uint64) bool {
	matched, known := s.matched[name]
	if !known {
		matched = s.match(wire.StringAt(s.names, name))
		s.matched[name] = matched
	}
	return matched
}

func (c *GoCall) extend(code addr.Range) {
	if last := len(c.Ranges) - 1; last >= 0 && code.Start <= c.Ranges[last].End {
		c.Ranges[last].End = code.End
	} else {
		c.Ranges = append(c.Ranges, code)
	}
}
