package plain

import (
	"strconv"

	"github.com/hotlens/hotlens/internal/profile"
)

// Amount writes a period in the multiple of its unit that suits it, such as 1.52 s or 6.00 MiB.
func Amount(period uint64, unit profile.Unit) string {
	switch unit {
	case profile.Nanoseconds:
		return inMultiples(period, 1000, "ns", "us", "ms", "s")
	case profile.Bytes:
		return inMultiples(period, 1024, "B", "KiB", "MiB", "GiB", "TiB")
	}
	return strconv.FormatUint(period, 10)
}

func inMultiples(amount, step uint64, names ...string) string {
	if amount < step {
		return strconv.FormatUint(amount, 10) + " " + names[0]
	}
	value := float64(amount)
	for value >= float64(step) && len(names) > 1 {
		value /= float64(step)
		names = names[1:]
	}
	return strconv.FormatFloat(value, 'f', 2, 64) + " " + names[0]
}

// PeriodHeading is the title of a column of self cost that Period writes.
func PeriodHeading(event *profile.Event) string {
	switch {
	case event.IsImported() && event.Unit == profile.Nanoseconds:
		return "Self time"
	case event.IsImported() && event.Unit == profile.Bytes:
		return "Self bytes"
	}
	return "Period"
}

// Period writes an event's period. That of a recording stays the bare number that perf prints.
func Period(period uint64, event *profile.Event) string {
	if !event.IsImported() {
		return strconv.FormatUint(period, 10)
	}
	return Amount(period, event.Unit)
}
