package query

// Interner numbers distinct values densely. The zero value is empty.
type Interner[T comparable] struct {
	Values []T
	ids    map[T]int32
}

// Reserve makes room in an empty interner for n values.
func (in *Interner[T]) Reserve(n int) { in.Values, in.ids = make([]T, 0, n), make(map[T]int32, n) }

// ID returns the index of a value in Values, adding it if it is new.
func (in *Interner[T]) ID(value T) int32 {
	id, known := in.ids[value]
	if !known {
		if in.ids == nil {
			in.ids = map[T]int32{}
		}
		id = int32(len(in.Values))
		in.ids[value], in.Values = id, append(in.Values, value)
	}
	return id
}
