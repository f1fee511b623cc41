package hotlens

import (
	"context"

	"github.com/hotlens/hotlens/internal/analysis/report"
)

// Key is a property that a report groups samples by. Any sort key of the command can be written as one, such as Key("cpu").
type Key string

// The commonest keys.
const (
	ByFunction Key = "func"    // the source function; inlined code counts for the function that it was written in
	BySymbol   Key = "sym"     // the machine function, with all that is inlined in it
	ByLine     Key = "srcline" // the source line
	ByDSO      Key = "dso"     // the binary
	ByComm     Key = "comm"    // the thread's name
	ByType     Key = "type"    // the data type that was accessed
	ByField    Key = "field"   // the member of that type
)

// ReportOptions describe a report.
type ReportOptions struct {
	// Keys are what to group by: ByFunction if there are none.
	Keys []Key
	// Callers adds rows for the code that has no self cost, and orders all by inclusive cost.
	Callers bool
	// Top, if positive, is the most rows to return.
	Top int
}

// Report is cost grouped by keys.
type Report struct {
	Event    Event
	Rows     []Row // the costliest first
	Warnings []string
}

// Row is the cost of one combination of the keys' values.
type Row struct {
	// Values has one for each key. Two rows can read the same, since two functions can share a name.
	Values []string
	// File is the whole path with the keys srcline and srcfile, and Line the number with srcline.
	File string
	Line int
	// Self is the cost of the samples that landed here. Inclusive also has those of all that was
	// called from here, each once however deep the recursion.
	Self, Inclusive Cost
	// SpentIn lists the parts of Self that lay in hidden functions, the costliest first. See [Filter.Mine].
	SpentIn []Callee
}

// Callee is a function that was called, and the cost of those calls.
type Callee struct {
	Frame
	Cost Cost
}

// Report groups the view's cost.
func (v *View) Report(ctx context.Context, options ReportOptions) (*Report, error) {
	keys, err := parseKeys(options.Keys)
	if err != nil {
		return nil, err
	}
	result, warnings, err := v.explorer.Report(ctx, v.filter, report.Options{
		Keys: keys, Inclusive: true, Children: options.Callers, ByChildren: options.Callers, Top: max(0, options.Top),
	})
	if err != nil {
		return nil, err
	}
	table := result.Tables[0]
	rows := convert(table.Rows, func(row *report.Row) Row {
		return Row{
			Values: convert(keys, row.Value), File: row.File, Line: row.Line, Self: Cost(row.Self[0]), Inclusive: Cost(row.Children[0]),
			SpentIn: convert(row.Spent, func(spent report.Spent) Callee { return Callee{newFrame(spent.In), Cost(spent.Cost)} }),
		}
	})
	return &Report{Event: newEvent(table.Events[0]), Rows: rows, Warnings: warnings}, nil
}

func parseKeys(keys []Key) (parsed report.Keys, err error) {
	if len(keys) == 0 {
		keys = []Key{ByFunction}
	}
	for _, name := range keys {
		key, err := report.ParseKey(string(name))
		if err != nil {
			return nil, err
		}
		parsed = append(parsed, key)
	}
	return parsed, nil
}
