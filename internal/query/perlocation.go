package query

import (
	"context"
	"slices"

	"github.com/hotlens/hotlens/internal/base/parallel"
	"github.com/hotlens/hotlens/internal/profile"
)

// PerLocation holds a short list for every location.
type PerLocation[T any] struct {
	items []T
	spans []span
}

type span struct{ start, end uint32 }

// At returns a location's list, which the caller must not change.
func (p *PerLocation[T]) At(location profile.LocationID) []T {
	where := p.spans[location]
	return p.items[where.start:where.end:where.end]
}

// NewPerLocation returns empty lists for n locations.
func NewPerLocation[T any](n int) *PerLocation[T] { return &PerLocation[T]{spans: make([]span, n)} }

// Set stores a copy of a location's list.
func (p *PerLocation[T]) Set(location profile.LocationID, items []T) {
	p.spans[location] = span{uint32(len(p.items)), uint32(len(p.items) + len(items))}
	p.items = append(p.items, items...)
}

// Share gives a location the list of another.
func (p *PerLocation[T]) Share(location, other profile.LocationID) {
	p.spans[location] = p.spans[other]
}

// Collect builds the list of every location on all cores. Each worker gets its own
// function from start, which appends a location's items to dst. If the context ends, the remaining lists stay empty.
func Collect[T any](ctx context.Context, s *Subject, start func() func(dst []T, location profile.LocationID) []T) *PerLocation[T] {
	const batchSize = 512
	// Taking one batch from each module in turn has different files opened side by side.
	var batches [][]profile.LocationID
	for groups, from := s.byModule(), 0; len(groups) > 0 && from < len(groups[0]); from += batchSize {
		for _, group := range groups {
			if from >= len(group) {
				break
			}
			batches = append(batches, group[from:min(len(group), from+batchSize)])
		}
	}
	workers := parallel.Workers(len(batches))
	collectors, items := make([]func([]T, profile.LocationID) []T, workers), make([][]T, workers)
	for i := range collectors {
		collectors[i] = start()
	}
	result, owners := NewPerLocation[T](len(s.Locations)), make([]int, len(batches))
	parallel.EachOn(workers, len(batches), func(worker, batch int) {
		if ctx.Err() != nil {
			return
		}
		own := items[worker]
		for _, id := range batches[batch] {
			before := len(own)
			own = collectors[worker](own, id)
			result.spans[id] = span{uint32(before), uint32(len(own))}
		}
		items[worker], owners[batch] = own, worker
	})
	bases := make([]uint32, workers)
	for i := 1; i < workers; i++ {
		bases[i] = bases[i-1] + uint32(len(items[i-1]))
	}
	for batch, worker := range owners {
		for _, id := range batches[batch] {
			result.spans[id].start += bases[worker]
			result.spans[id].end += bases[worker]
		}
	}
	result.items = slices.Concat(items...)
	return result
}

// Number replaces the items of all lists by their ids.
func Number[T any](lists *PerLocation[T], id func(T) int32) *PerLocation[int32] {
	ids := &PerLocation[int32]{items: make([]int32, len(lists.items)), spans: lists.spans}
	for i, item := range lists.items {
		ids.items[i] = id(item)
	}
	return ids
}
