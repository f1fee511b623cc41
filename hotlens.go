// Package hotlens reads Linux profiles and says where their cost is: by function,
// inlined source line, instruction and struct field.
//
// Begin with [Open], which gives a [Profile]. A [Filter] turns that into a [View], and a view
// answers the questions: [View.Explain], [View.Report], [View.Tree], [View.Annotate], [View.Types] and [View.Samples].
// [Diff] compares profiles.
//
//	profile, err := hotlens.Open(ctx, "perf.data", nil)
//	...
//	defer profile.Close()
//	view, err := profile.View(ctx, hotlens.Filter{})
//	...
//	report, err := view.Report(ctx, hotlens.ReportOptions{Top: 10})
//
// The figures are those of the hotlens command. Everything is safe for concurrent use. A call stops soon
// after its context ends, and results are plain values that stay valid after [Profile.Close].
// Names come from the files that are read, so escape them before they go to a terminal or a page.
//
// Structs gain fields in later versions, so write their literals with field names.
package hotlens

import (
	"cmp"
	"context"
	"io"
	"slices"

	"github.com/hotlens/hotlens/internal/binary/module"
	"github.com/hotlens/hotlens/internal/explorer"
	"github.com/hotlens/hotlens/internal/profile"
	"github.com/hotlens/hotlens/internal/query"
)

var (
	// ErrClosed is the error of a call that was made after [Profile.Close], or that Close interrupted.
	ErrClosed = explorer.ErrClosed
	// ErrChanged is the error of every call once the recording or a binary has been overwritten
	// while it was being read. Close the profile, and open it again.
	ErrChanged = explorer.ErrChanged
)

// Options say where the recorded program's files are, and how names are shown.
// Each field has the meaning of the command's flag that it names.
type Options struct {
	MergeWith   []string // more -i: further files whose samples are added
	SearchPaths []string // --search-path: folders with binaries and debug files
	SourcePaths []string // --source-path: folders with source files
	SymFS       string   // --symfs: stands in for / in every recorded path
	BuildIDDir  string   // --buildid-dir: perf's build-id cache; ~/.debug if empty
	Vmlinux     string   // --vmlinux: the recorded kernel's image
	Kallsyms    string   // --kallsyms: the recorded kernel's symbols
	NoDemangle  bool     // --no-demangle: names as they are linked
	ShortNames  bool     // --short-names: names without template arguments
}

// Profile is an open recording together with the binaries that it ran.
type Profile struct {
	explorer *explorer.Explorer
	events   []Event
}

// Open reads any file that the command's -i takes. options may be nil.
//
// Binaries are looked for when a question needs them. As in the command, that includes
// downloads from the servers in DEBUGINFOD_URLS, if that is set.
func Open(ctx context.Context, path string, options *Options) (*Profile, error) {
	return Read(ctx, path, nil, options)
}

// Read is [Open] for a stream, which it reads to its end. The name is for messages.
// A context cannot interrupt a reader that blocks.
func Read(ctx context.Context, name string, stream io.Reader, options *Options) (*Profile, error) {
	options = cmp.Or(options, &Options{})
	opening := explorer.Options{
		Path: name, Input: stream, Naming: query.Naming{Mangled: options.NoDemangle, Short: options.ShortNames},
		Files: module.Options{
			SearchPaths: slices.Clone(options.SearchPaths), SourcePaths: slices.Clone(options.SourcePaths),
			SymFS: options.SymFS, BuildIDDir: options.BuildIDDir, Vmlinux: options.Vmlinux, Kallsyms: options.Kallsyms,
		},
	}
	for _, path := range options.MergeWith {
		opening.More = append(opening.More, explorer.Input{Path: path})
	}
	opened, err := explorer.Open(ctx, opening)
	if err != nil {
		return nil, err
	}
	contents, err := opened.Contents(ctx, query.Filter{})
	if err != nil {
		_ = opened.Close() // it was only read
		return nil, err
	}
	return &Profile{opened, convert(contents.Events, newEvent)}, nil
}

// Close interrupts the calls under way, waits for them, and releases all files.
// It may be called more than once, and from any goroutine.
func (p *Profile) Close() error { return p.explorer.Close() }

// Events returns what was sampled, in the recording's order.
func (p *Profile) Events() []Event { return slices.Clone(p.events) }

// Event is one thing that was sampled, such as CPU cycles or allocated bytes.
type Event struct {
	Name string
	// Unit is what a period measures: "nanoseconds", "bytes", or "" for a count.
	Unit      string
	HasStacks bool
	// Total is what percentages are of. In a result, it covers only the filter's times and CPUs.
	Total Cost
}

func newEvent(e profile.Event) Event {
	return Event{Name: e.Name, Unit: string(e.Unit), HasStacks: e.HasStacks, Total: Cost(e.Total)}
}

// Cost is a number of samples, and how much of the event they stand for.
type Cost struct {
	Samples uint64
	Period  uint64 // in the event's unit
}

// Percent returns the cost's share of a whole, by period, or 0 if the whole is empty.
func (c Cost) Percent(whole Cost) float64 { return query.Percent(c.Period, whole.Period) }

// convert keeps an empty list nil.
func convert[From, To any](list []From, one func(From) To) (converted []To) {
	for _, item := range list {
		converted = append(converted, one(item))
	}
	return converted
}
