package report

import (
	"slices"

	"github.com/hotlens/hotlens/internal/profile"
	"github.com/hotlens/hotlens/internal/query"
)

// Level is the rows that agree in the first few keys, and their self cost together.
type Level struct {
	Row   *Row // one of them, which has the values of those keys
	Self  []profile.Cost
	Below []*Level // by the next key, the costliest first
}

// Hierarchy nests a table's rows by one key after another. Levels below limit per cent are left out.
func (t *Table) Hierarchy(keys Keys, limit float64) []*Level { return t.nest(t.Rows, keys, limit) }

func (t *Table) nest(rows []*Row, keys Keys, limit float64) []*Level {
	if len(keys) == 0 {
		return nil
	}
	// Two static functions of one name stay apart.
	type value struct {
		text  string
		frame *query.Frame
	}
	var levels []*Level
	indexOf, members := map[value]int{}, map[*Level][]*Row{}
	for _, row := range rows {
		v := value{text: row.Value(keys[0])}
		if keys[0] == Symbol {
			v.frame = row.Symbol
		}
		if _, known := indexOf[v]; !known {
			indexOf[v] = len(levels)
			levels = append(levels, &Level{Row: row, Self: make([]profile.Cost, len(t.Events))})
		}
		level := levels[indexOf[v]]
		members[level] = append(members[level], row)
		for column, cost := range row.Self {
			level.Self[column].Add(cost)
		}
	}
	levels = slices.DeleteFunc(levels, func(level *Level) bool { return !t.reaches(level.Self, limit) })
	slices.SortStableFunc(levels, func(x, y *Level) int { return compareCosts(y.Self, x.Self) })
	for _, level := range levels {
		level.Below = t.nest(members[level], keys[1:], limit)
	}
	return levels
}
