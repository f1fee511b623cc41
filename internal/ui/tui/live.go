package tui

import (
	"context"
	"errors"
	"slices"

	tea "charm.land/bubbletea/v2"

	"github.com/hotlens/hotlens/internal/explorer"
)

// Live makes the browser follow an explorer from OpenLive.
type Live struct {
	// Updates gets a value whenever there are new samples. It is closed when there will be no more.
	Updates <-chan struct{}
	// Warnings returns what the recorder has to say so far.
	Warnings func() []string
}

// update is a value from Live.Updates, or its end.
type update struct{ isLast bool }

// liveState is a live browser's own.
type liveState struct{ frozen, ended bool }

func (b *Browser) awaitUpdate() tea.Cmd {
	if b.options.Live == nil {
		return nil
	}
	updates := b.options.Live.Updates
	return func() tea.Msg {
		_, goesOn := <-updates
		return update{isLast: !goesOn}
	}
}

// isHeld reports whether new samples would take away what the user is working with.
func (b *Browser) isHeld() bool {
	if b.menu != nil || b.prompt != nil {
		return true
	}
	switch top := b.top().(type) {
	case *tableView:
		return slices.ContainsFunc(top.visible, func(n *node) bool { return n.open })
	case *codeView:
		return len(top.trail) > 0
	}
	return true
}

func (b *Browser) takeUpdate(u update) {
	if u.isLast {
		b.live.ended = true
		b.say("The process has ended. These are its last samples")
		return
	}
	b.commands = append(b.commands, b.awaitUpdate())
	if b.live.frozen || b.isHeld() || b.waiting != nil {
		return
	}
	// Only the first view is made from nothing but its filter.
	mayStartOver, top := len(b.views) == 1, b.top()
	b.ask(&question{label: "Reading new samples", isUpdate: true, work: func(ctx context.Context) (func(), error) {
		if err := b.recording.Advance(ctx, mayStartOver); err != nil {
			return nil, err
		}
		contents, err := b.recording.Contents(ctx, b.options.Filter)
		return func() { b.refresh(top, contents) }, err
	}})
}

func (b *Browser) refresh(top view, contents *explorer.Contents) {
	b.contents = contents
	b.events = chooseEvents(contents, &b.options)
	switch top := top.(type) {
	case *tableView:
		top.reload(top.state)
	case *codeView:
		top.reload(top.request, nil)
	}
	b.waiting.isUpdate = true
}

// survives reports whether a live browser goes on after an error that ends any other: the next update reads the files again.
func (b *Browser) survives(err error) bool {
	if b.options.Live == nil || b.live.ended || !errors.Is(err, explorer.ErrChanged) {
		return false
	}
	b.views, b.live.frozen = b.views[:1], false
	return true
}

func (b *Browser) liveBindings() []binding {
	if b.options.Live == nil || b.live.ended {
		return nil
	}
	hint := "freeze"
	if b.live.frozen {
		hint = "go on"
	}
	return []binding{on("z", "Stop the updates, or go on with them", toggling(&b.live.frozen)).hinted(hint)}
}

// liveFact is for the title.
func (b *Browser) liveFact() string {
	switch {
	case b.options.Live == nil:
		return ""
	case b.live.ended:
		return "ended · "
	case b.live.frozen:
		return "frozen · "
	case b.isHeld():
		return "held · "
	}
	return "live · "
}

// stayInPlace keeps a live table from scrolling as its rows change places. A cursor on the first row stays there.
func (v *tableView) stayInPlace(cursor, top int, isSameTable bool) {
	if !isSameTable {
		return
	}
	if cursor == 0 {
		v.moveTo(0)
	}
	v.top, v.centring = top, false
}
