package text

import (
	"fmt"
	"strings"

	"github.com/hotlens/hotlens/internal/analysis/report"
	"github.com/hotlens/hotlens/internal/base/symname"
	"github.com/hotlens/hotlens/internal/query"
	"github.com/hotlens/hotlens/internal/ui/plain"
)

// SpentHeading is the title of what Spent gives.
const SpentHeading = "Spent in"

// Spent names the hidden functions that most of a row's self cost lay in, with their shares of it.
func Spent(row *report.Row) string {
	// More would not fit on a line beside the row.
	const mostNamed, longestName = 3, 40
	var parts []string
	for _, spent := range row.Spent[:min(len(row.Spent), mostNamed)] {
		if share := query.Percent(spent.Cost.Period, row.Self[0].Period); share >= 1 {
			parts = append(parts, fmt.Sprintf("%s %.0f%%", plain.String(symname.Shorten(spent.In.Name(), longestName)), share))
		}
	}
	return strings.Join(parts, ", ")
}
