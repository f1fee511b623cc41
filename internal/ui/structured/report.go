package structured

import (
	"github.com/hotlens/hotlens/internal/analysis/calltree"
	"github.com/hotlens/hotlens/internal/analysis/report"
	"github.com/hotlens/hotlens/internal/profile"
	"github.com/hotlens/hotlens/internal/query"
)

// Report is the document of `hotlens report`.
type Report struct {
	Envelope
	Events []ReportEvent `json:"events"`
}

// ReportEvent is the rows of one event.
type ReportEvent struct {
	Name string       `json:"name"`
	Unit profile.Unit `json:"unit,omitempty"`
	Self
	Skid bool  `json:"skid_corrected,omitempty"`
	Rows []Row `json:"rows"`
}

// Row has a field for each sort key.
type Row struct {
	Comm       *string  `json:"comm,omitempty"`
	PID        *int32   `json:"pid,omitempty"`
	TID        *int32   `json:"tid,omitempty"`
	TGID       *int32   `json:"tgid,omitempty"`
	CPU        *int16   `json:"cpu,omitempty"`
	DSO        string   `json:"dso,omitempty"`
	Sym        string   `json:"sym,omitempty"`
	Address    string   `json:"address,omitempty"`
	Inlined    bool     `json:"inlined,omitempty"`
	Unnamed    bool     `json:"unnamed,omitempty"`
	FoldedWith []string `json:"folded_with,omitempty"`
	SymOff     string   `json:"symoff,omitempty"`
	SymbolSize *uint64  `json:"symbol_size,omitempty"`
	Func       string   `json:"func,omitempty"`
	SrcLine    string   `json:"srcline,omitempty"`
	SrcFile    string   `json:"srcfile,omitempty"`
	File       string   `json:"file,omitempty"`
	Line       int      `json:"line,omitempty"`
	Type       string   `json:"type,omitempty"`
	TypeOff    string   `json:"typeoff,omitempty"`
	TypeCln    string   `json:"typecln,omitempty"`
	Field      string   `json:"field,omitempty"`
	Offset     *int64   `json:"offset,omitempty"`
	*Tags
	*Branch
	Costs
	Figures map[string]float64 `json:"figures,omitempty"`
	Inference
	SpentIn []Spent     `json:"spent_in,omitempty"`
	Graph   []GraphNode `json:"graph,omitempty"`
}

// Spent is a part of a row's self cost that lay in a function which a filter hides.
type Spent struct {
	Sym     string `json:"sym"`
	DSO     string `json:"dso"`
	Inlined bool   `json:"inlined,omitempty"`
	Self
}

// GraphNode is a frame of a row's call graph.
type GraphNode struct {
	Sym     string `json:"sym"`
	DSO     string `json:"dso"`
	Inlined bool   `json:"inlined,omitempty"`
	Point   string `json:"point,omitempty"`
	Self
	Inference
	Next []GraphNode `json:"next,omitempty"`
}

// importedUnit gives the unit where the event's name does not tell it, as those of perf do.
func importedUnit(event *profile.Event) profile.Unit {
	if event.IsImported() {
		return event.Unit
	}
	return ""
}

func figuresOf(table *report.Table, row *report.Row) (figures map[string]float64) {
	for i, figure := range table.Figures {
		if value, known := row.Figure(i); known {
			if figures == nil {
				figures = map[string]float64{}
			}
			figures[figure.Name] = value
		}
	}
	return figures
}

// NewRow converts a row, with the costs of its first event.
func NewRow(row *report.Row, keys report.Keys) Row {
	out := Row{File: row.File, Line: row.Line, Costs: costs(row.Self[0], row.Children[0])}
	for _, key := range keys {
		switch key {
		case report.Comm:
			out.Comm = &row.Comm
		case report.Thread:
			out.PID, out.Comm = &row.TID, &row.Comm
		case report.ThreadByTID:
			out.TID, out.Comm = &row.TID, &row.Comm
		case report.Process:
			out.TGID = &row.PID
		case report.CPU:
			out.CPU = &row.CPU
		case report.DSO:
			out.DSO = row.DSO
		case report.Symbol:
			out.Sym, out.Inlined, out.Unnamed = row.Value(key), row.Symbol.Kind == query.Source, row.Symbol.Kind == query.Unnamed
			out.FoldedWith = row.Symbol.FoldedNames()
			if !out.Inlined && !row.Symbol.IsStandIn() {
				out.Address = hexAddress(row.Symbol.Address)
			}
		case report.SymbolOffset:
			out.SymOff, out.Inlined = row.Value(key), row.Symbol.Kind == query.Source
		case report.SymbolSize:
			out.SymbolSize = &row.Size
		case report.Function:
			out.Func = row.Value(key)
		case report.SourceLine:
			out.SrcLine = row.Value(key)
		case report.SourceFile:
			out.SrcFile = row.Value(key)
		case report.Type:
			out.Type = row.TypeName
		case report.TypeOffset:
			if out.TypeOff = row.Value(key); row.Type != nil {
				out.Offset = &row.DataOffset
			}
		case report.TypeCacheLine:
			out.TypeCln = row.Value(key)
		case report.Field:
			out.Type, out.Field = row.TypeName, row.Value(key)
		}
	}
	if len(row.Tags) > 0 {
		out.Tags = newTags(row.Tags)
	}
	if row.Branch != nil {
		out.Branch = newBranch(row, keys)
	}
	for _, spent := range row.Spent {
		out.SpentIn = append(out.SpentIn, Spent{spent.In.Name(), spent.In.Module.Name, spent.In.Kind == query.Source, Self(spent.Cost)})
	}
	out.Inference = inferenceOf(row.Inferred)
	return out
}

// Inference marks a frame that some stacks lacked, and that was restored from the code.
type Inference struct {
	Inferred        bool   `json:"inferred,omitempty"`
	InferredSamples uint64 `json:"inferred_samples,omitempty"`
}

func inferenceOf(cost profile.Cost) Inference { return Inference{!cost.IsZero(), cost.Samples} }

func graphBelow(parent *calltree.Node) []GraphNode {
	var nodes []GraphNode
	for _, node := range parent.Children {
		nodes = append(nodes, GraphNode{node.Frame.Name(), node.Frame.Module.Name, node.Frame.Kind == query.Source, node.Frame.Point, Self(node.Total), inferenceOf(node.Inferred), graphBelow(node)})
	}
	return nodes
}
