package tui

import (
	"context"
	"slices"

	"github.com/hotlens/hotlens/internal/analysis/calltree"
	"github.com/hotlens/hotlens/internal/analysis/listing"
	"github.com/hotlens/hotlens/internal/profile"
	"github.com/hotlens/hotlens/internal/query"
)

// flameView is a flame graph that hangs from the top: each row is a level of calls, and width is cost.
type flameView struct {
	pane
	browser *Browser
	state   flameState

	calls *calltree.Calls
	// trail leads from the top to the frame that fills the width. Only its last has children.
	trail []*calltree.Outline

	levels   [][]*flameBox
	width    int
	selected *flameBox

	sought string
	// matched is the part of zoomed, the cost that fills the width, whose stacks hold the sought text.
	matched, zoomed profile.Cost
}

// flameState is all that a flame graph is asked for with. Its path is never changed in place.
type flameState struct {
	filter    query.Filter
	direction calltree.Direction
	path      []*query.Frame // zoomed into
}

func (s flameState) steps() (steps []func(*query.Frame) bool) {
	for _, frame := range s.path {
		steps = append(steps, func(other *query.Frame) bool { return other == frame })
	}
	return steps
}

// These are about what a very wide terminal can draw.
const (
	mostFlameBoxes  = 8000
	leastFlameShare = 1.0 / 500
)

func (v *tableView) openFlame() {
	if !v.table.Events[0].HasStacks {
		v.browser.say(noStacks)
		return
	}
	filter := v.state.zoomed().Filter
	filter.Event = v.table.Events[0].Name
	(&flameView{browser: v.browser}).reload(flameState{filter: filter})
}

// reload keeps the old graph until the new one comes. With its first, the view opens.
func (v *flameView) reload(state flameState) {
	b := v.browser
	b.ask(&question{label: "Merging stacks", work: func(ctx context.Context) (func(), error) {
		calls, err := b.recording.Calls(ctx, state.filter)
		if err != nil {
			return nil, err
		}
		trail := calls.Top(state.direction, nil).Follow(ctx, state.steps(), calltree.Detail{Nodes: mostFlameBoxes, Share: leastFlameShare})
		warnings, err := b.recording.StackWarnings(ctx, state.filter)
		return func() { v.show(state, calls, trail, warnings) }, err
	}})
}

func (v *flameView) show(state flameState, calls *calltree.Calls, trail []*calltree.Outline, warnings []string) {
	if v.calls == nil {
		v.browser.push(v)
	}
	v.state, v.calls, v.trail, v.warnings = state, calls, trail, warnings
	v.name = either(state.direction == calltree.Callers, "flame graph of callers", "flame graph")
	v.facts = calls.Event.Name + " · " + extent(&calls.Event, calls.Event.Total)
	v.empty, v.drawsCursor = "No samples are left to show. The filters may hide them; w has any warnings.", true
	v.levels, v.selected = nil, nil
	v.find(v.sought)
}

func (v *flameView) bindings() []binding {
	return []binding{
		on("enter +", "Zoom into the frame", v.zoomIn).hinted("zoom"),
		on("a", "Annotate the function", v.annotate).hinted("annotate"),
		on("esc", "Undo the search, or zoom out", v.zoomOut).hinted(either(v.sought != "" || len(v.state.path) > 0, "zoom out", "")),
		on("/", "Mark the frames that have a text", v.search).hinted("search"),
		on("u", "Start from where samples landed, or from the outermost callers", v.invert).hinted("invert"),
		on("left", "Move left", func() { v.moveAlong(-1) }),
		on("right", "Move right", func() { v.moveAlong(1) }),
	}
}

func (v *flameView) moveAlong(step int) {
	if v.selected == nil {
		return
	}
	level := v.levels[v.selected.depth]
	v.selected = level[max(0, min(len(level)-1, slices.Index(level, v.selected)+step))]
}

// followCursor selects a frame in the row that the cursor has moved to: a caller, or the costliest callee.
func (v *flameView) followCursor() {
	for v.selected.depth > v.cursor {
		v.selected = v.selected.parent
	}
	for v.selected.depth < v.cursor && v.selected.firstChild != nil {
		v.selected = v.selected.firstChild
	}
	v.moveTo(v.selected.depth)
}

func (v *flameView) zoomIn() {
	state := v.state
	state.path = nil
	for box := v.selected; box != nil && box.Frame != nil; box = box.parent {
		state.path = append(state.path, box.Frame)
	}
	slices.Reverse(state.path)
	v.reload(state)
}

func (v *flameView) zoomOut() {
	switch state := v.state; {
	case v.sought != "":
		v.find("")
	case len(state.path) > 0:
		state.path = nil
		v.reload(state)
	default:
		v.browser.back()
	}
}

func (v *flameView) invert() {
	state := flameState{filter: v.state.filter, direction: calltree.Callers}
	if v.state.direction == calltree.Callers {
		state.direction = calltree.Callees
	}
	v.reload(state)
}

func (v *flameView) search() {
	v.browser.prompt = &prompt{label: "/", text: v.sought, change: v.find}
}

func (v *flameView) find(text string) {
	if v.sought = text; text != "" {
		matches := matcher(text)
		v.matched, v.zoomed = v.calls.Top(v.state.direction, nil).Matches(v.state.steps(), func(f *query.Frame) bool { return matches(f.GroupName()) })
	}
}

func (v *flameView) annotate() {
	if v.selected == nil {
		return
	}
	switch frame := v.selected.Frame; {
	case frame == nil || frame.IsStandIn():
		v.browser.say("This is not one function, and has no code")
	default:
		v.browser.openCode(codeRequest{options: codeOptions{v.browser.options.Listing, v.state.filter}, spot: listing.SpotOf(frame)}, frame.Name())
	}
}
