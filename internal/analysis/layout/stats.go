package layout

import (
	"cmp"
	"slices"
	"strings"

	"github.com/hotlens/hotlens/internal/datatype"
	"github.com/hotlens/hotlens/internal/profile"
)

// Stats say how well accesses could be typed. A stack operation or a canary is a success.
type Stats struct {
	OK, Bad    Tally
	ByReason   []Row // of the failures, the commonest first; only Bad is set
	ByMnemonic []Row // the commonest first
	// NoAccess is the cost that has no access to be charged to, and is in no tally.
	NoAccess profile.Cost
}

// Tally counts distinct sampled accesses, and their cost.
type Tally struct {
	Accesses int
	Cost     profile.Cost
}

// Row is the tallies for one reason or mnemonic.
type Row struct {
	Name    string
	OK, Bad Tally
}

// Total returns both tallies together.
func (s *Stats) Total() Tally {
	total := s.OK
	total.Accesses += s.Bad.Accesses
	total.Cost.Add(s.Bad.Cost)
	return total
}

func (b *builder) statistics() Stats {
	var stats Stats
	reasons, mnemonics := map[string]*Row{}, map[string]*Row{}
	row := func(rows map[string]*Row, name string) *Row {
		if rows[name] == nil {
			rows[name] = &Row{Name: name}
		}
		return rows[name]
	}
	var previous *charge
	for _, c := range b.charged {
		if c.Access == nil {
			stats.NoAccess.Add(c.Cost)
			continue
		}
		byMnemonic := row(mnemonics, mnemonicOf(c))
		tallies := []*Tally{&stats.OK, &byMnemonic.OK}
		if c.Access.Outcome == datatype.Unresolved {
			tallies = []*Tally{&stats.Bad, &byMnemonic.Bad, &row(reasons, string(c.Access.Reason)).Bad}
		}
		// One access has two charges when only some of its samples are guesses.
		isNew := c.Unplaced || previous == nil || previous.Access != c.Access
		for _, tally := range tallies {
			tally.Cost.Add(c.Cost)
			if isNew {
				tally.Accesses++
			}
		}
		if !c.Unplaced {
			previous = c
		}
	}
	stats.ByReason, stats.ByMnemonic = sortedRows(reasons), sortedRows(mnemonics)
	return stats
}

func mnemonicOf(c *charge) string {
	const longestInstruction = 15
	switch {
	case !c.Unplaced:
		return c.Module.Arch().Mnemonic(c.Module.Code(c.Address, longestInstruction))
	case c.Access.Outcome == datatype.StackOperation:
		return "ret"
	}
	return "(unknown)"
}

func sortedRows(byName map[string]*Row) []Row {
	rows := make([]Row, 0, len(byName))
	for _, row := range byName {
		rows = append(rows, *row)
	}
	slices.SortFunc(rows, func(a, b Row) int {
		return cmp.Or(cmp.Compare(b.OK.Accesses+b.Bad.Accesses, a.OK.Accesses+a.Bad.Accesses), strings.Compare(a.Name, b.Name))
	})
	return rows
}
