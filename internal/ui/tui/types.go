package tui

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/hotlens/hotlens/internal/analysis/layout"
	"github.com/hotlens/hotlens/internal/analysis/listing"
	"github.com/hotlens/hotlens/internal/analysis/query"
	"github.com/hotlens/hotlens/internal/datatype"
	"github.com/hotlens/hotlens/internal/explorer"
	"github.com/hotlens/hotlens/internal/ui/text"
)

// types is the answer to a question about data types.
type types struct {
	*layout.Result
	options layout.Options
	doubts  []string
}

// findTypes also returns the warnings with an error.
func findTypes(recording *explorer.Explorer, options layout.Options) (types, error) {
	result, warnings, err := recording.Types(options)
	return types{result, options, warnings}, err
}

// openTypes shows the list of types, or the layout of the only one that was asked for.
// If an access is given, the layout opens at its field.
func (b *Browser) openTypes(options layout.Options, at *datatype.Access) {
	b.ask(&question{label: "Finding the type of each access", work: func() (func(), error) {
		found, err := findTypes(b.recording, options)
		return func() { b.showTypes(found, at) }, err
	}})
}

func (b *Browser) showTypes(found types, at *datatype.Access) {
	if len(found.Types) == 1 && (found.options.Name != "" || found.options.Type != nil) {
		b.push(newLayoutView(b, found, found.Types[0], at))
		return
	}
	v := &typesView{pane: found.newPane("types"), types: found, browser: b}
	v.count, v.finder = len(found.Types), finder{Browser: b, rows: &v.scroller, text: func(row int) string { return found.Types[row].TypeName }}
	v.empty = "No sampled access has a known type. Types need debug information (-g), and w has any warnings."
	b.push(v)
}

func (t *types) newPane(name string) pane {
	return pane{name: name, facts: t.Event.Name + " · " + counted(t.Event.Total.Samples, "sample"), warnings: t.doubts}
}

// typesView lists the types that samples accessed.
type typesView struct {
	pane
	types
	browser *Browser
	finder  finder
}

const (
	samplesWidth = 10
	sizeWidth    = 8
)

func (v *typesView) arrange(int) (l line) {
	l.addRight(heading, "Overhead", percentWidth+1).addRight(heading, "Samples", samplesWidth).padTo(l.width + columnGap + barWidth)
	return *l.addRight(heading, "Size", sizeWidth).add(heading, "  Data Type")
}

func (v *typesView) row(index int) (l line) {
	t := v.Types[index]
	share := query.Percent(t.Cost.Period, v.Event.Total.Period)
	l.addPercent(share, percentWidth+1).addRight(normal, strconv.FormatUint(t.Cost.Samples, 10), samplesWidth)
	l.padTo(l.width+columnGap).join(bar(share, share, barWidth)).addRight(faint, strconv.FormatInt(t.Size, 10), sizeWidth)
	name := styled(normal, query.ShortTypeName(t.TypeName))
	if t.Advice.Reorder != nil || len(t.Advice.Sharing) > 0 {
		name.add(caution, "  has advice")
	}
	return *l.add(normal, "  ").join(name.add(faint, "  "+t.Module.Name).shifted(v.shift))
}

func (v *typesView) detail() (l line) {
	share := func(period uint64) float64 { return query.Percent(period, v.Event.Total.Period) }
	return *l.addf(normal, "Of all cost, %.1f%% has an unknown type and %.1f%% uses no memory", share(v.Stats.Bad.Cost.Period), share(v.Stats.NoAccess.Period))
}

func (v *typesView) bindings() []binding {
	b := v.browser
	return slices.Concat([]binding{
		on("enter right a", "Show the type's layout", func() {
			if v.count > 0 {
				b.push(newLayoutView(b, v.types, v.Types[v.cursor], nil))
			}
		}).hinted("layout"),
		on("tab", "Switch to the next event", func() { v.switchEvent(b) }).hinted(b.eventHint()),
	}, v.finder.bindings())
}

// switchEvent replaces the top view by that of the same question about the next event.
func (t *types) switchEvent(b *Browser) {
	options := t.options
	options.Filter.Event = t.Event.Name
	if !b.switchEvent(&options.Filter, 1) {
		return
	}
	if options.Filter.Event == "" { // types are of one event, not of a group
		b.switchEvent(&options.Filter, 1)
	}
	b.ask(&question{label: "Adding up accesses", work: func() (func(), error) {
		found, err := findTypes(b.recording, options)
		return func() {
			b.views = b.views[:len(b.views)-1]
			b.showTypes(found, nil)
		}, err
	}})
}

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
		options.Filter, options.Types = v.layout.options.Filter, true
		spot := listing.Spot{Module: a.site.Function.Module, Address: a.Address}
		b.askCode(codeRequest{options: options, spot: spot}, a.site.Function.Name(), func(found code) {
			opened := newCodeView(b, found)
			opened.goTo(opened.byAddress[a.Address]) // a function's first instruction would stand for its hottest
			b.push(opened)
		})
	}).hinted("annotate")}, v.finder.bindings(), b.unitBindings())
}

// toggleTypes shows or hides what each instruction accesses.
func (v *codeView) toggleTypes() {
	request := v.request
	request.options.Types = !request.options.Types
	v.browser.options.Listing.Types = request.options.Types
	v.reload(request, nil)
}

// openLayout goes from the selected instruction to the field that it touches.
func (v *codeView) openLayout() {
	if v.selected() < 0 {
		return
	}
	if request := v.request; !request.options.Types {
		request.options.Types = true
		v.reload(request, v.openLayout)
		return
	}
	switch data := dataOf(&v.Instructions[v.selected()]); {
	case data == nil:
		v.browser.say("This instruction uses no memory, and leads nowhere that the binary or the stacks show")
	case data.Outcome != datatype.Typed:
		v.browser.say("%s", data.Explanation())
	default:
		options := layout.Options{Filter: v.request.options.Filter, Type: data.Type, Module: v.Frame.Module}
		options.Filter.Event, options.Filter.DSOs, options.Filter.Symbols, options.Filter.Data = v.listing.Events[0].Name, nil, nil, nil
		v.browser.openTypes(options, data.Access)
	}
}

func dataOf(instruction *listing.Instruction) *listing.Data {
	if instruction.Notes == nil {
		return nil
	}
	return instruction.Data
}

// dataNote names an access in full if there is room, and else by its field alone.
func dataNote(data *listing.Data, room int) line {
	label, look := text.DataLabel(data.Access), dataType
	if data.Outcome != datatype.Typed {
		look = faint
	}
	if cells(label) > room && data.Field != "" {
		label = "." + data.Field
	} else if cells(label) > room && look == faint {
		return line{}
	}
	if data.Outcome == datatype.Typed && data.Evidence == datatype.EvidenceInferred {
		label += "?"
	}
	return styled(look, label)
}
