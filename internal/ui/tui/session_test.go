package tui

import (
	"bytes"
	"context"
	"os"
	"strings"
	"testing"
	"unicode/utf8"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/colorprofile"
	"github.com/charmbracelet/x/ansi"

	"github.com/hotlens/hotlens/internal/analysis/listing"
	"github.com/hotlens/hotlens/internal/analysis/report"
	"github.com/hotlens/hotlens/internal/binary/module"
	"github.com/hotlens/hotlens/internal/demo"
	"github.com/hotlens/hotlens/internal/explorer"
	"github.com/hotlens/hotlens/internal/format/perfdata"
	"github.com/hotlens/hotlens/internal/format/perfdata/perftest"
	"github.com/hotlens/hotlens/internal/ui/text"
)

// Addresses in testdata/near, from objdump.
const (
	hugeStart     = 0x2e0
	firstTwin     = 0x4354
	firstChoice   = 0x435e
	secondChoice  = 0x4366
	afterTwinCall = 0x4381
	afterChoice   = 0x4394
	secondTwin    = 0x439e
)

// hostileName fits the 15 bytes of a thread's name.
const hostileName = "\x1b]0;x\a\u202e世界"

func open(t testing.TB, options explorer.Options) *explorer.Explorer {
	t.Helper()
	recording, err := explorer.Open(t.Context(), options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { recording.Close() })
	return recording
}

func openDemo(t testing.TB) *explorer.Explorer {
	return open(t, explorer.Options{Path: demo.Name, Input: demo.Recording(), Files: module.Options{Sealed: demo.Files()}})
}

func openBuilt(t testing.TB, r *perftest.Recording) *explorer.Explorer {
	return open(t, explorer.Options{Path: "built.data", Input: bytes.NewReader(r.File()), Files: module.Options{Sealed: os.DirFS("testdata")}})
}

// Where the fixtures are mapped. Their file offsets equal their addresses.
const nearBase, farBase, goneBase = 0x10000000, 0x20000000, 0x30000000

func withFixtures(events ...perftest.Event) *perftest.Recording {
	r := perftest.New(events...)
	r.Comm(perftest.PID, perftest.PID, "near")
	r.Map(perftest.PID, nearBase, 0x5000, 0, "/near")
	r.Map(perftest.PID, farBase, 0x1000, 0, "/libfar.so")
	r.Map(perftest.PID, goneBase, 0x1000, 0, "/libgone.so")
	return r
}

// openCalls has 100 samples of cpu-clock, in two threads of one name and a third, and 4 of cycles.
func openCalls(t testing.TB) *explorer.Explorer {
	const second, third = perftest.PID + 1, perftest.PID + 2
	r := withFixtures(perftest.Clock(perfdata.SampleCallchain), perftest.Cycles(0))
	r.Fork(perftest.PID, second, perftest.PID)
	r.Fork(perftest.PID, third, perftest.PID)
	r.Comm(perftest.PID, third, hostileName)
	r.Stack(40, nearBase+firstChoice, nearBase+afterChoice)
	r.Stack(20, nearBase+secondChoice, nearBase+afterChoice)
	r.Stack(15, nearBase+firstTwin, nearBase+afterTwinCall)
	r.Stack(10, goneBase+0x10)
	add := func(count int, sample perftest.Sample) {
		for range count {
			r.Sample(sample)
		}
	}
	add(9, perftest.Sample{TID: second, IP: nearBase + secondTwin})
	add(6, perftest.Sample{TID: third, IP: nearBase + hugeStart + 11*700})
	add(4, perftest.Sample{Event: 1, IP: nearBase + secondChoice})
	return openBuilt(t, r)
}

// openTemplates has a sample in a function whose name is wider than the screen, and its caller.
func openTemplates(t testing.TB) *explorer.Explorer {
	const findEntry, afterCall = 0x28b, 0x282 // from objdump
	r := perftest.New(perftest.Clock(perfdata.SampleCallchain))
	r.Map(perftest.PID, nearBase, 0x1000, 0, "/templates")
	r.Stack(1, nearBase+findEntry, nearBase+afterCall)
	return openBuilt(t, r)
}

// usual returns the options of `hotlens report`.
func usual() Options {
	options := Options{
		Report:  report.Options{Keys: report.DefaultKeys(), Children: true, Tables: report.TableForEachGroup, Graph: &report.Graph{}},
		Columns: []text.Column{{Measure: text.ChildrenOverhead}, {Measure: text.Overhead}},
		Listing: listing.Options{Source: true, Grouped: true},
		Color:   true,
	}
	for _, key := range options.Report.Keys {
		options.Columns = append(options.Columns, text.Column{Key: key})
	}
	return options
}

func annotating(symbol string) Options {
	options := usual()
	options.Start, options.Listing.Symbol = AtCode, symbol
	return options
}

// failer is the part of a test that both testing and rapid have.
type failer interface {
	Helper()
	Fatalf(format string, args ...any)
}

// session is a browser under test, on a screen of 80 by 24.
type session struct {
	*Browser
	t     failer
	ended bool
}

func start(t failer, recording *explorer.Explorer, options Options) *session {
	t.Helper()
	b, _, err := New(context.Background(), recording, options)
	if err != nil {
		t.Fatalf("%v", err)
	}
	s := &session{Browser: b, t: t}
	s.Update(tea.ColorProfileMsg{Profile: colorprofile.ANSI256})
	s.Update(tea.WindowSizeMsg{Width: 80, Height: 24})
	return s
}

func keyNamed(name string) tea.KeyPressMsg {
	var key tea.KeyPressMsg
	if rest, ok := strings.CutPrefix(name, "shift+"); ok {
		key.Mod, name = tea.ModShift, rest
	} else if rest, ok := strings.CutPrefix(name, "ctrl+"); ok {
		return tea.KeyPressMsg{Mod: tea.ModCtrl, Code: rune(rest[0])}
	}
	code, special := map[string]rune{
		"enter": tea.KeyEnter, "esc": tea.KeyEscape, "tab": tea.KeyTab, "backspace": tea.KeyBackspace, "space": tea.KeySpace, "f1": tea.KeyF1,
		"up": tea.KeyUp, "down": tea.KeyDown, "left": tea.KeyLeft, "right": tea.KeyRight,
		"pgup": tea.KeyPgUp, "pgdown": tea.KeyPgDown, "home": tea.KeyHome, "end": tea.KeyEnd,
	}[name]
	if key.Code = code; !special {
		key.Code, _ = utf8.DecodeRuneInString(name)
		key.Text = name
	}
	return key
}

// keys presses each key, and waits for what it asks.
func (s *session) keys(names string) *session {
	for _, name := range strings.Fields(names) {
		if _, command := s.Update(keyNamed(name)); command != nil && s.waiting == nil {
			_, s.ended = command().(tea.QuitMsg)
		}
		s.settle()
	}
	return s
}

func (s *session) settle() {
	for s.waiting != nil {
		s.Update(s.work(s.waiting))
	}
}

func (s *session) find(text string) *session {
	s.keys("/ ctrl+u").Update(tea.PasteMsg{Content: text})
	return s.keys("enter")
}

// squash reduces a screen to its words, line by line.
func squash(screen string) string {
	var out strings.Builder
	for row := range strings.Lines(ansi.Strip(screen)) {
		out.WriteString(strings.Join(strings.Fields(row), " ") + "\n")
	}
	return out.String()
}

// hasLine reports whether one line has all parts of a pattern, which * separates, in order.
func hasLine(screen, pattern string) bool {
	for row := range strings.Lines(squash(screen)) {
		found := true
		for part := range strings.SplitSeq(pattern, " * ") {
			if found {
				_, row, found = strings.Cut(row, part)
			}
		}
		if found {
			return true
		}
	}
	return false
}

func (s *session) expect(screen string, want bool, patterns []string) *session {
	s.t.Helper()
	for _, pattern := range patterns {
		if hasLine(screen, pattern) != want {
			s.t.Fatalf("%q: found is %v, in\n%s\nof\n%s", pattern, !want, squash(screen), ansi.Strip(s.screen))
		}
	}
	return s
}

func (s *session) shows(patterns ...string) *session {
	s.t.Helper()
	return s.expect(s.View().Content, true, patterns)
}

func (s *session) lacks(patterns ...string) *session {
	s.t.Helper()
	return s.expect(s.View().Content, false, patterns)
}

// selects looks at the line in reverse video, which a terminal of unknown background gets.
func (s *session) selects(pattern string) *session {
	s.t.Helper()
	var selected string
	for row := range strings.Lines(s.View().Content) {
		if strings.HasPrefix(row, "\x1b[0;7") {
			selected = row
		}
	}
	return s.expect(selected, true, []string{pattern})
}
