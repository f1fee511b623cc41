package hotlens

import (
	"context"

	"github.com/hotlens/hotlens/internal/analysis/layout"
)

// TypesOptions choose data types.
type TypesOptions struct {
	// Name chooses the types of that name, accessed or not. By default, all accessed types are given.
	Name string
	// Top, if positive, is the most types to return.
	Top int
}

// Types is the cost of memory accesses by the type of the data.
type Types struct {
	Event Event
	Types []Type // the costliest first
	// Unknown is the cost of the accesses whose type could not be found.
	Unknown  Cost
	Warnings []string
}

// Type is a data type of one binary, with the cost of the accesses that have it as their outermost type.
type Type struct {
	Name    string
	DSO     string
	Size    int64 // bytes
	Cost    Cost
	Members []Member
}

// Member is a part of a type.
type Member struct {
	Field        string // the path from the outermost type, such as cells[].count
	Type         string
	Offset, Size int64 // bytes; the offset is from the start of the outermost type
	// Cost includes that of the members within it. Writes is the part of it that changes the data.
	Cost, Writes Cost
	Members      []Member
}

// Types lays out the types that the view's samples accessed. It needs debug information.
func (v *View) Types(ctx context.Context, options TypesOptions) (*Types, error) {
	result, warnings, err := v.explorer.Types(ctx, v.filter, layout.Options{Name: options.Name, Top: max(0, options.Top)})
	if err != nil {
		return nil, err
	}
	types := convert(result.Types, func(t *layout.Type) Type {
		return Type{Name: t.TypeName, DSO: t.Module.Name, Size: t.Size, Cost: Cost(t.Cost), Members: convert(t.Members, newMember)}
	})
	return &Types{Event: newEvent(result.Event), Types: types, Unknown: Cost(result.Stats.Bad.Cost), Warnings: warnings}, nil
}

func newMember(m *layout.Member) Member {
	return Member{
		Field: m.Field, Type: m.TypeName, Offset: m.Offset, Size: m.Size,
		Cost: Cost(m.Cost), Writes: Cost(m.Writes), Members: convert(m.Members, newMember),
	}
}
