package text

import (
	"fmt"
	"strings"

	"github.com/hotlens/hotlens/internal/analysis/layout"
	"github.com/hotlens/hotlens/internal/format/dwarf"
	"github.com/hotlens/hotlens/internal/ui/plain"
)

// ReorderAdvice says in a sentence what a new order gains. It is not yet safe for a terminal.
func ReorderAdvice(t *layout.Type) string {
	r := t.Advice.Reorder
	size := fmt.Sprintf("the size stays %d bytes", r.SizeAfter)
	if r.SizeAfter != r.SizeBefore {
		size = fmt.Sprintf("the size goes from %d to %d bytes", r.SizeBefore, r.SizeAfter)
	}
	text := fmt.Sprintf("%s uses %s together, and they lie on %d cache lines. In this order they lie on %d, and %s.",
		r.Function.Name(), inWords(r.Fields), r.LinesBefore, r.LinesAfter, size)
	if r.LosesAlignment {
		text += " In an array, elements stay on line boundaries only if you also align the type to a cache line."
	}
	if t.Type.Language == dwarf.LanguageRust {
		text += " Rust keeps an order only with #[repr(C)]."
	}
	return text
}

// SharingAdvice says in a sentence which threads contend for a line. It is not yet safe for a terminal.
func SharingAdvice(s layout.Sharing) string {
	fields := make([]string, len(s.Fields))
	for i, field := range s.Fields {
		writers := fmt.Sprintf("%d threads", len(field.Threads))
		if len(field.Threads) == 1 {
			writers = fmt.Sprintf("thread %d", field.Threads[0])
		}
		fields[i] = fmt.Sprintf("%s (%s)", field.Field, writers)
	}
	switch {
	case s.IsBetweenObjects:
		return fmt.Sprintf("Different threads use %s in neighbouring objects on one cache line, so the line bounces between cores: align the type to a cache line.", inWords(fields))
	case s.IsObserved && len(fields) == 1:
		return fmt.Sprintf("%s shares a cache line with data that another thread uses, so the line bounces between cores: give it a line of its own. `hotlens c2c` shows the neighbour.", fields[0])
	case s.IsObserved:
		return fmt.Sprintf("Different threads use %s in one object, on one cache line, so the line bounces between cores: give each field a line of its own.", inWords(fields))
	}
	return fmt.Sprintf("Different threads write %s, on cache line %d. If they do so in one object, the line bounces between cores: give each field a line of its own.",
		inWords(fields), s.CacheLine)
}

func inWords(items []string) string {
	if len(items) < 2 {
		return strings.Join(items, "")
	}
	return strings.Join(items[:len(items)-1], ", ") + " and " + items[len(items)-1]
}

func (t *typeWriter) writeAdvice() {
	heading := func(sentence string) {
		t.out = t.paint(append(t.out, '\n'), bold, "Advice")
		t.printf(" (measure it; it assumes that objects start on a cache line):\n  %s\n", strings.ReplaceAll(plain.String(sentence), ". ", ".\n  "))
	}
	if reorder := t.whole.Advice.Reorder; reorder != nil {
		heading(ReorderAdvice(t.whole))
		for _, member := range reorder.Members {
			note := ""
			if member.Hot {
				note = "  /* hot */"
			}
			t.printf("    %#6x  %s;%s\n", member.Offset, plain.String(Declaration(&member.Member)), note)
		}
	}
	for _, sharing := range t.whole.Advice.Sharing {
		heading(SharingAdvice(sharing))
	}
}
