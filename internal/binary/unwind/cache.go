package unwind

import (
	"github.com/hotlens/hotlens/internal/base/addr"
	"github.com/hotlens/hotlens/internal/format/cfi"
)

// site names a place in code as the key of its rule.
type site struct {
	offset   addr.Offset
	module   uint32
	arch     architecture // never unsupported, so the zero site marks a free slot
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
	site site
	rule rule
}

// find returns the slot that holds s, or the free one where it belongs.
func (c *ruleCache) find(s site) *slot {
	const goldenRatio = 0x9e3779b97f4a7c15
	for i := (uint64(s.offset) ^ uint64(s.module)<<32) * goldenRatio >> 40; ; i++ {
		found := &c.slots[i&uint64(len(c.slots)-1)]
		if found.site == s || found.site.arch == unsupported {
			return found
		}
	}
}

func (c *ruleCache) add(s site, r rule) *rule {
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
		if s.site.arch != unsupported {
			*c.find(s.site) = s
		}
	}
}

// ruleAt returns the rule for a site. The caller must not change it.
func (w *Walker) ruleAt(s site) *rule {
	if found := w.rules.find(s); found.site.arch != unsupported {
		return &found.rule
	}
	return w.rules.add(s, w.placeOf(s).rule())
}

// rowAt returns the whole row for a site, or nil if it has none.
func (w *Walker) rowAt(s site) *cfi.Row {
	row, ok := w.rows[s]
	if !ok {
		if w.rows == nil || len(w.rows) == maxRows {
			w.rows = make(map[site]*cfi.Row)
		}
		if found, ok := w.placeOf(s).row(); ok {
			row = &found
		}
		w.rows[s] = row
	}
	return row
}
