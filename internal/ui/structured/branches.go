package structured

import (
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
