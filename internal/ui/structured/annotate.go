package structured

import (
	"encoding/hex"
	"fmt"
	"io"
	"slices"

	"github.com/hotlens/hotlens/internal/analysis/listing"
	"github.com/hotlens/hotlens/internal/query"
)

// ListingHead is the part of the document of `hotlens annotate` that comes before its functions.
type ListingHead struct {
	Version int    `json:"version"`
	Event   string `json:"event"`
	Self
	Skid     bool   `json:"skid_corrected,omitempty"`
	Model    string `json:"cpu_model,omitempty"`
	Fallback string `json:"cpu_model_fallback,omitempty"`
}

// Function is an entry of `hotlens annotate`.
type Function struct {
	Name       string   `json:"name"`
	DSO        string   `json:"dso"`
	BuildID    string   `json:"build_id,omitempty"`
	Address    string   `json:"address"`
	Inlined    bool     `json:"inlined,omitempty"`
	FoldedWith []string `json:"folded_with,omitempty"`
	Costs
	Instructions []Instruction `json:"instructions"`
	Lines        []Line        `json:"lines,omitempty"`
	Copies       []Copy        `json:"copies,omitempty"`
	Loops        []Loop        `json:"loops,omitempty"`
}

// Instruction is one instruction of a function.
type Instruction struct {
	Address string `json:"address"`
	Size    int    `json:"size"`
	Bytes   string `json:"bytes,omitempty"`
	Text    string `json:"text"`
	Costs
	Blame
	*Timing
	Branch  *MeasuredBranch `json:"branch,omitempty"`
	Loop    string          `json:"loop,omitempty"`
	Skipped int             `json:"skipped_before,omitempty"`
	Label   string          `json:"label,omitempty"`
	Part    string          `json:"part,omitempty"`
	Copy    int             `json:"copy,omitempty"`
	Frames  []Frame         `json:"frames,omitempty"`
	Target  *Target         `json:"target,omitempty"`
	Jump    string          `json:"jump,omitempty"`
	Callees []Callee        `json:"callees,omitempty"`
	Data    *Data           `json:"data,omitempty"`
}

// Frame is one function of an inline chain.
type Frame struct {
	Func string `json:"func"`
	File string `json:"file,omitempty"`
	Line int    `json:"line"`
}

// Target is where a call or a jump leads.
type Target struct {
	Address string  `json:"address,omitempty"`
	Sym     string  `json:"sym,omitempty"`
	DSO     string  `json:"dso,omitempty"`
	Through *Target `json:"leads_to,omitempty"`
}

// Callee is a function that a call was seen to reach.
type Callee struct {
	Sym string `json:"sym"`
	DSO string `json:"dso"`
	Self
}

// Line is a source line of a function.
type Line struct {
	File string `json:"file"`
	Line int    `json:"line"`
	Costs
	InlinedSamples uint64 `json:"inlined_samples"`
	InlinedPeriod  uint64 `json:"inlined_period"`
	Blame
	BlamedInlinedSamples uint64 `json:"blamed_inlined_samples"`
}

// Copy is a call site of an inlined function.
type Copy struct {
	Copy int    `json:"copy"`
	Sym  string `json:"sym"`
	File string `json:"file,omitempty"`
	Line int    `json:"line"`
	Costs
}

// Detail asks for the fields that are left out by default.
type Detail struct{ Bytes, Explanations bool }

// WriteListing streams the document of `hotlens annotate`, and returns the
// warnings that arose on the way. Those are why its warnings come last.
func WriteListing(w io.Writer, l *listing.Listing, warnings []string, detail Detail) ([]string, error) {
	head := appendJSON(nil, ListingHead{Version, l.Events[0].Name, Self(l.Events[0].Total), l.MovesData, l.Model.Name, l.Model.Fallback})
	if _, err := fmt.Fprintf(w, `%s,"functions":[`, head[:len(head)-1]); err != nil {
		return nil, err
	}
	first := true
	later, err := l.Each(func(dst []byte, function *listing.Function) []byte {
		return appendJSON(append(dst, ','), NewFunction(function, detail))
	}, func(drawn []byte) error {
		if first {
			drawn, first = drawn[1:], false
		}
		_, err := w.Write(drawn)
		return err
	})
	if err == nil {
		_, err = fmt.Fprintf(w, "],\"warnings\":%s}\n", appendJSON(nil, orEmpty(slices.Concat(warnings, later))))
	}
	return later, err
}

// NewFunction converts a function, with the costs of its first event.
func NewFunction(f *listing.Function, detail Detail) Function {
	out := Function{
		Name: f.Frame.Name(), DSO: f.Frame.Module.Name, BuildID: f.Frame.Module.HexBuildID(), Address: hexAddress(f.Address), FoldedWith: f.Frame.FoldedNames(),
		Inlined: f.Frame.Kind == query.Source, Costs: costs(f.Self.At(0), f.Children.At(0)), Instructions: make([]Instruction, len(f.Instructions)),
	}
	for i := range f.Instructions {
		out.Instructions[i] = newInstruction(&f.Instructions[i], detail)
	}
	for _, line := range f.Lines {
		inlined := line.Inlined.At(0)
		out.Lines = append(out.Lines, Line{
			line.File, line.Number, costs(line.Self.At(0), line.Children.At(0)), inlined.Samples, inlined.Period,
			blame(line.Blamed), line.BlamedInlined.At(0).Samples,
		})
	}
	for _, l := range f.Loops {
		out.Loops = append(out.Loops, newLoop(l))
	}
	for _, c := range f.Copies {
		out.Copies = append(out.Copies, Copy{c.Number, c.Host.Name(), c.File, c.Line, costs(c.Self.At(0), c.Children.At(0))})
	}
	return out
}

func newInstruction(in *listing.Instruction, detail Detail) Instruction {
	out := Instruction{
		Address: hexAddress(in.Address), Size: len(in.Bytes), Text: in.Text, Costs: costs(in.Self.At(0), in.Children.At(0)), Jump: optionalAddress(in.Jump),
		Blame: blame(in.Blamed),
	}
	if in.Loop != nil {
		out.Loop = hexAddress(in.Loop.Address)
	}
	if detail.Bytes {
		out.Bytes = hex.EncodeToString(in.Bytes)
	}
	for _, frame := range in.Frames {
		out.Frames = append(out.Frames, Frame{frame.Function.Name(), frame.Line.File, frame.Line.Number})
	}
	if in.Notes == nil {
		return out
	}
	switch {
	case in.Starts == nil:
	case in.Starts.Kind == query.Label:
		out.Label = in.Starts.Name()
	default:
		out.Part = in.Starts.Name()
	}
	out.Skipped = in.Skipped
	out.Branch = newMeasuredBranch(in.Branch)
	if in.Timing != nil {
		out.Timing = &Timing{in.Timing.Latency, hundredths(in.Timing.Throughput)}
	}
	if in.Copy != nil {
		out.Copy = in.Copy.Number
	}
	out.Target, out.Data = newTarget(in.Target), newData(in.Data, detail.Explanations)
	for _, callee := range in.Callees {
		out.Callees = append(out.Callees, Callee{callee.Frame.Name(), callee.Frame.Module.Name, Self(callee.Cost.At(0))})
	}
	return out
}

func newTarget(t *listing.Target) *Target {
	if t == nil {
		return nil
	}
	out := &Target{Address: optionalAddress(t.Address), Sym: t.Name, Through: newTarget(t.Through)}
	if t.Module != nil {
		out.DSO = t.Module.Name
	}
	return out
}
