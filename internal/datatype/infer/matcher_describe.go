package infer

import (
	"slices"
	"strings"

	"github.com/hotlens/hotlens/internal/datatype"
	"github.com/hotlens/hotlens/internal/datatype/catalog"
)

// describe fills in an access from the view that explains it.
func (mt *matcher) describe(access *datatype.Access, inner *match, views []pointerView, p catalog.Probe) {
	outer := mt.outermost(inner, views, p)
	if path := mt.PathThrough(outer.shape, outer.probe.Offset-inner.probe.Offset, inner.shape, inner.probe); len(path) > 0 {
		access.Path = slices.Clone(path)
	}
	access.Outcome = datatype.Typed
	access.Origin = datatype.Origin{Variable: strings.Clone(outer.origin.variable.Entry().Name()), At: outer.origin.at, Kind: outer.origin.kind}
	access.Evidence = max(inner.evidence, outer.evidence)
	if outer.rank == rankElsewhere && len(views) > 1 {
		access.Evidence = datatype.EvidenceInferred
	}
	access.Type, access.Offset = outer.shape.Type, outer.probe.Offset-outer.Skipped
	for access.Type.Kind == datatype.KindArray && access.Type.Elem.Size > 0 {
		access.Type = access.Type.Elem
		access.Offset %= access.Type.Size
	}
	access.Field = datatype.FieldName(access.Path)
	size := int64(access.Size)
	// ldp and vector loads take two fields at once.
	mayBeTwoFields := size == 2*inner.Leaf.Size && inner.InLeaf == 0 && !inner.Ambiguous && !inner.InBitfield
	if inner.either {
		access.Field += "|" + mt.fieldAfter(&outer, inner.probe.Stride, p.Size)
	} else if mayBeTwoFields {
		if second := mt.fieldAfter(&outer, size/2, size/2); second != "" && second != access.Field {
			access.Field += "+" + second
		}
	}
	if inner.Ambiguous && inner.Leaf.Kind != datatype.KindEnum {
		access.Field = mt.withAlternatives(access.Field, inner)
	}
}

// maxAlternatives is the longest list of members that still says something.
const maxAlternatives = 6

// withAlternatives adds to the name of a union the members that an ambiguous access fits equally well.
func (mt *matcher) withAlternatives(union string, m *match) string {
	p := m.probe
	p.Offset, p.Stride = m.InLeaf, 0
	switch names := mt.Alternatives(m.Leaf, p); {
	case len(names) == 0 || len(names) > maxAlternatives:
		return union
	case union == "":
		return strings.Join(names, "|")
	default:
		return union + ".{" + strings.Join(names, "|") + "}"
	}
}

// fieldAfter returns the field that an access of a size fits exactly, at some distance after a match.
func (mt *matcher) fieldAfter(outer *match, distance, size int64) string {
	p := outer.probe
	p.Offset += distance
	p.Size = size
	if p.Offset+size > outer.shape.Size {
		return ""
	}
	found, path := mt.PathTo(outer.shape, p)
	if found.Fit != catalog.FitExact || found.Ambiguous || found.InBitfield || found.InArray != outer.InArray {
		return ""
	}
	return datatype.FieldName(path)
}
