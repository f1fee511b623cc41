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
	mutex  sync.Mutex
	values map[K]V
	_      [48]byte // gives it a cache line of its own
}

func (m *Map[K, V]) shardOf(key K) *shard[K, V] {
	m.seeding.Do(func() { m.seed = maphash.MakeSeed() })
	return &m.shards[maphash.Comparable(m.seed, key)%uint64(len(m.shards))]
}

// Find returns the value of a key, if it has one.
func (m *Map[K, V]) Find(key K) (V, bool) { return m.shardOf(key).find(key) }

// Get returns the value of a key, and computes it if there is none. It holds no lock meanwhile,
// so two goroutines may both compute it. The first result stays, and both return that.
func (m *Map[K, V]) Get(key K, compute func() V) V {
	s := m.shardOf(key)
	if value, ok := s.find(key); ok {
		return value
	}
	return s.add(key, compute())
}

// Add gives a key a value unless it has one, and returns the one that it then has.
func (m *Map[K, V]) Add(key K, value V) V { return m.shardOf(key).add(key, value) }

func (s *shard[K, V]) find(key K) (V, bool) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	value, ok := s.values[key]
	return value, ok
}

func (s *shard[K, V]) add(key K, value V) V {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if first, ok := s.values[key]; ok {
		return first
	}
	if s.values == nil {
		s.values = map[K]V{}
	}
	s.values[key] = value
	return value
}
