// Package memo keeps answers that many workers may ask for.
package memo

import "sync"

// Map is a map for concurrent use in which the first value for a key stays.
type Map[K comparable, V any] struct {
	mutex  sync.RWMutex
	values map[K]V
}

// Load returns the value of a key, if it has one.
func (m *Map[K, V]) Load(key K) (V, bool) {
	m.mutex.RLock()
	defer m.mutex.RUnlock()
	value, ok := m.values[key]
	return value, ok
}

// Store gives a key a value unless it has one, and returns the one that stays.
func (m *Map[K, V]) Store(key K, value V) V {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if known, ok := m.values[key]; ok {
		return known
	}
	if m.values == nil {
		m.values = map[K]V{}
	}
	m.values[key] = value
	return value
}

// Get builds a missing value with no lock held, so workers that race may each build one.
func (m *Map[K, V]) Get(key K, build func() V) V {
	if value, ok := m.Load(key); ok {
		return value
	}
	return m.Store(key, build())
}
