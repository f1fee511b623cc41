package tui

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/hotlens/hotlens/internal/analysis/report"
	"github.com/hotlens/hotlens/internal/query"
)

// zoom is a step that narrows a table, and that Esc undoes.
type zoom struct {
	label  string
	kind   zoomKind
	narrow func(*query.Filter)
}

type zoomKind uint8

const (
	ofBinary zoomKind = iota
	ofThread
	ofPattern
	ofOwnCode
	ofRecursion
)

func (v *tableView) zoomIn(z zoom) {
	state := v.state
	state.zooms = append(slices.Clone(state.zooms), z)
	v.reload(state)
}

// undoZoom removes the last zoom of one kind, and reports whether there was one.
func (v *tableView) undoZoom(kind zoomKind) bool {
	state := v.state
	for i, z := range slices.Backward(state.zooms) {
		if z.kind == kind {
			state.zooms = slices.Delete(slices.Clone(state.zooms), i, i+1)
			v.reload(state)
			return true
		}
	}
	return false
}

func (v *tableView) zoomOut() {
	switch zooms := v.state.zooms; {
	case v.sought != "":
		v.sought = ""
		v.flatten()
		v.centring = true
	case len(zooms) > 0:
		v.undoZoom(zooms[len(zooms)-1].kind)
	default:
		v.browser.back()
	}
}

func (v *tableView) zoomToBinaries(label string, names []string) {
	v.zoomIn(zoom{label: label, kind: ofBinary, narrow: func(f *query.Filter) { f.DSOs = names }})
}

func (v *tableView) zoomToBinary() {
	n := v.selected()
	if v.undoZoom(ofBinary) || n == nil {
		return
	}
	name := n.row.DSO
	if frame := n.frame(); frame != nil {
		name = frame.Module.Name
	}
	if name == "" {
		v.browser.say("This row is not of one binary; s groups by binary")
		return
	}
	v.zoomToBinaries(name, []string{name})
}

func (v *tableView) zoomToKernel() {
	if v.undoZoom(ofBinary) {
		return
	}
	var names []string
	for _, m := range v.browser.contents.Used {
		if m.InKernel {
			names = append(names, m.Name)
		}
	}
	if names == nil {
		v.browser.say("No sample lies in the kernel")
		return
	}
	v.zoomToBinaries("kernel", names)
}

// zoomToThread offers the threads that the selected row stands for, unless there is only one.
func (v *tableView) zoomToThread() {
	n := v.selected()
	if v.undoZoom(ofThread) || n == nil {
		return
	}
	keys, who := v.state.options.Keys, n.row.Who
	if keys.Has(report.Thread, report.ThreadByTID) {
		v.zoomIn(threadZoom(who))
		return
	}
	filter := v.state.zoomed().Filter
	filter.Event = v.table.Events[0].Name
	if keys.Has(report.Comm) {
		filter.Comms = []string{who.Comm}
	}
	if keys.Has(report.Process) {
		filter.PIDs = []int32{who.PID}
	}
	v.browser.ask(&question{label: "Adding up threads", work: func(ctx context.Context) (func(), error) {
		threads, err := v.browser.recording.Table(ctx, filter, report.Options{Keys: report.Keys{report.Thread}})
		return func() { v.offerThreads(threads, keys.Has(report.Comm)) }, err
	}})
}

func threadZoom(who report.Who) zoom {
	return zoom{fmt.Sprintf("%s (%d)", cmp.Or(who.Comm, "thread"), who.TID), ofThread, func(f *query.Filter) {
		f.TIDs, f.Comms = []int32{who.TID}, []string{who.Comm}
	}}
}

func (v *tableView) offerThreads(threads *report.Table, oneName bool) {
	switch len(threads.Rows) {
	case 0:
		v.browser.say("No thread has samples of its own here")
		return
	case 1:
		v.zoomIn(threadZoom(threads.Rows[0].Who))
		return
	}
	var items []menuItem
	if name := threads.Rows[0].Comm; oneName {
		all := zoom{name, ofThread, func(f *query.Filter) { f.Comms = []string{name} }}
		label := new(line).padTo(percentWidth).addf(normal, "  all %s named %s", counted(len(threads.Rows), "thread"), name)
		items = append(items, menuItem{*label, func() { v.zoomIn(all) }})
	}
	for _, row := range threads.Rows {
		z := threadZoom(row.Who)
		label := new(line).addPercent(query.Percent(row.Self[0].Period, threads.Events[0].Total.Period), percentWidth).add(normal, "  "+z.label)
		items = append(items, menuItem{*label, func() { v.zoomIn(z) }})
	}
	v.browser.offer("Zoom into", items)
}
