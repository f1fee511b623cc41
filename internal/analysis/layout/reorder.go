package layout

import (
	"cmp"
	"slices"

	"github.com/hotlens/hotlens/internal/datatype"
	"github.com/hotlens/hotlens/internal/profile"
	"github.com/hotlens/hotlens/internal/query"
)

// Reorder is an order of a struct's members that brings together those used together.
type Reorder struct {
	Function *query.Frame // the costliest one that gains
	Fields   []string     // the members that it uses, in their new order, but for large arrays
	// The cache lines of one object that those members take, and the type's size in bytes.
	LinesBefore, LinesAfter int
	SizeBefore, SizeAfter   int64
	// LosesAlignment tells that the size was a whole number of lines, and is no longer.
	LosesAlignment bool
	Members        []Placed // all of them, in their new order
}

// Placed is a member at its new offset.
type Placed struct {
	datatype.Member
	Hot bool
}

// use is what one function touches of a type.
type use struct {
	function *query.Frame
	cost     profile.Cost
	// inLargeArrays is the part of the cost that no order can change; see reachOf.
	inLargeArrays profile.Cost
	accesses      []*datatype.Access
}

// canGain reports whether most of the cost lies where another order could lower it.
func (u *use) canGain() bool { return 2*u.inLargeArrays.Period <= u.cost.Period }

// unit is what moves as one: a member, or a run of bitfields.
type unit struct {
	first, end          int // its members
	offset, size, align int64
	rank                int // of the first use that touches it; past all of them if none does
	pinned              int // -1 if it must stay in front, 1 if it must stay last
}

// reorder returns nil unless the new order makes some function touch fewer lines, and none more.
func reorder(t *datatype.Type, uses []use, cacheLine int64) *Reorder {
	units := unitsOf(t, len(uses))
	// If the rules below do not give today's layout, something else shapes it, such as packed or alignas.
	if size, moves := arrange(t, units); size != t.Size || slices.ContainsFunc(moves, func(move int64) bool { return move != 0 }) {
		return nil
	}
	for rank, u := range slices.Backward(uses) {
		for _, access := range u.accesses {
			index := access.Path[0].Index
			units[slices.IndexFunc(units, func(u unit) bool { return index < u.end })].rank = rank
		}
	}
	slices.SortStableFunc(units, func(a, b unit) int { return compareUnits(a, b, len(uses), cacheLine) })
	units = fillHoles(units)
	size, moves := arrange(t, units)

	var result *Reorder
	for _, u := range uses {
		before, after := linesTouched(u.accesses, make([]int64, len(moves)), cacheLine), linesTouched(u.accesses, moves, cacheLine)
		if after > before {
			return nil
		}
		if after < before && u.canGain() && result == nil {
			result = &Reorder{Function: u.function, LinesBefore: before, LinesAfter: after, SizeBefore: t.Size, SizeAfter: size}
			result.LosesAlignment = t.Size%cacheLine == 0 && size%cacheLine != 0
			counted := slices.DeleteFunc(slices.Clone(u.accesses), func(a *datatype.Access) bool {
				_, isBounded := reachOf(a, cacheLine)
				return !isBounded
			})
			result.list(t, units, moves, counted, len(uses))
		}
	}
	return result
}

func (r *Reorder) list(t *datatype.Type, units []unit, moves []int64, used []*datatype.Access, coldRank int) {
	for _, u := range units {
		for index := u.first; index < u.end; index++ {
			member := t.Members[index]
			member.Offset += moves[index]
			r.Members = append(r.Members, Placed{member, u.rank < coldRank})
			if slices.ContainsFunc(used, func(a *datatype.Access) bool { return a.Path[0].Index == index }) {
				r.Fields = append(r.Fields, cmp.Or(member.Name, member.TypeName))
			}
		}
	}
}

func unitsOf(t *datatype.Type, coldRank int) []unit {
	var units []unit
	for i, m := range t.Members {
		if last := len(units) - 1; m.BitSize > 0 && i > 0 && t.Members[i-1].BitSize > 0 {
			units[last].end, units[last].size = i+1, m.Offset+m.Size-units[last].offset
			continue
		}
		u := unit{first: i, end: i + 1, offset: m.Offset, size: m.Size, align: max(1, m.Type.Align), rank: coldRank}
		switch {
		case m.Role == datatype.RoleBase || m.Role == datatype.RoleVtablePointer:
			u.pinned = -1
		case i == len(t.Members)-1 && m.Type.Kind == datatype.KindArray && m.Type.Count <= 1:
			u.pinned = 1 // a flexible array, or the older way to write one
		}
		units = append(units, u)
	}
	return units
}

// compareUnits puts hot units first, small before large so that a big array does not
// part its neighbours. Falling alignment then leaves no holes.
func compareUnits(a, b unit, coldRank int, cacheLine int64) int {
	if a.pinned != 0 || b.pinned != 0 {
		return cmp.Compare(a.pinned, b.pinned)
	}
	tier := func(u unit) int {
		switch {
		case u.rank == coldRank:
			return 2
		case u.size > cacheLine/2:
			return 1
		}
		return 0
	}
	return cmp.Or(cmp.Compare(tier(a), tier(b)), cmp.Compare(a.rank, b.rank), cmp.Compare(b.align, a.align))
}

// fillHoles moves later units forward into the gaps that alignment would leave.
func fillHoles(units []unit) []unit {
	filled, end := make([]unit, 0, len(units)), int64(0)
	for len(units) > 0 {
		gapEnd := alignUp(end, units[0].align)
		next := 0
		if gapEnd > end && units[0].pinned >= 0 {
			next = max(0, slices.IndexFunc(units, func(u unit) bool { return u.pinned == 0 && u.size > 0 && alignUp(end, u.align)+u.size <= gapEnd }))
		}
		filled, end = append(filled, units[next]), place(units[next], end)+units[next].size
		units = slices.Delete(units, next, next+1)
	}
	return filled
}

func place(u unit, end int64) int64 {
	if u.pinned < 0 {
		return u.offset // the language's own rules put it there
	}
	return alignUp(end, u.align)
}

// arrange lays units out as a C compiler does, and returns the size and how far each member moves.
func arrange(t *datatype.Type, units []unit) (size int64, moves []int64) {
	moves = make([]int64, len(t.Members))
	var end int64
	for _, u := range units {
		offset := place(u, end)
		for index := u.first; index < u.end; index++ {
			moves[index] = offset - u.offset
		}
		end = max(end, offset+u.size)
	}
	return alignUp(end, max(1, t.Align)), moves
}

func alignUp(offset, align int64) int64 { return (offset + align - 1) / align * align }

func linesTouched(accesses []*datatype.Access, moves []int64, cacheLine int64) int {
	lines := map[int64]bool{}
	for _, access := range accesses {
		if reach, isBounded := reachOf(access, cacheLine); isBounded {
			first := reach.offset + moves[access.Path[0].Index]
			for line := first / cacheLine; line <= (first+reach.size-1)/cacheLine; line++ {
				lines[line] = true
			}
		}
	}
	return len(lines)
}

// extent is some bytes of an object.
type extent struct{ offset, size int64 }

// reachOf returns the bytes that an access can touch. With an index that varies, that is the whole array.
// If that is longer than a cache line, the access is not bounded: its index chooses the line, in any order of the members.
func reachOf(access *datatype.Access, cacheLine int64) (reach extent, isBounded bool) {
	if len(access.Path) == 0 {
		return extent{}, false
	}
	var start int64
	for _, step := range access.Path {
		start += step.Member().Offset
		for t := step.Member().Type; t.Kind == datatype.KindArray && t.Elem.Size > 0; t = t.Elem {
			index := (access.Offset - start) / t.Elem.Size
			if index == 0 { // which stands for any index that varies
				isFlexible := t.Count <= 1
				return extent{start, t.Size}, !isFlexible && t.Size <= cacheLine
			}
			start += index * t.Elem.Size
		}
	}
	// A wide access that spans neighbours is compiled anew when they move, so only this member counts.
	return extent{access.Offset, max(1, min(int64(access.Size), access.Path[0].Member().Size))}, true
}
