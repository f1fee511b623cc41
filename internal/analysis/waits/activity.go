package waits

import (
	"slices"
	"sort"

	"github.com/hotlens/hotlens/internal/query"
)

// Activity is how many of a view's threads had work at each moment: they ran, or waited only for a CPU.
// Unlike the number that ran, it does not depend on how busy the machine was.
type Activity struct {
	*query.Parallelism
	// None, One and Several are the nanoseconds with that many active threads, within the filter's times.
	None, One, Several uint64
	Peak               int

	view  *query.View
	table *Table
	lives []query.Life
}

// ActivityOf fails for a recording with no waits.
func ActivityOf(v *query.View) (*Activity, error) {
	table, err := Of(v)
	if err != nil {
		return nil, err
	}
	a, schedule := &Activity{view: v, table: table}, v.Schedule()
	isKept := func(row int) bool { return v.KeepsThread(v.Samples.Thread[row]) }
	for _, life := range schedule.Lives {
		if slices.ContainsFunc(life.Waits, isKept) || slices.ContainsFunc(life.OnCPU, isKept) {
			a.lives = append(a.lives, life)
		}
	}
	a.Parallelism = schedule.Count(a.lives, a.blocked)
	for i := 0; i+1 < len(a.Times); i++ {
		time := v.TimeInScope(a.Times[i], a.Times[i+1])
		if time == 0 {
			continue
		}
		switch a.Counts[i] {
		case 0:
			a.None += time
		case 1:
			a.One += time
		default:
			a.Several += time
		}
		a.Peak = max(a.Peak, a.Counts[i])
	}
	return a, nil
}

// blocked returns the part of a wait in which the thread could not have run.
func (a *Activity) blocked(row int) (start, end uint64) {
	start, end = a.view.Schedule().Span(row)
	return start, max(start, end-a.table.At(row).Runnable)
}

// Standstills gives each stretch in which no thread was active to the wait whose end got the program
// going again. That wait is what the whole program was waiting for. The result is nanoseconds by row.
func (a *Activity) Standstills() map[int]uint64 {
	standstills, taken := map[int]uint64{}, map[int]bool{}
	for _, life := range a.lives {
		for _, row := range life.Waits {
			start, end := a.blocked(row)
			i := sort.Search(len(a.Times), func(i int) bool { return a.Times[i] >= end })
			if start < end && i > 0 && i < len(a.Times) && a.Counts[i-1] == 0 && a.Counts[i] > 0 && !taken[i] {
				standstills[row], taken[i] = a.view.TimeInScope(a.Times[i-1], end), true
			}
		}
	}
	return standstills
}
