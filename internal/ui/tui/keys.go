package tui

import (
	"strings"
	"unicode/utf8"

	tea "charm.land/bubbletea/v2"
)

// binding is an action, its keys, and its words in the help and in the last line.
type binding struct {
	keys []string // as tea names them
	help string
	hint string // empty to stay out of the last line
	do   func()
}

func on(keys, help string, do func()) binding {
	return binding{keys: strings.Fields(keys), help: help, do: do}
}

func (b binding) hinted(hint string) binding {
	b.hint = hint
	return b
}

func toggling(flag *bool) func() { return func() { *flag = !*flag } }

func keyLabel(key string) string {
	if utf8.RuneCountInString(key) == 1 {
		return key
	}
	return strings.NewReplacer("pgup", "PgUp", "pgdown", "PgDn", "up", "↑", "down", "↓", "left", "←", "right", "→",
		"enter", "Enter", "esc", "Esc", "shift+", "Shift-", "ctrl+", "Ctrl-", "alt+", "Alt-", "tab", "Tab", "backspace", "Backspace",
		"space", "Space", "home", "Home", "end", "End", "f1", "F1").Replace(key)
}

// prompt is a line of text being typed.
type prompt struct {
	label, text string
	// change, if set, follows the typing, and is given "" when the prompt is cancelled.
	change func(text string)
	accept func(text string) // may be nil
}

func (p *prompt) set(text string) {
	if p.text = text; p.change != nil {
		p.change(text)
	}
}

func (b *Browser) edit(key tea.KeyPressMsg) {
	p := b.prompt
	switch key.String() {
	case "enter", "up", "down":
		if b.prompt = nil; p.accept != nil {
			p.accept(p.text)
		}
	case "esc":
		b.prompt = nil
		p.set("")
	case "backspace", "ctrl+h":
		_, size := utf8.DecodeLastRuneInString(p.text)
		p.set(p.text[:len(p.text)-size])
	case "ctrl+u", "ctrl+w":
		p.set("")
	default:
		if key.Text != "" {
			p.set(p.text + key.Text)
		}
	}
}

// matcher returns a test for a typed text, which minds case only if that has a capital.
func matcher(typed string) func(text string) bool {
	if typed != strings.ToLower(typed) {
		return func(text string) bool { return strings.Contains(text, typed) }
	}
	return func(text string) bool { return strings.Contains(strings.ToLower(text), typed) }
}

// singleSpaced lets "mov 0x18" find an instruction whose operands are padded to a column.
func singleSpaced(text string) string {
	for strings.Contains(text, "  ") {
		text = strings.ReplaceAll(text, "  ", " ")
	}
	return text
}

// finder searches the rows of a view, and goes round at the ends.
type finder struct {
	*Browser
	rows     *scroller
	text     func(row int) string
	sought   string
	backward bool
}

func (f *finder) bindings() []binding {
	return []binding{
		on("/", "Search", func() { f.start("/", false) }).hinted("search"),
		on("?", "Search backwards", func() { f.start("?", true) }),
		on("n", "Go to the next match", func() { f.again(f.backward) }),
		on("N", "Go to the previous match", func() { f.again(!f.backward) }),
	}
}

func (f *finder) start(label string, backward bool) {
	origin := *f.rows
	f.prompt = &prompt{label: label, change: func(typed string) {
		if *f.rows, f.sought, f.backward = origin, typed, backward; typed != "" {
			f.again(backward)
		}
	}}
}

func (f *finder) again(backward bool) {
	if f.sought == "" {
		f.say("Type / and what to search for")
		return
	}
	matches, count, step := matcher(singleSpaced(f.sought)), f.rows.count, 1
	if backward {
		step = count - 1
	}
	for i, row := 0, f.rows.cursor; i < count; i++ {
		if row = (row + step) % count; matches(singleSpaced(f.text(row))) {
			f.rows.reveal(row)
			return
		}
	}
	f.say("No line has %q", f.sought)
}
