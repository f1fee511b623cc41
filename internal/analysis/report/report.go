// Package report is the engine behind every table: it groups the cost of a view's samples
// by sort keys, with call graphs on request.
package report

import (
	"regexp"
	"slices"
	"time"

	"github.com/hotlens/hotlens/internal/base/parallel"
	"github.com/hotlens/hotlens/internal/profile"
	"github.com/hotlens/hotlens/internal/query"
)

// Options describe a report.
type Options struct {
	Keys Keys

	// Children adds rows for callers, which have no cost of their own.
	Children bool
	// Inclusive fills in Row.Children even without those rows.
	Inclusive bool
	// CountsInferred fills in Row.Inferred.
	CountsInferred bool
	// ByChildren orders rows by inclusive cost, if there is any.
	ByChildren bool
	Tables     Tables
	Limit      float64 // rows below this percentage are left out
	Top        int     // if positive, the most rows of a table
	Graph      *Graph  // nil for no call graphs

	// Paged lets a very long table come with only its first rows. Table.Pages gives the others.
	Paged bool

	// Rates adds figures such as instructions per cycle, where the recording has the events for them.
	Rates bool
	// BySamples orders rows by their number of samples, and not by their period.
	BySamples bool
	// Relative makes percentages those of the samples that the filter keeps.
	Relative bool
	// SymbolText, if set, leaves out the rows whose symbol lacks it.
	SymbolText string
	// Branches takes a view whose profile was loaded with branch records.
	Branches BranchMode
	// Parent and TimeQuantum set up the keys parent and time. Without them, those have their defaults.
	Parent      *regexp.Regexp
	TimeQuantum time.Duration

	// MergeUnnamed gives all bare addresses of a binary one Symbol.
	MergeUnnamed bool
	// InnermostOwns gives self cost to the innermost frame as Symbol, even if that is inlined.
	InnermostOwns bool
	// Join, if set, makes one row of the places in code for which it returns the same text. A sample counts
	// once for that row, however many of them its stack has. It is called from one goroutine, and does not go with Graph.
	Join func(Where) string
}

// Tables says which events share a table.
type Tables uint8

// The choices.
const (
	TableForEachEvent Tables = iota
	TableForEachGroup
	OneTable
	// MainTable is only the table of the main event's group.
	MainTable
)

// Report has one table for each event, or group of events.
type Report struct {
	Keys   Keys
	Tables []*Table
}

// Table is the rows of one or more events, which are its columns.
type Table struct {
	Events    []profile.Event // each Total is the base of its percentages
	GroupName string
	// HasChildren tells whether there are rows for callers.
	HasChildren bool
	// MovesData tells that data cost is charged to the instruction before each imprecise sample.
	MovesData bool
	// HasSpent says that some row, on any page, has Spent.
	HasSpent bool
	Branches BranchMode
	Figures  []Figure
	Rows     []*Row // with Options.Paged, perhaps only a page of them

	graphs []pendingGraph // in the order of their rows
	pager  *pager         // nil if Rows is all of them
}

// Row is the cost of one combination of the keys' values. Fields that no key asks for are zero.
type Row struct {
	Who
	Where
	What
	Tags
	Self, Children []profile.Cost // by the table's events
	// Spent divides the first event's self cost where a filter hides frames, the costliest first.
	// What it leaves over was spent in the row's own instructions.
	Spent []Spent
	// Inferred is the part of the first event's inclusive cost where a frame of the row was restored, and not recorded.
	Inferred profile.Cost
	// Branch is set in a table of branch records.
	Branch *Branch

	figures []float64
}

// builder holds what the tables of one report share.
type builder struct {
	Options
	view      *query.View
	groups    *groups
	wheres    *whereTable
	selection *query.Selection
	buckets   [][]query.Bucket     // the selection's, by event
	inclusive [][]query.GroupCosts // by event; nil if not asked for
	self      [][]query.GroupCosts // by event
	graphs    *graphSteps          // made for the first table that has graphs
}

func newBuilder(v *query.View, options Options, events []profile.EventID) (*builder, error) {
	groups, err := newGroups(v, &options)
	if err != nil {
		return nil, err
	}
	b := &builder{view: v, Options: options, groups: groups}
	parallel.Do(
		func() { b.wheres, err = whereTableOf(v, &b.Options) },
		// The table of Wheres hides the self cost of the samples that landed elsewhere.
		func() { b.selection = v.AnyLanding().Select(events, &b.groups.Grouping) },
	)
	if err != nil {
		return nil, err
	}
	if options.Join != nil && v.Err() == nil {
		b.wheres = b.wheres.joined(options.Join)
	}
	return b, v.Err()
}

// Build makes a report. It fails if the recording cannot give a key, or if the view's context ends.
func Build(v *query.View, options Options) (*Report, error) {
	report := &Report{Keys: options.Keys}
	if err := EachTable(v, options, report.Add); err != nil {
		return nil, err
	}
	return report, nil
}

// Add appends a table. It has the form that EachTable takes, and never fails.
func (r *Report) Add(table *Table) error {
	r.Tables = append(r.Tables, table)
	return nil
}

// EachTable is Build for a caller that is done with one table before it needs the next.
// It stops at the first error of visit.
func EachTable(v *query.View, options Options, visit func(*Table) error) error {
	events := v.ChosenEvents()
	if options.Tables == MainTable {
		leader := v.Events[v.MainEvent()].Leader
		events = slices.DeleteFunc(slices.Clone(events), func(e profile.EventID) bool { return v.Events[e].Leader != leader })
	}
	if options.Branches != NoBranches {
		return eachBranchTable(v, options, events, visit)
	}
	if !slices.ContainsFunc(events, func(e profile.EventID) bool { return v.Events[e].HasStacks }) {
		options.Children, options.Inclusive, options.Graph = false, false, nil
	}
	b, err := newBuilder(v, options, withRateEvents(v, &options, events))
	if err != nil {
		return err
	}
	b.buckets = make([][]query.Bucket, len(v.Events))
	for _, bucket := range b.selection.Buckets {
		b.buckets[bucket.Event] = append(b.buckets[bucket.Event], bucket)
	}
	parallel.Do(
		func() { b.self = b.selfCosts() },
		func() {
			if b.Children || b.Inclusive {
				b.inclusive = v.InclusiveCosts(b.selection.Buckets, b.wheres.ids, len(b.wheres.wheres.Values))
			}
		},
	)
	for len(events) > 0 {
		count := 1
		for count < len(events) && b.shareTable(events[0], events[count]) {
			count++
		}
		if err := b.deliver(b.table(events[:count]), visit); err != nil {
			return err
		}
		events = events[count:]
	}
	return nil
}

// deliver hands on a table, unless the work on it was given up.
func (b *builder) deliver(table *Table, visit func(*Table) error) error {
	if err := b.view.Err(); err != nil {
		return err
	}
	return visit(table)
}

func (b *builder) shareTable(first, other profile.EventID) bool {
	isOneGroup := b.view.Events[first].Leader == b.view.Events[other].Leader
	return b.Tables == OneTable || b.Tables != TableForEachEvent && isOneGroup
}

func (b *builder) table(events []profile.EventID) *Table {
	table := &Table{GroupName: b.view.Events[events[0]].GroupName}
	for _, id := range events {
		event := b.view.Events[id]
		event.Total = b.selection.Totals[id]
		table.Events = append(table.Events, event)
		table.MovesData = table.MovesData || b.groups.moved[id] || b.groups.movesAll && len(b.buckets[id]) > 0
		table.HasChildren = table.HasChildren || b.Children && event.HasStacks
	}
	sums := b.addUp(events)
	all := b.candidatesOf(sums)
	shown := b.choose(table, all)
	isPaged := b.Paged && b.Top <= 0 && len(shown) > longestWhole
	if !isPaged {
		shown = b.arrange(all, shown)
	}
	details := b.findDetails(table, events[0], sums, shown)
	if isPaged {
		table.pager = &pager{builder: b, all: all, details: details, event: events[0], unsorted: shown, count: len(shown)}
		table.pager.fill(table)
	} else {
		table.Rows, table.graphs = b.makeRows(sums, &details, shown), b.planGraphs(events[0], sums, shown)
	}
	return table
}
