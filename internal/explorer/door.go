package explorer

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"sync/atomic"

	"github.com/hotlens/hotlens/internal/base/mmap"
)

// ErrClosed is the error of a question that was asked after Close, or that Close interrupted.
var ErrClosed = errors.New("the recording is closed")

// ErrChanged is the error of all questions once a file has changed while it was being read.
var ErrChanged = mmap.ErrFault

// door keeps mapped files in place for as long as any question reads them.
type door struct {
	lifetime context.Context // ends when closing starts
	shut     context.CancelFunc

	mutex     sync.Mutex // orders a question's entry and the end of the lifetime
	questions sync.WaitGroup
	turns     sync.RWMutex // questions share it; see passAlone
	faulted   atomic.Bool

	closing  sync.Once
	closeErr error
}

func newDoor() *door {
	d := &door{}
	d.lifetime, d.shut = context.WithCancel(context.Background())
	return d
}

// pass runs work with a context that also ends on Close. An error means that whatever work made must be dropped.
func (d *door) pass(ctx context.Context, work func(context.Context)) error {
	if err := d.enter(ctx); err != nil {
		return err
	}
	defer d.questions.Done()
	d.turns.RLock()
	defer d.turns.RUnlock()
	inner, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(d.lifetime, cancel)()

	// A fault leaves what was being read half done, so no later answer could be trusted.
	if mmap.Guard(func() { work(inner) }) != nil {
		d.faulted.Store(true)
	}
	return d.refusal(ctx)
}

// passAlone runs work while no question does. It is let in after a fault too, and says whether it has mended that.
func (d *door) passAlone(ctx context.Context, work func(faulted bool) (mended bool, err error)) (err error) {
	d.mutex.Lock()
	if d.lifetime.Err() != nil {
		d.mutex.Unlock()
		return ErrClosed
	}
	d.questions.Add(1)
	d.mutex.Unlock()
	defer d.questions.Done()
	d.turns.Lock()
	defer d.turns.Unlock()
	var mended bool
	if mmap.Guard(func() { mended, err = work(d.faulted.Load()) }) != nil {
		d.faulted.Store(true)
	} else if mended {
		d.faulted.Store(false)
	}
	return cmp.Or(err, d.refusal(ctx))
}

func (d *door) enter(ctx context.Context) error {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	if err := d.refusal(ctx); err != nil {
		return err
	}
	d.questions.Add(1)
	return nil
}

func (d *door) refusal(ctx context.Context) error {
	switch {
	case d.lifetime.Err() != nil:
		return ErrClosed
	case d.faulted.Load():
		return ErrChanged
	}
	return ctx.Err()
}

// close runs release once no question is under way and none can start.
func (d *door) close(release func() error) error {
	d.closing.Do(func() {
		d.mutex.Lock()
		d.shut()
		d.mutex.Unlock()
		d.questions.Wait()
		d.closeErr = release()
	})
	return d.closeErr
}
