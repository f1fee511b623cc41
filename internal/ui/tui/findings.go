package tui

import (
	"context"
	"fmt"

	"github.com/hotlens/hotlens/internal/analysis/explain"
	"github.com/hotlens/hotlens/internal/analysis/layout"
	"github.com/hotlens/hotlens/internal/query"
	"github.com/hotlens/hotlens/internal/ui/text"
)

// findingsView says why the program is slow. Its cursor moves from one source line of a finding to the next.
type findingsView struct {
	pane
	browser     *Browser
	explanation *explain.Explanation
	filter      query.Filter

	width    int // that the rows are wrapped to
	rows     []line
	stops    []stop
	selected int // in stops
}

// stop is a row that the cursor can rest on.
type stop struct {
	row     int
	finding *explain.Finding
	site    *explain.Site // nil for a finding that has none
	// The rows [first, end) are the whole finding.
	first, end int
}

func (b *Browser) openFindings(filter query.Filter) {
	b.ask(&question{label: "Looking for causes", work: func(ctx context.Context) (func(), error) {
		explanation, warnings, err := b.recording.Explain(ctx, filter, explain.Options{})
		return func() {
			facts := explanation.Event.Name + " · " + counted(explanation.Examined.Samples, "sample")
			b.push(&findingsView{pane: pane{name: "why", facts: facts, warnings: warnings, empty: "There are no samples to explain."},
				browser: b, explanation: explanation, filter: filter})
		}, err
	}})
}

func (v *findingsView) arrange(width int) line {
	if width != v.width {
		v.width, v.rows, v.stops = width, nil, nil
		for i := range v.explanation.Findings {
			v.addFinding(&v.explanation.Findings[i])
		}
		if v.explanation.Rest > 0 {
			v.rows = append(v.rows, styled(faint, " "+text.RestText(v.explanation)+"."))
		}
		v.count = len(v.rows)
		v.choose(v.selected)
	}
	return styled(heading, " Why it is slow")
}

func (v *findingsView) addFinding(f *explain.Finding) {
	const labelWidth = 10
	first, firstStop := len(v.rows), len(v.stops)
	var title line
	v.rows = append(v.rows, *title.addRight(heat(f.Percent), fmt.Sprintf("%.1f%%", f.Percent), labelWidth-2).add(strong, "  "+f.Title))
	if len(f.Sites) == 0 {
		v.stops = append(v.stops, stop{row: first, finding: f})
	}
	for i := range f.Sites {
		site := &f.Sites[i]
		v.stops = append(v.stops, stop{row: len(v.rows), finding: f, site: site})
		var l line
		l.addRight(faint, fmt.Sprintf("%.1f%%", site.Percent), labelWidth-2).add(accent, "  "+text.SiteName(site))
		v.rows = append(v.rows, *l.add(source, "  "+site.Text))
	}
	for _, paragraph := range [...][2]string{{"From", text.CallerNames(f)}, {"Why", f.Evidence}, {"Try", f.Advice}} {
		label := paragraph[0]
		for _, words := range wrap(paragraph[1], max(v.width/3, v.width-labelWidth-1)) {
			if words != "" {
				var l line
				v.rows, label = append(v.rows, *l.addRight(faint, label, labelWidth-2).add(normal, "  "+words)), ""
			}
		}
	}
	for i := firstStop; i < len(v.stops); i++ {
		v.stops[i].first, v.stops[i].end = first, len(v.rows)
	}
	v.rows = append(v.rows, line{})
}

// choose selects a stop, and brings as much of its finding into sight as fits.
func (v *findingsView) choose(index int) {
	if len(v.stops) == 0 {
		return
	}
	v.selected = max(0, min(index, len(v.stops)-1))
	chosen := v.stops[v.selected]
	v.moveTo(chosen.row)
	v.top = min(chosen.first, max(v.top, chosen.end-v.height))
}

// current returns the stop at or above the cursor, which paging can leave anywhere.
func (v *findingsView) current() int {
	index := 0
	for i, s := range v.stops {
		if s.row <= v.cursor || s.first == v.cursor && s.row == s.first+1 {
			index = i
		}
	}
	return index
}

func (v *findingsView) row(index int) line { return v.rows[index].shifted(v.shift) }

func (v *findingsView) detail() line { return styled(normal, v.explanation.Basis()) }

func (v *findingsView) bindings() []binding {
	subject, openSubject := v.subject()
	return []binding{
		on("enter right a", "Show the line's code", v.openSite).hinted("code"),
		on("d", "Show the field, the waits or the cache lines that the finding is about", openSubject).hinted(subject),
		on("down ctrl+n", "Go to the next line of a finding", func() { v.choose(v.current() + 1) }),
		on("up ctrl+p", "Go to the previous one", func() { v.choose(v.current() - 1) }),
	}
}

// subject names what the selected finding is about besides its lines, and returns how to open that.
func (v *findingsView) subject() (name string, open func()) {
	b, f := v.browser, &explain.Finding{}
	if len(v.stops) > 0 {
		f = v.stops[v.current()].finding
	}
	switch {
	case f.Field != nil:
		request := typesRequest{layout.Options{Type: f.Field.Type, Module: f.Field.Module}, v.filter}
		request.Filter.Event = v.explanation.Event.Name
		return "field", func() { b.openTypes(request, f.Field.Access) }
	case (f.Kind == explain.Waiting || f.Kind == explain.Serial) && b.recording.HasWaits():
		return "waits", func() { b.openWaits(v.filter) }
	case f.Kind == explain.FalseSharing || f.Kind == explain.Contention:
		return "shared lines", func() { b.openSharedLines(v.filter) }
	}
	return "", func() { b.say("This finding is about no field, wait or cache line") }
}

func (v *findingsView) openSite() {
	if len(v.stops) == 0 {
		return
	}
	site := v.stops[v.current()].site
	if site == nil || site.Host == nil {
		v.browser.say("No code is at hand for this finding; w has any warnings")
		return
	}
	v.browser.openCode(codeRequest{options: codeOptions{v.browser.options.Listing, v.filter}, spot: site.Spot}, site.Host.Name())
}
