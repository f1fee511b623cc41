package tui

import (
	"context"
	"fmt"
	"slices"
	"sync/atomic"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/colorprofile"

	"github.com/hotlens/hotlens/internal/explorer"
)

// view is one screen. The browser asks it only for the rows that are visible.
type view interface {
	base() *pane
	// arrange fits the view to a width, and returns the headings of its columns.
	arrange(width int) line
	row(index int) line
	// detail says more about the selected row.
	detail() line
	bindings() []binding
}

// pane is what all views have.
type pane struct {
	scroller
	name     string // its step in the title
	facts    string // the right side of the title
	empty    string // shown if there are no rows
	warnings []string
	// drawsCursor tells that the view marks its selection itself, since that is not a whole row.
	drawsCursor bool
}

func (p *pane) base() *pane { return p }

// Browser is a stack of views of one recording. It is a tea.Model.
type Browser struct {
	ctx       context.Context // of all questions
	recording *explorer.Explorer
	contents  *explorer.Contents
	options   Options
	events    []string // the values of Filter.Event to switch among

	live liveState

	views  []view
	menu   *menu   // over the top view, or nil
	prompt *prompt // in the last line, or nil
	notice string  // in the last line, until the next key

	read                       map[string]bool // the warnings that have been opened
	hideArrows, wholeAddresses bool

	waiting    *question
	typedAhead []tea.KeyPressMsg
	running    atomic.Int32 // questions, awaited or not
	failure    error        // of the last question

	theme         theme
	width, height int
	screen        string
	commands      []tea.Cmd
	ending        error
}

// Init asks whether the terminal is light or dark.
func (b *Browser) Init() tea.Cmd { return tea.Batch(tea.RequestBackgroundColor, b.awaitUpdate()) }

// Update handles a message and redraws.
func (b *Browser) Update(message tea.Msg) (tea.Model, tea.Cmd) {
	b.handle(message)
	b.screen = b.draw()
	commands := b.commands
	b.commands = nil
	return b, tea.Batch(commands...)
}

// View returns what Update drew.
func (b *Browser) View() tea.View {
	screen := tea.NewView(b.screen)
	screen.AltScreen = true
	return screen
}

func (b *Browser) handle(message tea.Msg) {
	switch message := message.(type) {
	case tea.WindowSizeMsg:
		b.width, b.height = message.Width, message.Height
	case tea.ColorProfileMsg:
		b.theme.color = b.options.Color && message.Profile > colorprofile.ASCII
		b.theme.shades = message.Profile >= colorprofile.ANSI256
	case tea.BackgroundColorMsg:
		if b.theme.background = light; message.IsDark() {
			b.theme.background = dark
		}
	case tea.KeyPressMsg:
		b.press(message)
	case tea.PasteMsg:
		if b.prompt != nil {
			b.prompt.set(b.prompt.text + message.Content)
		}
	case answer:
		b.receive(message)
	case update:
		b.takeUpdate(message)
	case tick:
		b.keepWaiting(message)
	case Signaled:
		b.end(message)
	}
}

func (b *Browser) end(cause error) { b.ending, b.commands = cause, append(b.commands, tea.Quit) }

func (b *Browser) press(key tea.KeyPressMsg) {
	name := key.String()
	switch b.notice = ""; {
	case name == "ctrl+c":
		b.end(nil)
	case name == "ctrl+z":
		b.commands = append(b.commands, tea.Exec(suspension{}, nil))
	case name == "ctrl+l":
		b.commands = append(b.commands, tea.ClearScreen)
	case b.waiting != nil:
		b.pressWhileWaiting(key)
	case b.prompt != nil:
		b.edit(key)
	default:
		for _, binding := range b.bindings() {
			if slices.Contains(binding.keys, name) {
				binding.do()
				return
			}
		}
		b.say("%s does nothing here; h lists the keys", keyLabel(name))
	}
}

// bindings returns the keys that work now. Of two for one key, the first counts.
func (b *Browser) bindings() []binding {
	if b.menu != nil {
		return slices.Concat(b.menuBindings(), b.menu.movements())
	}
	top := b.top()
	leave := "back"
	if len(b.views) == 1 {
		leave = "quit"
	}
	return slices.Concat(b.liveBindings(), top.bindings(), top.base().movements(), []binding{
		on("w", "Read the warnings", b.showWarnings),
		on("h f1 ?", "Show the keys", b.showHelp).hinted("help"),
		on("q", "Go back, or quit from the first view", b.leave).hinted(leave),
		on("esc left backspace", "Go back", b.back),
	})
}

func (b *Browser) top() view   { return b.views[len(b.views)-1] }
func (b *Browser) push(v view) { b.views = append(b.views, v) }

func (b *Browser) back() {
	if len(b.views) == 1 {
		b.say("This is the first view; q quits")
		return
	}
	b.views = slices.Delete(b.views, len(b.views)-1, len(b.views))
}

func (b *Browser) leave() {
	if len(b.views) == 1 {
		b.end(nil)
		return
	}
	b.back()
}

func (b *Browser) say(format string, args ...any) { b.notice = fmt.Sprintf(format, args...) }
