package web

import (
	"math"
	"strconv"

	"github.com/hotlens/hotlens/internal/analysis/listing"
	"github.com/hotlens/hotlens/internal/analysis/report"
	"github.com/hotlens/hotlens/internal/base/addr"
	"github.com/hotlens/hotlens/internal/explorer"
	"github.com/hotlens/hotlens/internal/query"
	"github.com/hotlens/hotlens/internal/ui/text"
)

type codeAnswer struct {
	frame
	Base   cost `json:"base"`
	Self   cost `json:"self"`
	Total  cost `json:"total"`
	Blamed cost `json:"blamed"`
	// Own is the self cost that a list of functions shows. DataBase is what the cost of an access is a share of.
	Own      cost `json:"own"`
	DataBase cost `json:"data_base"`
	// Parts is the function and its labels and cold parts, as a list of functions has them. It is empty if there are no such.
	Parts []functionRow `json:"parts"`
	// Blame says what blamed cost is. It is empty if all samples are precise.
	Blame        string             `json:"blame"`
	Model        string             `json:"model"`   // what the cycles are estimates for
	Loops        []codeLoop         `json:"loops"`   // those with samples
	Hottest      []int              `json:"hottest"` // instructions, by blamed cost with that of calls
	Focus        int                `json:"focus"`   // the instruction to open at
	Instructions packedInstructions `json:"instructions"`
	Scopes       []scope            `json:"scopes"`
	Sites        []site             `json:"sites"`
	Frames       []frame            `json:"frames"` // of the scopes
	Files        []file             `json:"files"`
	Copies       []inlinedCopy      `json:"copies"`
	// OmittedCopies counts the cheaper ones, which are listed only on request.
	OmittedCopies int `json:"omitted_copies"`
	// Called is the machine code of an inlined function that also has some.
	Called   []frame  `json:"called"`
	Warnings []string `json:"warnings"`
}

type codeLoop struct {
	Address string `json:"address"`
	Depth   int    `json:"depth"`
	File    string `json:"file,omitempty"`
	Line    int    `json:"line,omitempty"`
	Self    cost   `json:"self"`
	Total   cost   `json:"total"`
	IsHot   bool   `json:"is_hot,omitempty"`
	Speed   string `json:"speed"`
	Body    string `json:"body"`
}

type inlinedCopy struct {
	Number int    `json:"number"`
	Host   frame  `json:"host"`
	File   string `json:"file"`
	Line   int    `json:"line"`
	Self   cost   `json:"self"`
	Total  cost   `json:"total"`
}

// usualCopies of an inlined function are listed at first. Each takes the analysis of the function that holds it.
const usualCopies = 10

func (s *Site) code(r *request) (any, error) {
	spot, err := s.spotOf(r)
	if err != nil {
		return nil, err
	}
	r.filter.NoInline = r.filter.NoInline && spot.Inlined == nil
	options := listing.Options{Source: true, Types: true, Latencies: listing.HotLatencies, Copy: r.count("copy", 0, math.MaxInt32)}
	if !r.Has("copies") {
		options.MostCopies = usualCopies
	}
	code, warnings, err := s.recording.Code(r.ctx, r.filter, explorer.CodeRequest{Options: options, Spot: spot, FindInlined: true, Nested: true})
	if err != nil {
		return nil, err
	}
	answer := s.newCode(code.Function, code.Nesting)
	answer.Base, answer.Called, answer.Warnings = costOf(code.Listing.Events[0].Total), []frame{}, orEmpty(warnings)
	answer.Model = text.ModelNote(code.Listing.Model)
	if code.Listing.MovesCode {
		answer.Blame = text.BlameNote
	}
	for i, other := range code.Listing.Functions {
		if i != code.Index {
			answer.Called = append(answer.Called, s.frames.describe(other))
		}
	}
	answer.Parts, err = s.partsOf(r, code.Function)
	return answer, err
}

func (s *Site) partsOf(r *request, f *listing.Function) ([]functionRow, error) {
	frames := []*query.Frame{f.Frame}
	for i := range f.Instructions {
		if notes := f.Instructions[i].Notes; notes != nil && notes.Starts != nil {
			frames = append(frames, notes.Starts)
		}
	}
	if len(frames) == 1 || f.Frame.Kind == query.Source {
		return []functionRow{}, nil
	}
	table, err := s.recording.Table(r.ctx, r.filter, report.Options{Keys: report.Keys{report.Symbol}, Children: true, MergeUnnamed: true})
	if err != nil {
		return nil, err
	}
	rows := map[*query.Frame]*report.Row{}
	for _, row := range table.Rows {
		rows[row.Symbol] = row
	}
	return each(frames, func(part *query.Frame) functionRow {
		described := functionRow{frame: s.frames.describe(part)}
		if row := rows[part]; row != nil {
			described.Self, described.Total = costOf(row.Self[0]), costOf(row.Children[0])
		}
		return described
	}), nil
}

func (s *Site) newCode(f *listing.Function, nesting *listing.Nesting) *codeAnswer {
	answer := &codeAnswer{
		frame: s.frames.describe(f.Frame), Self: costOf(f.Self.At(0)), Total: costOf(f.Children.At(0)), Focus: f.Focus, OmittedCopies: f.OmittedCopies,
		Own: costOf(f.Own().At(0)), DataBase: costOf(f.DataWhole.At(0)),
		Blamed: costOf(f.Blamed.At(0)), Loops: newLoops(f.Loops), Hottest: orEmpty(f.InstructionsByCost()),
		Copies: each(f.Copies, func(c *listing.Copy) inlinedCopy {
			return inlinedCopy{c.Number, s.frames.describe(c.Host), c.File, c.Line, costOf(c.Self.At(0)), costOf(c.Children.At(0))}
		}),
	}
	if f.OmittedCopies > 0 {
		// Blamed and DataBase cover only what is listed, but shares are of the whole function.
		unlisted := answer.Self
		for i := range f.Instructions {
			listed := costOf(f.Instructions[i].Self.At(0))
			unlisted = cost{unlisted[0] - listed[0], unlisted[1] - listed[1]}
		}
		answer.Blamed, answer.DataBase = answer.Blamed.plus(unlisted), answer.DataBase.plus(unlisted)
	}
	indexOf := s.flatten(answer, nesting)
	answer.Instructions = s.packInstructions(f, each(nesting.SiteOf, func(at *listing.Site) int32 { return indexOf[at] }))
	return answer
}

func newLoops(loops []*listing.Loop) []codeLoop {
	sampled := []codeLoop{}
	for _, l := range loops {
		if l.Body == nil {
			continue
		}
		to := codeLoop{
			Address: addressText(l.Address), Depth: l.Depth, Self: costOf(l.Self.At(0)), Total: costOf(l.Children.At(0)),
			IsHot: l.IsHot, Speed: text.LoopSpeed(l), Body: text.LoopBody(l),
		}
		if l.Line != nil {
			to.File, to.Line = l.Line.File, l.Line.Number
		}
		sampled = append(sampled, to)
	}
	return sampled
}

func addressText(address addr.ELF) string { return "0x" + strconv.FormatUint(uint64(address), 16) }
