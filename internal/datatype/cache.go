package datatype

import "sync"

// cache is a map for concurrent use in which the first value for a key stays.
type cache[K comparable, V any] struct {
	mutex  sync.RWMutex
	values map[K]V
}

func (c *cache[K, V]) load(key K) (V, bool) {
	c.mutex.RLock()
	defer c.mutex.RUnlock()
	value, ok := c.values[key]
	return value, ok
}

func (c *cache[K, V]) store(key K, value V) V {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if known, ok := c.values[key]; ok {
		return known
	}
	if c.values == nil {
		c.values = map[K]V{}
	}
	c.values[key] = value
	return value
}

// get builds a missing value with no lock held, so workers that race may each build one.
func (c *cache[K, V]) get(key K, build func() V) V {
	if value, ok := c.load(key); ok {
		return value
	}
	return c.store(key, build())
}
