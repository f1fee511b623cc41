package explorer

import (
	"context"

	"github.com/hotlens/hotlens/internal/base/mmap"
	"github.com/hotlens/hotlens/internal/query"
	"github.com/hotlens/hotlens/internal/source/input"
	"github.com/hotlens/hotlens/internal/source/live"
)

// OpenLive explores what a running recorder writes to a feed, which must have been cut once. Of the options
// it takes Files and Naming. decay is the share of its weight that a sample keeps at each Advance.
func OpenLive(ctx context.Context, feed *live.Feed, decay float64, options Options) (*Explorer, error) {
	e := &Explorer{door: newDoor()}
	options.Files.Context = e.door.lifetime
	var err error
	if fault := mmap.Guard(func() { e.window, err = live.NewWindow(ctx, feed, options.Files, decay) }); fault != nil {
		err = fault
	}
	if err != nil {
		e.door.shut()
		return nil, err
	}
	e.source = &input.Opened{Source: e.window}
	e.naming = options.Naming
	e.forgetAnswers()
	return e, nil
}

// Advance moves a live explorer on to the feed's latest samples, once the questions under way have ended.
//
// Now and then it has to close all binaries and start over, which also ends ErrChanged. It does so only with
// mayStartOver, which promises that no module or frame of an earlier answer will be part of a later question.
func (e *Explorer) Advance(ctx context.Context, mayStartOver bool) error {
	return e.door.passAlone(ctx, func(faulted bool) (mended bool, err error) {
		afresh := mayStartOver && (faulted || e.window.IsStale())
		if faulted && !afresh {
			return false, nil
		}
		defer e.forgetAnswers()
		return e.window.Advance(ctx, afresh)
	})
}

func (e *Explorer) forgetAnswers() {
	if modules := e.window.Modules(); modules != e.modules {
		e.modules, e.source.Modules = modules, modules
		e.namer, e.anticipation = query.NewNamer(modules, e.naming), newAnticipation(modules)
	}
	e.namer.Grow(e.modules)
	e.answers = answers{}
}
