package web

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/hotlens/hotlens/internal/analysis/layout"
	"github.com/hotlens/hotlens/internal/binary/module"
	"github.com/hotlens/hotlens/internal/datatype"
	"github.com/hotlens/hotlens/internal/query"
	"github.com/hotlens/hotlens/internal/ui/text"
)

type typesAnswer struct {
	Base     cost      `json:"base"`
	Rows     []typeRow `json:"rows"`
	WhyEmpty string    `json:"why_empty"`
	// Untyped is the cost of accesses whose type is not known.
	Untyped   cost     `json:"untyped"`
	MovesData bool     `json:"moves_data"`
	Warnings  []string `json:"warnings"`
}

type typeRow struct {
	ID        string `json:"id"`
	Name      string `json:"name"`
	DSO       string `json:"dso"`
	Size      int64  `json:"size"`
	Cost      cost   `json:"cost"`
	HasAdvice bool   `json:"has_advice"`
}

type layoutAnswer struct {
	typeRow
	Base      cost  `json:"base"`
	CacheLine int64 `json:"cache_line"`
	Unused    int64 `json:"unused"`
	// Members starts with the type itself, and has each member before those within it.
	Members   []member `json:"members"`
	Advice    []string `json:"advice"`
	Reordered []member `json:"reordered"` // as the advice would place them
}

type member struct {
	Path        string `json:"path"` // indexes joined by dots; empty for the type itself
	Depth       int    `json:"depth"`
	Name        string `json:"name"`
	Declaration string `json:"declaration"`
	Type        string `json:"type"` // its whole name, which the declaration may shorten
	Offset      int64  `json:"offset"`
	Size        int64  `json:"size"`
	Hole        int64  `json:"hole"` // before it
	Padding     int64  `json:"padding"`
	// IsStruct tells that its members lie side by side and fill it, unlike those of a union or an array.
	IsStruct bool        `json:"is_struct"`
	Cost     cost        `json:"cost"`
	Writes   cost        `json:"writes"`
	Sites    []touchSite `json:"sites"`
}

// touchSite is one instruction that touches a member.
type touchSite struct {
	Function frame  `json:"function"`
	Source   string `json:"source"` // the innermost source function
	File     string `json:"file"`
	Line     int    `json:"line"`
	Address  string `json:"address"`
	Cost     cost   `json:"cost"`
	Writes   bool   `json:"writes"`
	IsGuess  bool   `json:"is_guess"`
}

type knownType struct {
	module *module.Module
	*datatype.Type
}

// typeID names a type in addresses, in the same way in every run. Names alone are not unique.
func (s *Site) typeID(m *module.Module, t *datatype.Type) string {
	members := each(t.Members, func(m datatype.Member) string { return m.TypeName + m.Name })
	stem := fmt.Sprintf("%d-%s", m.ID, hashed(t.Name, t.Size, members))
	// Types that differ only deep within get their ids in the order that they are met.
	for id := stem; ; id += "_" {
		if known, _ := s.typeIDs.LoadOrStore(id, knownType{m, t}); known == (knownType{m, t}) {
			return id
		}
	}
}

var errUnknownType = requestError{errors.New("the address names no type or member of this recording; choose one from the list")}

func (s *Site) findType(r *request, id string) (knownType, error) {
	if _, ok := s.typeIDs.Load(id); !ok {
		// An address from an earlier run can arrive before the list was asked for.
		if _, err := s.types(r); err != nil {
			return knownType{}, err
		}
	}
	if known, ok := s.typeIDs.Load(id); ok {
		return known.(knownType), nil
	}
	return knownType{}, errUnknownType
}

func pathText(path []datatype.Step) string {
	return strings.Join(each(path, func(step datatype.Step) string { return strconv.Itoa(step.Index) }), ".")
}

// narrowToData keeps only the samples that touched the type and member that a request names, if it names any.
func (s *Site) narrowToData(r *request) error {
	if !r.Has("data") {
		return nil
	}
	known, err := s.findType(r, r.Get("data"))
	if err != nil {
		return err
	}
	data, within := &query.DataFilter{Type: known.Type}, known.Type
	for _, part := range r.parts("member") {
		for within != nil && within.Kind == datatype.KindArray {
			within = within.Elem
		}
		index, err := strconv.Atoi(part)
		if err != nil || within == nil || index < 0 || index >= len(within.Members) {
			return errUnknownType
		}
		data.Path, within = append(data.Path, datatype.Step{In: within, Index: index}), within.Members[index].Type
	}
	r.filter.Data = data
	return nil
}

func nameOfData(data *query.DataFilter) string {
	if data == nil {
		return ""
	}
	name := query.ShortTypeName(data.Type.Name)
	for _, step := range data.Path {
		if member := step.Member(); member.Name != "" {
			name += "." + member.Name
		}
	}
	return name
}

func (s *Site) types(r *request) (any, error) {
	result, warnings, err := s.recording.SampledTypes(r.ctx, r.filter)
	if err != nil {
		return nil, err
	}
	return typesAnswer{costOf(result.Event.Total), each(result.Types, s.newTypeRow), result.WhyEmpty, costOf(result.Stats.Bad.Cost), result.MovesData, orEmpty(warnings)}, nil
}

func (s *Site) newTypeRow(t *layout.Type) typeRow {
	return typeRow{s.typeID(t.Module, t.Type), t.TypeName, t.Module.Name, t.Size, costOf(t.Cost), t.Advice.Reorder != nil || len(t.Advice.Sharing) > 0}
}

func (s *Site) layout(r *request) (any, error) {
	known, err := s.findType(r, r.Get("type"))
	if err != nil {
		return nil, err
	}
	isWanted := func(t *layout.Type) bool { return t.Type == known.Type && t.Module == known.module }
	result, _, err := s.recording.SampledTypes(r.ctx, r.filter)
	if err == nil && !slices.ContainsFunc(result.Types, isWanted) {
		result, _, err = s.recording.Types(r.ctx, r.filter, layout.Options{Type: known.Type, Module: known.module})
	}
	if err != nil {
		return nil, err
	}
	t := result.Types[slices.IndexFunc(result.Types, isWanted)]
	answer := layoutAnswer{
		typeRow: s.newTypeRow(t), Base: costOf(result.Event.Total), CacheLine: result.CacheLine, Unused: t.Unused(),
		Advice: each(t.Advice.Sharing, text.SharingAdvice), Reordered: []member{},
	}
	t.Walk(func(m *layout.Member, depth int) bool {
		answer.Members = append(answer.Members, s.newMember(m, depth))
		return true
	})
	if reorder := t.Advice.Reorder; reorder != nil {
		answer.Advice = append(answer.Advice, text.ReorderAdvice(t))
		for _, placed := range reorder.Members {
			if at := slices.IndexFunc(t.Members, func(m *layout.Member) bool { return m.Name == placed.Name && m.Type == placed.Type }); at >= 0 {
				moved := s.newMember(t.Members[at], 1)
				moved.Offset, moved.Sites = placed.Offset, nil
				answer.Reordered = append(answer.Reordered, moved)
			}
		}
	}
	return answer, nil
}

func (s *Site) newMember(m *layout.Member, depth int) member {
	out := member{
		Path: pathText(m.Path), Depth: depth, Name: m.Field, Declaration: text.Declaration(&m.Member), Type: m.TypeName, Offset: m.Offset, Size: m.Size,
		Hole: m.Hole, Padding: m.Padding, IsStruct: m.Type != nil && m.Type.Kind == datatype.KindStruct && len(m.Members) > 0,
		Cost: costOf(m.Cost), Writes: costOf(m.Writes), Sites: []touchSite{},
	}
	for _, site := range m.Sites {
		for _, in := range site.Instructions {
			out.Sites = append(out.Sites, touchSite{
				s.frames.describe(site.Function), nameOf(site.Source), site.File, site.Line, addressText(in.Address),
				costOf(in.Cost), in.Access.Write, in.Access.Evidence == datatype.EvidenceInferred,
			})
		}
	}
	return out
}
