package query

import (
	"errors"
	"fmt"
	"regexp"
	"slices"

	"github.com/hotlens/hotlens/internal/profile"
)

// Filter says which samples to look at, and how. The zero value takes them all as they are.
// It is only a description: Subject.View compiles it, and analyses take the result.
//
// Times and CPUs cut the recording down, so percentages are of what remains.
// The others leave percentages those of the whole.
type Filter struct {
	Event string // a name, with or without its modifiers
	// CoresApart keeps each kind of core of a hybrid CPU as an event of its own, unless Event names their sum.
	CoresApart bool
	// WholeWaits keeps the frames of the kernel and of threading libraries, which are otherwise cut from the stack of a wait.
	WholeWaits bool
	Times      []TimeRange
	CPUs       []int
	Comms      []string
	PIDs, TIDs []int32
	Labels     []profile.Label // of several values for one key, any will do
	Data       *DataFilter
	Skid       Skid // how samples are matched to data, here and in every view of types
	// ByLatency gives each memory sample its latency as its period.
	ByLatency bool

	CodeFilter
}

// CodeFilter is the part of a filter that looks at stacks, and so needs the names of code.
type CodeFilter struct {
	NoInline bool // inlined functions are not frames
	// OnlyNamed cuts the samples that landed in no symbol out of the recording, so percentages are of the rest.
	OnlyNamed bool

	StackFilter

	// DSOs (short names or paths) and Symbols keep the samples that landed in that code,
	// once the stack filter has been applied.
	DSOs, Symbols []string

	wanted []*wantedName // Symbols, once a view or a stream has compiled them
}

// StackFilter drops samples by the frames that they have, and removes frames.
// Patterns match the names of frames; nil does nothing.
type StackFilter struct {
	// Focus keeps, and Ignore drops, the samples with a matching frame. Both see the stack as it was recorded.
	Focus, Ignore *regexp.Regexp
	// ShowFrom removes the callers of the outermost matching frame, and drops the samples with none.
	ShowFrom *regexp.Regexp
	// Hide removes the matching frames. A sample with no frame left is dropped.
	Hide *regexp.Regexp
	// Mine hides all frames but those of the user's own sources: the ones under MineDir, if that is set.
	Mine    bool
	MineDir string
	// CollapseRecursion removes all that lies between two calls of one function, and the outer call.
	CollapseRecursion bool
	// EndAt removes the callees of the outermost matching frame.
	EndAt *regexp.Regexp
	// MaxDepth, if positive, keeps only that many of the innermost locations that the other rules leave.
	MaxDepth int
}

// IsZero reports whether the filter leaves all stacks as they are.
func (f *StackFilter) IsZero() bool { return *f == StackFilter{} }

// Key is equal for filters that give the same view.
func (f *Filter) Key() string {
	// A pointer within a value prints as its address, which suits types: each exists once.
	var data DataFilter
	if f.Data != nil {
		data = *f.Data
	}
	rest := *f
	rest.Data, rest.CodeFilter = nil, CodeFilter{}
	return fmt.Sprintf("%#v %#v %s", rest, data, f.key())
}

func (f *CodeFilter) key() string {
	var patterns []string
	for _, pattern := range f.patterns() {
		if pattern.Regexp != nil {
			patterns = append(patterns, pattern.flag, pattern.String())
		}
	}
	return fmt.Sprintf("%q %q %q %q %t %t %t %t %d", patterns, f.DSOs, f.Symbols, f.MineDir, f.Mine, f.CollapseRecursion, f.NoInline, f.OnlyNamed, f.MaxDepth)
}

// Check fails if the filter asks for what the events' samples cannot have.
func (f *Filter) Check(events []profile.Event) error {
	isRecorded := func(e profile.Event) bool { return !e.IsImported() }
	if len(f.Times)+len(f.CPUs) > 0 && !slices.ContainsFunc(events, isRecorded) {
		return errors.New("--time and --cpu need single samples, and pprof profiles and folded stacks hold only their sums; record with `hotlens record`")
	}
	return nil
}

func (f *Filter) allowsThread(t profile.Thread) bool {
	return allows(f.Comms, t.Name) && allows(f.PIDs, t.PID) && allows(f.TIDs, t.TID)
}

// allows treats an empty list as everything.
func allows[T comparable](list []T, value T) bool {
	return len(list) == 0 || slices.Contains(list, value)
}
