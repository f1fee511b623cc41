package structured

import (
	"github.com/hotlens/hotlens/internal/analysis/explain"
)

// Explanation is the document of `explain`.
type Explanation struct {
	Envelope
	Event string `json:"event"`
	// Self is the base of percentages, and Examined the part that filters and a symbol keep.
	Self
	Examined Self    `json:"examined"`
	Findings []Cause `json:"findings"`
	// RestPercent is the share that is in no finding, if that is a quarter or more of what is examined.
	RestPercent float64 `json:"rest_percent,omitempty"`
}

// Cause is one finding. Its function, file and line are those of its first site.
type Cause struct {
	Kind  explain.Kind `json:"kind"`
	Title string       `json:"title"`
	CauseSite
	Evidence string      `json:"evidence"`
	Advice   string      `json:"advice"`
	Command  string      `json:"command"`
	Sites    []CauseSite `json:"sites"`
	Callers  []CauseSite `json:"callers"`
}

// CauseSite is a cost at a line of the user's own code.
type CauseSite struct {
	Percent float64 `json:"percent"`
	Self
	Function string `json:"func,omitempty"`
	DSO      string `json:"dso,omitempty"`
	Address  string `json:"address,omitempty"`
	File     string `json:"file,omitempty"`
	Line     int    `json:"line,omitempty"`
	Source   string `json:"source,omitempty"`
}

// NewExplanation converts an explanation. spell makes a command line of a finding's arguments.
func NewExplanation(e *explain.Explanation, warnings []string, spell func(arguments []string) string) Explanation {
	document := Explanation{Envelope: NewEnvelope(warnings), Event: e.Event.Name, Self: Self(e.Total), Examined: Self(e.Examined), Findings: []Cause{}, RestPercent: e.Rest}
	for _, f := range e.Findings {
		cause := Cause{
			Kind: f.Kind, Title: f.Title, Evidence: f.Evidence, Advice: f.Advice, Command: spell(f.Command),
			Sites: newSites(f.Sites), Callers: newSites(f.Callers),
		}
		if len(cause.Sites) > 0 {
			cause.CauseSite = cause.Sites[0]
		}
		cause.Percent, cause.Self = f.Percent, Self(f.Cost)
		document.Findings = append(document.Findings, cause)
	}
	return document
}

func newSites(sites []explain.Site) []CauseSite {
	converted := []CauseSite{}
	for _, s := range sites {
		converted = append(converted, CauseSite{
			Percent: s.Percent, Self: Self(s.Cost), Function: s.Function.Name(), DSO: s.Function.Module.Name,
			Address: optionalAddress(s.Spot.Address), File: s.File, Line: s.Line, Source: s.Text,
		})
	}
	return converted
}
