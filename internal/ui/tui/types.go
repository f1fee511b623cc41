package tui

import (
	"context"
	"slices"
	"strconv"

	"github.com/hotlens/hotlens/internal/analysis/layout"
	"github.com/hotlens/hotlens/internal/datatype"
	"github.com/hotlens/hotlens/internal/explorer"
	"github.com/hotlens/hotlens/internal/query"
)

// typesRequest asks about data types.
type typesRequest struct {
	layout.Options
	Filter query.Filter
}

// types is the answer to one.
type types struct {
	*layout.Result
	options typesRequest
	doubts  []string
}

// findTypes also returns the warnings with an error.
func findTypes(ctx context.Context, recording *explorer.Explorer, options typesRequest) (types, error) {
	result, warnings, err := recording.Types(ctx, options.Filter, options.Options)
	return types{result, options, warnings}, err
}

// openTypes shows the list of types, or the layout of the only one that was asked for.
// If an access is given, the layout opens at its field.
func (b *Browser) openTypes(options typesRequest, at *datatype.Access) {
	b.ask(&question{label: "Finding the type of each access", work: func(ctx context.Context) (func(), error) {
		found, err := findTypes(ctx, b.recording, options)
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
	v.empty = "No type to show: " + found.WhyEmpty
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
	b.ask(&question{label: "Adding up accesses", work: func(ctx context.Context) (func(), error) {
		found, err := findTypes(ctx, b.recording, options)
		return func() {
			b.views = b.views[:len(b.views)-1]
			b.showTypes(found, nil)
		}, err
	}})
}
