package web

import (
	"slices"

	"github.com/hotlens/hotlens/internal/analysis/explain"
	"github.com/hotlens/hotlens/internal/ui/plain"
	"github.com/hotlens/hotlens/internal/ui/text"
)

type findingsAnswer struct {
	// Causes leaves out hot code with no known cause, which the list of functions shows.
	Causes []cause  `json:"causes"`
	Limits []string `json:"limits"`
}

type cause struct {
	Kind     explain.Kind `json:"kind"`
	Title    string       `json:"title"`
	Percent  float64      `json:"percent"`
	Evidence string       `json:"evidence"`
	Advice   string       `json:"advice"`
	Lines    []causeLine  `json:"lines"`
	Callers  []causeLine  `json:"callers"` // of the first line's function
	Field    *access      `json:"field,omitempty"`
}

type causeLine struct {
	Name    string  `json:"name"`
	Number  int     `json:"number"`
	Text    string  `json:"text"`
	Percent float64 `json:"percent"`
	// Function and Address are absent if the code cannot be listed.
	Function string `json:"fn,omitempty"`
	Address  string `json:"at,omitempty"`
}

func (s *Site) findings(r *request) (any, error) {
	result, _, err := s.recording.Explain(r.ctx, r.filter, explain.Options{})
	if err != nil {
		return nil, err
	}
	answer := findingsAnswer{Causes: []cause{}, Limits: each(result.Limits, plain.String)}
	if result.Rest > 0 {
		answer.Limits = append(answer.Limits, text.RestText(result))
	}
	for _, f := range result.Findings {
		if f.HasRemedy() {
			answer.Causes = append(answer.Causes, s.newCause(&f))
		}
	}
	return answer, nil
}

func (s *Site) newCause(f *explain.Finding) cause {
	c := cause{
		Kind: f.Kind, Title: f.Title, Percent: f.Percent, Evidence: plain.String(f.Evidence), Advice: plain.String(f.Advice),
		Lines: each(f.Sites, newCauseLine), Callers: each(f.Callers, newCauseLine),
	}
	if field := f.Field; field != nil {
		c.Field = &access{Type: field.Type.Name, TypeID: s.typeID(field.Module, field.Type), Field: field.Field, Member: pathText(field.Path)}
	}
	return c
}

func newCauseLine(site explain.Site) causeLine {
	line := causeLine{Name: plain.String(text.SiteName(&site)), Number: site.Line, Text: plain.String(site.Text), Percent: site.Percent}
	if site.Host != nil {
		line.Function, line.Address = idOf(site.Host), addressText(site.Spot.Address)
	}
	return line
}

// leads returns the ids of all that the findings lead to. Lines that wait are left out, since they are listed under another event.
func (a findingsAnswer) leads() (functions, types []string) {
	for _, c := range a.Causes {
		for _, line := range slices.Concat(c.Lines, c.Callers) {
			if line.Function != "" && c.Kind != explain.Waiting {
				functions = append(functions, line.Function)
			}
		}
		if c.Field != nil {
			types = append(types, c.Field.TypeID)
		}
	}
	return functions, types
}
