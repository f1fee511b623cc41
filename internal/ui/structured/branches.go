package structured

import (
	"github.com/hotlens/hotlens/internal/analysis/branches"
	"github.com/hotlens/hotlens/internal/analysis/listing"
	"github.com/hotlens/hotlens/internal/analysis/report"
	"github.com/hotlens/hotlens/internal/profile"
)

// Branch holds the fields of a row of `report -b`.
type Branch struct {
	DSOFrom     string  `json:"dso_from,omitempty"`
	DSOTo       string  `json:"dso_to,omitempty"`
	SymbolFrom  string  `json:"symbol_from,omitempty"`
	SymbolTo    string  `json:"symbol_to,omitempty"`
	SrcLineFrom string  `json:"srcline_from,omitempty"`
	SrcLineTo   string  `json:"srcline_to,omitempty"`
	AddrFrom    string  `json:"addr_from,omitempty"`
	AddrTo      string  `json:"addr_to,omitempty"`
	Block       string  `json:"block,omitempty"`
	Mispredict  *bool   `json:"mispredict,omitempty"`
	BlockCycles *uint16 `json:"block_cycles,omitempty"`

	// These two are absent where the processor does not record them.
	Mispredicted *uint64 `json:"mispredicted,omitempty"`
	Cycles       uint64  `json:"cycles,omitempty"`
}

func newBranch(row *report.Row, keys report.Keys) *Branch {
	text := func(key report.Key) string { return row.Tag(key).Text }
	out := &Branch{
		DSOFrom: text(report.DSOFrom), DSOTo: text(report.DSOTo),
		SymbolFrom: text(report.SymbolFrom), SymbolTo: text(report.SymbolTo),
		SrcLineFrom: text(report.LineFrom), SrcLineTo: text(report.LineTo),
		AddrFrom: text(report.AddressFrom), AddrTo: text(report.AddressTo),
		Block: text(report.Block), Cycles: row.Branch.Cycles,
	}
	if keys.Has(report.Mispredict) {
		mispredicted := row.Branch.Prediction == profile.Mispredicted
		out.Mispredict = &mispredicted
	}
	if keys.Has(report.BlockCycles) {
		out.BlockCycles = &row.Branch.BlockCycles
	}
	if row.Branch.Judged > 0 {
		out.Mispredicted = &row.Branch.Mispredicted
	}
	return out
}

// MeasuredBranch is what branch records say of an instruction.
type MeasuredBranch struct {
	Executed     uint64           `json:"executed,omitempty"`
	Taken        uint64           `json:"taken"`
	Mispredicted uint64           `json:"mispredicted"`
	Cycles       uint64           `json:"cycles,omitempty"`
	MeanCycles   float64          `json:"mean_cycles,omitempty"`
	IPC          float64          `json:"ipc,omitempty"`
	Targets      []MeasuredTarget `json:"targets,omitempty"`
}

// MeasuredTarget is a place that an indirect jump or call was seen to reach.
type MeasuredTarget struct {
	Address string `json:"address"`
	Sym     string `json:"sym"`
	DSO     string `json:"dso"`
	Taken   uint64 `json:"taken"`
}

func newMeasuredBranch(in *branches.Instruction) *MeasuredBranch {
	if in == nil {
		return nil
	}
	out := &MeasuredBranch{
		Executed: in.Executed, Taken: in.Taken, Mispredicted: in.Mispredicted,
		Cycles: in.Cycles, MeanCycles: hundredths(in.MeanCycles()), IPC: hundredths(in.IPC()),
	}
	for _, target := range in.Targets {
		out.Targets = append(out.Targets, MeasuredTarget{hexAddress(target.Address), target.Frame.Name(), target.Frame.Module.Name, target.Count})
	}
	return out
}

// LoopMeasures is what branch records and other events say of a loop.
type LoopMeasures struct {
	Iterations      float64            `json:"iterations,omitempty"`
	LeastIterations uint64             `json:"least_iterations,omitempty"`
	MeasuredCycles  float64            `json:"measured_cycles,omitempty"`
	MeasuredIPC     float64            `json:"measured_ipc,omitempty"`
	Figures         map[string]float64 `json:"figures,omitempty"`
}

func newLoopMeasures(l *listing.Loop) LoopMeasures {
	out := LoopMeasures{Figures: map[string]float64{}}
	for _, rate := range l.Rates {
		out.Figures[rate.Name] = rate.Value
	}
	if l.Measured == nil {
		return out
	}
	if iterations, known := l.Measured.Iterations(); known {
		out.Iterations = hundredths(iterations)
	} else {
		out.LeastIterations = l.Measured.LeastIterations()
	}
	if cycles, known := l.Measured.Cycles(); known {
		out.MeasuredCycles, out.MeasuredIPC = hundredths(cycles), hundredths(l.Measured.IPC())
	}
	return out
}
