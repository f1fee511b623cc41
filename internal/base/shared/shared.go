// Package shared has a map that all workers fill at once.
package shared

import (
	"hash/maphash"
	"sync"
)

// Map is safe for concurrent use, and its zero value is empty. It is in shards,
// since workers that met at one lock would spend much of their time asleep.
type Map[K comparable, V any] struct {
	seeding sync.Once
	seed    maphash.Seed
	shards  [64]shard[K, V]
}

type shard[K comparable, V any] struct {
	mutex sync.Mutex
	// Keys are hashed only once, to choose the shard. Growing a map would hash a long key again and again.
	byHash map[uint64]*entry[K, V]
	_      [48]byte // gives it a cache line of its own
}

type entry[K comparable, V any] struct {
	key   K
	value V
	next  *entry[K, V] // with the same hash
}

func (m *Map[K, V]) shardOf(key K) (*shard[K, V], uint64) {
	m.seeding.Do(func() { m.seed = maphash.MakeSeed() })
	hash := maphash.Comparable(m.seed, key)
	return &m.shards[hash%uint64(len(m.shards))], hash
}

// Find returns the value of a key, if it has one.
func (m *Map[K, V]) Find(key K) (V, bool) {
	s, hash := m.shardOf(key)
	return s.find(key, hash)
}

// Get returns the value of a key, and computes it if there is none. It holds no lock meanwhile,
// so two goroutines may both compute it. The first result stays, and both return that.
func (m *Map[K, V]) Get(key K, compute func() V) V {
	s, hash := m.shardOf(key)
	if value, ok := s.find(key, hash); ok {
		return value
	}
	return s.add(key, hash, compute())
}

// Add gives a key a value unless it has one, and returns the one that it then has.
func (m *Map[K, V]) Add(key K, value V) V {
	s, hash := m.shardOf(key)
	return s.add(key, hash, value)
}

func (s *shard[K, V]) find(key K, hash uint64) (value V, ok bool) {
	s.mutex.Lock()
	first := s.byHash[hash]
	s.mutex.Unlock()
	return first.find(key) // entries never change
}

func (e *entry[K, V]) find(key K) (value V, ok bool) {
	for ; e != nil; e = e.next {
		if e.key == key {
			return e.value, true
		}
	}
	return value, false
}

func (s *shard[K, V]) add(key K, hash uint64, value V) V {
	added := &entry[K, V]{key: key, value: value}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	added.next = s.byHash[hash]
	if first, ok := added.next.find(key); ok {
		return first
	}
	if s.byHash == nil {
		s.byHash = map[uint64]*entry[K, V]{}
	}
	s.byHash[hash] = added
	return value
}
