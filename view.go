package hotlens

import (
	"context"
	"regexp"
	"slices"
	"time"

	"github.com/hotlens/hotlens/internal/explorer"
	"github.com/hotlens/hotlens/internal/profile"
	"github.com/hotlens/hotlens/internal/query"
)

// Filter chooses samples and frames. The zero value takes them all as they are.
// Each field has the meaning of the command's flag of the same name.
type Filter struct {
	// Event names the event to look at. By default it is the first that has samples.
	Event string

	// Times and CPUs cut the recording down, so percentages are of what remains.
	// With all other fields they stay those of the whole.
	Times []TimeRange
	CPUs  []int

	Comms      []string // names of threads
	PIDs, TIDs []int
	// Labels keeps the samples of a pprof profile that have these labels. Of several values for one key, any will do.
	Labels []Label

	// DSOs and Symbols keep the self cost of those binaries and functions. Their inclusive cost stays whole.
	DSOs, Symbols []string

	// Focus keeps, and Ignore drops, the samples that have a frame whose name matches.
	Focus, Ignore *regexp.Regexp
	// ShowFrom starts each stack at its outermost matching frame, and drops the samples with none.
	ShowFrom *regexp.Regexp
	// Hide removes the matching frames, and gives their self cost to the nearest caller that stays.
	Hide *regexp.Regexp
	// Mine hides all but the user's own code. That is the sources under MineDir if it is set,
	// and else all that is not the system, the toolchain or a fetched dependency.
	Mine    bool
	MineDir string
	// CollapseRecursion makes a function that calls itself, directly or not, one frame.
	CollapseRecursion bool
	// NoInline leaves inlined functions out of stacks.
	NoInline bool
}

// compile copies the lists, so that the caller may go on to change them.
func (f *Filter) compile() query.Filter {
	id := func(id int) int32 { return int32(id) }
	return query.Filter{
		Event: f.Event, CPUs: slices.Clone(f.CPUs), Comms: slices.Clone(f.Comms), PIDs: convert(f.PIDs, id), TIDs: convert(f.TIDs, id),
		Labels: convert(f.Labels, func(l Label) profile.Label { return profile.Label{Key: l.Key, Value: l.Value} }),
		Times: convert(f.Times, func(r TimeRange) query.TimeRange {
			return query.TimeRange{From: uint64(max(0, r.From)), To: uint64(max(0, r.To))}
		}),
		CodeFilter: query.CodeFilter{
			NoInline: f.NoInline, DSOs: slices.Clone(f.DSOs), Symbols: slices.Clone(f.Symbols),
			StackFilter: query.StackFilter{
				Focus: f.Focus, Ignore: f.Ignore, ShowFrom: f.ShowFrom, Hide: f.Hide,
				Mine: f.Mine || f.MineDir != "", MineDir: f.MineDir, CollapseRecursion: f.CollapseRecursion,
			},
		},
	}
}

// Label is a key and a value that a profiler attached to a sample.
type Label struct{ Key, Value string }

// TimeRange includes both ends. They are on the recording's clock, as [Sample.Time] is.
type TimeRange struct{ From, To time.Duration }

// View is a profile as a filter shows it. All its results count the same samples, of one event.
// It needs no closing, and works for as long as its profile is open.
type View struct {
	explorer *explorer.Explorer
	filter   query.Filter
}

// View applies a filter. It fails if the profile has no such event. Any other part of the
// filter that matches nothing gives empty results, and a warning that says so.
func (p *Profile) View(ctx context.Context, f Filter) (*View, error) {
	filter := f.compile()
	contents, err := p.explorer.Contents(ctx, filter)
	if err != nil {
		return nil, err
	}
	filter.Event = contents.Events[contents.Sampled[0]].Name
	return &View{p.explorer, filter}, nil
}

// Warnings returns what the view's names and stacks should be read with, such as a binary that was not
// found. Each is a sentence with the cause and a remedy. A result's own Warnings are those that concern it.
func (v *View) Warnings(ctx context.Context) ([]string, error) {
	return v.explorer.StackWarnings(ctx, v.filter)
}

// Frame is a function that a stack passes through.
type Frame struct {
	// Name is a label in brackets, such as [libc.so.6], where the code has no name.
	Name    string
	DSO     string // the binary
	Inlined bool
}

func newFrame(f *query.Frame) Frame {
	return Frame{Name: f.GroupName(), DSO: f.Module.Name, Inlined: f.Kind == query.Source}
}

// Position is a frame and where it is in the source.
type Position struct {
	Frame
	File string // empty if unknown
	Line int    // 0 if unknown
}
