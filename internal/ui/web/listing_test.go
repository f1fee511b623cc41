package web

import (
	"strconv"

	"github.com/chromedp/chromedp/kb"

	"github.com/hotlens/hotlens/internal/base/addr"
	"github.com/hotlens/hotlens/internal/format/perfdata"
	"github.com/hotlens/hotlens/internal/format/perfdata/perftest"
)

// Offsets of instructions in the demo's binary, from objdump.
const (
	callOfRevenue = 0x28 // in main
	callSize      = 5
	loopStart     = 0x10 // in revenue, as are the rest
	loopBranch    = 0x48
)

func foldColdCode(b browser) {
	b.loadDemo("#view=code")
	b.sees(".source .row", "long total = 0")
	b.press("z")
	b.lacks(".assembly .address", "4010b0")
	b.lacks(".source .row", "long total = 0")
	b.click(".assembly .rest", "5 instructions with little cost")
	b.sees(".assembly .address", "4010b0")
	b.lacks(".assembly .address", "401100")
	// A jump into folded code unfolds it.
	b.click(".assembly a.jump", "jle 401100")
	b.sees(selectedInstruction, "401100")
	b.press("z")
	b.lacks(".assembly .rest", "")
}

func showBranches(b browser) {
	const anyBranch, mispredicted, predicted = 1 << 3, 1 << 0, 1 << 1
	event := perftest.Cycles(perfdata.SampleBranchStack)
	event.BranchSampleType = anyBranch
	s := newBuilderOf(b, demoBinary, event)
	start := s.symbols["revenue"].Value
	repeat := func(flags uint64) [3]uint64 { return [3]uint64{start + loopBranch, start + loopStart, flags} }
	for range 50 {
		s.Sample(perftest.Sample{IP: start + loopBranch, Branches: [][3]uint64{repeat(predicted), repeat(mispredicted), repeat(predicted), repeat(mispredicted)}})
	}
	b.load(serve(b, newSite(b, s.open(b), Options{})) + "#view=code")
	b.sees(selectedInstruction, "jne")
	b.sees(selectedInstruction+" .note", "taken 100%")
	b.sees("footer", "mispredicted")
	b.sees(".assembly .note", "ran 150x") // between each two of a sample's four records
	b.find("mispredicted")
	b.sees(".matches", "1 match")
}

func listCallsOfHiddenCode(b browser) {
	s := newBuilder(b, demoBinary)
	s.name("the call", "main", callOfRevenue+callSize-1)
	s.add(1, perftest.Sample{}, "main")
	s.add(3, perftest.Sample{}, "the call", "revenue")
	b.load(serve(b, newSite(b, s.open(b), Options{})) + "#view=code&hide=revenue")
	b.sees(selectedInstruction, "75.00%401028call")
	b.lacks(".assembly .row", ".byte")
}

// keepFieldsWithinWhole has late samples at a callee's first instruction, which are charged to its caller's access.
func keepFieldsWithinWhole(b browser) {
	const inTheCall = 6 // after an instruction of 4 bytes, the last of 3
	s := newBuilderOf(b, buildShapes(b), perftest.Clock(perfdata.SampleCallchain|perfdata.SampleRegsUser))
	s.name("the call", "handle", inTheCall)
	s.add(2, perftest.Sample{}, "handle")
	s.add(5, perftest.Sample{}, "the call", "target1")
	b.load(serve(b, newSite(b, s.open(b), Options{})))
	b.click(".hottest a", "handle")
	b.sees(".access", "71.43% run") // of 7 samples, and not of the function's own 2
}

func listCostliestCopies(b browser) {
	s := newBuilder(b, buildShapes(b))
	for i := 1; i <= 12; i++ {
		s.add(i, perftest.Sample{}, "host"+strconv.Itoa(i))
	}
	b.load(serve(b, newSite(b, s.open(b), Options{})) + "#order=inlined")
	b.sees(".hottest a", "everywhere")
	b.press(kb.ArrowDown, kb.Enter)
	b.sees(".copies .heading", "Inlined in 12 places")
	b.sees(selectedInstruction, "15.38%") // 12 samples of 78
	b.sees(".copies a", "host3")
	b.lacks(".copies a", "host2")
	b.click(".copies a", "List all")
	b.sees(".copies a", "host2")
}

// openInOwnFile has its sample in code of the C++ library, which is inlined into increment.
func openInOwnFile(b browser) {
	s := newBuilder(b, buildShapes(b))
	s.add(1, perftest.Sample{}, "increment")
	b.load(serve(b, newSite(b, s.open(b), Options{})) + "#view=code")
	b.sees(selectedLine, "n->fetch_add(1)")
	b.lacks(".source .nested", "")
	b.click(selectedInstruction+" .address", "")
	b.sees(selectedLine+".nested", "__atomic_fetch_add")
	b.await(`[...document.querySelectorAll(".source .nested .text")].some(e => /^\S/.test(e.textContent))`, "no margin before inlined code")
}

// missOwnFile has the library's header that is inlined into increment, but not the file of increment itself.
func missOwnFile(b browser) {
	binary := buildShapes(b, "-fdebug-prefix-map=testdata=gone")
	s := newBuilder(b, binary)
	s.add(1, perftest.Sample{}, "increment")
	b.load(serve(b, newSite(b, s.open(b), Options{})) + "#view=code")
	b.click(selectedInstruction+" .address", "")
	b.sees(selectedLine+".nested", "__atomic_fetch_add")
	b.sees(".source .title", "No source found")
}

// showChain has samples all over a function that walks a list.
func showChain(b browser) {
	binary := buildShapes(b)
	s := newBuilder(b, binary)
	for _, address := range instructionsOf(b, binary, "last") {
		for range 20 {
			s.Sample(perftest.Sample{IP: address, Chain: []uint64{perfdata.ContextUser, address}})
		}
	}
	b.load(serve(b, newSite(b, s.open(b), Options{})) + "#view=code")
	b.sees(".loops", "bound by a chain of loads")
	b.sees(".assembly .row:has(.note.link)", "next · ")
}

// filterOpenCode holds a listing that was filtered while open against one that is loaded with that filter,
// so that nothing which the page keeps between answers can show the old costs.
func filterOpenCode(b browser) {
	s := newBuilder(b, demoBinary)
	s.name("loop", "revenue", loopStart)
	s.name("branch", "revenue", loopBranch)
	s.add(60, perftest.Sample{}, "main", "loop")
	s.add(20, perftest.Sample{}, "main", "revenue")
	s.add(20, perftest.Sample{}, "main", "branch")
	b.load(serve(b, newSite(b, s.open(b), Options{})) + "#view=code&at=" + addressText(addr.ELF(s.symbols["loop"].Value)))
	// Every figure, and the marks beside each pane. A row is known by its place, since the panes draw only some.
	const costs = `JSON.stringify([...document.querySelectorAll(".code :is(.figures, .heat, .access, .minimap i, footer)")].map(
		e => [e.closest(".row")?.style.top, e.textContent, e.title, e.style.top, e.style.getPropertyValue("--heat")]))`
	b.sees(selectedInstruction, "60.00%")
	b.drag(0.7, 0.98)
	b.sees(".filters .chip", "µs")
	b.lacks(selectedInstruction+" .heat", "%")
	filtered := evaluate[string](b, costs)
	b.reload()
	b.await(costs+" === "+strconv.Quote(filtered), "the costs "+filtered)
}
