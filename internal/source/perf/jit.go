package perf

import (
	"cmp"
	"slices"

	"github.com/hotlens/hotlens/internal/base/addr"
	"github.com/hotlens/hotlens/internal/binary/module"
	"github.com/hotlens/hotlens/internal/format/object"
	"github.com/hotlens/hotlens/internal/format/perfdata"
)

// isMonotonic reports whether an event's times are those of CLOCK_MONOTONIC, the clock of a jitdump.
func isMonotonic(event *perfdata.Event) bool {
	const clockMonotonic = 1
	return event.Flags.Has(perfdata.FlagUseClock) && event.Clock == clockMonotonic
}

// mapJITDump maps each function of a jitdump from the time when it was made, as `perf inject --jit` would.
func (h *history) mapJITDump(s *space, identity module.Identity, c *perfdata.Change, now uint64) {
	identity.BuildID = ""
	identity.Monotonic = h.file.Timed && len(h.file.Events) > 0 && isMonotonic(h.file.Events[0])
	dump := h.modules.Add(identity)
	placements, sameClock := dump.Placements()
	if dump.Problem() != nil {
		h.modules.Add(module.IdentifyUser("", c.PID)).StandInFor(dump)
	}
	if len(placements) == 0 || slices.ContainsFunc(s.mappings, func(m mapping) bool { return m.module == dump.ID }) {
		return
	}
	place := func(p *object.JITPlacement, since uint64) {
		s.mappings = append(s.mappings, mapping{start: p.Start, end: p.End(), since: since, offset: addr.Offset(p.Function.Address), module: dump.ID})
	}
	if !sameClock {
		// Times are then rough, so each address has its first function from the start.
		for i := range slices.Backward(placements) {
			place(&placements[i], now)
		}
	}
	for i := range placements {
		since := placements[i].Time
		switch {
		case !h.file.Timed || !sameClock && c.Time == 0:
			since = now
		case !sameClock:
			since += now - placements[0].Time // a runtime starts to compile as it opens the file
		}
		place(&placements[i], min(max(since, now), forever-1))
	}
	slices.SortStableFunc(s.mappings, func(a, b mapping) int { return cmp.Compare(a.since, b.since) })
}

// mapGeneratedCode maps anonymous code. The kernel reports a JIT's whole region again
// whenever its rights change, which must not hide the functions that a jitdump put there.
func (h *history) mapGeneratedCode(s *space, m mapping) {
	first := -1
	if h.modules.HasJITDump(h.modules.At(m.module).PID) {
		first = slices.IndexFunc(s.mappings, func(other mapping) bool { return h.kindOf(&other) == module.JITDump })
	}
	if first < 0 {
		s.insert(m)
		return
	}
	m.since = min(m.since, s.mappings[first].since)
	covers := func(other mapping) bool {
		return other.module == m.module && other.start <= m.start && m.end <= other.end
	}
	if m.since < s.mappings[first].since {
		s.insert(m)
	} else if !slices.ContainsFunc(s.mappings[:first], covers) {
		s.mappings = slices.Insert(s.mappings, first, m)
	}
}
