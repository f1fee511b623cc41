package infer

import (
	"github.com/hotlens/hotlens/internal/datatype"
	"github.com/hotlens/hotlens/internal/datatype/catalog"
)

// The weights of a match's score. Only their differences matter: each says how many
// ranks a view may lag behind a rival and still win. They were tuned on the accuracy
// benchmark (accuracy_test.go), so run that after any change.
const (
	// perRank is what one step from rankElsewhere towards rankLive is worth.
	perRank = 2

	// A struct with a member that fits is strong evidence, since a wrong struct seldom has
	// one. An exact fit thus beats a scalar that fits, even if that is two ranks surer.
	exactMemberBonus    = 9
	severalMembersBonus = 7 // Compilers copy neighbouring members with one wide access.
	partOfMemberBonus   = 3 // They seldom narrow an access.
	bytesBonus          = 1 // Anything fits a character array.
	// wholeScalarBonus is for a scalar that fits, unless it is a byte, which fits anywhere.
	wholeScalarBonus = 4

	// misfitScalarPenalty is for a scalar of another size than the access: the pointer was cast.
	misfitScalarPenalty = 6
	// splitValuePenalty is for a part of a pointer or a float, which code has no use for.
	splitValuePenalty = 6
	// otherElementPenalty is for another element than the one that the pointer is known for.
	// A struct that encloses the pointer's own is the likelier reason for such an offset.
	otherElementPenalty = 5
	// ambiguityPenalty lets a view that names one member beat the union that holds it.
	ambiguityPenalty = 4
	// strayIndexPenalty is for an index that no array accounts for.
	strayIndexPenalty = 3
	// guessPenalty is less than a rank, so it only breaks ties.
	guessPenalty = 1
)

// splitsPointer reports whether an access takes only a part of a pointer.
func (m *match) splitsPointer() bool {
	return m.Fit == catalog.FitPart && m.Leaf.Kind == datatype.KindPointer
}

// grade weighs how sure a view is against how well the access fits it.
func (m *match) grade() int {
	if m.alias {
		return int(m.rank) / 2 // It only repeats a member's type, so it loses to any view of that member.
	}
	score := perRank * int(m.rank)
	switch {
	case m.shape.Kind == datatype.KindOpaque:
	case !m.shape.IsScalar() && m.shape.Size == 1 && m.probe.Size > 1: // a wrapped byte, such as an atomic flag
		score -= misfitScalarPenalty
	case !m.shape.IsScalar():
		if m.offset < 0 || m.offset >= m.shape.Size && m.array {
			score -= otherElementPenalty
		}
		score += [...]int{catalog.FitBytes: bytesBonus, catalog.FitPart: partOfMemberBonus, catalog.FitSeveral: severalMembersBonus, catalog.FitExact: exactMemberBonus}[m.Fit]
	case m.Fit != catalog.FitExact:
		score -= misfitScalarPenalty
	case m.Leaf.Size > 1 && (m.array || m.offset == m.probe.Offset):
		score += wholeScalarBonus
	}
	if m.StrayStride != 0 {
		score -= strayIndexPenalty
	}
	if m.Fit == catalog.FitPart && (m.Leaf.Kind == datatype.KindPointer || m.Leaf.Kind == datatype.KindFloat) {
		score -= splitValuePenalty
	}
	if m.Ambiguous {
		score -= ambiguityPenalty
	}
	if m.evidence == datatype.EvidenceInferred {
		score -= guessPenalty
	}
	return score
}
