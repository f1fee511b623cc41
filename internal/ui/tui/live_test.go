package tui

import (
	"os"
	"slices"
	"testing"

	"github.com/hotlens/hotlens/internal/binary/module"
	"github.com/hotlens/hotlens/internal/explorer"
	"github.com/hotlens/hotlens/internal/format/perfdata/perftest"
	"github.com/hotlens/hotlens/internal/source/live"
)

// startLive opens top on samples in first_choice. The function that it returns plays one more second, with samples at an address.
func startLive(t *testing.T) (*session, func(offset uint64)) {
	var feed live.Feed
	r := withFixtures(perftest.Clock(0))
	records := r.Records
	r.Records = nil
	_, _ = feed.Write(r.Pipe())
	r.Records = records
	cut := func(offset uint64) {
		r.Stack(80, nearBase+offset)
		_, _ = feed.Write(slices.Concat(r.Records...))
		r.Records = nil
		if err := feed.Cut(t.Context()); err != nil {
			t.Fatal(err)
		}
	}
	cut(firstChoice)
	recording, err := explorer.OpenLive(t.Context(), &feed, 0.25, explorer.Options{Files: module.Options{Sealed: os.DirFS("testdata")}})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { recording.Close() })
	options := usual()
	options.Live = &Live{Warnings: func() []string { return nil }}
	s := start(t, recording, options)
	return s, func(offset uint64) {
		cut(offset)
		s.Update(update{})
		s.settle()
	}
}

func TestTopFollowsTheProgramUntilItIsFrozen(t *testing.T) {
	s, second := startLive(t)
	s.shows("live", "100.00% * first_choice")
	second(secondChoice)
	s.selects("80.00% * second_choice").shows("20.00% * first_choice")
	s.keys("z")
	second(firstTwin)
	s.shows("frozen", "80.00% * second_choice").lacks("twin").keys("z")
	second(firstTwin)
	s.selects("twin").Update(update{isLast: true})
	s.shows("ended", "twin")
}

func TestTopKeepsAListingAndAFilterUpToDate(t *testing.T) {
	s, second := startLive(t)
	s.keys("a").shows("80 samples")
	second(firstChoice)
	s.shows("first_choice", "100 samples").keys("q").find("second")
	second(secondChoice)
	s.shows("second_choice").lacks("first_choice")
}
