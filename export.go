package hotlens

import (
	"context"
	"fmt"
	"io"

	"github.com/hotlens/hotlens/internal/analysis/calltree"
	"github.com/hotlens/hotlens/internal/query"
	"github.com/hotlens/hotlens/internal/ui/export"
)

// Format is a file format of another tool.
type Format string

// The formats, as the command's export writes them.
const (
	Pprof  Format = "pprof"  // a gzipped profile.proto
	Folded Format = "folded" // one line for each stack, as flame graph scripts take them
)

// Export writes the view's samples for another tool.
func (v *View) Export(ctx context.Context, w io.Writer, format Format) error {
	switch format {
	case Pprof:
		_, err := v.explorer.Labelled(ctx, v.filter, func(view *query.View, samples *calltree.Labelled) error { return export.Pprof(w, view, samples) })
		return err
	case Folded:
		stacks, _, err := v.explorer.Stacks(ctx, v.filter)
		if err != nil {
			return err
		}
		return export.Folded(w, stacks, stacks.IsWeighedByPeriod())
	}
	return fmt.Errorf("there is no format %q; the formats are %s and %s", format, Pprof, Folded)
}
