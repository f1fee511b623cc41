package web

import (
	"bytes"

	"github.com/chromedp/chromedp/kb"
	pprof "github.com/google/pprof/profile"

	"github.com/hotlens/hotlens/internal/explorer"
)

func browseHeapProfile(b browser) {
	p := &pprof.Profile{SampleType: []*pprof.ValueType{{Type: "inuse_space", Unit: "bytes"}}}
	for i, name := range []string{"small", "large"} {
		function := &pprof.Function{ID: uint64(i + 1), Name: name}
		location := &pprof.Location{ID: function.ID, Line: []pprof.Line{{Function: function}}}
		p.Function = append(p.Function, function)
		p.Location = append(p.Location, location)
		p.Sample = append(p.Sample, &pprof.Sample{
			Location: []*pprof.Location{location}, Value: []int64{int64(1+2*i) << 20}, Label: map[string][]string{"route": {"/" + name}},
		})
	}
	var file bytes.Buffer
	_ = p.Write(&file) // into memory
	b.load(serve(b, newSite(b, open(b, explorer.Options{Path: "heap.pprof", Input: &file}), Options{})))
	b.sees(".shown", "4.00 MiB")
	b.sees(".hottest .row", "3.00 MiB3.00 MiBlarge")
	b.click(".filters .choice a", "%")
	b.sees(".hottest .row", "75.00%75.00%large")
	b.lacks(".timeline, .causes, .types", "")
	b.await(`document.querySelector("nav").textContent === "SummaryCalls"`, "only the sections that a heap profile has")
	b.focus("[aria-label=Label]")
	b.press(kb.ArrowDown)
	b.sees(".shown", "3.00 MiB")
	b.lacks(".hottest", "small")
	b.click(".hottest a", "large")
	b.sees(".up .row", "large")
	b.run(`location.hash = "view=heat"`)
	b.sees("main .notice", "Its samples have no times")
}
