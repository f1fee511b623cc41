package tui

import (
	"cmp"
	"slices"

	"github.com/hotlens/hotlens/internal/analysis/layout"
	"github.com/hotlens/hotlens/internal/analysis/listing"
)

// access is an instruction that touches a member.
type access struct {
	layout.Instruction
	site   *layout.Site
	member *layout.Member
}

// accessesView lists the sampled instructions that touch a member, or anything within it.
type accessesView struct {
	pane
	layout   *layoutView
	finder   finder
	accesses []access
}

func newAccessesView(from *layoutView, member *layout.Member) *accessesView {
	v := &accessesView{pane: from.newPane(cmp.Or(member.Field, "accesses")), layout: from}
	member.Walk(func(m *layout.Member, _ int) bool {
		for _, site := range m.Sites {
			for _, instruction := range site.Instructions {
				v.accesses = append(v.accesses, access{instruction, site, m})
			}
		}
		return !m.Cost.IsZero()
	})
	slices.SortStableFunc(v.accesses, func(x, y access) int { return cmp.Compare(y.Cost.Period, x.Cost.Period) })
	v.count, v.finder = len(v.accesses), finder{Browser: from.browser, rows: &v.scroller, text: func(row int) string { return v.describe(row).String() }}
	return v
}

func (v *accessesView) arrange(int) (l line) {
	return *l.addRight(heading, "Cost", v.layout.costWidth()).add(heading, "  Access  Instruction and source")
}

func (v *accessesView) row(index int) (l line) {
	a, verb := &v.accesses[index], "read"
	if a.Access.Write && a.Access.Read {
		verb = "update"
	} else if a.Access.Write {
		verb = "write"
	}
	v.layout.addCost(&l, a.Cost)
	return *l.addf(normal, "  %-6s  ", verb).join(v.describe(index).shifted(v.shift))
}

func (v *accessesView) describe(index int) (l line) {
	a := &v.accesses[index]
	l.add(normal, a.site.Function.Name()).addf(faint, "%+#x", int64(a.Address-a.site.Function.Address))
	if a.site.Source.Name() != a.site.Function.Name() {
		l.add(inlined, "  "+a.site.Source.Name())
	}
	if a.site.File != "" {
		l.add(source, "  "+v.layout.browser.position(a.site.File, a.site.Line))
	}
	if a.member.Field != "" && a.member.Field != v.name {
		l.add(dataType, "  "+a.member.Field)
	}
	return l
}

func (v *accessesView) detail() line {
	return styled(normal, v.accesses[v.cursor].Access.Explanation())
}

func (v *accessesView) bindings() []binding {
	b := v.layout.browser
	return slices.Concat([]binding{on("enter right a", "Show the instruction in its function", func() {
		a, options := &v.accesses[v.cursor], b.options.Listing
		options.Types = true
		spot := listing.Spot{Module: a.site.Function.Module, Address: a.Address}
		b.askCode(codeRequest{options: codeOptions{options, v.layout.options.Filter}, spot: spot}, a.site.Function.Name(), func(found code) {
			opened := newCodeView(b, found)
			opened.goTo(opened.byAddress[a.Address]) // a function's first instruction would stand for its hottest
			b.push(opened)
		})
	}).hinted("annotate")}, v.finder.bindings(), b.unitBindings())
}
