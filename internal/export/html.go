package export

import (
	"io"

	"github.com/hotlens/hotlens/internal/analysis/query"
	"github.com/hotlens/hotlens/internal/explorer"
	"github.com/hotlens/hotlens/internal/ui/web"
)

// HTMLOptions say what an exported page holds.
type HTMLOptions struct {
	Filter   query.Filter
	NoInline bool // leave out inlined functions
	NoSource bool // leave out the text of source files; their names and line numbers stay
}

// HTML writes the browser UI as one offline file, with results for the hottest functions and types.
func HTML(w io.Writer, recording *explorer.Explorer, options HTMLOptions) (warnings []string, err error) {
	site, warnings, err := web.New(recording, web.Options{Filter: options.Filter, NoInline: options.NoInline, NoSource: options.NoSource})
	if err != nil {
		return warnings, err
	}
	return warnings, site.WriteOffline(w)
}
