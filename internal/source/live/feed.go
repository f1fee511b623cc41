// Package live is the source of `hotlens top`: the samples of the last few seconds, from a recorder that goes on running.
//
// The recorder writes its stream to a Feed, which cuts it into short recordings. A Window loads
// one after another, and lets the earlier ones fade. Neither grows with time.
package live

import (
	"context"
	"slices"
	"sync"

	"github.com/hotlens/hotlens/internal/format/perfdata"
)

// Name is what messages call a live profile.
const Name = "top"

// Feed takes a recording in pipe form. It is safe for concurrent use.
type Feed struct {
	mutex   sync.Mutex
	header  []byte
	pending []byte // the header, and the records since the last cut
	tasks   tasks
	latest  *perfdata.File // nil once it has been taken
}

// Write takes the stream's header in the first call, and whole records in each later one.
func (f *Feed) Write(data []byte) (int, error) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	if f.header == nil {
		f.header = slices.Clone(data)
	}
	f.pending = append(f.pending, data...)
	return len(data), nil
}

// Cut makes a recording of what has been written since the last cut. It takes the place of
// one that no window has taken, so a reader that pauses holds nothing up.
func (f *Feed) Cut(ctx context.Context) error {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	data := f.pending
	f.pending = append(make([]byte, 0, len(data)), f.header...)
	file, err := perfdata.Parse(ctx, Name, data)
	if err != nil {
		return err
	}
	// A recording begins with what the processes had mapped and were called before it.
	known := f.tasks.describe()
	f.tasks.follow(file)
	file.Changes = append(known, file.Changes...)
	f.latest = file
	return nil
}

func (f *Feed) take() *perfdata.File {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	file := f.latest
	f.latest = nil
	return file
}
