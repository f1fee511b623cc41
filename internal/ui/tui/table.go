package tui

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/hotlens/hotlens/internal/analysis/layout"
	"github.com/hotlens/hotlens/internal/analysis/listing"
	"github.com/hotlens/hotlens/internal/analysis/report"
	"github.com/hotlens/hotlens/internal/query"
	"github.com/hotlens/hotlens/internal/ui/text"
)

// tableView is a report whose rows open into their callers and callees.
type tableView struct {
	pane
	browser *Browser
	state   tableState

	table   *report.Table
	trees   *report.Trees // nil until a row is opened
	rows    []*node
	visible []*node
	sought  string // hides the rows that lack it

	columns []column
	width   int
}

// tableRequest asks for a table.
type tableRequest struct {
	report.Options
	Filter query.Filter
}

// tableState is all that a table is asked for with. Its slices are never changed in place.
type tableState struct {
	options tableRequest
	columns []text.Column
	zooms   []zoom
	scope   string // names a filter that cannot be undone
}

func newTableView(b *Browser) *tableView {
	v := &tableView{browser: b, state: tableState{options: tableRequest{b.options.Report, b.options.Filter}, columns: b.options.Columns}}
	v.state.options.Filter.Event, v.state.options.Graph, v.state.options.ByChildren = b.events[0], nil, true
	v.state.options.Paged = true
	return v
}

// zoomed returns the options with the zooms applied.
func (s *tableState) zoomed() tableRequest {
	options := s.options
	for _, z := range s.zooms {
		z.narrow(&options.Filter)
	}
	return options
}

func (s tableState) groupedBy(keys report.Keys) tableState {
	s.columns = slices.DeleteFunc(slices.Clone(s.columns), func(c text.Column) bool { return c.Key != "" })
	for _, key := range keys {
		s.columns = append(s.columns, text.Column{Key: key})
	}
	// Data has no callers, so its keys start as a plain list.
	s.options.Keys, s.options.Children = keys, s.options.Children && !keys.NeedTypes()
	return s
}

// reload asks for the table of another state, and keeps the old one until that comes.
// With its first table, the view opens.
func (v *tableView) reload(state tableState) {
	v.browser.ask(&question{label: "Adding up samples", work: func(ctx context.Context) (func(), error) {
		request := state.zoomed()
		request.Tables = report.MainTable
		result, warnings, err := v.browser.recording.Report(ctx, request.Filter, request.Options)
		if err != nil {
			return nil, err
		}
		return func() { v.show(state, result.Tables[0], warnings) }, nil
	}})
}

func (v *tableView) show(state tableState, table *report.Table, warnings []string) {
	if v.table == nil {
		v.browser.push(v)
	}
	var before *report.Row
	// In a new order, the selected row would be a poor place to start.
	if selected := v.selected(); selected != nil && state.options.Children == v.state.options.Children {
		before = selected.row
	}
	if live := v.browser.options.Live; live != nil {
		warnings = append(live.Warnings(), warnings...)
		defer v.stayInPlace(v.cursor, v.top, state.options.Keys.String() == v.state.options.Keys.String())
	}
	v.state, v.table, v.warnings, v.trees = state, table, warnings, nil
	v.takeRows(table)
	v.facts = eventNames(table.Events) + " · " + counted(table.Events[0].Total.Samples, "sample")
	if table.Branches != report.NoBranches {
		v.facts = eventNames(table.Events) + " · " + counted(table.Events[0].Total.Samples, "branch record")
	}
	v.visible, v.columns = nil, nil
	v.flatten()
	v.reveal(slices.IndexFunc(v.visible, func(n *node) bool {
		return before != nil && n.row.Who == before.Who && n.row.Where == before.Where && n.row.What == before.What && slices.Equal(n.row.Tags, before.Tags)
	}))
}

func (v *tableView) selected() *node {
	if v.cursor < len(v.visible) {
		return v.visible[v.cursor]
	}
	return nil
}

// flatten lists what is visible, and keeps the cursor on its node.
func (v *tableView) flatten() {
	selected, matches := v.selected(), matcher(v.sought)
	keys := v.state.options.Keys
	if named := slices.DeleteFunc(slices.Clone(keys), func(key report.Key) bool { return !(report.Keys{key}).NeedNames() }); len(named) > 0 {
		keys = named
	}
	v.visible = v.visible[:0]
	for _, n := range v.rows {
		if v.sought == "" || slices.ContainsFunc(keys, func(key report.Key) bool { return matches(text.Cell(n.row, key)) }) {
			v.visible = n.appendVisible(v.visible)
		}
	}
	v.count = len(v.visible)
	v.moveTo(slices.Index(v.visible, selected))

	var narrowed []string
	if v.state.scope != "" {
		narrowed = append(narrowed, v.state.scope)
	}
	for _, z := range v.state.zooms {
		narrowed = append(narrowed, z.label)
	}
	if limit := v.state.options.Limit; limit > 0 {
		narrowed = append(narrowed, "≥ "+strconv.FormatFloat(limit, 'g', -1, 64)+"%")
	}
	if v.empty = "No samples are left to show. The filters, or the limit that L sets, may hide them; w has any warnings."; v.sought != "" {
		narrowed, v.empty = append(narrowed, "/"+v.sought), "No row has that text. Esc shows all rows again."
	}
	v.name = strings.Join(narrowed, " › ")
}

func (v *tableView) bindings() []binding {
	b, enter := v.browser, "annotate"
	if v.hasCalls() {
		enter = "calls"
	}
	undo := ""
	if v.sought != "" || len(v.state.zooms) > 0 {
		undo = "zoom out"
	}
	annotate := on("a", "Annotate the function or the type", v.annotate)
	if v.hasCalls() {
		annotate.hint = "annotate"
	}
	return []binding{
		on("enter +", "Open or close callers and callees; without stacks, annotate", v.toggle).hinted(enter),
		annotate,
		on("x", "Explain why it is slow, and what to try", func() { b.openFindings(v.state.zoomed().Filter) }).hinted("explain"),
		on("esc", "Undo the search or the last zoom", v.zoomOut).hinted(undo),
		on("/", "Show only the rows that have a text", v.search).hinted("search"),
		on("tab", "Switch to the next event", func() { v.switchEvent(1) }).hinted(b.eventHint()),
		on("shift+tab", "Switch to the previous event", func() { v.switchEvent(-1) }),
		on("c", "Order by cost with callees, or by own cost", v.toggleChildren).hinted(v.childrenHint()),
		on("b", "Count branch records, or samples again", v.toggleBranches).hinted(v.branchesHint()),
		on("T", "List the data types that the samples accessed", func() { v.openTypes("") }).hinted("types"),
		on("W", "Say why threads wait, and who wakes them", func() { b.openWaits(v.state.zoomed().Filter) }).hinted(b.waitsHint()),
		on("S", "List the cache lines that threads share", func() { b.openSharedLines(v.state.zoomed().Filter) }),
		on("t", "Zoom into a thread, or out of it", v.zoomToThread).hinted("thread"),
		on("d", "Zoom into the binary, or out of it", v.zoomToBinary).hinted("binary"),
		on("k", "Zoom into the kernel, or out of it", v.zoomToKernel),
		on("f", "Filter stacks: focus, ignore, hide, or collapse recursion", v.offerStackFilters).hinted("filter"),
		on("F", "Show a flame graph", v.openFlame).hinted("flame"),
		on("M", "Show only my own code, or all", v.toggleMine),
		on("right", "Open, or step into what is open", v.stepIn),
		on("left", "Close, or step out", v.stepOut),
		on("e", "Open or close all that matters below the line", v.toggleDeep),
		on("E", "Open every row of 0.5% or more", v.openAll),
		on("C", "Close every row", v.closeAll),
		on("g", "Go from a caller or callee to its own row", v.goToRow),
		on("s", "Group by other keys", v.offerKeys).hinted("sort"),
		on("L", "Hide the rows below a percentage", v.askLimit),
		on("m", "Show a menu of actions", v.offerActions),
		on("i", "Describe the recording, and how far to trust it", func() { b.showInfo(v.state.zoomed().Filter) }).hinted("info"),
	}
}

func (v *tableView) childrenHint() string {
	switch {
	case !v.table.Events[0].HasStacks || v.table.Branches != report.NoBranches:
		return ""
	case v.table.HasChildren:
		return "self"
	}
	return "children"
}

func (v *tableView) annotate() {
	n := v.selected()
	if n == nil {
		return
	}
	frame := n.frame()
	switch {
	case frame == nil && n.row.Type != nil:
		v.openTypes(n.row.TypeName)
	case frame == nil:
		v.browser.say("This row is not one function; s groups by symbol")
	case frame.IsStackEnd():
		v.browser.say("This marks where stacks end too soon, and has no code; i says why they do")
	case frame.Kind == query.Unnamed:
		v.browser.say("No symbol of %s covers this address, so its code cannot be listed; i says what is missing", frame.Module.Name)
	default:
		spot := listing.SpotOf(frame)
		if n.row.Branch != nil {
			spot = spot.Plus(n.row.Branch.Spot.Offset)
		} else if n.parent == nil && frame == n.row.Symbol {
			spot = spot.Plus(n.row.Offset)
		}
		options := v.browser.options.Listing
		v.browser.openCode(codeRequest{options: codeOptions{options, v.state.zoomed().Filter}, spot: spot}, frame.Name())
	}
}

// openTypes shows the types of a name, or with none, all that were accessed.
func (v *tableView) openTypes(name string) {
	options := typesRequest{layout.Options{Name: name}, v.state.zoomed().Filter}
	options.Filter.Event = v.table.Events[0].Name
	v.browser.openTypes(options, nil)
}

func (v *tableView) search() {
	if v.withMore != nil {
		v.withMore(v.search)
		return
	}
	v.browser.prompt = &prompt{label: "/", text: v.sought, change: func(typed string) {
		v.sought = typed
		if v.flatten(); typed != "" {
			v.moveTo(0)
		}
	}}
}

func (v *tableView) switchEvent(step int) {
	if state := v.state; v.browser.switchEvent(&state.options.Filter, step) {
		v.reload(state)
	}
}

func (v *tableView) toggleChildren() {
	if !v.table.Events[0].HasStacks {
		v.browser.say(noStacks)
		return
	}
	state, children := v.state, text.Column{Measure: text.ChildrenOverhead}
	if state.options.Children = !state.options.Children; !slices.Contains(state.columns, children) {
		state.columns = slices.Concat([]text.Column{children}, state.columns)
	}
	v.reload(state)
}

func (v *tableView) offerKeys() {
	var items []menuItem
	choices := []keyChoice{
		{"Command, binary and symbol", report.DefaultKeys()},
		{"Binary and symbol", report.Keys{report.DSO, report.Symbol}},
		{"Source function, inlined or not", report.Keys{report.DSO, report.Function}},
		{"Source line", report.Keys{report.SourceLine, report.Function}},
		{"Source file", report.Keys{report.SourceFile}},
		{"Instruction", report.Keys{report.DSO, report.SymbolOffset}},
		{"Data type and field", report.Keys{report.Type, report.Field}},
		{"Binary", report.Keys{report.DSO}},
		{"Thread", report.Keys{report.Thread}},
		{"Command", report.Keys{report.Comm}},
	}
	if v.table.Branches != report.NoBranches {
		choices = branchKeyChoices()
	} else if v.table.Events[0].HasMemory {
		choices = append(choices, memoryKeyChoices()...)
	}
	for _, choice := range choices {
		label := styled(normal, choice.label)
		label.padTo(34).add(faint, "-s "+strings.ReplaceAll(choice.keys.String(), " ", ""))
		items = append(items, menuItem{label, func() { v.reload(v.state.groupedBy(choice.keys)) }})
	}
	v.browser.offer("Group by", items)
}

func (v *tableView) askLimit() {
	v.browser.prompt = &prompt{label: "Percent limit: ", accept: func(typed string) {
		limit, err := strconv.ParseFloat(strings.TrimSuffix(strings.TrimSpace(typed), "%"), 64)
		if inRange := limit >= 0 && limit <= 100; err != nil && typed != "" || !inRange {
			v.browser.say("The limit is a percentage from 0 to 100, not %q", typed)
			return
		}
		state := v.state
		state.options.Limit = limit
		v.reload(state)
	}}
}

func (v *tableView) offerActions() {
	var items []menuItem
	for _, binding := range v.bindings() {
		if key := binding.keys[0]; slices.Contains(strings.Fields("a f F M t d k c s L T i"), key) {
			label := styled(keyName, key+"  ")
			items = append(items, menuItem{*label.add(normal, binding.help), binding.do})
		}
	}
	v.browser.offer("Actions", items)
}
