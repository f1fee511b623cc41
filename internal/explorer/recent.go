package explorer

import (
	"slices"
	"sync"
)

// recent remembers the last few results of a costly question. Those who ask it
// at the same time share the work. The zero value is empty.
type recent[K comparable, V any] struct {
	mutex   sync.Mutex
	entries []*recentEntry[K, V] // the latest last
}

type recentEntry[K comparable, V any] struct {
	key    K
	result func() V
}

// get returns the result for a key, from work unless it is remembered.
// A fault on a mapped file reaches the mmap.Guard of everyone who asks.
func (r *recent[K, V]) get(key K, work func() V) V {
	const remembered = 4
	r.mutex.Lock()
	entry := &recentEntry[K, V]{key, sync.OnceValue(work)}
	if at := slices.IndexFunc(r.entries, func(e *recentEntry[K, V]) bool { return e.key == key }); at >= 0 {
		entry = r.entries[at]
		r.entries = slices.Delete(r.entries, at, at+1)
	}
	r.entries = append(slices.Delete(r.entries, 0, max(0, len(r.entries)+1-remembered)), entry)
	r.mutex.Unlock()
	return entry.result()
}
