package tui

import (
	"context"
	"errors"
	"flag"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"unicode"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"
	"pgregory.net/rapid"

	"github.com/hotlens/hotlens/internal/explorer"
	"github.com/hotlens/hotlens/internal/format/perfdata/perftest"
)

func TestSlowQuestionsShowAndCanBeGivenUp(t *testing.T) {
	s := start(t, openCalls(t), usual())
	s.Update(keyNamed("a"))
	slow := s.waiting
	s.lacks("Reading caller").Update(tick{slow})
	s.shows("Reading caller…", "first_choice").Update(keyNamed("esc"))
	if !s.IsBusy() {
		t.Error("the work that was given up is forgotten")
	}
	s.Update(s.work(slow))
	if s.lacks("Reading caller", "› caller"); s.IsBusy() {
		t.Error("the work is done, but counts as running")
	}
}

func TestKeysTypedAheadReachTheNextView(t *testing.T) {
	s := start(t, openCalls(t), usual())
	for _, key := range []string{"a", "tab", "enter"} {
		s.Update(keyNamed(key))
	}
	s.settle()
	s.shows("caller › twin")
}

func TestATruncatedFileEndsTheBrowser(t *testing.T) {
	s := start(t, openCalls(t), usual())
	s.ask(&question{work: func(context.Context) (func(), error) { return nil, explorer.ErrChanged }})
	if s.settle(); !errors.Is(s.ending, explorer.ErrChanged) {
		t.Errorf("it ends with %v", s.ending)
	}
}

func TestWaysOut(t *testing.T) {
	recording := openCalls(t)
	for _, keys := range []string{"q", "a q q", "a h ctrl+c", "/ ctrl+c", "m ctrl+c"} {
		if s := start(t, recording, usual()).keys(keys); !s.ended || s.ending != nil {
			t.Errorf("%s: ended is %v, with %v", keys, s.ended, s.ending)
		}
	}
	s := start(t, recording, usual())
	if s.Update(Signaled(syscall.SIGHUP)); !errors.Is(s.ending, Signaled(syscall.SIGHUP)) {
		t.Errorf("a signal ends with %v", s.ending)
	}
}

func TestHelpIsOfTheView(t *testing.T) {
	s := start(t, openCalls(t), usual())
	s.keys("h").shows("Zoom into a thread").lacks("hottest instruction")
	s.keys("h a f1").shows("H Go to the hottest instruction").keys("end").shows("Ctrl-c Quit")
}

func TestWithoutColour(t *testing.T) {
	options := usual()
	options.Color = false
	s, attributes := start(t, openDemo(t), options), regexp.MustCompile(`\x1b\[(0(;[127])*)?m`)
	for _, keys := range []string{"down enter", "a T", "q T enter"} {
		if screen := attributes.ReplaceAllString(s.keys(keys).View().Content, ""); strings.Contains(screen, "\x1b") {
			t.Fatalf("after %s there is more than bold, faint and reverse: %q", keys, screen)
		}
	}
	s.selects("_Bool open")
}

func TestOutsideTextIsHarmless(t *testing.T) {
	s := start(t, openCalls(t), usual()).keys("x down enter q q s end enter").shows(`\x1b]0;x\x07\u202e世界`)
	start(t, s.recording, annotating("caller")).keys("> >").shows(`[31m is an escape`)
}

// checkScreen wants exactly the screen's lines, none too wide, and no control but styles.
func checkScreen(s *session) {
	s.t.Helper()
	rows := strings.Split(s.View().Content, "\n")
	if len(rows) != s.height {
		s.t.Fatalf("%d lines on a screen of %d:\n%s", len(rows), s.height, ansi.Strip(s.screen))
	}
	for _, row := range rows {
		bare := styles.ReplaceAllString(row, "")
		if ansi.StringWidth(bare) > s.width || strings.ContainsFunc(bare, func(r rune) bool { return unicode.In(r, unicode.Cc, unicode.Bidi_Control) }) {
			s.t.Fatalf("on a screen %d wide: %q", s.width, bare)
		}
	}
}

var styles = regexp.MustCompile(`\x1b\[(0[0-9;]*)?m`)

func TestEveryViewOnTinyScreens(t *testing.T) {
	recording := openDemo(t)
	for _, size := range []tea.WindowSizeMsg{{Width: 1, Height: 1}, {Width: 1, Height: 12}, {Width: 2, Height: 3}, {Width: 12, Height: 9}} {
		s := start(t, recording, usual())
		s.Update(size)
		for key := range strings.FieldsSeq("s end enter s enter c e h q i q a T S q up d A q enter q f") {
			checkScreen(s.keys(key))
		}
	}
}

func TestRandomKeys(t *testing.T) {
	if seed := flag.Lookup("rapid.seed"); seed.Value.String() == "0" {
		if err := seed.Value.Set("1"); err != nil {
			t.Fatal(err)
		}
	}
	recordings := []*explorer.Explorer{openDemo(t), openDemo(t), openCalls(t), openBuilt(t, withFixtures(perftest.Clock(0)))}
	rapid.Check(t, func(t *rapid.T) {
		s := start(t, rapid.SampledFrom(recordings).Draw(t, "recording"), usual())
		for range 80 {
			if rapid.IntRange(0, 9).Draw(t, "resize") == 5 {
				s.Update(tea.WindowSizeMsg{Width: rapid.IntRange(1, 140).Draw(t, "width"), Height: rapid.IntRange(1, 30).Draw(t, "height")})
			}
			// Going deeper gets more weight than each of the many other keys.
			keys := strings.Fields(strings.Repeat("enter down a T ", 4) + "世 x 5")
			for _, binding := range s.bindings() {
				keys = append(keys, binding.keys[0])
			}
			s.keys(keys[rapid.Uint64().Draw(t, "key")*0x9e3779b97f4a7c15>>32%uint64(len(keys))])
			checkScreen(s)
		}
		for range 200 {
			if !s.ended {
				s.keys("esc q")
			}
		}
		if !s.ended || s.ending != nil {
			t.Fatalf("Esc and q do not lead out: %v\n%s", s.ending, ansi.Strip(s.screen))
		}
	})
}
