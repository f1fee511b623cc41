package tui

import (
	"context"
	"fmt"
	"strings"

	"github.com/hotlens/hotlens/internal/analysis/listing"
	"github.com/hotlens/hotlens/internal/analysis/sharing"
	"github.com/hotlens/hotlens/internal/analysis/waits"
	"github.com/hotlens/hotlens/internal/profile"
	"github.com/hotlens/hotlens/internal/query"
	"github.com/hotlens/hotlens/internal/ui/plain"
	"github.com/hotlens/hotlens/internal/ui/text"
)

// linkedView is lines of text, some of which lead to code. It shows waits and shared cache lines.
type linkedView struct {
	pane
	browser *Browser
	filter  query.Filter
	heading string
	rows    []linkedRow
}

type linkedRow struct {
	text   line
	detail string
	code   query.Instruction
}

func (v *linkedView) add(text *line, code query.Instruction, detail string) {
	v.rows = append(v.rows, linkedRow{*text, detail, code})
	v.count = len(v.rows)
}

func (v *linkedView) addText(text line) { v.add(&text, query.Instruction{}, "") }

func (v *linkedView) arrange(int) line   { return styled(heading, " "+v.heading) }
func (v *linkedView) row(index int) line { return v.rows[index].text.shifted(v.shift) }

func (v *linkedView) detail() line {
	if v.count == 0 {
		return line{}
	}
	return styled(normal, v.rows[v.cursor].detail)
}

func (v *linkedView) bindings() []binding {
	return []binding{on("enter a", "Show the line's code", v.openCode).hinted("code")}
}

func (v *linkedView) openCode() {
	if v.count == 0 || v.rows[v.cursor].code.Host == nil {
		v.browser.say("This line leads to no code")
		return
	}
	code := v.rows[v.cursor].code
	spot := listing.Spot{Module: code.Host.Module, Address: code.Address}
	v.browser.openCode(codeRequest{options: codeOptions{v.browser.options.Listing, v.filter}, spot: spot}, code.Host.Name())
}

// mostListed is far more causes or cache lines than anyone reads, and naming each takes time.
const mostListed = 100

func (b *Browser) waitsHint() string {
	if b.recording.HasWaits() {
		return "waits"
	}
	return ""
}

func (b *Browser) openWaits(filter query.Filter) {
	b.ask(&question{label: "Looking at the waits", work: func(ctx context.Context) (func(), error) {
		summary, warnings, err := b.recording.Waits(ctx, filter, waits.Options{Top: mostListed, Brief: true})
		return func() {
			filter.Event = profile.OffCPUEvent
			facts := plain.Amount(summary.Total.Period, profile.Nanoseconds) + " off the CPU"
			threads := text.WaitsOptions{}.ThreadLines(summary)
			v := &linkedView{pane: pane{name: "waits", facts: facts, warnings: warnings, empty: "No thread waited."}, browser: b, filter: filter, heading: threads[0]}
			for _, thread := range threads[1:] {
				v.addText(styled(normal, " "+thread))
			}
			for i, cause := range summary.Causes {
				if i == 0 || cause.IsHeldUp != summary.Causes[i-1].IsHeldUp {
					v.addText(line{})
					v.addText(styled(strong, " "+text.WaitsHeading(cause.IsHeldUp)))
				}
				v.addCause(cause, summary.Total.Period)
			}
			b.push(v)
		}, err
	}})
}

func (v *linkedView) addCause(c *waits.Cause, total uint64) {
	const timeWidth, mostWakers = 11, 3
	look := normal
	if c.IsHeldUp {
		look = heat(query.Percent(c.Cost.Period, total))
	}
	title := new(line).addRight(look, plain.Amount(c.Cost.Period, profile.Nanoseconds), timeWidth).add(normal, "  "+text.CauseTitle(c))
	if len(c.Stack) > 0 {
		title.add(faint, " in ").add(accent, text.ShortSite(c.Stack[0]))
	}
	v.add(title, c.Call, text.CauseCounts(c)+callersOf(c.Stack))
	for _, waker := range c.Wakers[:min(len(c.Wakers), mostWakers)] {
		share := fmt.Sprintf("    %3.0f%% woken by ", query.Percent(waker.Cost.Period, c.Cost.Period))
		row := new(line).padTo(timeWidth).add(faint, share).add(normal, waker.Name)
		if len(waker.Stack) > 0 {
			row.add(faint, " in ").add(accent, text.ShortSite(waker.Stack[0]))
		}
		v.add(row, waker.Call, counted(waker.Cost.Samples, "wakeup")+callersOf(waker.Stack))
	}
}

func callersOf(stack []query.Site) string {
	var names []string
	for i := 1; i < len(stack); i++ {
		if !query.IsRuntime(stack[i].Function) {
			names = append(names, text.ShortSite(query.Site{Function: stack[i].Function}))
		}
	}
	if names == nil {
		return ""
	}
	return " · from " + strings.Join(names, " < ")
}

func (b *Browser) openSharedLines(filter query.Filter) {
	b.ask(&question{label: "Looking at data addresses", work: func(ctx context.Context) (func(), error) {
		result, warnings, err := b.recording.SharedLines(ctx, filter, sharing.Options{Top: mostListed})
		return func() {
			facts := result.Event + " · " + counted(len(result.Lines)+result.Omitted, "line")
			v := &linkedView{pane: pane{name: "shared cache lines", facts: facts, warnings: warnings, empty: text.NoSharedLines}, browser: b, filter: filter}
			v.heading = text.SharingBasis(result)
			for _, shared := range result.Lines {
				const indent = "          "
				title := new(line).addRight(heat(shared.Percent), fmt.Sprintf("%.2f%%", shared.Percent), len(indent)-2)
				v.add(title.add(strong, "  "+text.SharedLineTitle(shared)), shared.Accesses[0].Instruction, shared.Advice())
				rows := text.AccessRows(result, shared)
				v.addText(styled(faint, indent+rows[0]))
				for i, access := range shared.Accesses {
					v.add(new(line).add(normal, indent+rows[1+i]), access.Instruction, shared.Advice())
				}
				v.addText(line{})
			}
			b.push(v)
		}, err
	}})
}
