package report

import "math"

// Figure is a number that a table works out for each row, such as instructions per cycle.
type Figure struct {
	Name      string // as JSON has it
	Heading   string
	IsPercent bool
}

// Figure returns the row's value of one of its table's Figures, unless too little was recorded to tell.
func (r *Row) Figure(index int) (float64, bool) {
	return r.figures[index], !math.IsNaN(r.figures[index])
}

// addFigure gives a table one more figure, if any row has a value for it.
func (t *Table) addFigure(figure Figure, of func(*Row) (float64, bool)) {
	values, isShown := make([]float64, len(t.Rows)), false
	for i, row := range t.Rows {
		values[i] = math.NaN()
		if value, known := of(row); known {
			values[i], isShown = value, true
		}
	}
	if !isShown {
		return
	}
	t.Figures = append(t.Figures, figure)
	for i, row := range t.Rows {
		row.figures = append(row.figures, values[i])
	}
}
