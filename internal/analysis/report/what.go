package report

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/hotlens/hotlens/internal/datatype"
	"github.com/hotlens/hotlens/internal/query"
)

// What is the part of a row that comes from the data that its samples accessed.
type What struct {
	// TypeName is the type's name, or what stands in for one, such as (unknown).
	TypeName string
	// Type is nil if it is not known. Binaries that declare a type alike share the first one's.
	Type       *datatype.Type
	DataOffset int64
	CacheLine  int64
	Field      string // empty if the access is to no member
}

func (w *What) compare(other *What) int {
	return cmp.Or(strings.Compare(w.TypeName, other.TypeName), cmp.Compare(w.DataOffset, other.DataOffset), cmp.Compare(w.CacheLine, other.CacheLine),
		strings.Compare(w.Field, other.Field), strings.Compare(signature(w.Type), signature(other.Type)))
}

// signature is equal for types that have one name and one layout.
func signature(t *datatype.Type) string {
	if t == nil {
		return ""
	}
	text := fmt.Appendf(nil, "%s %d", t.Name, t.Size)
	for _, m := range t.Members {
		text = fmt.Appendf(text, ";%s %s %d %d", m.TypeName, m.Name, m.Offset, m.BitOffset)
	}
	return string(text)
}

// numberWhats returns the id of each touch's What.
func (g *groups) numberWhats(touches *query.Touches, options *Options, cacheLine int64) []uint64 {
	byPointer, bySignature := map[*datatype.Type]*datatype.Type{}, map[string]*datatype.Type{}
	ids := make([]uint64, len(touches.All))
	for i := range touches.All {
		touch := &touches.All[i]
		what := What{TypeName: query.TypeName(touch.Access)}
		if t := touch.Type(); t != nil {
			if byPointer[t] == nil {
				key := signature(t)
				bySignature[key] = cmp.Or(bySignature[key], t)
				byPointer[t] = bySignature[key]
			}
			what.Type = byPointer[t]
			if options.Keys.Has(TypeOffset) {
				what.DataOffset = touch.Access.Offset
			}
			if options.Keys.Has(TypeCacheLine) {
				what.CacheLine = touch.Access.Offset / cacheLine
			}
			if options.Keys.Has(TypeOffset, Field) {
				what.Field = touch.Access.Field
			}
		}
		ids[i] = uint64(g.whats.ID(what))
	}
	return ids
}

// dataValue is Value for the keys about data, with a type's name as given.
func (w *What) dataValue(key Key, name string) string {
	switch {
	case w.Type == nil || key == Type:
		return name
	case key == TypeOffset:
		return fmt.Sprintf("%s %s (%s)", name, query.FormatOffset(w.DataOffset), cmp.Or(w.Field, "no field"))
	case key == TypeCacheLine:
		return fmt.Sprintf("%s: cache-line %d", name, w.CacheLine)
	}
	return cmp.Or(w.Field, query.NoField)
}

// ShortValue is Value for a screen: a type's long template arguments are left out.
func (r *Row) ShortValue(key Key) string {
	if key.IsAboutData() {
		return r.dataValue(key, query.ShortTypeName(r.TypeName))
	}
	return r.Value(key)
}
