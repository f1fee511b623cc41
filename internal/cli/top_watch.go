package cli

import (
	"os"
	"slices"
	"sync"
	"time"

	"github.com/hotlens/hotlens/internal/record"
	"github.com/hotlens/hotlens/internal/source/live"
)

// watch is a recorder that runs beside the screen.
type watch struct {
	feed    live.Feed
	updates chan struct{} // see tui.Live
	signals chan os.Signal
	ended   chan struct{} // closed after err is set
	err     error

	mutex sync.Mutex
	said  []string
}

// startWatch returns once the recorder samples, or with the reason why it cannot.
func (f *topFlags) startWatch() (*watch, error) {
	w := &watch{updates: make(chan struct{}, 1), signals: make(chan os.Signal, 1), ended: make(chan struct{})}
	o, started := &f.recorder.options, make(chan struct{})
	o.Output, o.Pipe, o.NoCache, o.Signals = live.Name, &w.feed, true, w.signals
	o.Version, o.CommandLine = version(), os.Args
	o.Started = func(string) { close(started) }
	o.Warn = func(warning string) {
		w.mutex.Lock()
		defer w.mutex.Unlock()
		w.said = append(w.said, warning)
	}
	go func() {
		defer close(w.ended)
		_, w.err = record.Run(o)
	}()
	select {
	case <-started:
	case <-w.ended:
		if w.err != nil {
			return nil, w.err
		}
	}
	go f.cutEachInterval(w)
	return w, nil
}

func (f *topFlags) cutEachInterval(w *watch) {
	defer close(w.updates)
	ticker := time.NewTicker(f.interval)
	defer ticker.Stop()
	for isLast := false; !isLast; {
		select {
		case <-ticker.C:
		case <-w.ended:
			isLast = true
		}
		if err := w.feed.Cut(f.ctx); err != nil {
			f.recorder.options.Warn(err.Error())
		}
		select {
		case w.updates <- struct{}{}:
		default: // the last one has not been taken
		}
	}
}

func (w *watch) warnings() []string {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	return slices.Clone(w.said)
}

func (w *watch) stop() error {
	select {
	case w.signals <- os.Interrupt:
	default: // a real one is on its way
	}
	<-w.ended
	return w.err
}
