package unwind

import (
	"github.com/hotlens/hotlens/internal/base/addr"
	"github.com/hotlens/hotlens/internal/format/cfi"
)

// codeKey is an address in a module, as the key of its rule.
type codeKey struct {
	offset   addr.Offset
	module   uint32
	arch     architecture // never unsupported, so the zero key marks a free slot
	isReturn bool
}

// Limits on what a Walker remembers: 8 MB of rules and 3 MB of rows. Past
// either, that cache starts afresh.
const (
	minSlots = 1 << 10
	maxSlots = 1 << 18
	maxRows  = 1 << 13
)

// ruleCache is an open-addressed hash table, at most half full.
type ruleCache struct {
	slots []slot // a power of two
	used  int
}

type slot struct {
	key  codeKey
	rule rule
}

// find returns the slot that holds s, or the free one where it belongs.
func (c *ruleCache) find(s codeKey) *slot {
	// Multiplying by 2^64 over the golden ratio spreads near offsets over the high bits.
	const goldenRatio = 0x9e3779b97f4a7c15
	hash := (uint64(s.offset) ^ uint64(s.module)<<32) * goldenRatio
	for i := hash >> 40; ; i++ {
		found := &c.slots[i&uint64(len(c.slots)-1)]
		if found.key == s || found.key.arch == unsupported {
			return found
		}
	}
}

func (c *ruleCache) add(s codeKey, r rule) *rule {
	if 2*c.used >= len(c.slots) {
		c.makeRoom()
	}
	c.used++
	free := c.find(s)
	*free = slot{s, r}
	return &free.rule
}

// makeRoom moves to a new array, so that rules which are in use stay as they are.
func (c *ruleCache) makeRoom() {
	old := c.slots
	c.slots = make([]slot, min(max(minSlots, 4*len(old)), maxSlots))
	if len(old) == maxSlots {
		c.used = 0
		return
	}
	for _, s := range old {
		if s.key.arch != unsupported {
			*c.find(s.key) = s
		}
	}
}

// ruleAt returns the rule for an address. The caller must not change it.
func (w *Walker) ruleAt(s codeKey) *rule {
	if found := w.rules.find(s); found.key.arch != unsupported {
		return &found.rule
	}
	return w.rules.add(s, w.pointAt(s).rule())
}

// rowAt returns the whole row for an address, or nil if it has none.
func (w *Walker) rowAt(s codeKey) *cfi.Row {
	row, ok := w.rows[s]
	if !ok {
		if w.rows == nil || len(w.rows) == maxRows {
			w.rows = make(map[codeKey]*cfi.Row)
		}
		if found, ok := w.pointAt(s).row(); ok {
			row = &found
		}
		w.rows[s] = row
	}
	return row
}
