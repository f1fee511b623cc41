package report

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/hotlens/hotlens/internal/profile"
	"github.com/hotlens/hotlens/internal/query"
)

// BranchMode says whether a report counts branch records in place of samples, and how it weighs them.
type BranchMode uint8

// The modes. In both that count records, Cost.Samples is their number.
const (
	NoBranches BranchMode = iota
	// ByBranchCount gives each record the period 1.
	ByBranchCount
	// ByBranchCycles gives it the cycles since the branch before.
	ByBranchCycles
)

// DefaultKeys returns the sort order of a report in this mode.
func (m BranchMode) DefaultKeys() Keys {
	switch m {
	case ByBranchCount:
		return Keys{Comm, DSOFrom, SymbolFrom, SymbolTo}
	case ByBranchCycles:
		return Keys{Block, DSOFrom}
	}
	return DefaultKeys()
}

// Branch is the part of a row that comes from branch records.
type Branch struct {
	BranchID
	// Spot is where the most frequent of the row's branches lies: its Symbol and Offset are always set.
	Spot Where
	// Totals over the row's records, of which Judged say whether they were foreseen, and Timed have cycles.
	Mispredicted, Judged uint64
	Cycles, Timed        uint64

	spotCount uint64
}

// BranchID is what the keys tell branches apart by. Fields that no key asks for are zero.
type BranchID struct {
	From, To Where
	// Start and End are the first and last instruction of the code that ran straight up to the branch.
	Start, End  Where
	Prediction  profile.Prediction
	BlockCycles uint16
}

// MeanCycles returns the mean time since the branch before, if the processor recorded it.
func (b *Branch) MeanCycles() (float64, bool) {
	return float64(b.Cycles) / float64(max(1, b.Timed)), b.Timed > 0
}

// MispredictedPercent returns how often the processor failed to foresee the branches, if it recorded that.
func (b *Branch) MispredictedPercent() (float64, bool) {
	return query.Percent(b.Mispredicted, b.Judged), b.Judged > 0
}

// endKey returns a key that says of one end of a branch what an ordinary key says of a sample.
func endKey(key Key, heading string, ordinary Key, end func(*BranchID) Where) tagKey {
	return tagKey{key: key, heading: heading, needsNames: ordinary != DSO, ofBranch: func(b *BranchID) Tag {
		where := end(b)
		return Tag{Text: where.value(ordinary)}
	}}
}

func sourceOf(b *BranchID) Where { return b.From }
func targetOf(b *BranchID) Where { return b.To }

func predictionTag(b *BranchID) Tag {
	return Tag{Text: [...]string{profile.PredictionUnknown: "N/A", profile.Predicted: "N", profile.Mispredicted: "Y"}[b.Prediction]}
}

func blockTag(b *BranchID) Tag { return Tag{Text: blockName(b)} }

func blockName(b *BranchID) string {
	name := b.Start.value(SymbolOffset) + ".."
	if b.End.Symbol.Kind == query.Unnamed {
		name += b.End.Symbol.Name()
	} else {
		name += fmt.Sprintf("%+#x", int64(b.End.Offset))
	}
	if b.Start.File == "" || b.End.File == "" {
		return name
	}
	return fmt.Sprintf("%s [%s:%d -> %s:%d]", name, path.Base(b.Start.File), b.Start.Line, path.Base(b.End.File), b.End.Line)
}

// branchRun is records that are alike in all that a key can ask about.
type branchRun struct {
	group      uint64
	edge       uint32
	before     int64 // the edge of the record before, or noEdge
	cycles     uint16
	prediction profile.Prediction
}

const noEdge = -1

type branchTally struct{ count, cycles, timed uint64 }

// branchBuilder adds up branch records. Its builder has only the groups.
type branchBuilder struct {
	builder
	records                 *profile.BranchHistory
	from, to, block, target endFinder
	spot                    endFinder
}

// endFinder describes the ends of branches by one choice of keys.
type endFinder struct {
	finder *whereFinder
	known  map[profile.LocationID]frameWhere
}

func newEndFinder(v *query.View, keys Keys) endFinder {
	plan := newWherePlan(v, &Options{Keys: keys})
	plan.needsNames = true
	return endFinder{newWhereFinder(v.Recorded(), &plan), map[profile.LocationID]frameWhere{}}
}

func (e endFinder) at(location profile.LocationID) frameWhere {
	found, known := e.known[location]
	if !known {
		f := e.finder
		owner := query.Owner(f.reader.At(location))
		found = f.describe(f.view.Places()[location], &owner, f.view.ShowsEntry(&owner))
		found.File = strings.Clone(found.File)
		e.known[location] = found
	}
	return found
}

// endKeys translates the keys about one end of a branch.
func endKeys(keys Keys, dso, symbol, line, address Key) (translated Keys) {
	for own, plain := range map[Key]Key{dso: DSO, symbol: Symbol, line: SourceLine, address: SymbolOffset} {
		if keys.Has(own) {
			translated = append(translated, plain)
		}
	}
	return translated
}

// eachBranchTable is Build for a view whose profile has branch records.
func eachBranchTable(v *query.View, options Options, events []profile.EventID, visit func(*Table) error) error {
	if options.Keys.NeedTypes() {
		return errors.New("a branch record says nothing about data; leave out -b, or the keys about types")
	}
	options.Children = false
	groups, err := newGroups(v, &options)
	if err != nil {
		return err
	}
	b := &branchBuilder{
		builder: builder{view: v, Options: options, groups: groups}, records: v.Branches,
		from:   newEndFinder(v, endKeys(options.Keys, DSOFrom, SymbolFrom, LineFrom, AddressFrom)),
		to:     newEndFinder(v, endKeys(options.Keys, DSOTo, SymbolTo, LineTo, AddressTo)),
		block:  newEndFinder(v, Keys{SymbolOffset, SourceLine}),
		spot:   newEndFinder(v, Keys{SymbolOffset}),
		target: newEndFinder(v, options.Keys), // as in perf, the ordinary keys are about the target
	}
	recorded := slices.DeleteFunc(slices.Clone(events), func(e profile.EventID) bool { return b.records.Kinds[e] == profile.NoBranches })
	if len(recorded) == 0 {
		return fmt.Errorf("%s has no branch records, but another event has; choose it with --event", v.Events[events[0]].Name)
	}
	for _, event := range recorded {
		if err := b.check(event); err != nil {
			return err
		}
	}
	for _, event := range recorded {
		if err := b.deliver(b.table(event), visit); err != nil {
			return err
		}
	}
	return nil
}

// check refuses what an event's records cannot show.
func (b *branchBuilder) check(event profile.EventID) error {
	if b.Keys.Has(Block) && b.records.Kinds[event] != profile.AllBranches {
		return errors.New("only some kinds of branch were recorded, so the code between two records is not a block; record with -b, or use `report -b`")
	}
	if b.Branches != ByBranchCycles {
		return nil
	}
	for _, entry := range b.records.Entries {
		if entry.Cycles != 0 {
			return nil
		}
	}
	return errors.New("the branch records have no cycle counts, which Intel gives from Skylake on, and Arm with BRBE; `report -b -s block` counts how often each block ran")
}

func (b *branchBuilder) cost(tally branchTally) profile.Cost {
	if b.Branches == ByBranchCycles {
		return profile.Cost{Samples: tally.count, Period: tally.cycles}
	}
	return profile.Cost{Samples: tally.count, Period: tally.count}
}

func (t *branchTally) add(entry profile.BranchEntry) {
	t.count++
	if entry.Cycles != 0 {
		t.cycles += uint64(entry.Cycles)
		t.timed++
	}
}

// entriesOf leaves out a sample's oldest record where blocks are asked for, since nothing says where its block began.
func (b *branchBuilder) entriesOf(sample int, byBlock bool) (counted, all []profile.BranchEntry) {
	all = b.records.Of(sample)
	if byBlock && len(all) > 0 {
		return all[:len(all)-1], all
	}
	return all, all
}

func (b *branchBuilder) total(event profile.EventID) profile.Cost {
	var total branchTally
	byBlock := b.Keys.Has(Block)
	b.view.InScope().EachOf(event, func(sample int, _ profile.Cost) {
		counted, _ := b.entriesOf(sample, byBlock)
		for _, entry := range counted {
			total.add(entry)
		}
	})
	return b.cost(total)
}

func (b *branchBuilder) runs(event profile.EventID) map[branchRun]*branchTally {
	runs := map[branchRun]*branchTally{}
	byBlock, byCycles := b.Keys.Has(Block), b.Keys.Has(BlockCycles)
	// --dsos and --symbols go by a branch's own ends, and not by where its sample landed.
	b.view.AnyLanding().EachOf(event, func(sample int, _ profile.Cost) {
		group := b.groups.ByThread[b.view.Samples.Thread[sample]]
		if b.groups.BySample != nil {
			group |= b.groups.BySample(sample)
		}
		counted, all := b.entriesOf(sample, byBlock)
		for i, entry := range counted {
			run := branchRun{group: group, edge: entry.Edge, before: noEdge, prediction: entry.Prediction}
			if byBlock {
				run.before = int64(all[i+1].Edge)
			}
			if byCycles {
				run.cycles = entry.Cycles
			}
			tally := runs[run]
			if tally == nil {
				tally = &branchTally{}
				runs[run] = tally
			}
			tally.add(entry)
		}
	})
	return runs
}

// identify returns false for records that the filter leaves out, and for two that cannot be the ends of one block.
func (b *branchBuilder) identify(run branchRun) (id BranchID, shown bool) {
	edge := b.records.Edges[run.edge]
	from, to := b.from.at(edge.From), b.to.at(edge.To)
	id = BranchID{From: from.Where, To: to.Where, BlockCycles: run.cycles}
	if b.Keys.Has(Mispredict) {
		id.Prediction = run.prediction
	}
	if run.before == noEdge {
		return id, from.shown || to.shown
	}
	start := b.records.Edges[run.before].To
	id.Start, id.End = b.block.at(start).Where, b.block.at(edge.From).Where
	places := b.view.Recorded().Places()
	return id, from.shown && places[start].RunsOnTo(places[edge.From])
}

func (b *branchBuilder) table(event profile.EventID) *Table {
	type identity struct {
		BranchID
		group  uint64
		target Where
	}
	table := &Table{Events: []profile.Event{b.view.Events[event]}, Branches: b.Branches}
	table.Events[0].Total = b.total(event)
	rows, sums := map[identity]*Row{}, newSums(1, 0)
	var all []*Row // by their numbers in sums
	type rowSpot struct {
		*Branch
		spot Where
	}
	spots := map[rowSpot]uint64{} // one branch can have several runs, as when only some were foreseen
	for run, tally := range b.runs(event) {
		id, shown := b.identify(run)
		if !shown {
			continue
		}
		edge := b.records.Edges[run.edge]
		key := identity{id, run.group, b.target.at(edge.To).Where}
		if rows[key] == nil {
			rows[key] = b.newRow(id, run.group, key.target)
			all = append(all, rows[key])
			sums.add(rowKey{group: run.group})
		}
		rows[key].Self[0].Add(b.cost(*tally))
		rows[key].Branch.add(run.prediction, tally)
		spots[rowSpot{rows[key].Branch, b.spot.at(edge.From).Where}] += tally.count
	}
	for in, count := range spots {
		in.offerSpot(in.spot, count)
	}
	candidates := branchCandidates(sums, all)
	for _, n := range b.arrange(candidates, b.choose(table, candidates)) {
		table.Rows = append(table.Rows, all[n])
	}
	table.addFigure(Figure{Name: "mispredicted_percent", Heading: "Mispredicted", IsPercent: true}, func(row *Row) (float64, bool) {
		return row.Branch.MispredictedPercent()
	})
	table.addFigure(Figure{Name: "mean_cycles", Heading: "Mean Cycles"}, func(row *Row) (float64, bool) { return row.Branch.MeanCycles() })
	return table
}

// branchCandidates fills in the sums of rows that exist already.
func branchCandidates(s *sums, rows []*Row) candidates {
	for n, row := range rows {
		s.self(int32(n))[0], s.children(int32(n))[0] = row.Self[0], row.Children[0]
	}
	return candidates{
		sums:  s,
		where: func(n int32) *Where { return &rows[n].Where },
		frames: func(n int32) [5]*query.Frame {
			row := rows[n]
			return [...]*query.Frame{row.Symbol, row.Function, row.Branch.From.Symbol, row.Branch.To.Symbol, row.Branch.End.Symbol}
		},
		compareNames: func(x, y int32) int { return compareNames(rows[x], rows[y]) },
	}
}

func (b *branchBuilder) newRow(id BranchID, group uint64, target Where) *Row {
	row := b.groups.describe(group)
	row.Where, row.Branch = target, &Branch{BranchID: id}
	row.Self = make([]profile.Cost, 1)
	row.Children = row.Self
	for _, key := range b.Keys {
		if key.IsAboutBranches() {
			tag := tagKeyOf(key).ofBranch(&id)
			tag.Key = key
			row.Tags = append(row.Tags, tag)
		}
	}
	return &row
}

func (b *Branch) add(prediction profile.Prediction, tally *branchTally) {
	b.Cycles += tally.cycles
	b.Timed += tally.timed
	if prediction != profile.PredictionUnknown {
		b.Judged += tally.count
	}
	if prediction == profile.Mispredicted {
		b.Mispredicted += tally.count
	}
}

// offerSpot keeps the most frequent. Spots come in no order, so a tie goes by name.
func (b *Branch) offerSpot(spot Where, count uint64) {
	if b.spotCount == 0 || cmp.Or(cmp.Compare(b.spotCount, count), spot.compare(&b.Spot)) < 0 {
		b.Spot, b.spotCount = spot, count
	}
}
