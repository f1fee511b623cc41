package explorer

import (
	"fmt"
	"slices"

	"github.com/hotlens/hotlens/internal/analysis/calltree"
	"github.com/hotlens/hotlens/internal/analysis/layout"
	"github.com/hotlens/hotlens/internal/analysis/timeline"
	"github.com/hotlens/hotlens/internal/analysis/trust"
	"github.com/hotlens/hotlens/internal/profile"
	"github.com/hotlens/hotlens/internal/query"
)

// Navigator is an Explorer for a front end that asks many questions under each
// filter, and changes the filter often. It is safe for concurrent use.
type Navigator struct {
	*Explorer
	indexes recent[bool, *calltree.Index]
	calls   recent[string, *calltree.Calls]
	layouts recent[string, layouts]
}

// Navigate returns a navigator with empty caches.
func (e *Explorer) Navigate() *Navigator { return &Navigator{Explorer: e} }

// Index returns all stacks merged, with or without inlined functions. The first call is the slow one.
func (n *Navigator) Index(inlined bool) *calltree.Index {
	return n.indexes.get(inlined, func() *calltree.Index { return calltree.NewIndex(n.Subject(), inlined) })
}

// Calls returns the call tree of the samples that a filter chooses, of its first event that has any.
func (n *Navigator) Calls(filter *query.Filter, inlined bool) (*calltree.Calls, error) {
	event, _, err := n.Subject().OneEvent(filter)
	if err != nil {
		return nil, err
	}
	return n.calls.get(fmt.Sprint(keyOf(*filter, event), inlined), func() *calltree.Calls { return n.Index(inlined).Weigh(filter, event) }), nil
}

// keyOf is equal for filters that choose the same samples of an event.
func keyOf(filter query.Filter, event profile.EventID) string {
	// A pointer within a value prints as its address, which suits only types: each exists once.
	var data query.DataFilter
	if filter.Data != nil {
		data = *filter.Data
	}
	filter.Data, filter.Event = nil, ""
	return fmt.Sprintf("%#v %#v %d", filter, data, event)
}

type layouts struct {
	result   *layout.Result
	warnings []string
	err      error
}

// SampledTypes is Types for all that were accessed. The caller must not change the result.
func (n *Navigator) SampledTypes(filter *query.Filter) (*layout.Result, []string, error) {
	event, _, err := n.Subject().OneEvent(filter)
	if err != nil {
		return nil, nil, err
	}
	known := n.layouts.get(keyOf(*filter, event), func() (l layouts) {
		l.result, l.warnings, l.err = n.Types(layout.Options{Filter: *filter})
		return l
	})
	return known.result, known.warnings, known.err
}

// Functions returns the cost of every frame, and the calls that it comes from. As
// in a report, a filter on code hides frames and leaves the cost of the others whole.
func (n *Navigator) Functions(filter *query.Filter, inlined bool) ([]calltree.Function, *calltree.Calls, error) {
	anyCode := *filter
	anyCode.DSOs, anyCode.Symbols = nil, nil
	calls, err := n.Calls(&anyCode, inlined)
	if err != nil {
		return nil, nil, err
	}
	return slices.DeleteFunc(calls.Functions(), func(f calltree.Function) bool { return !filter.AllowsFrame(f.Frame) }), calls, nil
}

// Doubts returns the warnings that go with call trees under a filter.
func (e *Explorer) Doubts(filter *query.Filter) []string {
	event, _, _ := e.Subject().OneEvent(filter)
	return e.warnings(filter, event, trust.Concerns{Names: true, Stacks: true})
}

// Timeline spreads the filter's first event that has samples over time.
func (e *Explorer) Timeline(options timeline.Options) (*timeline.Timeline, error) {
	event, _, err := e.Subject().OneEvent(&options.Filter)
	if err != nil {
		return nil, err
	}
	return timeline.Build(e.Subject(), event, options), nil
}
