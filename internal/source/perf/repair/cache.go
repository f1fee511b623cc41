package repair

import (
	"hash/maphash"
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

// cache is a map for concurrent use. The zero value is empty. It is in
// shards, since workers that met at one lock would sleep for a third of the repair.
type cache[K comparable, V any] struct {
	seeding sync.Once
	seed    maphash.Seed
	shards  [64]shard[K, V]
}

type shard[K comparable, V any] struct {
	mutex  sync.Mutex
	values map[K]V
	_      [48]byte // gives it a cache line of its own
}

func (c *cache[K, V]) shardOf(key K) *shard[K, V] {
	c.seeding.Do(func() { c.seed = maphash.MakeSeed() })
	return &c.shards[maphash.Comparable(c.seed, key)%uint64(len(c.shards))]
}

func (c *cache[K, V]) find(key K) (V, bool) { return c.shardOf(key).find(key) }

func (s *shard[K, V]) find(key K) (V, bool) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	value, ok := s.values[key]
	return value, ok
}

// get holds no lock while it computes, so two goroutines may both do that. The first result stays.
func (c *cache[K, V]) get(key K, compute func() V) V {
	s := c.shardOf(key)
	if value, ok := s.find(key); ok {
		return value
	}
	value := compute()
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
