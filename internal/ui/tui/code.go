package tui

import (
	"cmp"
	"context"
	"slices"

	"github.com/hotlens/hotlens/internal/analysis/listing"
	"github.com/hotlens/hotlens/internal/base/addr"
	"github.com/hotlens/hotlens/internal/explorer"
	"github.com/hotlens/hotlens/internal/machine/disasm"
	"github.com/hotlens/hotlens/internal/query"
)

// codeRequest asks for one function: at a spot, or else by the options' name.
type codeRequest struct {
	options codeOptions
	spot    listing.Spot
	index   int // among the functions that the request means
}

type codeOptions struct {
	listing.Options
	Filter query.Filter
}

// code is the answer to a request.
type code struct {
	*listing.Function
	request codeRequest
	listing *listing.Summary
	hot     []int // instructions, the hottest first
	doubts  []string
}

// answer also returns the warnings with an error.
func (r codeRequest) answer(ctx context.Context, recording *explorer.Explorer) (code, error) {
	found, warnings, err := recording.Code(ctx, r.options.Filter, explorer.CodeRequest{Options: r.options.Options, Spot: r.spot, Index: r.index})
	if err != nil {
		return code{doubts: warnings}, err
	}
	r.index = found.Index
	return code{Function: found.Function, request: r, listing: &found.Listing, hot: found.InstructionsByCost(), doubts: warnings}, nil
}

func (b *Browser) askCode(request codeRequest, name string, show func(code)) {
	b.ask(&question{label: "Reading " + name, work: func(ctx context.Context) (func(), error) {
		found, err := request.answer(ctx, b.recording)
		return func() { show(found) }, err
	}})
}

func (b *Browser) openCode(request codeRequest, name string) {
	b.askCode(request, name, func(found code) { b.push(newCodeView(b, found)) })
}

// codeView is the listing of a function. Its look is the browser's, and so carries over to the next.
type codeView struct {
	pane
	code
	browser *Browser
	finder  finder

	rows       []codeRow
	rowOf      []int // by instruction
	withSource bool  // what the rows were laid out with
	byAddress  map[addr.ELF]int
	arrows     arrows
	rank       int   // the index in hot of the last stop, or -1
	trail      []int // the instructions that jumps were followed from

	width, costWidth, addressWidth int
}

func newCodeView(b *Browser, found code) *codeView {
	v := &codeView{browser: b}
	v.finder = finder{Browser: b, rows: &v.scroller, text: v.searchText}
	v.show(found)
	return v
}

func (v *codeView) show(found code) {
	v.code, v.warnings, v.trail, v.rows = found, found.doubts, nil, nil
	v.name, v.empty = found.Frame.Name(), "The function has no instructions."
	v.byAddress = make(map[addr.ELF]int, len(v.Instructions))
	for i := range v.Instructions {
		v.byAddress[v.Instructions[i].Address] = i
	}
	v.layOut()
	v.goTo(v.Focus)
	v.rank, v.centring = slices.Index(v.hot[:min(1, len(v.hot))], v.Focus), true
}

// selected returns the index of the instruction at or below the cursor, or -1.
func (v *codeView) selected() int {
	if v.cursor >= len(v.rows) {
		return -1
	}
	return v.rows[v.cursor].instruction
}

func (v *codeView) goTo(instruction int) {
	if instruction >= 0 && instruction < len(v.rowOf) {
		v.reveal(v.rowOf[instruction])
	}
}

// reload asks again with other options, and stays at the selected instruction. then may be nil.
func (v *codeView) reload(request codeRequest, then func()) {
	v.browser.askCode(request, v.name, func(found code) {
		var address addr.ELF
		if v.selected() >= 0 && found.Frame == v.Frame {
			address = v.Instructions[v.selected()].Address
		}
		above := v.cursor - v.top
		v.show(found)
		if at, isListed := v.byAddress[address]; isListed && address != 0 {
			v.moveTo(v.rowOf[at])
			v.top, v.centring, v.rank = v.cursor-above, false, -1
		}
		if then != nil {
			then()
		}
	})
}

func (v *codeView) bindings() []binding {
	b, look := v.browser, &v.browser.options.Code
	others, back := "", "back"
	if v.listing.Len() > 1 {
		others = "namesake"
	}
	if len(v.trail) == 0 && len(b.views) == 1 {
		back = "quit"
	}
	return slices.Concat([]binding{
		on("enter right", "Follow a call, a jump or a typed access; on an inlined line, list the copies of its function", v.follow).hinted(string(v.lead())),
		on("tab", "Go to the next hottest instruction", func() { v.cycle(1) }).hinted("next hot"),
		on("shift+tab", "Go to the previous one", func() { v.cycle(-1) }),
		on("H", "Go to the hottest instruction, by blamed cost", func() { v.rank = -1; v.cycle(1) }),
		on("O", "Go to the instruction with the most self cost", v.goToMostSelf),
		on("]", "Show the next function of this name", func() { v.switchFunction(1) }).hinted(others),
		on("[", "Show the previous one", func() { v.switchFunction(-1) }),
		on("s", "Show or hide source", v.toggleSource).hinted("source"),
		on("T", "Show or hide the type and field of each access", v.toggleTypes).hinted("types"),
		on("d", "Show the layout of the data that the instruction touches", v.openLayout),
		on("S", "List the hot source lines", v.offerLines).hinted("lines"),
		on("L", "List the loops, with their cycles an iteration", v.offerLoops),
		on("z", "Show only the hot loops and blocks, or all code", v.toggleHot),
		on("y", "Show or hide the latency of each instruction", v.toggleLatencies),
		on("C", "List the copies of an inlined function", v.offerCopies),
	}, v.finder.bindings(), b.unitBindings(), []binding{
		on("e", "Switch to the next event", v.switchEvent).hinted(b.eventHint()),
		on("j", "Show or hide jump arrows", toggling(&b.hideArrows)),
		on("o", "Show or hide the bytes, and the names of jump targets", toggling(&look.RawBytes)),
		on("k", "Show or hide the line of each hot instruction", toggling(&look.LineNotes)),
		on("l", "Show whole paths of source files, or their names", toggling(&look.FullPaths)),
		on("f", "Show long addresses whole, or their ends", toggling(&b.wholeAddresses)),
		on("M", "Show AT&T or Intel syntax", v.toggleSyntax),
		on("left backspace", "Return from a jump or a call", func() { v.retrace(b.back) }),
		on("h f1", "Show the keys", b.showHelp).hinted("help"),
		on("q", "The same, and quit from the first view", func() { v.retrace(b.leave) }).hinted(back),
		on("esc", "Leave the function", b.back),
	})
}

func (v *codeView) cycle(step int) {
	if len(v.hot) == 0 {
		v.browser.say("No sample passes through %s", v.name)
		return
	}
	v.rank = (max(v.rank, -max(step, 0)) + step + len(v.hot)) % len(v.hot)
	v.goTo(v.hot[v.rank])
}

func (v *codeView) goToMostSelf() {
	most, period := -1, uint64(0)
	for i := range v.Instructions {
		if self := v.Instructions[i].Self.At(0).Period; self > period {
			most, period = i, self
		}
	}
	if most < 0 {
		v.browser.say("No sample landed in %s itself", v.name)
	}
	v.goTo(most)
}

func (v *codeView) switchFunction(step int) {
	request, count := v.request, v.listing.Len()
	if count == 1 {
		v.browser.say("No other function has this name")
		return
	}
	request.index = (request.index + step + count) % count
	v.reload(request, nil)
}

func (v *codeView) switchEvent() {
	if request := v.request; v.browser.switchEvent(&request.options.Filter, 1) {
		v.reload(request, nil)
	}
}

func (v *codeView) toggleSource() {
	shown := &v.browser.options.Listing.Source
	switch *shown = !v.withSource; {
	case *shown && !v.request.options.Source:
		request := v.request
		request.options.Source = true
		v.reload(request, nil)
	case len(v.Lines) == 0:
		v.browser.say("%s", v.WhyNoLines)
	}
}

func (v *codeView) toggleSyntax() {
	request := v.request
	if request.options.Syntax = disasm.Intel; v.request.options.Syntax == disasm.Intel {
		request.options.Syntax = disasm.ATT
	}
	v.browser.options.Listing.Syntax = request.options.Syntax
	v.reload(request, nil)
}

// open lists other code, with this view's filter.
func (v *codeView) open(spot listing.Spot, name string) {
	options := v.browser.options.Listing
	options.Types = v.request.options.Types
	v.browser.openCode(codeRequest{options: codeOptions{options, v.request.options.Filter}, spot: spot}, cmp.Or(name, "the function"))
}
