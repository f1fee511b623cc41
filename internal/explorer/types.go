package explorer

import (
	"cmp"

	"github.com/hotlens/hotlens/internal/analysis/layout"
	"github.com/hotlens/hotlens/internal/analysis/trust"
)

// Types lays out the data types that the samples of one event accessed. It also
// returns the warnings with an error, since missing debug information often explains an unknown name.
func (e *Explorer) Types(options layout.Options) (*layout.Result, []string, error) {
	subject := e.subjectFor(needsNames)
	event, warnings, err := subject.OneEvent(&options.Filter)
	if err != nil {
		return nil, nil, err
	}
	options.CacheLine = e.cacheLine()
	result, err := layout.Build(subject, event, options)
	return result, e.warnings(&options.Filter, event, trust.Concerns{Names: true, DebugInfo: true, Types: true}, warnings...), err
}

// cacheLine returns the recorded machine's line size in bytes, or the usual one.
func (e *Explorer) cacheLine() int64 {
	const usual = 64
	return int64(cmp.Or(e.Header().CacheLineSize, usual))
}
