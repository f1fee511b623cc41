// Package recent remembers the last few results of costly work.
package recent

import (
	"context"
	"errors"
	"slices"
	"sync"
)

// capacity lets a user go back and forth among a few filters. A result can take tens of megabytes.
const capacity = 6

// Cache is safe for concurrent use, and those who want one key at the same time share
// the work. The zero value is empty.
type Cache[K comparable, V any] struct {
	mutex   sync.Mutex
	entries []*entry[K, V] // the latest last
}

type entry[K comparable, V any] struct {
	key    K
	result func() (V, error)
}

// Get returns the result for a key, from work unless it is remembered. Work that watches
// ctx may stop early: what it then returns is dropped, and Get returns the context's error.
// A failure is not remembered.
func (c *Cache[K, V]) Get(ctx context.Context, key K, work func() (V, error)) (V, error) {
	for {
		shared := c.find(key, func() (V, error) {
			result, err := work()
			if ctx.Err() != nil {
				var none V
				return none, ctx.Err()
			}
			return result, err
		})
		result, err := shared.result()
		if err == nil {
			return result, nil
		}
		c.forget(shared)
		wasGivenUp := errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded)
		if !wasGivenUp || ctx.Err() != nil {
			return result, err
		}
		// Someone else began the work and gave up, so this caller takes it over.
	}
}

func (c *Cache[K, V]) find(key K, work func() (V, error)) *entry[K, V] {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	found := &entry[K, V]{key, sync.OnceValues(work)}
	if at := slices.IndexFunc(c.entries, func(e *entry[K, V]) bool { return e.key == key }); at >= 0 {
		found = c.entries[at]
		c.entries = slices.Delete(c.entries, at, at+1)
	}
	if len(c.entries) == capacity {
		c.entries = slices.Delete(c.entries, 0, 1)
	}
	c.entries = append(c.entries, found)
	return found
}

func (c *Cache[K, V]) forget(failed *entry[K, V]) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.entries = slices.DeleteFunc(c.entries, func(e *entry[K, V]) bool { return e == failed })
}
