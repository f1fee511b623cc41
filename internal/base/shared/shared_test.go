package shared_test

import (
	"sync"
	"testing"

	"github.com/hotlens/hotlens/internal/base/shared"
)

func TestAllWorkersGetTheSameValue(t *testing.T) {
	var m shared.Map[int, *int]
	var got [4][1000]*int
	var workers sync.WaitGroup
	for worker := range got {
		workers.Go(func() {
			for key := range got[worker] {
				got[worker][key] = m.Get(key, func() *int { return new(key) })
			}
		})
	}
	workers.Wait()
	for key := range got[0] {
		kept, _ := m.Find(key)
		for worker := range got {
			if got[worker][key] != kept || *kept != key {
				t.Fatalf("worker %d has another value for %d than the map", worker, key)
			}
		}
	}
	if _, found := m.Find(-1); found {
		t.Error("a key that was never added is found")
	}
}
