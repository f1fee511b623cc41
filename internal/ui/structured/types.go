package structured

import (
	"github.com/hotlens/hotlens/internal/analysis/layout"
	"github.com/hotlens/hotlens/internal/analysis/listing"
	"github.com/hotlens/hotlens/internal/datatype"
	"github.com/hotlens/hotlens/internal/query"
)

// Data is what an instruction accesses.
type Data struct {
	Type     string          `json:"type,omitempty"`
	Offset   *int64          `json:"offset,omitempty"`
	Field    string          `json:"field,omitempty"`
	Evidence string          `json:"evidence,omitempty"`
	Reason   datatype.Reason `json:"reason,omitempty"`
	Access   string          `json:"access"`
	Self
	Guessed     bool   `json:"skid_inferred,omitempty"`
	Explanation string `json:"explanation,omitempty"`
}

func newData(d *listing.Data, explain bool) *Data {
	if d == nil {
		return nil
	}
	out := &Data{Access: "read", Self: Self(d.Cost.At(0)), Guessed: d.Guessed}
	if d.Write && d.Read {
		out.Access = "update"
	} else if d.Write {
		out.Access = "write"
	}
	switch d.Outcome {
	case datatype.Unresolved:
		out.Reason = d.Reason
	case datatype.Typed:
		out.Type, out.Offset, out.Field, out.Evidence = d.Type.Name, &d.Offset, d.Field, d.Evidence.String()
	default:
		out.Type = query.TypeName(d.Access)
	}
	if explain {
		out.Explanation = d.Explanation()
	}
	return out
}

// Types is the document of `hotlens annotate --data-type`.
type Types struct {
	Envelope
	Event string `json:"event"`
	Self
	Skid      bool   `json:"skid_corrected,omitempty"`
	CacheLine int64  `json:"cache_line_size"`
	Types     []Type `json:"types"`
	Stats     Stats  `json:"stats"`
}

// Type is a data type and its cost.
type Type struct {
	Name string `json:"name"`
	DSO  string `json:"dso"`
	Size int64  `json:"size"`
	Contents
	Advice []Advice `json:"advice,omitempty"`
}

// Contents is what a type and a member have in common.
type Contents struct {
	Usage
	Padding int64    `json:"padding,omitempty"`
	Sites   []Site   `json:"sites,omitempty"`
	Members []Member `json:"members,omitempty"`
}

// Member is a part of a type.
type Member struct {
	Placement
	Field     string `json:"field,omitempty"`
	Role      string `json:"role,omitempty"`
	CacheLine int64  `json:"cache_line"`
	Hole      int64  `json:"hole_before,omitempty"`
	Contents
}

// Placement is a member's declaration and position.
type Placement struct {
	Name      string `json:"name"`
	Type      string `json:"type"`
	Offset    int64  `json:"offset"`
	Size      int64  `json:"size"`
	BitOffset *int64 `json:"bit_offset,omitempty"`
	BitSize   int64  `json:"bit_size,omitempty"`
}

// Usage is the cost of some accesses.
type Usage struct {
	Self
	ReadSamples  uint64          `json:"read_samples"`
	ReadPeriod   uint64          `json:"read_period"`
	WriteSamples uint64          `json:"write_samples"`
	WritePeriod  uint64          `json:"write_period"`
	MeanLatency  float64         `json:"mean_latency,omitempty"`
	Levels       map[string]Self `json:"cost_by_level,omitempty"`
}

// Site is a source line that touches a member.
type Site struct {
	Sym  string `json:"sym"`
	Func string `json:"func"`
	File string `json:"file,omitempty"`
	Line int    `json:"line,omitempty"`
	Usage
	Instructions []SiteInstruction `json:"instructions"`
}

// SiteInstruction is one access of a site.
type SiteInstruction struct {
	Address  string `json:"address"`
	Evidence string `json:"evidence"`
	Self
	Explanation string `json:"explanation,omitempty"`
}

// Advice is one suggestion: of kind reorder or false_sharing.
type Advice struct {
	Kind   string   `json:"kind"`
	Fields []string `json:"fields"`

	Sym         string      `json:"sym,omitempty"`
	LinesBefore int         `json:"cache_lines_before,omitempty"`
	LinesAfter  int         `json:"cache_lines_after,omitempty"`
	SizeBefore  int64       `json:"size_before,omitempty"`
	SizeAfter   int64       `json:"size_after,omitempty"`
	Order       []Placement `json:"order,omitempty"`

	Observed       bool               `json:"observed,omitempty"`
	BetweenObjects bool               `json:"between_objects,omitempty"`
	CacheLine      *int64             `json:"cache_line,omitempty"`
	Writers        map[string][]int32 `json:"writers,omitempty"`
}

// Stats say how well accesses could be typed.
type Stats struct {
	Total int `json:"total"`
	Tallies
	ByReason        map[string]int     `json:"by_reason"`
	ByReasonCost    map[string]Self    `json:"cost_by_reason"`
	ByMnemonic      map[string]Tallies `json:"by_mnemonic"`
	NoAccessSamples uint64             `json:"no_access_samples"`
	NoAccessPeriod  uint64             `json:"no_access_period"`
}

// Tallies count distinct accesses, and their cost.
type Tallies struct {
	OK         int    `json:"ok"`
	Bad        int    `json:"bad"`
	OKSamples  uint64 `json:"ok_samples"`
	OKPeriod   uint64 `json:"ok_period"`
	BadSamples uint64 `json:"bad_samples"`
	BadPeriod  uint64 `json:"bad_period"`
}

// NewTypes converts layouts.
func NewTypes(r *layout.Result, warnings []string, explain bool) Types {
	out := Types{
		Envelope: NewEnvelope(warnings), Event: r.Event.Name, Self: Self(r.Event.Total), Skid: r.MovesData, CacheLine: r.CacheLine,
		Types: make([]Type, len(r.Types)), Stats: newStats(&r.Stats),
	}
	for i, t := range r.Types {
		out.Types[i] = Type{t.TypeName, t.Module.Name, t.Size, newContents(&t.Member, r.CacheLine, explain), newAdvice(t.Advice)}
	}
	return out
}

func newContents(m *layout.Member, cacheLine int64, explain bool) Contents {
	out := Contents{Usage: newUsage(&m.Usage), Padding: m.Padding}
	for _, site := range m.Sites {
		converted := Site{Sym: site.Function.Name(), Func: site.Source.Name(), File: site.File, Line: site.Line, Usage: newUsage(&site.Usage)}
		for _, in := range site.Instructions {
			instruction := SiteInstruction{Address: hexAddress(in.Address), Evidence: in.Access.Evidence.String(), Self: Self(in.Cost)}
			if explain {
				instruction.Explanation = in.Access.Explanation()
			}
			converted.Instructions = append(converted.Instructions, instruction)
		}
		out.Sites = append(out.Sites, converted)
	}
	for _, child := range m.Members {
		role := [...]string{datatype.RoleAnonymous: "anonymous", datatype.RoleBase: "base", datatype.RoleVtablePointer: "vtable_pointer",
			datatype.RoleVariant: "variant", datatype.RoleDiscriminant: "discriminant"}[child.Role]
		out.Members = append(out.Members, Member{newPlacement(child.Member), child.Field, role, child.Offset / cacheLine, child.Hole, newContents(child, cacheLine, explain)})
	}
	return out
}

func newPlacement(m datatype.Member) Placement {
	out := Placement{Name: m.Name, Type: m.TypeName, Offset: m.Offset, Size: m.Size, BitSize: m.BitSize}
	if m.BitSize > 0 {
		out.BitOffset = &m.BitOffset
	}
	return out
}

func newUsage(u *layout.Usage) Usage {
	out := Usage{Self: Self(u.Cost), ReadSamples: u.Reads.Samples, ReadPeriod: u.Reads.Period, WriteSamples: u.Writes.Samples, WritePeriod: u.Writes.Period}
	out.MeanLatency, _ = u.MeanLatency()
	for _, level := range u.Levels() {
		if out.Levels == nil {
			out.Levels = map[string]Self{}
		}
		out.Levels[level.Name] = Self(level.Cost)
	}
	return out
}

func newAdvice(advice layout.Advice) []Advice {
	var out []Advice
	if r := advice.Reorder; r != nil {
		out = append(out, Advice{
			Kind: "reorder", Fields: r.Fields, Sym: r.Function.Name(), LinesBefore: r.LinesBefore, LinesAfter: r.LinesAfter, SizeBefore: r.SizeBefore, SizeAfter: r.SizeAfter,
		})
		for _, member := range r.Members {
			out[0].Order = append(out[0].Order, newPlacement(member.Member))
		}
	}
	for _, sharing := range advice.Sharing {
		entry := Advice{Kind: "false_sharing", CacheLine: &sharing.CacheLine, Writers: map[string][]int32{}}
		entry.Observed, entry.BetweenObjects = sharing.IsObserved, sharing.IsBetweenObjects
		for _, field := range sharing.Fields {
			entry.Fields, entry.Writers[field.Field] = append(entry.Fields, field.Field), field.Threads
		}
		out = append(out, entry)
	}
	return out
}

func newTallies(ok, bad layout.Tally) Tallies {
	return Tallies{ok.Accesses, bad.Accesses, ok.Cost.Samples, ok.Cost.Period, bad.Cost.Samples, bad.Cost.Period}
}

func newStats(s *layout.Stats) Stats {
	out := Stats{
		Total: s.Total().Accesses, Tallies: newTallies(s.OK, s.Bad), NoAccessSamples: s.NoAccess.Samples, NoAccessPeriod: s.NoAccess.Period,
		ByReason: map[string]int{}, ByReasonCost: map[string]Self{}, ByMnemonic: map[string]Tallies{},
	}
	for _, row := range s.ByReason {
		out.ByReason[row.Name], out.ByReasonCost[row.Name] = row.Bad.Accesses, Self(row.Bad.Cost)
	}
	for _, row := range s.ByMnemonic {
		out.ByMnemonic[row.Name] = newTallies(row.OK, row.Bad)
	}
	return out
}
