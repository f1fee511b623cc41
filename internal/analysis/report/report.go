// Package report groups the cost of samples by sort keys, with call graphs on request.
package report

import (
	"slices"

	"github.com/hotlens/hotlens/internal/analysis/calltree"
	"github.com/hotlens/hotlens/internal/base/parallel"
	"github.com/hotlens/hotlens/internal/profile"
	"github.com/hotlens/hotlens/internal/query"
)

// Options describe a report.
type Options struct {
	Keys   Keys
	Filter query.Filter

	// Children adds rows for callers, which have no cost of their own.
	Children bool
	// Inclusive fills in Row.Children even without those rows.
	Inclusive bool
	// ByChildren orders rows by inclusive cost, if there is any.
	ByChildren bool
	Inlined    bool    // inlined functions are frames
	Grouped    bool    // the events of a group share a table
	Limit      float64 // rows below this percentage are left out
	Graph      *Graph  // nil for no call graphs
	CacheLine  int64   // bytes; needed for typecln
}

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
	Rows      []*Row
}

// Row is the cost of one combination of the keys' values. Fields that no key asks for are zero.
type Row struct {
	Who
	Where
	What
	Self, Children []profile.Cost // by the table's events
	// Graph is the top of its call graph, for the first event; the top itself has no frame.
	Graph *calltree.Node
}

// Who is the part of a row that comes from the sample itself.
type Who struct {
	Comm     string
	PID, TID int32
	CPU      int16
}

type rowKey struct {
	group uint64
	where int32
}

// builder holds what the tables of one report share.
type builder struct {
	*query.Subject
	Options
	threads   query.Interner[Who]
	whats     query.Interner[What]
	moved     []bool // by event: see Table.MovesData
	selection *query.Selection
	sites     *sites
	buckets   [][]query.Bucket  // the selection's, by event
	inclusive [][]query.KeyCost // by event; nil if not asked for
	self      []profile.Cost    // by Where, for the bucket in hand
	graphs    *graphSteps       // made for the first table that has graphs
}

func newBuilder(s *query.Subject, options Options, events []profile.EventID) *builder {
	b := &builder{Subject: s, Options: options, moved: make([]bool, len(s.Events))}
	grouping := b.grouping()
	parallel.Do(
		func() { b.sites = newSites(s, &b.Options) },
		func() { b.selection = s.Select(&b.Filter, events, grouping) },
	)
	return b
}

// Build makes a report.
func Build(s *query.Subject, options Options) (*Report, error) {
	events, err := options.Filter.ChooseEvents(s.Events)
	if err != nil {
		return nil, err
	}
	if !slices.ContainsFunc(events, func(e profile.EventID) bool { return s.Events[e].HasStacks }) {
		options.Children, options.Inclusive, options.Graph = false, false, nil
	}
	b := newBuilder(s, options, events)
	b.buckets, b.self = make([][]query.Bucket, len(s.Events)), make([]profile.Cost, len(b.sites.wheres.Values))
	for _, bucket := range b.selection.Buckets {
		b.buckets[bucket.Event] = append(b.buckets[bucket.Event], bucket)
	}
	if b.Children || b.Inclusive {
		b.inclusive = s.InclusiveCosts(b.selection.Buckets, b.sites.ids, len(b.self))
	}
	report := &Report{Keys: options.Keys}
	for len(events) > 0 {
		count := 1
		for options.Grouped && count < len(events) && s.Events[events[count]].Leader == s.Events[events[0]].Leader {
			count++
		}
		report.Tables = append(report.Tables, b.table(events[:count]))
		events = events[count:]
	}
	return report, nil
}

// A group packs the ids of a Who and a What around a CPU.
const (
	cpuShift  = 24
	whatShift = cpuShift + 16
)

// grouping returns what keeps samples apart by the keys that are not about code.
func (b *builder) grouping() *query.Grouping {
	groups := make([]uint64, len(b.Threads))
	b.threads.ID(Who{})
	for id, thread := range b.Threads {
		var who Who
		if b.Keys.Has(Comm, Thread, ThreadByTID) {
			who.Comm = thread.Name
		}
		if b.Keys.Has(Thread, ThreadByTID) {
			who.TID = thread.TID
		}
		if b.Keys.Has(Process) {
			who.PID = thread.PID
		}
		groups[id] = uint64(b.threads.ID(who))
	}
	b.whats.ID(What{})
	var touches *query.Touches
	var whats []uint64
	if b.Keys.NeedTypes() {
		touches = b.Touches(b.Filter.Skid)
		whats = b.whatOfTouches(touches)
	}
	samples, byCPU := &b.Samples, b.Keys.Has(CPU)
	if !byCPU && touches == nil {
		return &query.Grouping{ByThread: groups}
	}
	return &query.Grouping{ByThread: groups, BySample: func(i int) (group uint64) {
		if byCPU {
			group |= uint64(uint16(samples.CPU[i])) << cpuShift
		}
		if touches != nil {
			group |= whats[touches.Of(i)] << whatShift
			b.moved[samples.Event[i]] = b.moved[samples.Event[i]] || touches.Moves(i)
		}
		return group
	}}
}

func (b *builder) who(group uint64) Who {
	who := b.threads.Values[group&(1<<cpuShift-1)]
	who.CPU = int16(group >> cpuShift)
	return who
}

func (b *builder) table(events []profile.EventID) *Table {
	table := &Table{GroupName: b.Events[events[0]].GroupName}
	for _, id := range events {
		event := b.Events[id]
		event.Total = b.selection.Totals[id]
		table.Events = append(table.Events, event)
		table.MovesData = table.MovesData || b.moved[id]
		table.HasChildren = table.HasChildren || b.Children && event.HasStacks
	}
	rows := b.addUp(events)
	for key, row := range rows {
		if b.Limit > 0 && !b.reachesLimit(table, row) {
			delete(rows, key)
			continue
		}
		table.Rows = append(table.Rows, row)
	}
	b.sort(table.Rows)
	if b.Graph != nil && table.Events[0].HasStacks {
		b.attachGraphs(events[0], rows)
	}
	return table
}

func (b *builder) addUp(events []profile.EventID) map[rowKey]*Row {
	rows := make(map[rowKey]*Row, min(uint64(len(b.self)), b.selection.Totals[events[0]].Samples))
	rowFor := func(key rowKey) *Row {
		row := rows[key]
		if row == nil {
			costs := make([]profile.Cost, 2*len(events))
			row = &Row{Who: b.who(key.group), Where: b.sites.wheres.Values[key.where], What: b.whats.Values[key.group>>whatShift]}
			row.Self, row.Children = costs[:len(events)], costs[len(events):]
			rows[key] = row
		}
		return row
	}
	for column, event := range events {
		for _, bucket := range b.buckets[event] {
			b.eachOwnCost(bucket.Stacks, func(where int32, cost profile.Cost) {
				row := rowFor(rowKey{bucket.Group, where})
				if row.Self[column] = cost; b.inclusive == nil {
					row.Children[column] = cost
				}
			})
		}
	}
	for column := 0; b.inclusive != nil && column < len(events); column++ {
		for _, share := range b.inclusive[events[column]] {
			if key := (rowKey{share.Group, share.Key}); b.Children && b.Events[events[column]].HasStacks || rows[key] != nil {
				rowFor(key).Children[column].Add(share.Cost)
			}
		}
	}
	return rows
}

// eachOwnCost adds up stacks by the Where that they end in.
func (b *builder) eachOwnCost(stacks []query.Weighted, visit func(where int32, cost profile.Cost)) {
	var touched []int32
	for _, weighted := range stacks {
		if where := b.sites.self(b.Leaf(weighted.Stack)); where != hidden {
			if b.self[where].IsZero() {
				touched = append(touched, where)
			}
			b.self[where].Add(weighted.Cost)
		}
	}
	for _, where := range touched {
		visit(where, b.self[where])
		b.self[where] = profile.Cost{}
	}
}

func (b *builder) reachesLimit(table *Table, row *Row) bool {
	costs := row.Self
	if b.Children {
		costs = row.Children
	}
	for i, cost := range costs {
		if query.Percent(cost.Period, table.Events[i].Total.Period) >= b.Limit {
			return true
		}
	}
	return false
}
