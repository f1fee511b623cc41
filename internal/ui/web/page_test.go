package web

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"github.com/hotlens/hotlens/internal/explorer"
	"github.com/hotlens/hotlens/internal/format/perfdata/perftest"
)

const (
	selectedLine        = ".source [aria-selected=true]"
	selectedInstruction = ".assembly [aria-selected=true]"
	selectedRow         = "main [aria-selected=true]"
)

func TestPageInChromium(t *testing.T) { testPage(t, startChromium(t)) }

func TestPageInFirefox(t *testing.T) { testPage(t, startFirefox(t)) }

// testPage shares one browser among its parts, because starting it is the slow step.
func testPage(t *testing.T, shared driver) {
	for name, part := range map[string]func(browser){
		"findings": followFinding, "a finding's field": followFindingToField, "groups": groupRows, "side panels": filterSidePanels,
		"filtering": filterViews, "stack filters": filterStacks, "menus": openMenus, "empty and failed": explainNothing,

		"flame graph": zoomFlame, "zoomed search": searchZoomed, "trees": expandTrees, "recursion": showDirectCallers,

		"following a call": followCall, "linking a line": linkLine, "inlined copies": listCopies, "many copies": listCostliestCopies,
		"loops": showLoops, "chains": showChain, "cold code": foldColdCode, "branch records": showBranches, "awkward code": showAwkwardCode,
		"search": searchCode, "inlined libraries": openInOwnFile, "hidden callees": listCallsOfHiddenCode, "shares of fields": keepFieldsWithinWhole,
		"filtered code": filterOpenCode, "missing source": missOwnFile,

		"from a field to its code": followField, "types": forgetStaleSelection, "shared lines": showSharedLines,
		"waits": showWaits, "heat map": chooseInHeatMap, "flame chart": chartTime,

		"comparing": compareRecordings, "line to function": switchComparedKey, "changed lines": jumpBetweenChangedLines, "namesakes": compareNamesakes, "no cost before": compareWithNothing,
		"a heap profile": browseHeapProfile, "long names": keepEndsOfNames, "hostile names": keepNamesText,
		"offline": workOffline, "offline links": followOfflineLinks, "offline with many events": exportManyEvents,

		"headers": fitHeaders, "tab stops": countTabStops, "keyboard alone": workByKeyboard, "theme": keepTheme,
		"scrolling": keepScroll, "right click": ignoreRightClick,
	} {
		t.Run(name, func(t *testing.T) { part(browser{t, shared}) })
	}
}

func (b browser) loadDemo(fragment string) {
	b.load(serve(b, newSite(b, openDemo(b), Options{})) + fragment)
}

func followCall(b browser) {
	b.loadDemo("")
	b.click(".hottest a", "main")
	b.click(".assembly a.call", "<fill>")
	b.sees(".code h2", "fill")
	b.back()
	b.sees(selectedInstruction, "<fill>")
	b.press("H")
	b.sees(selectedInstruction, "<revenue>")
	b.press(kb.Enter)
	b.sees(".code h2", "revenue")
	b.press(kb.ArrowDown) // off the head of the loop, whose arrow is drawn as selected
	b.sees(".arrows .loop[d^=M]", "")
	b.click(".assembly a.jump", "jne")
	b.sees(selectedInstruction, "cmpb $0x0,(%rdi)")
	b.press("q")
	b.sees(selectedInstruction, "jne")
	b.back()
	b.sees(".code h2", "main")
	b.back()
	b.sees("h2", "Hottest functions")
}

func showLoops(b browser) {
	b.loadDemo("")
	b.click(".hottest a", "revenue")
	b.sees(selectedInstruction, "cmpb") // The samples land on the jump after it.
	b.sees(".loops", "3 with stride 256")
	b.sees(".assembly", "test")
	b.lacks(".assembly .note", "latency")
	b.click(".loops a", "Show latencies")
	b.sees(".assembly .note", "latency 5")
}

func linkLine(b browser) {
	b.loadDemo("#view=code")
	b.sees(selectedLine, "if (orders[i].open)")
	b.sees(selectedLine+" .t-keyword", "if")
	b.click(".source .text", "total += line_total")
	b.sees(".assembly .linked", "imul")
	b.lacks(".assembly .linked", "cmpb")
	b.lacks(".source .row", "cents / 8")
	b.click(".assembly .text", "sar")
	b.sees(selectedLine+".nested", "cents / 8")
	b.reload()
	b.sees(selectedLine+".nested", "cents / 8")
	b.click(".source .twisty[aria-expanded=true]", "")
	b.lacks(".source .nested", "")
	b.press(kb.Enter)
	b.sees(".source .nested", "return order->quantity")
}

func listCopies(b browser) {
	b.loadDemo("#order=inlined")
	b.click(".hottest a", "line_total")
	b.sees(".copies", "Inlined in 2 places")
	b.sees(".assembly .label", "in main")
	b.await(`document.querySelectorAll(".copies:not(.loops) a:not([tabindex='-1'])").length === 1`, "one tab stop for all copies")
	b.click(".copies a", "copy 2")
	b.lacks(".assembly .label", "in main")
	b.sees(".assembly .label", "in revenue")
}

func filterViews(b browser) {
	b.load(serve(b, newSite(b, twoPhases(b, 300), Options{})))
	b.sees(".hottest .row", "75.00%75.00%revenue")
	b.drag(0.02, 0.2)
	b.sees(".hottest .row", "100.00%100.00%fill")
	b.lacks(".hottest .row", "revenue")
	b.show("Calls", "Top down")
	b.sees("main .row", "100.00%100.00%fill")
	b.reload()
	b.sees("main .row", "100.00%100.00%fill")
	b.click(".filters .chip", "µs")
	b.sees("main .row", "revenue")
	b.click(".timeline .fold", "All 2 threads")
	b.click(".thread", "<i>second</i>")
	b.lacks("main .row", "fill")
	b.sees("main .row", "75.00%75.00%revenue")
	b.click(".process", "pid")
	b.sees("main .row", "fill")
	b.focus(".filters select")
	b.press(kb.ArrowDown)
	b.sees("main .row", "100.00%100.00%main")
	b.back()
	b.sees("main .row", "fill")
}

func followField(b browser) {
	b.loadDemo("")
	b.click(".types a", "struct order")
	b.sees(".advice", "lie on 3 cache lines")
	b.sees(`.hole[title="7 unused bytes"]`, "")
	b.click(".cacheline:nth-child(3) .block", "cents")
	b.sees(".touches h2", "cents")
	b.click(".touches a", "Flame graph")
	b.sees(".chip", "touching struct order.cents")
	b.back()
	b.sees(".touches .row", "revenuereads in line_total")
	b.click(".touches a", "revenue")
	b.sees(selectedInstruction, "0xb8(%rdi)")
	b.click(".assembly .access", "quantity")
	b.sees(".members [aria-selected=true]", "quantity int")
}

func zoomFlame(b browser) {
	b.load(serve(b, newSite(b, twoPhases(b, 300), Options{})) + "#view=flame")
	at := b.boxOf("canvas", "")
	b.clickAt(at.X+0.9*at.Width, at.Y+50)
	b.sees("footer", "fill25.00%")
	b.reload()
	b.sees("footer", "fill25.00%")
	b.press(kb.Escape)
	b.sees("footer", "all100.00%")
	b.press(kb.ArrowDown)
	b.sees("footer", "main100.00%")
	b.click(".choice a", "Inverted")
	b.sees("footer", "all100.00%")
	b.clickAt(at.X+0.1*at.Width, at.Y+30)
	b.sees("footer", "revenue75.00%")
	b.press(kb.Escape)
	b.find("fil")
	b.sees(".matches", "25.00%")
}

func expandTrees(b browser) {
	// The second stack is too light for the first answer.
	s := newBuilder(b, demoBinary)
	s.add(1, perftest.Sample{Period: 1e6}, "main", "revenue")
	s.add(1, perftest.Sample{Period: 1}, "main", "fill", "_start")
	b.load(serve(b, newSite(b, s.open(b), withoutInlined())) + "#view=top-down")
	b.click(".rest", "1 smaller branch")
	b.sees("main .row", "fill")
	b.click("main .row:nth-child(3) .bar", "")
	b.sees(selectedRow, "fill")
	b.press(kb.ArrowRight)
	b.sees("main .row", "_start")
	b.press(kb.ArrowDown)
	b.sees(selectedRow, "_start")
	b.reload()
	b.sees(selectedRow, "_start")
	b.show("Calls", "Callers")
	b.click(".up a", "main")
	b.sees(".down .row", "revenue")
}

func (b browser) loadOffline(site *Site) {
	file := must(os.Create(filepath.Join(b.TempDir(), "page.html")))(b)
	defer file.Close()
	if err := site.WriteOffline(b.Context(), file); err != nil {
		b.Fatal(err)
	}
	b.load("file://" + file.Name())
}

func keepNamesText(b browser) {
	site := newSite(b, openDemo(b, "revenue", "<img a>", "line_total", "</script >", "quantity", "<img id>"), Options{})
	for _, load := range []func(){func() { b.load(serve(b, site)) }, func() { b.loadOffline(site) }} {
		load()
		for _, view := range [][2]string{{"1", "<img a>"}, {"2", "Flame graph"}, {"2", "<img a>"}, {"2", "</script >"}, {"2", "Called by"}, {"3", "long <img a>(const"}, {"4", "<img id> int"}} {
			b.sees("nav", "Summary")
			b.press(view[0])
			b.sees("main", view[1])
			b.lacks("img", "")
		}
		if !evaluate[bool](b, `performance.getEntriesByType("resource").every(entry => entry.name.startsWith(location.origin + location.pathname))`) {
			b.Error("the page made an outside request")
		}
	}
}

func explainNothing(b browser) {
	b.loadDemo("#tid=1")
	b.sees(".hottest .notice", "No samples here")
	b.click(".notice a", "Clear the filter")
	b.sees(".hottest .row", "revenue")
	b.loadDemo("#view=code&fn=99-1")
	b.sees("[role=alert]", "names no function")
	b.load(serve(b, newSite(b, newBuilder(b, demoBinary).open(b), Options{})))
	b.sees(".trust", "has no samples")
	for _, view := range []string{"flame", "top-down", "bottom-up", "callers", "code"} {
		b.run(`location.hash = "view=` + view + `"`)
		b.sees("main .notice", "No samples here")
	}
}

func followFinding(b browser) {
	b.loadOffline(newSite(b, openDemo(b), Options{}))
	b.sees(".causes summary", "Strided access")
	b.sees(".causes dd", "struct order")
	b.click(".causes a", "orders.c:24 in line_total")
	b.sees(selectedLine, "return order->quantity")
}

func followFindingToField(b browser) {
	for _, load := range []func(*Site){b.loadOffline, func(site *Site) { b.load(serve(b, site)) }} {
		load(newSite(b, openDemo(b), Options{}))
		b.click(".causes .subject", "field open")
		b.sees(".members [aria-selected=true]", "open")
		b.sees(".touches .row", "revenue")
	}
}

func workOffline(b browser) {
	b.loadOffline(newSite(b, openDemo(b), Options{}))
	b.click(".hottest a", "revenue")
	b.sees(selectedLine, "if (orders[i].open)")
	b.click(".assembly .access", "cents")
	b.click(".touches a", "Flame graph")
	at := b.boxOf("canvas", "")
	b.clickAt(at.X+10, at.Y+70)
	b.sees("footer .name", "revenue")
	b.run(`location.hash = "time=1-2"`)
	b.sees(".hottest .notice", "Not in this exported page")
}

func compareRecordings(b browser) {
	b.load(serve(b, newSite(b, twoPhases(b, 700), Options{Runs: explorer.Runs{Before: []*explorer.Explorer{twoPhases(b, 300)}}})))
	b.sees(".verdict", "Worse")
	b.sees(".places", "+100.00%revenue")
	b.sees(selectedRow+" .worse", "+100.00%")
	b.sees(selectedRow, "revenue")
	b.sees("main .row:has(.noise)", "fill")
	b.sees(".lines .row:has(.worse)", "for (long i = 0; i < count; i++)")

	// main grew only through what it calls.
	b.click(".choice a", "Total")
	b.click("main .list .row", "main")
	b.sees(selectedRow+" .worse", "+100.00%")
	b.sees(".lines header", "main400,000 → 800,000")
	b.run(`location.hash = "view=compare&search=FIL"`)
	b.lacks("main .list .row .name", "revenue")
	b.sees(selectedRow, "fill")

	b.run(`location.hash = "view=compare"`)
	b.click(".choice a", "Flame graph, before")
	at := b.boxOf("canvas", "")
	// Before, fill had the last quarter; after, only an eighth.
	b.clickAt(at.X+0.8*at.Width, at.Y+50)
	b.sees("footer", "fill100,000 → 100,000")

	// The first 300 µs hold all of fill and 200 samples of revenue, in both recordings.
	b.run(`location.hash = "view=compare&tid=7&time=0-299000"`)
	b.sees(".verdict", "No clear change")
	b.sees(selectedRow, "200,000200,000")
	b.lacks("main .list .row .name", "fill")
	b.run(`location.hash = "view=compare&comm=first"`)
	b.sees(selectedRow, "fill")
	b.sees(".verdict", "100,000 → 100,000")
	b.lacks("main .list .row .name", "revenue")
}
