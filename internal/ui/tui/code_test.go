package tui

import (
	"strings"
	"testing"

	"github.com/hotlens/hotlens/internal/format/perfdata"
	"github.com/hotlens/hotlens/internal/format/perfdata/perftest"
	"github.com/hotlens/hotlens/internal/profile"
)

func TestListingOpensAtTheHottestCallAndFollowsIt(t *testing.T) {
	s := start(t, openDemo(t), annotating("main")).selects("92.69 * call * <revenue>").shows("audit:", "total += revenue(book")
	s.keys("enter").shows("main › revenue").selects("4010c0 * cmpb")
	s.keys("left").selects("<revenue>").keys("left").shows("q quits")
	if s.keys("q"); !s.ended {
		t.Error("q did not quit from the first view")
	}
}

func TestCallsLeadToOtherBinariesAndUnsampledCode(t *testing.T) {
	s := start(t, openCalls(t), annotating("caller")).shows("<far_away@plt> in libfar.so")
	s.find("@plt").keys("right").shows("› far_away", "libfar.so", "$0x7531", "0 samples")
	s.keys("tab").shows("No sample passes").keys("q").selects("far_away@plt")
}

func TestIndirectCallsOfferWhatTheStacksShow(t *testing.T) {
	s := start(t, openCalls(t), annotating("caller")).selects("80.00 * *%rbp → first_choice, second_choice")
	s.keys("enter").shows("53.33 first_choice", "26.67 second_choice").keys("down enter").shows("0x4444")
}

func TestNamesakesStayApart(t *testing.T) {
	recording := openCalls(t)
	start(t, recording, annotating("twin")).shows("1 of 2", "$0x1111").keys("]").shows("2 of 2", "$0x2222")
	start(t, recording, usual()).find("twin").keys("down a").shows("$0x2222").lacks("of 2")
	start(t, recording, annotating("other_twin")).find("call").keys("enter").shows("$0x2222")
}

func TestJumps(t *testing.T) {
	s := start(t, openDemo(t), annotating("revenue")).keys("s H").shows("4010c0 ╭──▸", "4010c3 │╭── ↓ je 4010ee")
	s.keys("down enter").selects("4010ee * ╰─▸ add")
	s.keys("down down enter").selects("4010c0")
	s.keys("left").selects("4010f8 * ↑ jne").keys("q").selects("4010c3")
	s.keys("j").lacks("╭", "▸")
}

func TestLoopsHotCodeAndLatencies(t *testing.T) {
	s := start(t, openDemo(t), annotating("main")).keys("s")
	s.keys("L").shows("icelake-server", "loop at orders.c:46", "loop at orders.c:51 * cycles").keys("down enter").selects("401040")
	s.keys("up").shows("scalar; accesses: 2 with stride 256")
	s.keys("down y").selects("401040 * latency 1").shows("Cycles are estimates")
	s.keys("y z").selects("401040").shows("2 instructions with little cost", "hot code only").lacks("latency")
	s.keys("z").selects("401040").lacks("little cost")
}

func TestHotLinesCycle(t *testing.T) {
	s := start(t, openCalls(t), annotating("caller")).shows("#1 of 2")
	s.keys("tab").selects("20.00 * <twin>").keys("tab").selects("*%rbp").keys("shift+tab").selects("<twin>")
	s.keys("home H").selects("*%rbp")
	s.keys("S").shows("80.00 near.c:12", "20.00 near.c:10").keys("down enter").selects("<twin>")
}

func TestUnitsAndLooks(t *testing.T) {
	s := start(t, openCalls(t), annotating("caller")).selects("80.00").shows("% of local period")
	s.keys("p").selects("60.00").shows("% of global period").keys("b").shows("global hits")
	s.keys("t").shows("Total period").keys("t").selects("60 * call").shows("Total samples").keys("t").selects("60.00")
	s.shows("long sum = twin(1);").keys("s").lacks("long sum").selects("*%rbp").keys("k").selects("near.c:12")
	s.keys("s k o").selects("ff d5").keys("o M").selects("call rbp")
}

func TestSourceIsReadOnRequest(t *testing.T) {
	options := annotating("caller")
	options.Listing.Source = false
	start(t, openCalls(t), options).lacks("long sum").keys("s").shows("long sum").selects("*%rbp")
}

func TestSearchGoesRound(t *testing.T) {
	s := start(t, openCalls(t), annotating("caller")).keys("s").find("call").selects("<twin>")
	s.keys("n").selects("@plt").keys("N N").selects("*%rbp")
	s.keys("? p u s h enter").selects("push %rbx").keys("n").selects("push %rbp")
	s.keys("/ r e t esc").selects("push %rbp").find("absent").keys("n").shows(`No line has "absent"`)
}

func TestSearchTakesAnyRunOfSpacesAsOne(t *testing.T) {
	start(t, openDemo(t), annotating("revenue")).find("add $0x100").selects("4010ee")
}

func TestALabelHasItsCost(t *testing.T) {
	// The demo has 136 samples in audit, and 24 in fill, which main calls.
	start(t, openDemo(t), annotating("main")).find("audit:").selects("audit: * self 100.00%, 136 samples")
}

func TestAKeyFindsTheMostSelfCost(t *testing.T) {
	start(t, openCalls(t), annotating("huge")).keys("home O").selects("100.00 * 20f4 * nop")
	start(t, openCalls(t), annotating("caller")).keys("O").shows("No sample landed in caller itself")
}

func TestTemplateArgumentsGiveWayInAListing(t *testing.T) {
	s := start(t, openTemplates(t), annotating("caller")).selects("call * <table<...>::find_entry>")
	s.keys("home").find("<...>::find").selects("call").keys("home").find("a_long_name<long, long>").selects("call")
	s.keys("enter").shows("caller › table< * >::find_entry")
}

func TestInlinedFunctions(t *testing.T) {
	s := start(t, openDemo(t), annotating("revenue")).shows("› return order->quantity * line_total", "›› return quantity >= 10 * discounted")
	s.find("line_total orders").keys("enter").shows("revenue › line_total", "inlined at 2 places")
	s.keys("C").shows("in revenue at orders.c:31", "in main at orders.c:52").keys("down enter").shows("copy * in main at orders.c:52:")
	start(t, openDemo(t), usual()).find("discounted").keys("a").shows("› discounted", "inlined at")
}

func TestWithNoSymbolTheHottestOpensOverTheTable(t *testing.T) {
	options := annotating("")
	options.Report.Children = false
	start(t, openCalls(t), options).shows("0x3333").keys("q").selects("40.00% * first_choice")
}

func TestUnknownSymbolFailsBeforeTheScreenIsTaken(t *testing.T) {
	if _, _, err := New(t.Context(), openDemo(t), annotating("revenu")); err == nil || !strings.Contains(err.Error(), "did you mean revenue") {
		t.Errorf("got %v", err)
	}
}

func TestHugeFunction(t *testing.T) {
	s := start(t, openCalls(t), annotating("huge")).shows("100.00 * 20f4 * nop").selects("20fd * jne")
	s.keys("end").selects("4352 * jne 4349").keys("home").selects("2e0").shows("■")
}

func BenchmarkScrollListing(b *testing.B) {
	s := start(b, openCalls(b), annotating("huge"))
	for b.Loop() {
		s.keys("down")
	}
}

func TestAListingAndAFlameGraphOfOffCPUTimeShowSeconds(t *testing.T) {
	const millisecond = 1_000_000
	event := perftest.Clock(perfdata.SampleCallchain)
	event.Name = profile.OffCPUEvent
	r := withFixtures(event)
	for after, time := range map[uint64]uint64{afterChoice: 1500 * millisecond, afterTwinCall: 250 * millisecond} {
		r.Sample(perftest.Sample{IP: nearBase + firstChoice, Chain: []uint64{perfdata.ContextUser, nearBase + firstChoice, nearBase + after}, Period: time})
	}
	s := start(t, openBuilt(t, r), annotating("caller")).shows("Total * Time", "1.75 s in 2 samples", "#1 of 2 · 1.50 s in 1 sample")
	s.selects("85.71 * 1.50 s * *%rbp").keys("tab").selects("14.29 * 250.00 ms * <twin>")
	start(t, openCalls(t), annotating("caller")).lacks("Time")
	start(t, openBuilt(t, r), usual()).keys("F").shows("flame graph * 1.75 s in 2 samples", "100.00%, 1.75 s in 2 samples")
}
