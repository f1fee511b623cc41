package text

import (
	"fmt"
	"slices"

	"github.com/hotlens/hotlens/internal/analysis/listing"
	"github.com/hotlens/hotlens/internal/ui/plain"
)

const summaryRule = "----------------------------------------------\n"

// writeCopies lists the call sites of an inlined function.
func (f *functionWriter) writeCopies() {
	if f.Copies == nil {
		return
	}
	f.out = fmt.Appendf(f.out, "Inlined copies of %s in %s\n%s", plain.String(f.short(f.Frame.Name())), plain.String(f.Frame.Module.Name), summaryRule)
	f.appendColumnTitles(f.costTitles()...)
	f.out = append(f.out, " :  Copy  Call site\n"...)
	for _, c := range f.CopiesByCost() {
		f.appendCosts(c.Self, c.Children)
		f.out = fmt.Appendf(f.out, " :  %4d  %s\n", c.Number, plain.String(f.short(c.Host.Name())+" at "+f.position(c.File, c.Line)))
	}
	f.out = append(f.out, '\n')
}

// writeHotLines lists the source lines that matter, with all that each is answerable for.
func (f *functionWriter) writeHotLines() {
	lines := slices.DeleteFunc(f.LinesByCost(), func(line *listing.Line) bool {
		return !f.isWarm(line.Self, f.Self) && !f.isWarm(line.Children, f.Children) && !f.isWarm(line.Blamed, f.Blamed)
	})
	if len(lines) == 0 {
		return
	}
	f.out = fmt.Appendf(f.out, "Sorted summary for file %s, function %s\n%s", plain.String(f.Frame.Module.Path), plain.String(f.short(f.Frame.Name())), summaryRule)
	titles := slices.Insert(f.costTitles(), 1, "Inlined")
	if f.listing.MovesCode {
		titles = append(titles, "Blamed")
	}
	f.appendColumnTitles(titles...)
	f.out = append(f.out, " :  Line\n"...)
	width := 0
	for _, line := range lines {
		width = max(width, len(f.position(line.File, line.Number)))
	}
	for _, line := range lines {
		f.appendColumns(line.Self, f.Self, f.width)
		f.appendColumns(line.Inlined, f.Self, f.width+1)
		if f.listing.HasStacks {
			f.appendColumns(line.Children, f.Children, f.width+1)
		}
		if f.listing.MovesCode {
			f.appendColumns(line.Blamed, f.Blamed, f.width+1)
		}
		position := f.position(line.File, line.Number)
		f.out = f.paint(append(f.out, " :  "...), magenta, position)
		if _, hasText := line.Text(); hasText {
			f.out = appendRepeat(f.out, ' ', width-len(position))
		}
		f.appendLineText(line)
		f.out = append(f.out, '\n')
	}
	if f.listing.MovesCode {
		f.out = append(f.out, "Sorted by Blamed: "+BlameNote+".\n"...)
	}
	f.out = append(f.out, '\n')
}
