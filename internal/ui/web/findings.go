package web

import (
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
	Title    string      `json:"title"`
	Percent  float64     `json:"percent"`
	Evidence string      `json:"evidence"`
	Advice   string      `json:"advice"`
	Lines    []causeLine `json:"lines"`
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
	for _, f := range result.Findings {
		if f.HasRemedy() {
			answer.Causes = append(answer.Causes, cause{f.Title, f.Percent, plain.String(f.Evidence), plain.String(f.Advice), each(f.Sites, newCauseLine)})
		}
	}
	return answer, nil
}

func newCauseLine(site explain.Site) causeLine {
	line := causeLine{Name: plain.String(text.SiteName(&site)), Number: site.Line, Text: plain.String(site.Text), Percent: site.Percent}
	if site.Host != nil {
		line.Function, line.Address = idOf(site.Host), addressText(site.Spot.Address)
	}
	return line
}

// functions returns the ids of all that the findings lead to.
func (a findingsAnswer) functions() (ids []string) {
	for _, c := range a.Causes {
		for _, line := range c.Lines {
			if line.Function != "" {
				ids = append(ids, line.Function)
			}
		}
	}
	return ids
}
