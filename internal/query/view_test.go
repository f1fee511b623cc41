package query_test

import (
	"context"
	"errors"
	"testing"

	"github.com/hotlens/hotlens/internal/binary/module"
	"github.com/hotlens/hotlens/internal/profile"
	"github.com/hotlens/hotlens/internal/query"
)

func TestAPassOverSamplesStopsWithItsContext(t *testing.T) {
	const samples = 1 << 20
	p := &profile.Profile{Events: make([]profile.Event, 1), Threads: make([]profile.Thread, 1), Samples: profile.NewSamples(samples, false)}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	view, err := query.NewSubject(p, module.NewSet(module.Options{}, module.Origin{}), nil).View(ctx, query.Filter{})
	if err != nil {
		t.Fatal(err)
	}
	visited := 0
	view.EachOf(0, func(int, profile.Cost) {
		visited++
		cancel()
	})
	if visited > samples/10 || !errors.Is(view.Err(), context.Canceled) {
		t.Errorf("%d samples were visited, and the view says %v", visited, view.Err())
	}
	if _, err := query.Remember(view, "key", func() int { return 1 }); !errors.Is(err, context.Canceled) {
		t.Errorf("work on a view that was given up is remembered: %v", err)
	}
}
