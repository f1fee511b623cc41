package web

import (
	"fmt"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/chromedp/chromedp/kb"

	"github.com/hotlens/hotlens/internal/explorer"
	"github.com/hotlens/hotlens/internal/format/perfdata"
	"github.com/hotlens/hotlens/internal/format/perfdata/perftest"
	"github.com/hotlens/hotlens/internal/testenv"
)

func fitHeaders(b browser) {
	b.load(serve(b, newSite(b, openDemo(b), Options{Runs: explorer.Runs{Before: []*explorer.Explorer{openDemo(b)}}})))
	b.await(fmt.Sprintf("innerWidth === %d && innerHeight === %d", screenWidth, screenHeight), "the size of a small screen")
	for _, view := range []string{"", "flame", "top-down", "bottom-up", "callers", "code", "types", "chart", "heat", "compare"} {
		b.run(`location.hash = "` + strings.TrimSuffix("view="+view, "view=") + `"`)
		b.sees(".panel > header", "")
		b.await(`[document.documentElement, ...document.querySelectorAll(".top, .filters, .panel > header")].every(e => e.scrollWidth <= e.clientWidth && e.scrollHeight <= e.clientHeight)`,
			"headers that hold all their parts")
		b.await(`[...document.querySelectorAll(".panel > header")].every(e => e.offsetHeight < 50)`, "headers of one line")
	}
}

// manyThreads has 40 threads, each of which has two buttons.
func manyThreads(b browser) *Site {
	s := newBuilder(b, demoBinary)
	for tid := range int32(40) {
		s.Fork(perftest.PID, 1000+tid, perftest.PID)
		s.add(2, perftest.Sample{TID: 1000 + tid}, "main", "revenue")
	}
	return newSite(b, s.open(b), Options{})
}

func countTabStops(b browser) {
	const mostStops = 26
	address := serve(b, manyThreads(b))
	for _, view := range []string{"#", "#view=types", "#view=callers", "#view=code"} {
		b.load(address + view)
		b.sees("main :is(.list, .notice)", "")
		b.press("t")
		b.sees(".thread", "first 1039")
		b.focus("nav [aria-current=page]")
		// Tab must lead to a button after the page. Beyond it, the browser's own controls would take the keys.
		b.run(`document.body.appendChild(document.createElement("button")).id = "last"`)
		for stops := 1; ; stops++ {
			b.press(kb.Tab)
			if evaluate[bool](b, `document.activeElement.id === "last"`) {
				break
			}
			if stops > mostStops {
				b.Fatalf("%s has more than %d tab stops, or a trap", view, mostStops)
			}
		}
	}
	b.focus(".thread")
	b.press(kb.ArrowDown, kb.Enter)
	b.sees(".filters .chip", "thread 1001")
	b.focus(".pattern input")
	b.press(kb.Escape)
	b.hasFocus("main .keyed")
}

func keepTheme(b browser) {
	const theme = "document.documentElement.style.colorScheme"
	b.loadDemo("")
	b.sees("nav", "Summary")
	before := evaluate[string](b, theme)
	b.checkContrast()
	b.click(".top .icon", "◐")
	b.checkContrast()
	b.reload()
	b.sees("nav", "Summary")
	if evaluate[string](b, theme) == before {
		b.Errorf("the theme is %s again", before)
	}
	b.click(".top .icon", "◐")
}

// checkContrast holds the colours of text to the ratio that WCAG asks for.
func (b browser) checkContrast() {
	b.Helper()
	const leastRatio = 4.5
	b.sees(".cause a", "")
	ratios := evaluate[map[string]float64](b, `(() => {
		const linear = v => v <= 0.04045 ? v / 12.92 : ((v + 0.055) / 1.055) ** 2.4;
		const light = color => color.match(/[\d.]+/g).slice(0, 3).reduce((sum, v, i) => sum + linear(v / 255) * [0.2126, 0.7152, 0.0722][i], 0.05);
		const style = selector => getComputedStyle(document.querySelector(selector)), behind = light(style(".panel").backgroundColor);
		const ratio = selector => Math.exp(Math.abs(Math.log(light(style(selector).color) / behind)));
		return Object.fromEntries(["h2", ".muted", ".cause a", ".cause .share"].map(selector => [selector, ratio(selector)]));
	})()`)
	for selector, ratio := range ratios {
		if ratio < leastRatio {
			b.Errorf("%s has a contrast of %.1f", selector, ratio)
		}
	}
}

// workByKeyboard goes from a finding to its line, filters from there, and visits each view of a section.
func workByKeyboard(b browser) {
	b.loadDemo("")
	b.hasFocus(".hottest .list")
	b.press("m")
	b.sees(".menu[open] .whole", "revenue")
	b.press(kb.Escape)
	b.hasFocus(".hottest .list")
	b.focus(".brush")
	b.press(kb.Tab)
	b.hasFocus(".cause summary")
	b.press(kb.ArrowRight, kb.ArrowRight, kb.Enter)
	b.hasFocus(".assembly .list")
	b.sees(selectedLine, "orders[i].open")
	b.press("m")
	b.hasFocus(".menu a")
	b.press(kb.Escape)
	b.hasFocus(".assembly .list")
	b.press("m")
	b.hasFocus(".menu a")
	b.press(kb.ArrowDown, kb.ArrowDown, kb.ArrowDown, kb.Enter)
	b.sees(".chip", "focus revenue")
	b.hasFocus(".assembly .list")
	for _, title := range []string{"Flame graph", "Top down", "Bottom up", "Callers", "Flame graph"} {
		b.press("2")
		b.sees("nav [aria-current=true]", title)
		b.hasFocus("main .keyed")
	}
}

func keepScroll(b browser) {
	const list = `document.querySelector(".assembly .list")`
	b.loadDemo("")
	b.click(".hottest a", "main")
	b.sees(selectedInstruction, "<revenue>")
	was := evaluate[int](b, list+".scrollTop")
	b.run(`new Promise(done => { ` + list + `.onscroll = () => done(); ` + list + `.scrollTop = 7 })`)
	if was == 7 {
		b.Fatal("the list did not move")
	}
	b.press("1")
	b.sees("h2", "Hottest functions")
	b.back()
	b.await(list+"?.scrollTop === 7", "the place that the list was scrolled to")
}

func ignoreRightClick(b browser) {
	b.load(serve(b, newSite(b, twoPhases(b, 300), Options{})) + "#time=0-50000")
	at := b.boxOf(".brush", "")
	b.rightClickAt(at.X+at.Width/2, at.Y+5)
	if hash := evaluate[string](b, "location.hash"); !strings.Contains(hash, "time=0-50000") {
		b.Errorf("a right click led to %s", hash)
	}
}

func buildShapes(b browser, flags ...string) string {
	binary := filepath.Join(b.TempDir(), "shapes")
	testenv.Run(b, "", "g++", append(flags, "-O1", "-g", "-no-pie", "-fcf-protection=none", "-o", binary, "testdata/shapes.cc")...)
	return binary
}

func showAwkwardCode(b browser) {
	binary := buildShapes(b)
	s := newBuilder(b, binary)
	s.name("after the label", "second_part", 1)
	s.add(10, perftest.Sample{}, "labelled")
	s.add(30, perftest.Sample{}, "after the label")
	s.add(19, perftest.Sample{}, "measure")
	s.add(1, perftest.Sample{}, "length")
	address := serve(b, newSite(b, s.open(b), Options{}))

	b.load(address)
	b.sees(".hottest .row", "50.00%50.00%second_part")
	b.click(".hottest a", "second_part")
	b.sees(".code h2", "second_partlabelin labelled")
	b.sees(".figures", "self 50.00%")
	b.sees(selectedInstruction, "75.00%")
	b.sees(".parts .row", "16.67%labelled")
	b.click(".parts a", "labelled")
	b.sees(".figures", "self 16.67%")
	b.sees(selectedInstruction, "25.00%")

	b.load(address)
	b.click(".hottest a", "measure")
	b.sees(".access", "count · container_with_a_long_name<")
	b.sees(".source .where", "container_with_a_long_name::measure")
	b.lacks("main", "<long, long>")
	b.press("w")
	b.sees(".source .where", "pair_with_a_long_name<long")

	// With no sample in it, a function is reached by its address.
	codeOf := func(name string) string {
		return fmt.Sprintf("#view=code&fn=%s-%x", strings.Split(evaluate[string](b, `new URLSearchParams(location.hash.slice(1)).get("fn")`), "-")[0], s.symbols[name].Value)
	}
	dispatch := codeOf("dispatch")
	b.load(address + dispatch)
	b.click(".assembly .text", "call")
	b.sees(".callees", "its target is chosen at run time")

	calling := newBuilder(b, binary)
	call := calling.symbols["dispatch"]
	call.Value = must(strconv.ParseUint(evaluate[string](b, `document.querySelector("`+selectedInstruction+` .address").textContent`), 16, 64))(b) + 1
	calling.symbols["the call"] = call
	for i := 1; i <= 8; i++ {
		calling.add(5, perftest.Sample{}, "the call", "target"+strconv.Itoa(i))
	}
	b.load(serve(b, newSite(b, calling.open(b), Options{})) + dispatch)
	for i := 1; i <= 8; i++ {
		b.sees(".callees a", "12.50% → target"+strconv.Itoa(i))
	}

	b.load(address + codeOf("length"))
	b.click(".assembly .row", "strlen@plt")
	b.press(kb.Enter)
	b.await(matching(".code h2", "strlen")+`.length + `+matching(".callees", "cannot be followed")+".length > 0", "the callee, or a reason")
}

func searchCode(b browser) {
	b.loadDemo("#view=code")
	b.sees(selectedInstruction, "")
	b.find("cmpb $0x0")
	b.sees(".matches", "1 match")
	b.press(kb.Escape)
	b.hasFocus(".assembly .list")
	b.find("line_total")
	b.await(`document.querySelector("input[type=search]").value === "line_total"`, "only the second search")
	b.sees(".assembly .linked", "imul")
	b.lacks(".assembly .linked", "cmpb")

	b.loadDemo("")
	b.click(".hottest a", "main")
	b.sees(selectedInstruction, "<revenue>")
	b.find("<fill")
	b.press(kb.Enter)
	b.sees(selectedInstruction, "<fill>")

	b.loadDemo("#order=inlined&unit=samples")
	b.click(".hottest a", "line_total")
	b.sees(".copies", "copy 2")
	b.lacks(".copies .bar", "%")

	// Most of main's cost is in a call, and its own is at its start.
	s := newBuilder(b, demoBinary)
	s.name("later", "main", s.symbols["main"].Size/2)
	s.add(1, perftest.Sample{}, "main")
	s.add(9, perftest.Sample{}, "later", "fill")
	b.load(serve(b, newSite(b, s.open(b), withoutInlined())))
	b.click(".hottest a", "main")
	b.sees(selectedInstruction, "")
	b.press("H")
	b.sees(selectedInstruction, "90.00%")
	b.press("S")
	b.sees(selectedInstruction, "10.00%100.00%")
}

func forgetStaleSelection(b browser) {
	b.loadDemo("#view=types&site=1")
	b.click(".cacheline .block", "cents")
	b.sees(".touches [aria-selected=true]", "")
	b.await(`!location.hash.includes("site=")`, "no chosen instruction")
	b.loadDemo("#view=types&type=none&member=1")
	b.sees(".split .list", "struct order")
	b.find("order")
	b.press(kb.Enter)
	b.sees(".drawing h2", "struct order")
	b.sees(".touches h2", "Who touches it")
}

func showDirectCallers(b browser) {
	s := newBuilder(b, demoBinary)
	s.add(3, perftest.Sample{}, "main", "revenue", "fill", "revenue")
	s.add(1, perftest.Sample{}, "_start", "main", "revenue")
	b.load(serve(b, newSite(b, s.open(b), withoutInlined())) + "#view=callers")
	b.sees(".up .row:nth-child(1)", "100.00%100.00%revenue")
	b.sees(".up .row:nth-child(2)", "75.00%fill")
	b.sees(".up .row:nth-child(3)", "25.00%main")
	b.lacks(".up .row", "_start")
	b.click(".callers > :first-child .row .name", "fill")
	b.show("Calls", "Top down")
	b.sees(selectedRow, "fill")
}

func searchZoomed(b browser) {
	s := newBuilder(b, demoBinary)
	s.add(1, perftest.Sample{}, "main", "fill")
	s.add(3, perftest.Sample{}, "main", "revenue")
	s.add(4, perftest.Sample{}, "_start", "fill")
	site := newSite(b, s.open(b), withoutInlined())
	address := serve(b, site) + "#view=flame&search="
	b.load(address + "fill&path=" + idNamed(b, site, "main"))
	b.sees(".matches", "in 25.00% of this graph, which is 12.50% of all")
	b.load(address + "main&up=1&path=" + idNamed(b, site, "fill"))
	b.sees(".matches", "in 20.00% of this graph, which is 12.50% of all")
}

func filterSidePanels(b browser) {
	b.load(serve(b, newSite(b, twoPhases(b, 300), Options{})) + "#tid=7")
	b.sees(".hottest .row", "75.00%75.00%revenue")
	b.sees(".side .row", "75.00%orders")
}

func followOfflineLinks(b browser) {
	b.loadOffline(newSite(b, openDemo(b), Options{}))
	b.sees(".hottest", "revenue")
	// This follows every link of every screen that links lead to, but for those that only select or restyle.
	deadEnds := evaluate[[]string](b, `(async () => {
		const settled = async () => { do await new Promise(done => setTimeout(done, 10)); while (document.querySelector("[aria-busy=true]")) };
		const kept = ["view", "fn", "copy", "type", "focus", "up", "data", "member", "order"];
		const found = new Set(["#"]), deadEnds = [];
		for (const hash of found) {
			location.hash = hash;
			await settled();
			if (document.body.innerText.includes("Not in this exported page")) deadEnds.push(hash);
			for (const link of document.querySelectorAll("main a[href]")) {
				const all = new URLSearchParams(link.hash.slice(1)), view = all.get("view");
				all.delete(view === "types" ? "fn" : "type");
				if (view === "flame") all.delete("fn");
				found.add("#" + new URLSearchParams(kept.filter(name => all.has(name)).map(name => [name, all.get(name)])));
			}
		}
		return deadEnds;
	})()`)
	if len(deadEnds) > 0 {
		b.Errorf("links lead to %q, which were not exported", deadEnds)
	}
	b.run(`location.hash = "order=inlined"`)
	b.click(".hottest a", "line_total")
	b.click(".copies a[href]", "copy 2")
	b.sees(".copies", "Show all copies")
	b.show("Data")
	b.click(".touches a", "Flame graph")
	b.click(".choice a[href]", "Inverted")
	b.sees("canvas", "")
	b.show("Time")
	b.sees("h2", "Heat map")
	b.lacks("nav a", "Flame chart")
}

// exportManyEvents has more events than get their details, of which the last has the most samples.
func exportManyEvents(b browser) {
	var events []perftest.Event
	for i := range 2 * detailedEvents {
		e := perftest.Clock(perfdata.SampleCallchain)
		e.Name = fmt.Sprint("event", i+1)
		events = append(events, e)
	}
	s := newBuilder(b, demoBinary, events...)
	for i := range len(events) + 1 {
		s.add(i+1, perftest.Sample{Event: i}, "main", "fill")
	}
	b.loadOffline(newSite(b, s.open(b), Options{}))
	b.sees(".hottest a[href*='view=code']", "fill")
	b.run(`location.hash = "event=event8"`)
	b.sees(".shown", "9 samples")
	b.sees(".hottest a[href*='view=code']", "fill")
	b.run(`location.hash = "event=event1"`)
	b.sees(".side", "export again with --event event1")
	b.lacks(".hottest a[href]", "fill")
	b.lacks("nav a", "Code")
	b.show("Calls", "Top down")
	b.sees("main .row", "100.00%100.00%fill")
}

// jumpBetweenChangedLines has two lines of revenue that grew, with others between them.
func jumpBetweenChangedLines(b browser) {
	recording := func(samples int) *explorer.Explorer {
		s := newBuilder(b, demoBinary)
		s.name("multiplying", "revenue", 0x37)
		s.name("testing", "revenue", 0x10)
		s.add(2*samples, perftest.Sample{}, "main", "testing")
		s.add(samples, perftest.Sample{}, "main", "multiplying")
		return s.open(b)
	}
	const selected = ".lines [aria-selected=true]"
	b.load(serve(b, newSite(b, recording(600), Options{Runs: explorer.Runs{Before: []*explorer.Explorer{recording(200)}}})))
	b.sees(selected, "if (orders[i].open)")
	b.press(kb.Enter, "n")
	b.sees(selected, "total += line_total")
	b.press("N")
	b.sees(selected, "if (orders[i].open)")
	b.click(".lines header a", "Next changed line (2)")
	b.sees(selected, "total += line_total")
}

// compareNamesakes has a main in each of two binaries. Only the demo's grows.
func compareNamesakes(b browser) {
	other := buildShapes(b)
	recording := func(samples int) *explorer.Explorer {
		s := newBuilder(b, demoBinary)
		s.add(samples, perftest.Sample{}, "main")
		const otherPID = 9
		s.Exec(otherPID, "other")
		s.MapBinary(b, otherPID, other, 0)
		s.symbols = newBuilder(b, other).symbols
		s.add(100, perftest.Sample{PID: otherPID, TID: otherPID}, "main")
		return s.open(b)
	}
	b.load(serve(b, newSite(b, recording(600), Options{Runs: explorer.Runs{Before: []*explorer.Explorer{recording(200)}}})))
	b.sees(".lines header", "200,000 → 600,000")
	b.click("main .list .row .dso", "shapes")
	b.sees(".lines header", "100,000 → 100,000")
	b.sees(".lines .row", "int main() {}")
}

// compareWithNothing has no cost before, of which no growth is a percentage.
func compareWithNothing(b browser) {
	recording := func(samples int) *explorer.Explorer {
		s := newBuilder(b, demoBinary, perftest.Clock(perfdata.SampleCallchain))
		s.add(samples, perftest.Sample{}, "main")
		s.add(10, perftest.Sample{Event: 1}, "main")
		return s.open(b)
	}
	b.load(serve(b, newSite(b, recording(600), Options{Runs: explorer.Runs{Before: []*explorer.Explorer{recording(0)}}})))
	b.sees("main .list .row", "+600,000")
}

func keepEndsOfNames(b browser) {
	const scope = "a_module_with_a_long_name::"
	rust := "<" + strings.Repeat(scope, 5) + "Table<K> as core::ops::Drop>::drop_each_entry"
	cpp := "std::_Rb_tree<long, std::pair<long const, std::vector<int, std::allocator<int> > >, std::less<long> >::_M_lower_bound"
	folded := strings.NewReader("main;" + rust + " 3\nmain;" + cpp + " 1\n")
	b.load(serve(b, newSite(b, open(b, explorer.Options{Path: "stacks.folded", Input: folded}), Options{})))
	b.sees(".hottest .name", "std::_Rb_tree<...>::_M_lower_bound")
	name, end := b.boxOf(".hottest .name", "drop_each_entry"), b.boxOf(".hottest .own", "drop_each_entry")
	if end.X+end.Width > name.X+name.Width+1 || evaluate[bool](b, `(e => e.scrollWidth > e.clientWidth + 1)(document.querySelector(".hottest .own"))`) {
		b.Error("the last part of a long name is cut")
	}
	at := b.boxOf(".hottest .name", "_M_lower_bound")
	b.rightClickAt(at.X+5, at.Y+5)
	b.sees(".menu .whole", cpp)
}

func switchComparedKey(b browser) {
	b.load(serve(b, newSite(b, twoPhases(b, 700), Options{Runs: explorer.Runs{Before: []*explorer.Explorer{twoPhases(b, 300)}}})) + "&by=srcline")
	b.click("main .list .row .name", "orders.c:")
	b.click(".choice a", "Function")
	b.sees(".lines h2", "revenue")
	b.run(`location.hash = "view=compare&name=[unknown]"`)
	b.sees(".lines .notice", "no lines to compare")
	b.lacks("[role=alert]", "")
}

func groupRows(b browser) {
	b.load(serve(b, newSite(b, twoPhases(b, 300), Options{})))
	b.click(".group-by", "")
	b.press("comm", kb.Enter)
	b.sees(".hottest .row", "75.00%75.00%<i>second</i>")
	b.press("sym", kb.Enter)
	b.sees(".hottest .row", "25.00%25.00%firstfill")
	b.click(".hottest .chip", "comm")
	b.click(".hottest .row .cell", "revenue")
	b.press(kb.Enter)
	b.sees(".code h2", "revenue")
	b.run(`location.hash = "sort=nonsense"`)
	b.sees("[role=alert]", "there is no sort key")
}

func chooseInHeatMap(b browser) {
	const millisecond = 1_000_000
	s := newBuilder(b, demoBinary)
	s.Now = 5000 * millisecond
	s.add(1, perftest.Sample{Period: 11}, "main", "fill")
	s.Now = 6025 * millisecond
	s.add(1, perftest.Sample{Period: 22}, "main", "revenue")
	s.Now = 7500 * millisecond
	s.add(1, perftest.Sample{Period: 33}, "main", "fill")
	b.load(serve(b, newSite(b, s.open(b), Options{})) + "#view=heat")
	b.sees("footer", "0 – 20 ms: 11")
	b.press(kb.ArrowRight)
	b.sees("footer", "1.00 s – 1.02 s: 0")
	b.press(kb.ArrowDown)
	b.sees("footer", "1.02 s – 1.04 s: 22")
	b.press(kb.Enter)
	b.sees(".heatmap .range", "")
	b.press(kb.Enter, "1")
	b.sees(".hottest .row", "100.00%100.00%revenue")
}

func chartTime(b browser) {
	// The builder's samples are a microsecond apart.
	s := newBuilder(b, demoBinary)
	s.add(10, perftest.Sample{}, "main", "fill")
	s.add(20, perftest.Sample{}, "main", "revenue")
	s.add(30, perftest.Sample{}, "main", "fill")
	b.load(serve(b, newSite(b, s.open(b), withoutInlined())) + "#view=heat")
	b.click("nav .choice a", "Flame chart")
	b.sees("footer", "main60.0 µs from 0")
	b.hasFocus(".flame .keyed")
	b.press(kb.ArrowDown)
	b.sees("footer", "fill10.0 µs from 0")
	b.press(kb.ArrowRight)
	b.sees("footer", "revenue20.0 µs from 10.0")
	b.press(kb.Enter)
	b.sees("footer", "main20.0 µs from 10.0")
}
