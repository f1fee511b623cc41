// Package shared has a map that all workers fill at once.
package shared

import (
	"hash/maphash"
	"sync"
	"sync/atomic"
)

// Map keeps the first value that a key is given. It is safe for concurrent use, and its zero value is empty.
//
// Reading takes no lock, not even a shared one, whose count would pass from core to core at every
// lookup. Writers lock one shard, since workers that met at one lock would spend much of their time asleep.
type Map[K comparable, V any] struct {
	shards [1 << shardBits]shard[K, V]
}

const shardBits = 5

var seed = maphash.MakeSeed()

type shard[K comparable, V any] struct {
	table atomic.Pointer[table[K, V]] // replaced by a larger one when it is half full
	mutex sync.Mutex
	count int
	_     [40]byte // gives it a cache line of its own
}

// table is open-addressed, and its length is a power of two. A slot is written once.
type table[K comparable, V any] []struct {
	hash  uint64 // may be read once entry is set
	entry atomic.Pointer[entry[K, V]]
}

type entry[K comparable, V any] struct {
	key   K
	value V
}

func (m *Map[K, V]) shardOf(key K) (*shard[K, V], uint64) {
	hash := maphash.Comparable(seed, key)
	return &m.shards[hash>>(64-shardBits)], hash
}

// Find returns the value of a key, if it has one.
func (m *Map[K, V]) Find(key K) (value V, ok bool) {
	s, hash := m.shardOf(key)
	if known := s.find(key, hash); known != nil {
		return known.value, true
	}
	return value, false
}

// Get returns the value of a key, and computes it if there is none. It holds no lock meanwhile,
// so two goroutines may both compute it. The first result stays, and both return that.
func (m *Map[K, V]) Get(key K, compute func() V) V {
	s, hash := m.shardOf(key)
	if known := s.find(key, hash); known != nil {
		return known.value
	}
	return s.add(&entry[K, V]{key, compute()}, hash).value
}

// Add gives a key a value unless it has one, and returns the one that it then has.
func (m *Map[K, V]) Add(key K, value V) V {
	s, hash := m.shardOf(key)
	return s.add(&entry[K, V]{key, value}, hash).value
}

func (s *shard[K, V]) find(key K, hash uint64) *entry[K, V] {
	current := s.table.Load()
	if current == nil {
		return nil
	}
	for t, at := *current, hash; ; at++ {
		slot := &t[at&uint64(len(t)-1)]
		if known := slot.entry.Load(); known == nil || slot.hash == hash && known.key == key {
			return known
		}
	}
}

// add returns the entry that stays.
func (s *shard[K, V]) add(added *entry[K, V], hash uint64) *entry[K, V] {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if first := s.find(added.key, hash); first != nil {
		return first
	}
	s.makeRoom().place(added, hash)
	s.count++
	return added
}

func (s *shard[K, V]) makeRoom() table[K, V] {
	var old table[K, V]
	if current := s.table.Load(); current != nil {
		old = *current
	}
	if 2*s.count < len(old) {
		return old
	}
	const smallest = 8
	larger := make(table[K, V], max(smallest, 2*len(old)))
	for i := range old {
		if known := old[i].entry.Load(); known != nil {
			larger.place(known, old[i].hash)
		}
	}
	s.table.Store(&larger)
	return larger
}

func (t table[K, V]) place(e *entry[K, V], hash uint64) {
	for at := hash; ; at++ {
		if slot := &t[at&uint64(len(t)-1)]; slot.entry.Load() == nil {
			slot.hash = hash
			slot.entry.Store(e)
			return
		}
	}
}
