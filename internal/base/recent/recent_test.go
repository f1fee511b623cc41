package recent

import (
	"context"
	"errors"
	"testing"
)

func TestOnlyTheLatestResultsAreKept(t *testing.T) {
	var cache Cache[int, int]
	runs := 0
	get := func(key int) {
		if got, err := cache.Get(t.Context(), key, func() (int, error) { runs++; return 10 * key, nil }); got != 10*key || err != nil {
			t.Fatalf("key %d gives %d, %v", key, got, err)
		}
	}
	for key := range capacity + 1 {
		get(key)
	}
	if get(1); runs != capacity+1 {
		t.Error("a recent result was worked out again")
	}
	if get(0); runs != capacity+2 {
		t.Error("the oldest result was kept")
	}
}

func TestWorkThatWasGivenUpIsTakenOver(t *testing.T) {
	var cache Cache[int, string]
	ctx, cancel := context.WithCancel(t.Context())
	started, second := make(chan struct{}), make(chan string)
	go func() {
		<-started
		go cancel()
		result, _ := cache.Get(t.Context(), 0, func() (string, error) { return "whole", nil })
		second <- result
	}()
	result, err := cache.Get(ctx, 0, func() (string, error) {
		close(started)
		<-ctx.Done()
		return "half", nil
	})
	if other := <-second; result != "" || !errors.Is(err, context.Canceled) || other != "whole" {
		t.Errorf("the first got %q and %v, the second %q", result, err, other)
	}
}
