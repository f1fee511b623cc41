package text

import (
	"fmt"
	"io"

	"github.com/hotlens/hotlens/internal/profile"
	"github.com/hotlens/hotlens/internal/ui/plain"
)

// Stats prints how many samples each event has, in the form of `perf report --stats`.
func Stats(w io.Writer, events []profile.Event, losses profile.Losses) error {
	var byEvent []byte
	var total uint64
	for _, event := range events {
		if event.IsRedundant || event.IsInterval || event.Total.Samples == 0 {
			continue
		}
		total += event.Total.Samples
		byEvent = fmt.Appendf(byEvent, "%s stats:\n%20s events: %10d\n", plain.String(event.Name), "SAMPLE", event.Total.Samples)
	}
	_, err := fmt.Fprintf(w, "Aggregated stats:\n%20s events: %10d\n%20s events: %10d\n%20s events: %10d\n%s",
		"SAMPLE", total, "LOST_SAMPLES", max(losses.Samples, losses.Records), "THROTTLE", losses.Throttles, byEvent)
	return err
}
