package repair

import (
	"sync"

	"github.com/hotlens/hotlens/internal/binary/module"
	"github.com/hotlens/hotlens/internal/binary/unwind"
	"github.com/hotlens/hotlens/internal/profile"
)

// Code is what has been learnt of a recording's binaries. All of its repairers share it.
type Code struct {
	modules  *module.Set
	pages    cache[pageKey, *linkagePage]
	bare     cache[profile.Location, unwind.Linkage] // where there is no call frame information
	bodies   cache[function, *body]
	direct   cache[function, []directCall]
	named    cache[nameKey, function]
	ends     cache[endKey, naturalEnd]
	restored cache[restoredKey, joint]
}

// NewCode knows nothing yet, and opens nothing.
func NewCode(modules *module.Set) *Code { return &Code{modules: modules} }

// cache is a map for concurrent use. The zero value is empty.
type cache[K comparable, V any] struct {
	mutex  sync.RWMutex
	values map[K]V
}

func (c *cache[K, V]) find(key K) (V, bool) {
	c.mutex.RLock()
	defer c.mutex.RUnlock()
	value, ok := c.values[key]
	return value, ok
}

// get holds no lock while it computes, so two goroutines may both do that. The first result stays.
func (c *cache[K, V]) get(key K, compute func() V) V {
	if value, ok := c.find(key); ok {
		return value
	}
	value := compute()
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if first, ok := c.values[key]; ok {
		return first
	}
	if c.values == nil {
		c.values = map[K]V{}
	}
	c.values[key] = value
	return value
}
