package hotlens

import (
	"context"
	"iter"
	"time"

	"github.com/hotlens/hotlens/internal/analysis/script"
	"github.com/hotlens/hotlens/internal/profile"
)

// Sample is one sample, or in a profile that was added up before, all those with one stack.
type Sample struct {
	Time     time.Duration // on the recording's clock; 0 if unknown
	Cost     Cost
	PID, TID int
	Comm     string // the thread's name
	CPU      int    // -1 if unknown
	Labels   []Label
	Stack    []Position // innermost first; never empty
}

// Samples gives the view's samples in the order of time. An error, if there is one, comes last.
func (v *View) Samples(ctx context.Context) iter.Seq2[Sample, error] {
	return func(yield func(Sample, error) bool) {
		// The loop's body runs apart from the reading, so that it can call anything, Close too.
		reading, stop := context.WithCancel(ctx)
		defer stop()
		samples := make(chan Sample, samplesAhead)
		var err error
		go func() {
			defer close(samples)
			_, err = v.explorer.Script(reading, v.filter, script.Options{Stacks: true, Lines: true}, func(ctx context.Context, s *script.Sample) error {
				select {
				case samples <- newSample(s):
					return nil
				case <-ctx.Done():
					return ctx.Err()
				}
			})
		}()
		for sample := range samples {
			if !yield(sample, nil) {
				return
			}
		}
		if err != nil {
			yield(Sample{}, err)
		}
	}
}

// samplesAhead lets reading and the caller's loop run side by side, instead of taking turns at each sample.
const samplesAhead = 256

func newSample(s *script.Sample) Sample {
	sample := Sample{
		Cost: Cost{s.Count, s.Period}, PID: int(s.Thread.PID), TID: int(s.Thread.TID), Comm: s.Thread.Name, CPU: int(s.CPU),
		Labels: convert(s.Labels, func(l profile.Label) Label { return Label{l.Key, l.Value} }),
		Stack:  make([]Position, len(s.Stack)),
	}
	// perf makes up times just below 2^64 for some samples.
	sample.Time = max(0, time.Duration(s.Time))
	for i, entry := range s.Stack {
		sample.Stack[i] = Position{newFrame(entry.Frame), entry.File, entry.Line}
	}
	return sample
}
