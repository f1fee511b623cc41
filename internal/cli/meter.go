package cli

import (
	"fmt"
	"io"
	"os"
	"sync"
	"time"

	"github.com/hotlens/hotlens/internal/base/progress"
	"github.com/hotlens/hotlens/internal/ui/plain"
)

const (
	// Work that ends sooner than this shows no progress line.
	meterDelay    = 400 * time.Millisecond
	meterInterval = 100 * time.Millisecond
	eraseLine     = "\r\x1b[K"
)

// meter keeps one line of progress on a terminal, until the result starts.
type meter struct {
	terminal io.Writer // nil if there is none

	mutex       sync.Mutex
	timer       *time.Timer
	started     time.Time
	stage       string
	done, total int64
	drawn       bool
}

func newMeter(stream io.Writer) *meter {
	if !isTerminal(stream) || os.Getenv("TERM") == "dumb" {
		return &meter{}
	}
	return &meter{terminal: stream}
}

// start returns what to report progress to, or nil if nobody would see it.
func (m *meter) start() progress.Func {
	if m.terminal == nil {
		return nil
	}
	m.mutex.Lock()
	defer m.mutex.Unlock()
	m.stage, m.started, m.timer = "Reading", time.Now(), time.AfterFunc(meterDelay, m.draw)
	return func(stage string, done, total int64) {
		m.mutex.Lock()
		defer m.mutex.Unlock()
		m.stage, m.done, m.total = stage, done, total
	}
}

func (m *meter) draw() {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if m.timer == nil {
		return
	}
	fmt.Fprintf(m.terminal, "%s%s (%.0f s)", eraseLine, describeProgress(m.stage, m.done, m.total), time.Since(m.started).Seconds())
	m.drawn = true
	m.timer.Reset(meterInterval)
}

// unfinished describes the stage under way, such as a download, or returns "".
func (m *meter) unfinished() string {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if m.done >= m.total {
		return ""
	}
	return describeProgress(m.stage, m.done, m.total)
}

func describeProgress(stage string, done, total int64) string {
	const megabyte = 1 << 20
	switch stage = plain.String(stage); {
	case total > 0 && done >= total:
		return "Looking up names"
	case total > 0:
		return fmt.Sprintf("%s: %d%% of %d MB", stage, 100*done/total, (total+megabyte-1)/megabyte)
	case done > 0:
		return fmt.Sprintf("%s: %d MB", stage, done/megabyte)
	}
	return stage
}

// stop erases the line for good.
func (m *meter) stop() {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if m.timer != nil {
		m.timer.Stop()
	}
	if m.drawn {
		fmt.Fprint(m.terminal, eraseLine)
	}
	m.timer, m.drawn = nil, false
}

// around returns a writer that stops the meter before it writes.
func (m *meter) around(w io.Writer) io.Writer { return meteredWriter{m, w} }

type meteredWriter struct {
	meter *meter
	io.Writer
}

func (w meteredWriter) Write(p []byte) (int, error) {
	w.meter.stop()
	n, err := w.Writer.Write(p)
	if err != nil {
		err = fmt.Errorf("the output is incomplete: %w", err)
	}
	return n, err
}
