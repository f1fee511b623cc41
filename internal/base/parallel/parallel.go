// Package parallel spreads work over the cores. A fault on a mapped file in
// any worker reaches the caller's mmap.Guard.
package parallel

import (
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/hotlens/hotlens/internal/base/mmap"
)

// maxWorkers bounds the memory held in tables that each worker keeps for itself.
const maxWorkers = 16

// Workers returns how many workers share n items: at least one.
func Workers(n int) int { return max(1, min(n, runtime.GOMAXPROCS(0), maxWorkers)) }

// Each calls work for every item in [0, n), handing items out in order, and
// waits. Calls with the same worker, in [0, Workers(n)), never overlap.
func Each(n int, work func(worker, item int)) { EachOn(Workers(n), n, work) }

// EachOn is Each with a given number of workers, for callers that keep state
// for each.
func EachOn(workers, n int, work func(worker, item int)) {
	var next atomic.Int64
	var faulted atomic.Bool
	var group sync.WaitGroup
	drain := func(worker int) {
		err := mmap.Guard(func() {
			for item := int(next.Add(1)) - 1; item < n && !faulted.Load(); item = int(next.Add(1)) - 1 {
				work(worker, item)
			}
		})
		if err != nil {
			faulted.Store(true)
		}
	}
	for worker := 1; worker < workers; worker++ {
		group.Go(func() { drain(worker) })
	}
	drain(0)
	group.Wait()
	if faulted.Load() {
		mmap.RaiseFault()
	}
}

// Do runs the tasks side by side and waits.
func Do(tasks ...func()) {
	Each(len(tasks), func(_, task int) { tasks[task]() })
}

// Ordered produces n results side by side, and consumes them one at a time in
// order. It stops at the first error.
func Ordered[T any](n int, produce func(worker, item int) T, consume func(T) error) error {
	var (
		mutex   sync.Mutex
		next    int
		err     error
		stopped atomic.Bool
	)
	waiting := map[int]T{}
	Each(n, func(worker, item int) {
		if stopped.Load() {
			return
		}
		result := produce(worker, item)
		mutex.Lock()
		defer mutex.Unlock()
		waiting[item] = result
		for result, ready := waiting[next]; ready && err == nil; result, ready = waiting[next] {
			delete(waiting, next)
			next, err = next+1, consume(result)
		}
		stopped.Store(err != nil)
	})
	return err
}
