package listing

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/hotlens/hotlens/internal/base/addr"
	"github.com/hotlens/hotlens/internal/binary/module"
	"github.com/hotlens/hotlens/internal/query"
)

type lineKey struct {
	file   string
	number int
}

// placeLines gives every instruction its inline chain, sampled or not.
func (b *functionBuilder) placeLines() {
	if !b.module.HasLines() {
		b.WhyNoLines = fmt.Sprintf("%s has no line information; %s", b.module.Name, b.module.DebugInfoRemedy())
		return
	}
	type sourceFile struct {
		path   string // a copy, since the original can lie in a mapped file
		source *module.Source
	}
	lines, files := map[lineKey]*Line{}, map[string]sourceFile{}
	lineOf := func(link query.Link, at addr.ELF) *Line {
		key := lineKey{link.File, link.Line}
		if lines[key] == nil {
			if _, tried := files[link.File]; !tried && link.File != "" {
				files[link.File] = sourceFile{strings.Clone(link.File), b.module.Source(link.File, at)}
			}
			lines[key] = &Line{File: files[link.File].path, Number: link.Line, Source: files[link.File].source}
			b.Lines = append(b.Lines, lines[key])
		}
		return lines[key]
	}
	table := b.module.Symbols()
	var previous []query.Link
	var frames []Frame
	for i := range b.Instructions {
		at := b.Instructions[i].Address
		chain := b.chains.At(query.Place{Module: b.module, Address: at, Symbol: table.Lookup(at), Found: true})
		if !b.listing.view.Inlined() && len(chain) > 1 {
			chain[0].Function, chain = chain[len(chain)-1].Function, chain[:1]
		}
		if !slices.Equal(chain, previous) {
			previous, frames = append(previous[:0], chain...), make([]Frame, len(chain))
			for depth, link := range chain {
				frames[depth] = Frame{link.Function, lineOf(link, at)}
			}
		}
		b.Instructions[i].Frames = frames
	}
	b.Lines = slices.DeleteFunc(b.Lines, func(line *Line) bool { return line.File == "" })
	if len(b.Lines) == 0 {
		b.WhyNoLines = fmt.Sprintf("%s has line information, but not for this function", b.module.Name)
	}
	if len(b.Lines) == 0 && b.listing.options.Symbol != "" && b.Self != nil && b.module.WasBuiltWithoutLines(b.Address) {
		b.Warnings = append(b.Warnings, fmt.Sprintf("%s has debug information, but not for %s; %s", b.module.Name, b.Frame.Name(), b.module.BuildRemedy()))
	}
	slices.SortFunc(b.Lines, func(x, y *Line) int { return cmp.Or(strings.Compare(x.File, y.File), cmp.Compare(x.Number, y.Number)) })
	for i, line := range b.Lines {
		if isLastOfFile := i+1 == len(b.Lines) || b.Lines[i+1].File != line.File; isLastOfFile && line.Source != nil {
			b.checkSource(line.Source, line.Number)
		}
	}
}

// checkSource warns of a file whose text cannot be that of the code, given the highest line that the code has in it.
func (b *functionBuilder) checkSource(source *module.Source, lastLine int) {
	remedy := b.listing.view.Modules.FileRemedy("name the built version's folder with --source-path")
	switch {
	case source.IsNotText:
		b.Warnings = append(b.Warnings, source.Path+" has zero bytes, as UTF-16 does, so its text is not shown; save it as UTF-8")
	case source.Changed:
		b.Warnings = append(b.Warnings, fmt.Sprintf("%s has changed since %s was built, so its lines may not match; %s", source.Path, b.module.Name, remedy))
	case lastLine > len(source.Lines):
		b.Warnings = append(b.Warnings, fmt.Sprintf("%s ends at line %d, but %s has code from later lines, so it is not the file that was built; %s",
			source.Path, len(source.Lines), b.module.Name, remedy))
	}
}
