package memory

import "testing"

func TestScratchHoldsWhatIsAppended(t *testing.T) {
	for _, capacity := range []int{0, 10, hugePage} {
		values, release := Scratch[uint64](capacity)
		for i := range uint64(capacity + 5) {
			values = append(values, i)
		}
		for i, value := range values {
			if value != uint64(i) {
				t.Fatalf("value %d of %d is %d", i, capacity, value)
			}
		}
		release()
	}
}

func TestPrefetchChangesNothing(t *testing.T) {
	data := []byte("some bytes")
	Prefetch(nil)
	Prefetch(data)
	if string(data) != "some bytes" {
		t.Errorf("the bytes are now %q", data)
	}
}
