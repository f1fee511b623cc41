package tui

import (
	"fmt"
	"path"
	"strconv"

	"github.com/hotlens/hotlens/internal/analysis/listing"
	"github.com/hotlens/hotlens/internal/profile"
	"github.com/hotlens/hotlens/internal/query"
	"github.com/hotlens/hotlens/internal/ui/plain"
)

// unit is that of all listings and layouts.
func (b *Browser) unit() listing.Unit { return b.options.Code.Unit }

func (b *Browser) unitBindings() []binding {
	unit := &b.options.Code.Unit
	return []binding{
		on("t", "Show percentages, periods or samples", func() {
			unit.Measure = map[listing.Measure]listing.Measure{listing.Percentage: listing.PeriodCount, listing.PeriodCount: listing.SampleCount}[unit.Measure]
		}).hinted("units"),
		on("p", "Take percentages of this function or type (local), or of all (global)", toggling(&unit.Global)).hinted("local/global"),
		on("b", "Take percentages of periods, or of samples (hits)", toggling(&unit.Hits)),
	}
}

func (b *Browser) unitName() string {
	return [...]string{listing.Percentage: "% of " + b.unit().Base(), listing.SampleCount: "samples", listing.PeriodCount: "period"}[b.unit().Measure]
}

// periodWidth has room for any period of an event. With a unit, a smaller one can be the longer.
func periodWidth(event *profile.Event) int {
	if event.IsImported() && event.Unit != profile.Count {
		return len("1023.99 KiB")
	}
	return digits(event.Total.Period)
}

// timeWidth has room for any time below a day.
const timeWidth = len("86399.99 s")

// extent says how much of an event a cost is: its samples, and first its time where a count of them says little.
func extent(event *profile.Event, cost profile.Cost) string {
	if query.IsReadInSeconds(event) {
		return plain.Amount(cost.Period, profile.Nanoseconds) + " in " + counted(cost.Samples, "sample")
	}
	return counted(cost.Samples, "sample")
}

// briefExtent is extent for a further figure of a sentence.
func briefExtent(event *profile.Event, cost profile.Cost) string {
	if query.IsReadInSeconds(event) {
		return plain.Amount(cost.Period, profile.Nanoseconds)
	}
	return grouped(cost.Samples)
}

// addCost adds a cost in a unit. None is left blank, so that the hot lines stand out.
func (l *line) addCost(unit listing.Unit, cost profile.Cost, percent float64, width int) {
	var number string
	switch {
	case cost.IsZero():
	case unit.Measure == listing.SampleCount:
		number = strconv.FormatUint(cost.Samples, 10)
	case unit.Measure == listing.PeriodCount:
		number = strconv.FormatUint(cost.Period, 10)
	default:
		number = strconv.FormatFloat(percent, 'f', 2, 64)
	}
	l.addRight(heat(percent), number, width)
}

func (b *Browser) position(file string, number int) string {
	switch {
	case file == "":
		return "??"
	case !b.options.Code.FullPaths:
		file = path.Base(file)
	}
	return file + ":" + strconv.Itoa(number)
}

// grouped returns a number in groups of three digits.
func grouped[N int | uint64](count N) string {
	digits := fmt.Sprint(count)
	for at := len(digits) - 3; at > 0; at -= 3 {
		digits = digits[:at] + "," + digits[at:]
	}
	return digits
}

func counted[N int | uint64](count N, noun string) string {
	if count != 1 {
		noun += "s"
	}
	return grouped(count) + " " + noun
}
