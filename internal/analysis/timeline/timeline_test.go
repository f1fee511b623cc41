package timeline

import (
	"context"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/hotlens/hotlens/internal/binary/module"
	"github.com/hotlens/hotlens/internal/profile"
	"github.com/hotlens/hotlens/internal/query"
)

const running, waiting profile.EventID = 0, 1

type sample struct {
	event        profile.EventID
	thread       profile.ThreadID
	time, period uint64
}

func subjectOf(threads []profile.Thread, samples []sample) *query.Subject {
	p := &profile.Profile{
		Events:  []profile.Event{{Name: "cycles"}, {Name: profile.OffCPUEvent, IsInterval: true}},
		Threads: threads, Stacks: make([]profile.Stack, 1), Samples: profile.NewSamples(len(samples), false),
	}
	for i, s := range samples {
		p.Samples.Event[i], p.Samples.Thread[i], p.Samples.Time[i], p.Samples.Period[i] = s.event, s.thread, s.time, s.period
		p.End = max(p.End, s.time)
	}
	return query.NewSubject(p, module.NewSet(module.Options{}, module.Origin{}), nil)
}

func viewOf(t interface{ Fatal(...any) }, s *query.Subject, event profile.EventID) *query.View {
	v, err := s.View(context.Background(), query.Filter{Event: s.Events[event].Name})
	if err != nil {
		t.Fatal(err)
	}
	return v
}

func TestColumnsHoldWhatFallsInThem(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		from := rapid.Uint64Range(0, 50).Draw(t, "from")
		options := Options{From: from, To: from + rapid.Uint64Range(0, 60).Draw(t, "length"), Columns: rapid.IntRange(1, 70).Draw(t, "columns"), Tracks: 1}
		want := [2][]uint64{make([]uint64, options.Columns), make([]uint64, options.Columns)}
		add := func(event profile.EventID, time, amount uint64) {
			if options.From <= time && time <= options.To {
				want[event][(time-from)*uint64(options.Columns)/(options.To-from+1)] += amount
			}
		}
		samples := []sample{{running, 0, from, 1}, {waiting, 0, from, 1}}
		for range rapid.IntRange(0, 10).Draw(t, "count") {
			samples = append(samples, sample{
				profile.EventID(rapid.IntRange(0, 1).Draw(t, "event")), 0, rapid.Uint64Range(0, 120).Draw(t, "time"), rapid.Uint64Range(1, 80).Draw(t, "period"),
			})
		}
		var last uint64
		for _, s := range samples {
			if last = max(last, s.time); s.event == running {
				add(running, s.time, s.period)
				continue
			}
			for time := s.time; time < s.time+s.period; time++ {
				add(waiting, time, 1)
				last = max(last, time)
			}
		}
		subject := subjectOf(make([]profile.Thread, 1), samples)
		if track := Build(viewOf(t, subject, running), options).Tracks[0]; !slices.Equal(track.Periods, want[running]) || !slices.Equal(track.Waiting, want[waiting]) {
			t.Errorf("the track is %v, not %v", track, want)
		}
		if all := Build(viewOf(t, subject, waiting), options).All; !slices.Equal(all.Periods, want[waiting]) {
			t.Errorf("the waits alone are %v, not %v", all.Periods, want[waiting])
		}
		if _, to := Span(subject.Profile); to != last {
			t.Errorf("the span ends at %d, not %d", to, last)
		}
	})
}

func TestTheCostliestThreadsAreKeptByProcess(t *testing.T) {
	threads := []profile.Thread{
		{PID: 1, TID: 1, Name: "sh"}, {PID: 1, TID: 1, Name: "make"}, {PID: 2, TID: 2, Name: "cc"}, {PID: 1, TID: 3, Name: "worker"}, {PID: 4, TID: 4, Name: "light"},
	}
	var samples []sample
	for thread, period := range []uint64{2, 7, 8, 5, 1} {
		samples = append(samples, sample{running, profile.ThreadID(thread), 0, period})
	}
	result := Build(viewOf(t, subjectOf(threads, samples), running), Options{Columns: 1, Tracks: 3})
	var got []string
	for _, track := range result.Tracks {
		got = append(got, track.Name)
	}
	if !slices.Equal(got, []string{"make", "worker", "cc"}) || result.Tracks[0].Periods[0] != 9 || result.Omitted != 1 || result.All.Periods[0] != 23 {
		t.Errorf("the timeline is %+v", result)
	}
}
