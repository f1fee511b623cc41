package tui

import (
	"context"
	"errors"
	"slices"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/hotlens/hotlens/internal/explorer"
)

// question is slow work that runs beside the screen. Only one is awaited at a time.
type question struct {
	label string
	// work must not touch a view. What it returns is called in the browser's goroutine, and may.
	work  func(context.Context) (apply func(), err error)
	ticks int
	// isUpdate marks the work of a live browser, which the user has not asked for and cannot give up.
	isUpdate bool

	ctx    context.Context
	giveUp context.CancelFunc
}

type answer struct {
	question *question
	apply    func()
	err      error
}

type tick struct{ question *question }

// tickInterval is also how long a question may take before the screen says so.
const tickInterval = 100 * time.Millisecond

func (b *Browser) ask(q *question) {
	b.waiting = q
	q.ctx, q.giveUp = context.WithCancel(b.ctx)
	b.running.Add(1)
	b.commands = append(b.commands, func() tea.Msg { return b.work(q) }, q.nextTick())
}

func (b *Browser) work(q *question) answer {
	defer b.running.Add(-1)
	defer q.giveUp()
	apply, err := q.work(q.ctx)
	return answer{q, apply, err}
}

// isShown reports whether the screen says that it waits. An update gets a second, so that the last line does not flicker.
func (q *question) isShown() bool {
	return q.ticks > 0 && (!q.isUpdate || time.Duration(q.ticks)*tickInterval >= time.Second)
}

func (q *question) nextTick() tea.Cmd {
	return tea.Tick(tickInterval, func(time.Time) tea.Msg { return tick{q} })
}

// answerNow does the awaited work in this goroutine, for when there is no screen yet.
func (b *Browser) answerNow() error {
	for b.failure = nil; b.waiting != nil; b.commands = nil {
		b.receive(b.work(b.waiting))
	}
	return b.failure
}

func (b *Browser) keepWaiting(t tick) {
	if t.question == b.waiting {
		t.question.ticks++
		b.commands = append(b.commands, t.question.nextTick())
	}
}

func (b *Browser) receive(a answer) {
	// No later question would be answered.
	if errors.Is(a.err, explorer.ErrChanged) && !b.survives(a.err) {
		b.end(a.err)
	}
	if a.question != b.waiting {
		return
	}
	if b.waiting, b.failure = nil, a.err; a.err != nil {
		// The keys typed meanwhile were meant for a view that did not open.
		b.typedAhead = nil
		b.say("%v", a.err)
		return
	}
	for a.apply(); len(b.typedAhead) > 0 && b.waiting == nil; {
		key := b.typedAhead[0]
		b.typedAhead = b.typedAhead[1:]
		b.draw() // paging needs the new view's height
		b.press(key)
	}
}

// pressWhileWaiting keeps keys for the view to come. Once the screen shows
// that it is waiting, q and Esc give up instead.
func (b *Browser) pressWhileWaiting(key tea.KeyPressMsg) {
	if b.waiting.ticks > 0 && !b.waiting.isUpdate && slices.Contains([]string{"q", "esc"}, key.String()) {
		b.waiting.giveUp()
		b.waiting, b.typedAhead = nil, nil
		return
	}
	b.typedAhead = append(b.typedAhead, key)
}

func (b *Browser) waitingLine() (l line) {
	spinner := []rune("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏")
	l.add(accent, " "+string(spinner[b.waiting.ticks%len(spinner)])+" ").add(normal, b.waiting.label+"…")
	if b.options.Progress != nil {
		l.add(normal, " "+b.options.Progress())
	}
	l.addf(faint, " %.1f s  ", (time.Duration(b.waiting.ticks) * tickInterval).Seconds())
	if !b.waiting.isUpdate {
		l.add(keyName, "Esc").add(faint, " cancel")
	}
	return l
}
