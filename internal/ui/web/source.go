package web

import (
	"slices"

	"github.com/hotlens/hotlens/internal/analysis/listing"
	"github.com/hotlens/hotlens/internal/binary/module"
	"github.com/hotlens/hotlens/internal/query"
)

// scope is the function, or one call inlined into it.
type scope struct {
	Frame  int32 `json:"frame"`
	Caller int32 `json:"caller"` // into Sites, or -1
}

// site is a line of a scope. Those of one scope are in order of file and line.
type site struct {
	Scope   int   `json:"scope"`
	File    int32 `json:"file"`
	Line    int   `json:"line"`
	Self    cost  `json:"self,omitzero"`
	Inlined cost  `json:"inlined,omitzero"`
	Total   cost  `json:"total,omitzero"`
	Blamed  cost  `json:"blamed,omitzero"` // with the code inlined there
}

// file holds the parts of a source file that lie around the function's lines.
type file struct {
	Path     string    `json:"path"`
	Found    bool      `json:"found"`
	Excerpts []excerpt `json:"excerpts,omitempty"`
}

type excerpt struct {
	First int      `json:"first"`
	Lines []string `json:"lines"`
}

// flatten fills in the scopes, sites, frames and files, and returns the index of each site.
func (s *Site) flatten(answer *codeAnswer, nesting *listing.Nesting) map[*listing.Site]int32 {
	type sourceFile struct {
		path   string
		source *module.Source
	}
	var frames query.Interner[*query.Frame]
	var files query.Interner[sourceFile]
	indexOf, numbers := map[*listing.Site]int32{nil: -1}, map[sourceFile][]int{}
	answer.Scopes, answer.Sites = []scope{}, []site{}
	for pending := slices.Clone(nesting.Scopes); len(pending) > 0; pending = pending[1:] {
		for _, at := range pending[0].Sites {
			in := sourceFile{at.Line.File, at.Line.Source}
			indexOf[at], numbers[in], pending = int32(len(answer.Sites)), append(numbers[in], at.Line.Number), append(pending, at.Calls...)
			answer.Sites = append(answer.Sites, site{
				len(answer.Scopes), files.ID(in), at.Line.Number, costOf(at.Self.At(0)), costOf(at.Inlined.At(0)), costOf(at.Children.At(0)),
				costOf(at.Blamed.At(0)),
			})
		}
		answer.Scopes = append(answer.Scopes, scope{frames.ID(pending[0].Function), indexOf[pending[0].Sites[0].Caller]})
	}
	answer.Frames = each(frames.Values, s.frames.describe)
	answer.Files = each(files.Values, func(f sourceFile) file {
		if f.source == nil || s.options.NoSource {
			return file{Path: f.path}
		}
		return file{f.path, true, excerptsOf(f.source.Lines, numbers[f])}
	})
	return indexOf
}

// excerptsOf returns the numbered lines with some around them, and the short stretches between.
func excerptsOf(lines []string, numbers []int) []excerpt {
	const context, longestGap, longestLine = 3, 30, 1000
	slices.Sort(numbers)
	var excerpts []excerpt
	next := 0 // the line after the last excerpt
	for _, number := range numbers {
		if number < 1 || number > len(lines) {
			continue
		}
		if next == 0 || number-context > next+longestGap {
			next = max(1, number-context)
			excerpts = append(excerpts, excerpt{First: next})
		}
		for last := &excerpts[len(excerpts)-1]; next <= min(number+context, len(lines)); next++ {
			last.Lines = append(last.Lines, lines[next-1][:min(len(lines[next-1]), longestLine)])
		}
	}
	return excerpts
}
