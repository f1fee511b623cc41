package query

import (
	"fmt"
	"regexp"
)

// marks say which rules of a stack filter a frame meets.
type marks uint8

const (
	markFocus marks = 1 << iota
	markIgnore
	markShowFrom
	markHide
	markEnd
	markOwn // it is of the user's own sources
)

// pattern is one regular expression of a stack filter.
type pattern struct {
	*regexp.Regexp
	flag string
	mark marks
}

func (f *StackFilter) patterns() [5]pattern {
	return [...]pattern{
		{f.Focus, "--focus", markFocus}, {f.Ignore, "--ignore", markIgnore}, {f.ShowFrom, "--show-from", markShowFrom},
		{f.Hide, "--hide", markHide}, {f.EndAt, "--ignore-callees", markEnd},
	}
}

// stackRules judges frames for a stack filter. It is not safe for concurrent use.
type stackRules struct {
	*CodeFilter
	byName map[*Frame]marks
	own    *ownSources // nil without --mine
	met    marks       // by any frame so far
}

func newStackRules(f *CodeFilter) *stackRules {
	r := &stackRules{CodeFilter: f, byName: map[*Frame]marks{}}
	if f.Mine {
		r.own = newOwnSources(f.MineDir)
	}
	return r
}

// detail is what the entries must be read with. The innermost line of a user's function
// often lies in a library's header, so --mine needs inline chains even with --no-inline.
func (r *stackRules) detail() Detail { return Detail{Inlined: !r.NoInline || r.Mine, Lines: true} }

// judge returns the marks of each entry of a location.
func (r *stackRules) judge(place Place, entries []Entry) []marks {
	result := make([]marks, len(entries))
	for i := range entries {
		entry := &entries[i]
		if r.NoInline && entry.Frame.Kind == Source {
			result[i] = markHide
			continue
		}
		result[i] = r.matchName(entry.Frame)
		if r.own != nil && r.own.has(place, entry.File) {
			result[i] |= markOwn
		}
		r.met |= result[i]
		// A label or a cold part goes with its function.
		if entry.Frame.isPartOfFunction() {
			result[i] |= result[0] & markHide
		}
	}
	return result
}

func (r *stackRules) matchName(frame *Frame) marks {
	matched, known := r.byName[frame]
	if known {
		return matched
	}
	whole, shown := frame.wholeGroupName(), frame.GroupName()
	for _, p := range r.patterns() {
		if p.Regexp != nil && (p.MatchString(whole) || shown != whole && p.MatchString(shown)) {
			matched |= p.mark
		}
	}
	r.byName[frame] = matched
	return matched
}

// keepsFrame takes the marks of a frame, and those of it and all its callers.
func (r *stackRules) keepsFrame(frame, path marks) bool {
	return frame&markHide == 0 && (!r.Mine || frame&markOwn != 0) && (r.ShowFrom == nil || path&markShowFrom != 0)
}

// sparesCallees takes the marks of a stack's outer frames, and reports whether
// a frame further in can be removed only for its own marks.
func (r *stackRules) sparesCallees(path marks) bool {
	return path&markEnd == 0 && (r.ShowFrom == nil || path&markShowFrom != 0) && !r.CollapseRecursion
}

// keepsSample takes the marks of all frames of a stack.
func (r *stackRules) keepsSample(path marks) bool {
	return path&markIgnore == 0 && (r.Focus == nil || path&markFocus != 0) && (r.ShowFrom == nil || path&markShowFrom != 0)
}

// unmatched warns of each rule that no frame has met.
func (r *stackRules) unmatched() (warnings []string) {
	for _, p := range r.patterns() {
		if p.Regexp != nil && r.met&p.mark == 0 {
			warnings = append(warnings, fmt.Sprintf("%s %s matches no function in the recording; it is a regular expression, so write \\( for a bracket, and (?i) to ignore case", p.flag, p))
		}
	}
	switch {
	case !r.Mine || r.met&markOwn != 0:
	case r.MineDir != "":
		warnings = append(warnings, fmt.Sprintf("--mine finds no frame whose source lies under %s; `hotlens report -s srcfile --full-source-path` lists the paths that the binaries name", r.MineDir))
	default:
		warnings = append(warnings, "--mine finds no frame of your own code; it goes by source paths, so the program needs debug information, and one that is installed in the system needs --mine=DIR")
	}
	return warnings
}
