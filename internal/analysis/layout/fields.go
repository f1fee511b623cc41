package layout

import "slices"

// FieldsByCost returns the members, at any depth, that sampled instructions touch
// directly, the costliest first.
func (t *Type) FieldsByCost() []*Member {
	var fields []*Member
	t.Walk(func(member *Member, _ int) bool {
		if len(member.Sites) > 0 {
			fields = append(fields, member)
		}
		return !member.Cost.IsZero()
	})
	own := func(m *Member) (cost Usage) {
		for _, site := range m.Sites {
			cost.Cost.Add(site.Cost)
		}
		return cost
	}
	slices.SortStableFunc(fields, func(a, b *Member) int { return compareCosts(own(a).Cost, own(b).Cost) })
	return fields
}
