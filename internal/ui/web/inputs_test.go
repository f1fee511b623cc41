package web

import (
	"bytes"

	"github.com/chromedp/chromedp"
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
	evaluate[chromedp.Void](b, `document.querySelector("[aria-label=Label]").focus()`)
	b.press(kb.ArrowDown)
	b.sees(".shown", "3.00 MiB")
	b.lacks(".hottest", "small")
	b.click(".hottest a", "large")
	b.sees("main", "does not say which binary")
}
