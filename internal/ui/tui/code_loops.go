package tui

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hotlens/hotlens/internal/analysis/listing"
	"github.com/hotlens/hotlens/internal/ui/text"
)

func (v *codeView) toggleHot() {
	request := v.request
	request.options.Hot = !request.options.Hot
	v.browser.options.Listing.Hot = request.options.Hot
	v.reload(request, nil)
}

func (v *codeView) toggleLatencies() {
	request := v.request
	request.options.Latencies = listing.AllLatencies
	if v.request.options.Latencies == listing.AllLatencies {
		request.options.Latencies = listing.NoLatencies
	}
	v.browser.options.Listing.Latencies = request.options.Latencies
	v.reload(request, func() {
		if request.options.Latencies == listing.AllLatencies {
			v.browser.say("%s", text.ModelNote(v.listing.Model))
		}
	})
}

func (v *codeView) loopName(l *listing.Loop) string {
	if l.Line == nil {
		return fmt.Sprintf("loop %x", uint64(l.Address))
	}
	return "loop at " + v.browser.position(l.Line.File, l.Line.Number)
}

func (v *codeView) offerLoops() {
	var items []menuItem
	for _, l := range v.Loops {
		if l.Body == nil {
			continue
		}
		label := v.costColumns(l.Self, l.Children)
		label.add(normal, strings.Repeat("  ", l.Depth)+v.loopName(l)).add(faint, "  "+text.LoopSpeed(l))
		items = append(items, menuItem{label, func() {
			at, isListed := v.byAddress[l.Address]
			if !isListed {
				at = slices.IndexFunc(v.Instructions, func(i listing.Instruction) bool { return i.Loop == l })
			}
			v.goTo(at)
		}})
	}
	if items == nil {
		v.browser.say("No loop of %s has samples", v.name)
		return
	}
	v.browser.offer("Loops; cycles are estimates for "+v.modelName(), items)
}

func (v *codeView) modelName() string {
	if v.listing.Model.Fallback != "" {
		return v.listing.Model.Name + ", a stand-in"
	}
	return v.listing.Model.Name
}

func (v *codeView) loopContent(l *listing.Loop, room int) (content, note line) {
	content.add(accent, v.loopName(l)).add(normal, ": "+text.LoopSpeed(l))
	if l.Estimate != nil && !l.Estimate.Unbounded && content.width+columnGap+cells(v.modelName()) <= room {
		note.add(faint, v.modelName())
	}
	return content, note
}

// timingNote gives an instruction's part in a chain, its latency if that was asked for, and what branch records show.
func timingNote(instruction *listing.Instruction) (note line) {
	if link := instruction.HotLink(); link != nil {
		note.add(accent, text.LinkText(link))
	}
	if instruction.Notes != nil && instruction.Timing != nil {
		if note.width > 0 {
			note.add(faint, ", ")
		}
		note.add(faint, text.TimingText(instruction.Timing))
	}
	if measured := text.BranchText(instruction); measured != "" {
		if note.width > 0 {
			note.add(faint, ", ")
		}
		note.add(faint, measured)
	}
	return note
}

func skippedText(count int) string { return text.SkippedText(count) }
