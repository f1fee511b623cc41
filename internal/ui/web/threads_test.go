package web

import (
	"github.com/hotlens/hotlens/internal/format/perfdata"
	"github.com/hotlens/hotlens/internal/format/perfdata/perftest"
)

// blockedInFill has a thread that runs revenue for 100 ms, blocks in the kernel below fill for 2 s, and runs again.
func blockedInFill(b browser) *Site {
	const millisecond, switchRecord, switchedIn, switchedOut = 1_000_000, 14, 0, 1 << 13
	const kernel = 0xffff_ffff_8100_0000
	switches := perftest.Clock(perfdata.SampleCallchain)
	switches.Name, switches.Config = "cs", perfdata.SoftwareContextSwitches
	s := newBuilderOf(b, demoBinary, perftest.Clock(perfdata.SampleCallchain), switches)
	s.MapKernel(kernel, 1<<20, kernel, "[kernel.kallsyms]_text")
	run := func() {
		s.Tick = millisecond
		s.add(100, perftest.Sample{Period: millisecond}, "main", "revenue")
		s.Tick = 0
	}
	run()
	chain := []uint64{perfdata.ContextKernel, kernel + 1, perfdata.ContextUser, s.symbols["fill"].Value, s.symbols["main"].Value + 1}
	s.Sample(perftest.Sample{Event: 1, Mode: perfdata.ModeKernel, IP: kernel + 1, Chain: chain})
	s.AddStamped(switchRecord, switchedOut, perftest.PID, perftest.PID)
	s.Now += 2000 * millisecond
	s.AddStamped(switchRecord, switchedIn, perftest.PID, perftest.PID)
	run()
	return newSite(b, s.open(b), Options{})
}

func showWaits(b browser) {
	site := blockedInFill(b)
	for _, load := range []func(){func() { b.load(serve(b, site)) }, func() { b.loadOffline(site) }} {
		load()
		track := b.boxOf("[data-tid] svg", "")
		b.check(b.driver.moveMouse(point{track.X + track.Width/2, track.Y + track.Height/2}))
		b.sees("[role=tooltip]", "in fill")
		b.click(".causes .subject", "waits")
		b.sees(".wait", "2.00 s")
		b.click(".wait a", "fill")
		b.sees(".figures", "self 2.00 s")
		b.sees(selectedInstruction, "2.00 s")
		b.show("Summary")
		b.sees(".hottest .row", "2.00 s2.00 sfill")
		b.lacks(".hottest .row", "kernel")
	}
}

func showSharedLines(b browser) {
	const isLoad, isStore, snoopNone, snoopModified = 2, 4, 2 << 19, 16 << 19 // of perf_mem_data_src
	s := newBuilderOf(b, demoBinary, perftest.Cycles(perfdata.SampleAddr|perfdata.SampleDataSource))
	s.name("a load", "revenue", loopStart)
	for range 20 {
		s.add(1, perftest.Sample{TID: 1, Address: 0x10000, DataSource: isStore | snoopNone}, "fill")
		s.add(1, perftest.Sample{TID: 2, Address: 0x10020, DataSource: isLoad | snoopModified}, "a load")
	}
	b.load(serve(b, newSite(b, s.open(b), Options{})))
	b.show("Data", "Shared lines")
	b.sees(".sharing td", "false")
	b.click(".sharing a", "revenue")
	b.sees(selectedInstruction, "cmpb")
}
