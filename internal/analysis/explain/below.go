package explain

import "github.com/hotlens/hotlens/internal/profile"

// This file answers which functions lie under the site of some samples.

// below returns the innermost function under the samples' site that a test accepts, or nil.
func (r *stackReader) below(h *hit, accept func(*function) bool) *function {
	for _, f := range r.outward(h) {
		if f == h.site {
			break
		}
		if accept(f.function) {
			return f.function
		}
	}
	// Those that nameCallee found are in no frame.
	for _, named := range [...]*function{h.library, h.callee} {
		if named != nil && accept(named) {
			return named
		}
	}
	return nil
}

// wayOf returns the functions that below looks at, as a path in r.ways. Far fewer of those differ than stacks do.
func (r *stackReader) wayOf(h *hit) profile.StackID {
	if !h.hasWay {
		h.way, h.hasWay = profile.NoStack, true
		r.below(h, func(f *function) bool {
			h.way = r.ways.Intern(profile.Stack{Parent: h.way, Location: profile.LocationID(f.number)})
			return false
		})
	}
	return h.way
}

// through returns the samples that have one of some functions under their site.
func (q *inquiry) through(all hits, wanted names) hits {
	r := q.stacks
	for _, h := range all {
		r.wayOf(h)
	}
	isWanted := make([]bool, len(r.numbered))
	for i, f := range r.numbered {
		isWanted[i] = wanted.has(f.plain)
	}
	passes := make([]bool, max(1, len(r.ways.Stacks)))
	for id := 1; id < len(passes); id++ {
		step := r.ways.Stacks[id]
		passes[id] = passes[step.Parent] || isWanted[step.Location]
	}
	return all.where(func(h *hit) bool { return passes[h.way] })
}
