package live

import (
	"context"
	"errors"
	"slices"

	"github.com/hotlens/hotlens/internal/binary/module"
	"github.com/hotlens/hotlens/internal/format/perfdata"
	"github.com/hotlens/hotlens/internal/profile"
	"github.com/hotlens/hotlens/internal/source"
	"github.com/hotlens/hotlens/internal/source/perf"
)

// PerfDecay is the share of its weight that a sample keeps at each update in perf top. It halves in five.
const PerfDecay = 7.0 / 8

// Window is the recent samples of a feed. It is a source.Source whose Load gives them as they
// were at the last Advance. Advance must not run beside any other use of the window or its modules.
type Window struct {
	feed    *Feed
	files   module.Options
	decay   float64
	modules *module.Set

	description source.Description
	fading      fading
	warnings    []string
	losses      profile.Losses
	namesakes   []perfdata.Change

	updates, firstModules int
}

// NewWindow starts with the feed's latest recording. decay is the share of its weight that a sample keeps at each update.
func NewWindow(ctx context.Context, feed *Feed, files module.Options, decay float64) (*Window, error) {
	file := feed.take()
	if file == nil {
		return nil, errors.New("the recorder has not started")
	}
	w := &Window{feed: feed, files: files, decay: decay}
	w.description.Header = perf.HeaderOf(file)
	w.startOver()
	if err := w.load(ctx, file); err != nil {
		return nil, errors.Join(err, w.modules.Close())
	}
	return w, nil
}

func (w *Window) startOver() {
	h := &w.description.Header
	w.modules = module.NewSet(w.files, module.Origin{Hostname: h.Hostname, KernelRelease: h.KernelRelease, Machine: h.ELFMachine})
	w.fading, w.namesakes, w.updates = fading{}, nil, 0
}

// Modules returns the set that the samples' locations lie in. Advance can add to it, or replace it.
func (w *Window) Modules() *module.Set { return w.modules }

// A set of modules only grows, and reads each file once. So it is replaced now and then: soon if it holds
// code from a JIT compiler, which goes on naming functions, or if programs come and go, as in a build.
const (
	mostUpdates        = 600
	mostUpdatesWithJIT = 30
	mostNewModules     = 500
)

// IsStale reports whether it is time for Advance to start over.
func (w *Window) IsStale() bool {
	isJIT := func(l profile.Location) bool {
		kind := w.modules.At(l.Module).Kind
		return kind == module.JIT || kind == module.JITDump
	}
	return w.updates >= mostUpdates || len(w.modules.All()) > w.firstModules+mostNewModules ||
		w.updates >= mostUpdatesWithJIT && slices.ContainsFunc(w.fading.locations.Locations, isJIT)
}

// Advance takes in the feed's latest recording, and reports whether there was one. With afresh
// it first drops the older samples, and closes their modules.
func (w *Window) Advance(ctx context.Context, afresh bool) (bool, error) {
	file := w.feed.take()
	if file == nil {
		return false, nil
	}
	if afresh {
		_ = w.modules.Close() // they were only read
		w.startOver()
	}
	return true, w.load(ctx, file)
}

func (w *Window) load(ctx context.Context, file *perfdata.File) error {
	defer file.Close()
	file.Changes = append(w.pinNamesakes(file.Changes), file.Changes...)
	for i := range file.Changes {
		file.Changes[i].Position = uint64(i)
	}
	recording, err := perf.Replay(ctx, file, w.modules)
	if err != nil {
		return err
	}
	latest, err := recording.Load(ctx, source.LoadOptions{})
	if err != nil {
		return err
	}
	if w.description.Events == nil {
		w.description = *recording.Describe()
	}
	if w.updates++; w.updates == 1 {
		w.firstModules = len(w.modules.All())
	}
	w.fading = w.fading.next(w.decay, latest)
	w.warnings, w.losses = latest.Header.Warnings, latest.Header.Losses
	return nil
}

// pinNamesakes returns a mapping of each file that has been known only by its path and inode. A history
// numbers the files of one path as it meets them, and a rebuilt program must not get the old one's number.
func (w *Window) pinNamesakes(changes []perfdata.Change) []perfdata.Change {
	const noProcess = -2
	for _, c := range changes {
		isSameFile := func(known perfdata.Change) bool {
			return known.Inode == c.Inode && known.InodeGeneration == c.InodeGeneration && known.Name == c.Name
		}
		if c.Inode != 0 && c.Executable && !slices.ContainsFunc(w.namesakes, isSameFile) {
			c.PID, c.TID, c.Time = noProcess, noProcess, 0
			w.namesakes = append(w.namesakes, c)
		}
	}
	return slices.Clone(w.namesakes)
}

// Describe implements source.Source.
func (w *Window) Describe() *source.Description { return &w.description }

// Load implements source.Source.
func (w *Window) Load(context.Context, source.LoadOptions) (*profile.Profile, error) {
	p := w.description.NewProfile()
	p.Header.Warnings, p.Header.Losses = slices.Clone(w.warnings), w.losses
	for i := range p.Events {
		p.Events[i].HasTimes, p.Events[i].HasMemory = false, false
	}
	w.fading.fill(p)
	return p, nil
}

// Stream implements source.Source.
func (w *Window) Stream(context.Context) (source.Stream, error) {
	return source.Stream{}, errors.New("top adds its samples up, and keeps no single one; use `hotlens record`")
}
