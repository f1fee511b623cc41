package tui

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/hotlens/hotlens/internal/analysis/layout"
	"github.com/hotlens/hotlens/internal/analysis/listing"
	"github.com/hotlens/hotlens/internal/analysis/report"
	"github.com/hotlens/hotlens/internal/datatype"
	"github.com/hotlens/hotlens/internal/profile"
	"github.com/hotlens/hotlens/internal/query"
	"github.com/hotlens/hotlens/internal/ui/text"
)

// layoutView is one type, member by member.
type layoutView struct {
	pane
	types
	browser *Browser
	finder  finder
	whole   *layout.Type
	open    map[*layout.Member]bool
	rows    []layoutRow
	width   int
}

// layoutRow is a member, or else a remark between members.
type layoutRow struct {
	member *layout.Member
	remark line
	depth  int // negative for a remark that takes the whole width
}

// newLayoutView opens at the field of an access, or if that is nil, at the hottest.
func newLayoutView(b *Browser, found types, whole *layout.Type, at *datatype.Access) *layoutView {
	v := &layoutView{pane: found.newPane(query.ShortTypeName(whole.TypeName)), types: found, browser: b, whole: whole, open: map[*layout.Member]bool{}}
	v.options.Type, v.options.Module, v.options.Limit = whole.Type, whole.Module, 0
	v.facts = found.Event.Name + " · " + counted(whole.Cost.Samples, "sample")
	v.finder = finder{Browser: b, rows: &v.scroller, text: func(row int) string { return v.row(row).String() }}
	focus := &whole.Member
	whole.Walk(func(m *layout.Member, depth int) bool {
		onPath := at != nil && depth <= len(at.Path) && slices.Equal(m.Path, at.Path[:depth])
		if onPath {
			focus = m
		}
		v.open[m] = depth == 0 || onPath && depth < len(at.Path) || !m.Cost.IsZero()
		return v.open[m]
	})
	if hot := whole.FieldsByCost(); at == nil && len(hot) > 0 {
		focus = hot[0]
	}
	v.layOut(focus)
	v.centring = true
	return v
}

func (v *layoutView) selected() *layout.Member { return v.rows[v.cursor].member }

// layOut lists the rows, and selects a member if it is given.
func (v *layoutView) layOut(selected *layout.Member) {
	v.rows = v.rows[:0]
	cacheLine := int64(0)
	var add func(m *layout.Member, depth int)
	add = func(m *layout.Member, depth int) {
		if m.Hole > 0 {
			v.rows = append(v.rows, layoutRow{remark: styled(caution, fmt.Sprintf("  %d-byte hole", m.Hole)), depth: depth})
		}
		if at := m.Offset / v.CacheLine; at > cacheLine {
			cacheLine = at
			v.rows = append(v.rows, layoutRow{remark: styled(faint, fmt.Sprintf("cache line %d, from %#x", at, at*v.CacheLine)), depth: -1})
		}
		if v.rows = append(v.rows, layoutRow{member: m, depth: depth}); !v.open[m] {
			return
		}
		for _, inner := range m.Members {
			add(inner, depth+1)
		}
		if m.Padding > 0 {
			v.rows = append(v.rows, layoutRow{remark: styled(caution, fmt.Sprintf("  %d-byte padding", m.Padding)), depth: depth + 1})
		}
	}
	add(&v.whole.Member, 0)
	v.count = len(v.rows)
	v.moveTo(v.rowOf(selected))
}

func (v *layoutView) rowOf(member *layout.Member) int {
	return slices.IndexFunc(v.rows, func(row layoutRow) bool { return row.member == member })
}

func (v *layoutView) costWidth() int {
	if v.browser.unit().Measure == listing.PeriodCount {
		return max(percentWidth, 1+digits(v.whole.Cost.Period))
	}
	return max(percentWidth, 1+digits(v.whole.Cost.Samples))
}

func (v *layoutView) share(cost profile.Cost) float64 {
	return v.browser.unit().Percent(cost, v.whole.Cost, v.Event.Total)
}

func (v *layoutView) addCost(l *line, cost profile.Cost) {
	l.addCost(v.browser.unit(), cost, v.share(cost), v.costWidth())
}

// isWide reports whether there is room for the reads and the bar.
func (v *layoutView) isWide() bool { return v.width >= 100 }

const offsetWidth = 7

func (v *layoutView) arrange(width int) (l line) {
	v.width = width
	if l.addRight(heading, "Cost", v.costWidth()); v.isWide() {
		l.addRight(heading, "Reads", v.costWidth())
	}
	if l.addRight(heading, "Writes", v.costWidth()); v.isWide() {
		l.padTo(l.width + columnGap + barWidth)
	}
	l.addRight(heading, "Offset", offsetWidth+1).addRight(heading, "Size", offsetWidth).add(heading, "    Field")
	return spread(l, styled(faint, v.browser.unitName()), width)
}

func (v *layoutView) row(index int) (l line) {
	row := v.rows[index]
	m := cmp.Or(row.member, &layout.Member{})
	if row.depth < 0 {
		return styled(faint, strings.Repeat("╌", max(0, v.width-row.remark.width-4))+" "+row.remark.String()+" ╌╌")
	}
	if v.addCost(&l, m.Cost); v.isWide() {
		v.addCost(&l, m.Reads)
	}
	if v.addCost(&l, m.Writes); v.isWide() {
		l.padTo(l.width + columnGap).join(bar(v.share(m.Cost), 0, barWidth))
	}
	field := *new(line).padTo(2 * row.depth)
	if row.member == nil {
		l.padTo(l.width + 2*offsetWidth + 1)
		field.join(row.remark)
	} else {
		l.addRight(faint, strings.TrimPrefix(query.FormatOffset(m.Offset), "+"), offsetWidth+1).addRight(faint, fmt.Sprint(m.Size), offsetWidth)
		kind, name, _ := strings.Cut(strings.Replace(text.Declaration(&m.Member), " (base)", "  (base)", 1), "  ")
		look := normal
		if degree := heat(v.share(m.Cost)); degree >= warm {
			look = degree
		}
		field.add(faint, marker(len(m.Members) > 0, len(m.Members) > 0 && v.open[m]))
		// A long type would push the name, which matters more, out of sight.
		room := max(sizeWidth, v.width+v.shift-l.width-field.width-cells(name)-3)
		field.join(fitted(dataType, kind, room)).add(look, " "+name)
	}
	return *l.add(normal, "  ").join(field.shifted(v.shift))
}

func (v *layoutView) detail() (l line) {
	m := v.selected()
	if m == nil || m == &v.whole.Member {
		lines := int((v.whole.Size + v.CacheLine - 1) / v.CacheLine)
		return *l.addf(normal, "%s, %d unused, on %s", counted(int(v.whole.Size), "byte"), v.whole.Unused(), counted(lines, "cache line")).add(faint, " · "+v.whole.Module.Path)
	}
	l.add(strong, cmp.Or(m.Field, m.TypeName)).add(faint, " · ").addf(normal, "%s, %s writing", counted(m.Cost.Samples, "sample"), grouped(m.Writes.Samples))
	if latency, known := m.MeanLatency(); known {
		l.add(faint, " · ").addf(normal, "%.0f cycles", latency)
	}
	for _, level := range m.Levels() {
		l.add(faint, " · ").addf(normal, "%s %.0f%%", level.Name, query.Percent(level.Samples, m.Cost.Samples))
	}
	if v.MovesData && !m.Cost.IsZero() {
		l.add(faint, " · corrected for skid")
	}
	return l
}

// banner shows the first piece of advice.
func (v *layoutView) banner() (sentence, key string) {
	switch advice := v.whole.Advice; {
	case advice.Reorder != nil:
		return text.ReorderAdvice(v.whole), "A"
	case len(advice.Sharing) > 0:
		return text.SharingAdvice(advice.Sharing[0]), "A"
	}
	return "", ""
}

func (v *layoutView) bindings() []binding {
	b, advice := v.browser, ""
	if sentence, _ := v.banner(); sentence != "" {
		advice = "advice"
	}
	return slices.Concat([]binding{
		on("enter a", "List the instructions that touch the field", v.withTouched(v.showAccesses)).hinted("instructions"),
		on("f", "List the functions that touch the field, with their callers", v.withTouched(v.showFunctions)).hinted("functions"),
		on("A", "Read the advice", v.showAdvice).hinted(advice),
		on("tab", "Go to the next hottest field", func() { v.cycle(1) }).hinted("next hot"),
		on("shift+tab", "Go to the previous one", func() { v.cycle(-1) }),
		on("H", "Go to the hottest field", func() { v.cycle(0) }),
		on("+ right", "Open or close a member that has members", v.toggle),
		on("e", "Switch to the next event", func() { v.switchEvent(b) }).hinted(b.eventHint()),
	}, v.finder.bindings(), b.unitBindings())
}

func (v *layoutView) withTouched(do func(*layout.Member)) func() {
	return func() {
		if m := v.selected(); m == nil || m.Cost.IsZero() {
			v.browser.say("No sampled instruction touches this; Tab goes to the hot fields")
		} else {
			do(m)
		}
	}
}

func (v *layoutView) toggle() {
	if m := v.selected(); m != nil && len(m.Members) > 0 {
		v.open[m] = !v.open[m]
		v.layOut(m)
	} else {
		v.withTouched(v.showAccesses)()
	}
}

// cycle moves among the hot fields by a step, or with none, to the hottest.
func (v *layoutView) cycle(step int) {
	hot := v.whole.FieldsByCost()
	if len(hot) == 0 {
		v.browser.say("No sampled instruction touches this type")
		return
	}
	next := hot[0]
	if at := slices.Index(hot, v.selected()); at >= 0 && step != 0 {
		next = hot[(at+step+len(hot))%len(hot)]
	}
	for m := &v.whole.Member; m != next; m = m.Members[next.Path[len(m.Path)].Index] {
		v.open[m] = true
	}
	v.layOut(next)
	v.reveal(v.cursor)
}

func (v *layoutView) showAccesses(m *layout.Member) { v.browser.push(newAccessesView(v, m)) }

func (v *layoutView) showFunctions(m *layout.Member) {
	table := newTableView(v.browser)
	state := table.state.groupedBy(report.Keys{report.DSO, report.Symbol})
	state.scope, state.options.Filter, state.options.Children, state.options.Limit = cmp.Or(m.Field, "functions"), v.options.Filter, false, 0
	state.options.Filter.Event, state.options.Filter.Data = v.Event.Name, &query.DataFilter{Type: v.whole.Type, Path: m.Path}
	table.reload(state)
}

func (v *layoutView) showAdvice() {
	var paragraphs []paragraph
	say := func(sentence string) {
		paragraphs = append(paragraphs, paragraph{}, paragraph{styled(normal, " "), sentence})
	}
	if reorder := v.whole.Advice.Reorder; reorder != nil {
		say(text.ReorderAdvice(v.whole))
		paragraphs = append(paragraphs, paragraph{})
		for _, member := range reorder.Members {
			lead := new(line).addRight(faint, fmt.Sprintf("%#x", member.Offset), offsetWidth+1)
			if member.Hot {
				lead.add(hot, "  hot")
			}
			paragraphs = append(paragraphs, paragraph{*lead.padTo(offsetWidth + 8), text.Declaration(&member.Member) + ";"})
		}
	}
	for _, sharing := range v.whole.Advice.Sharing {
		say(text.SharingAdvice(sharing))
	}
	if paragraphs != nil {
		say("Measure it: the advice assumes that objects start on a cache line.")
	}
	v.browser.showPage("advice", "The samples suggest no better layout for this type.", paragraphs)
}
