package report

import "math"

// Figure is a number that a table works out for each row, such as instructions per cycle.
type Figure struct {
	Name      string // as JSON has it
	Heading   string
	IsPercent bool
	Largest   float64 // of the values on all pages, none of which is negative
}

// Figure returns the row's value of one of its table's Figures, unless too little was recorded to tell.
func (r *Row) Figure(index int) (float64, bool) {
	return r.figures[index], !math.IsNaN(r.figures[index])
}

func (r *Row) addFigure(value float64, known bool) {
	if !known {
		value = math.NaN()
	}
	r.figures = append(r.figures, value)
}

// addColumn gives a table one more figure if any of its rows, which are numbered up to count, has a value for it.
func (t *Table) addColumn(figure Figure, count int, of func(row int) (float64, bool)) (isShown bool) {
	for row := range count {
		if value, known := of(row); known {
			figure.Largest, isShown = max(figure.Largest, value), true
		}
	}
	if isShown {
		t.Figures = append(t.Figures, figure)
	}
	return isShown
}

// addFigure is addColumn for a table that has all its rows, and gives those their values.
func (t *Table) addFigure(figure Figure, of func(*Row) (float64, bool)) {
	if t.addColumn(figure, len(t.Rows), func(row int) (float64, bool) { return of(t.Rows[row]) }) {
		for _, row := range t.Rows {
			row.addFigure(of(row))
		}
	}
}
