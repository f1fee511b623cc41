package text

import (
	"github.com/hotlens/hotlens/internal/analysis/diff"
	"github.com/hotlens/hotlens/internal/analysis/report"
)

// The terminal browser words a comparison as the text does. These results are not escaped.

// DiffAmount writes a period in the event's unit.
func DiffAmount(event *diff.Event, period float64) string { return amount(event, period) }

// DiffVerdict returns the verdict on the total, and then the places that explain it.
func DiffVerdict(keys report.Keys, table *diff.Table) (verdict string, places []string) {
	for _, place := range table.Places {
		places = append(places, placeName(keys, place, func(name string) string { return name })+": "+growthText(table.Event, &place.Change))
	}
	return verdictWord(&table.Shown) + ": " + verdictSentence(table.Event, table.Name), places
}

// DiffJudgement says how much something changed, and whether noise explains that.
func DiffJudgement(event *diff.Event, c *diff.Change) string {
	return growthText(event, c) + " " + judgement(event, c)
}
