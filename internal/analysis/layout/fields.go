package layout

import (
	"slices"

	"github.com/hotlens/hotlens/internal/profile"
)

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
	own := func(m *Member) (cost profile.Cost) {
		for _, site := range m.Sites {
			cost.Add(site.Cost)
		}
		return cost
	}
	slices.SortStableFunc(fields, func(a, b *Member) int { return compareCosts(own(a), own(b)) })
	return fields
}
