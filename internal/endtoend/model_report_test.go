package endtoend

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/hotlens/hotlens/internal/ui/structured"
)

// modelKey says how sort keys name a row: in the JSON, and in the model.
type modelKey struct {
	keys  string
	ofRow func(structured.Row) string
	// own names the row that pays for a sample that landed on a place, and through the rows that a place in its stack counts for.
	own     func(modelSample, modelPlace) string
	through func(modelSample, modelPlace) []string
}

func modelKeys() []modelKey {
	// whole is for keys that have one value for all of a sample.
	whole := func(keys string, ofRow func(structured.Row) string, of func(modelSample) string) modelKey {
		return modelKey{keys, ofRow, func(s modelSample, _ modelPlace) string { return of(s) }, func(s modelSample, _ modelPlace) []string { return []string{of(s)} }}
	}
	// bySource is for keys that have a value for each inlined frame.
	bySource := func(keys string, ofRow func(structured.Row) string, of func(modelSample, modelLine) string) modelKey {
		return modelKey{keys, ofRow, func(s modelSample, p modelPlace) string { return of(s, p.inlines[0]) }, func(s modelSample, p modelPlace) (names []string) {
			for _, line := range p.inlines {
				names = append(names, of(s, line))
			}
			return names
		}}
	}
	return []modelKey{
		whole("comm", func(r structured.Row) string { return *r.Comm }, func(s modelSample) string { return s.name }),
		whole("tid", func(r structured.Row) string { return fmt.Sprint(*r.TID) }, func(s modelSample) string { return fmt.Sprint(s.tid) }),
		whole("tgid,cpu", func(r structured.Row) string { return fmt.Sprint(*r.TGID, *r.CPU) }, func(s modelSample) string { return fmt.Sprint(s.pid, s.cpu) }),
		whole("dso", func(r structured.Row) string { return r.DSO }, func(modelSample) string { return "bfd" }),
		{"sym", sym, func(_ modelSample, p modelPlace) string { return p.symbol }, func(_ modelSample, p modelPlace) []string { return p.frames(true) }},
		bySource("func", func(r structured.Row) string { return r.Func }, func(_ modelSample, l modelLine) string { return l.function }),
		bySource("srcline", func(r structured.Row) string { return r.SrcLine }, func(_ modelSample, l modelLine) string { return l.fileAndLine }),
		bySource("srcfile", func(r structured.Row) string { return r.SrcFile }, func(_ modelSample, l modelLine) string { return strings.Split(l.fileAndLine, ":")[0] }),
		bySource("comm,func,srcline", func(r structured.Row) string { return *r.Comm + " " + r.Func + " " + r.SrcLine },
			func(s modelSample, l modelLine) string { return s.name + " " + l.function + " " + l.fileAndLine }),
	}
}

func (key modelKey) costs(samples []modelSample) (self, inclusive tally) {
	self, inclusive = tally{}, tally{}
	for _, s := range samples {
		self.charge(s, key.own(s, s.leaf()))
		var names []string
		for _, place := range s.stack {
			names = append(names, key.through(s, place)...)
		}
		inclusive.charge(s, names...)
	}
	return self, inclusive
}

func TestModelOfReportRows(t *testing.T) {
	eachFilter(t, func(t *testing.T, c modelCase) {
		for _, key := range modelKeys() {
			wantSelf, wantInclusive := key.costs(c.kept)
			event := decode[structured.Report](t, "report", c.data, c.with("-s", key.keys)...).Events[0]
			self, inclusive := tally{}, tally{}
			for _, row := range event.Rows {
				self.add(key.ofRow(row), row.Self)
				inclusive.add(key.ofRow(row), structured.Self(row.Children))
			}
			equal(t, key.keys+": the whole", event.Self, c.whole)
			equal(t, key.keys+": own cost", self, wantSelf)
			equal(t, key.keys+": inclusive cost", inclusive, wantInclusive)
			equal(t, key.keys+": rows", len(event.Rows), len(wantInclusive))
			dearestFirst := func(a, b structured.Row) int { return cmp.Compare(b.Self.Period, a.Self.Period) }
			equal(t, key.keys+": in order", slices.IsSortedFunc(event.Rows, dearestFirst), true)

			flat := rows(t, c.data, key.keys, c.with("--no-children")...)
			equal(t, key.keys+": rows without children", len(flat), len(wantSelf))
			for _, row := range flat {
				name := key.ofRow(row)
				equal(t, name+" without children", row.Costs, structured.Costs{Self: wantSelf[name], Children: structured.Children(wantInclusive[name])})
			}
		}
	})
}

func TestModelOfReportPercentages(t *testing.T) {
	eachFilter(t, func(t *testing.T, c modelCase) {
		keys := modelKeys()
		self, inclusive := keys[slices.IndexFunc(keys, func(key modelKey) bool { return key.keys == "func" })].costs(c.kept)
		percent := func(cost structured.Self) float64 { return 100 * float64(cost.Period) / float64(c.whole.Period) }
		var want, got []string
		for name, cost := range inclusive {
			if percent(cost) >= 3 {
				want = append(want, fmt.Sprintf("%.2f%% %.2f%% %d %s", percent(cost), percent(self[name]), self[name].Samples, name))
			}
		}
		text := hotlens(t, append([]string{"report", "-i", c.data}, c.with("-q", "-s", "func", "-n", "-g", "none", "--percent-limit", "3")...)...)
		for line := range strings.Lines(text) {
			if words := slices.DeleteFunc(strings.Fields(line), func(word string) bool { return word == "[.]" }); len(words) > 0 {
				got = append(got, strings.Join(words, " "))
			}
		}
		equal(t, "rows", slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want)))
	})
}
