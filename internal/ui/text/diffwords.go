package text

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/hotlens/hotlens/internal/analysis/diff"
	"github.com/hotlens/hotlens/internal/analysis/report"
	"github.com/hotlens/hotlens/internal/profile"
)

// The wording of a comparison, which plain text and Markdown share. Names in it are not yet made safe to print.

func verdictWord(c *diff.Change) string {
	return map[diff.Verdict]string{diff.Worse: "Worse", diff.Better: "Better", diff.WithinNoise: "No clear change"}[c.Verdict()]
}

// noiseName says what a significant change exceeds.
func noiseName(e *diff.Event) string {
	if e.IsRepeated() {
		return "the noise between runs"
	}
	return "sampling noise"
}

// verdictSentence follows the verdict's word. name is the event's, ready to print.
func verdictSentence(e *diff.Event, name string) string {
	subject, base := name, ""
	if e.IsPerOperation() {
		subject += " for one operation"
	}
	if e.IsNarrowed() {
		subject = "the chosen part of " + subject
	}
	if e.IsNarrowed() && !e.IsNew() {
		base = " of the total before"
	}
	c := &e.Shown
	return fmt.Sprintf("%s went from %s to %s, %s%s %s.",
		subject, amount(e, c.Before.Period), amount(e, c.After.Period), growthText(e, c), base, judgement(e, c))
}

// DiffGrowth writes a difference in period as a percentage of the total before, or as an amount if there was none.
func DiffGrowth(e *diff.Event, period float64) string {
	switch {
	case !e.IsNew():
		return fmt.Sprintf("%+.2f%%", e.Percent(period))
	case period < 0:
		return "-" + amount(e, -period)
	}
	return "+" + amount(e, period)
}

func growthText(e *diff.Event, c *diff.Change) string { return DiffGrowth(e, c.Growth()) }

func intervalText(e *diff.Event, c *diff.Change) string {
	return DiffGrowth(e, c.Low) + " to " + DiffGrowth(e, c.High)
}

func judgement(e *diff.Event, c *diff.Change) string {
	if c.Significant() {
		return "(" + intervalText(e, c) + "), beyond " + noiseName(e)
	}
	return "(" + intervalText(e, c) + "), within " + noiseName(e)
}

func intervalHeading(e *diff.Event) string {
	return fmt.Sprintf("Interval (%.0f%%)", 100*e.Confidence())
}

// placesHeading introduces a table's places, or says why it has none. It is empty if nothing changed.
func placesHeading(t *diff.Table) string {
	switch {
	case len(t.Places) == 0 && t.Shown.Significant():
		return "The change is spread thinly: no one place stands out."
	case len(t.Places) == 0:
		return ""
	case t.IsSpreadThinly():
		return "The change is spread thinly. Only a small part of it is in one place:"
	case t.Shown.Significant():
		return "What explains it:"
	}
	return "But these parts did change:"
}

// rowName puts the binary last, as in "parse (libfoo.so)". quote makes one name ready to print. No values stand for the total.
func rowName(keys report.Keys, values []string, quote func(string) string) string {
	if values == nil {
		return "The total"
	}
	var names []string
	binary := ""
	for i, key := range keys {
		switch {
		case key != report.DSO || len(keys) == 1:
			names = append(names, quote(shortValue(key, values[i])))
		case values[i] != report.Unknown: // as in folded stacks, which name no binaries
			binary = " (" + quote(values[i]) + ")"
		}
	}
	return strings.Join(slices.Compact(names), " ") + binary
}

func placeName(keys report.Keys, place *diff.Place, quote func(string) string) string {
	if place.WithCallees {
		return rowName(keys, place.Values, quote) + ", with all that it calls"
	}
	return rowName(keys, place.Values, quote)
}

// sideSentence describes one side's total.
func sideSentence(e *diff.Event, side diff.Side, total diff.Amount, quote func(string) string) string {
	text := amount(e, total.Period)
	if side.Operations != nil {
		var operations float64
		for _, count := range side.Operations {
			operations += count
		}
		text += " for each of " + strconv.FormatFloat(operations, 'f', -1, 64) + " operations"
	}
	runs := len(side.Names)
	if runs == 1 {
		return fmt.Sprintf("%s in %d samples, %s", text, total.Samples, quote(side.Names[0]))
	}
	return fmt.Sprintf("%s, the mean of %d runs with %d samples in all, %s to %s", text, runs, total.Samples, quote(side.Names[0]), quote(side.Names[runs-1]))
}

// baseNote says what changes are measured against.
func baseNote(e *diff.Event) string {
	if e.IsNew() {
		return "There was no cost before, so changes are amounts."
	}
	return "Percentages are of the total before."
}

const inclusiveNote = "Costs are inclusive: they count all that is called."

// amount gives a period to about four digits.
func amount(event *diff.Event, period float64) string {
	units, step := []string{"", "K", "M", "G", "T"}, 1000.0
	switch event.Unit {
	case profile.Nanoseconds:
		units = []string{" ns", " us", " ms", " s"}
	case profile.Bytes:
		units, step = []string{" B", " KiB", " MiB", " GiB", " TiB"}, 1024
	}
	if period < 1 || period < 1000 && period == math.Trunc(period) {
		return strconv.FormatFloat(period, 'g', 3, 64) + units[0]
	}
	// From here on, rounding would give a fifth digit.
	const roundsUp = 0.99995
	for ; period >= roundsUp*step && len(units) > 1; units = units[1:] {
		period /= step
	}
	return strconv.FormatFloat(period, 'f', max(0, 3-int(math.Log10(period/roundsUp))), 64) + units[0]
}
