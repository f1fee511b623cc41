package endtoend

import (
	"encoding/xml"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	pprof "github.com/google/pprof/profile"

	"github.com/hotlens/hotlens/internal/format/perfdata"
	"github.com/hotlens/hotlens/internal/format/perfdata/perftest"
	"github.com/hotlens/hotlens/internal/testenv"
)

func exported(t testing.TB, format string, args ...string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "out."+format)
	hotlens(t, append([]string{"export", "--format", format, "-o", path}, args...)...)
	return path
}

func TestPprofHasLLVMsFramesAndEveryEvent(t *testing.T) {
	f := load(t, "lld", perftest.Cycles(perfdata.SampleCallchain), perftest.Clock(0))
	for _, i := range f.all("heavy", "") {
		f.Stack(1, f.bias+i.address, f.after("_start", callOf("heavy")))
	}
	f.Sample(perftest.Sample{Event: 1, IP: f.at("first", ""), Period: 77})
	p, err := pprof.ParseData([]byte(hotlens(t, "export", "--format", "pprof", "-i", f.write())))
	if err != nil {
		t.Fatal(err)
	}
	var types []string
	for _, kind := range p.SampleType {
		types = append(types, kind.Type+" "+kind.Unit)
	}
	equal(t, "sample types", types, []string{"cycles:pp_samples count", "cycles:pp count", "cpu-clock_samples count", "cpu-clock nanoseconds",
		"samples count", "cycles_pp count", "cpu_clock nanoseconds"})
	equal(t, "build id", p.Mapping[0].BuildID, annotate(t, f.write(), "heavy")[0].BuildID)
	totals, chains := make([]int64, len(types)), f.frames()
	for _, sample := range p.Sample {
		var chain []string
		for _, line := range sample.Location[0].Line {
			chain = append(chain, fmt.Sprintf("%s %s:%d", line.Function.Name, filepath.Base(line.Function.Filename), line.Line))
		}
		equal(t, "frames", chain, chains[sample.Location[0].Address])
		equal(t, "labels", fmt.Sprint(sample.Label["thread"], sample.NumLabel["tid"]), "[prog] [4242]")
		for i, value := range sample.Value {
			totals[i] += value
		}
	}
	count := int64(len(f.all("heavy", "")))
	equal(t, "totals", totals, []int64{count, 1000 * count, 1, 77, count, 1000 * count, 77})
}

func TestGoToolPprofReadsTheDemo(t *testing.T) {
	path := exported(t, "pprof", "--demo")
	matches(t, testenv.Run(t, "", "go", "tool", "pprof", "-top", path), `File: orders`, `line_total \(inline\)`, `100%  _start`)
	matches(t, testenv.Run(t, "", "go", "tool", "pprof", "-tags", path), `: struct order`, `: cents`, `: orders`)
}

func TestFlameGraphHasTheWidthsOfTheStacksAndKeepsNamesAsText(t *testing.T) {
	const name = `<a b="&">]]>`
	f := load(t, "bfd")
	f.Comm(perftest.PID, perftest.PID, name+"\xff\x01")
	f.Stack(30, f.at("first", ""), f.after("caller", callOf("first")))
	f.Stack(10, f.at("second", ""), f.after("caller", callOf("second")))
	f.Sample(perftest.Sample{IP: f.at("third", ""), Period: 40_000})
	for weight, want := range map[string][]string{
		"samples": {"all 0 1200", name + `ÿ\x01 0 1200`, "caller 0 1171", "first 0 878", "second 878 293", "third 1171 29"},
		"period":  {"all 0 1200", name + `ÿ\x01 0 1200`, "caller 0 600", "first 0 450", "second 450 150", "third 600 600"},
	} {
		var svg struct {
			Frames []struct {
				Title string `xml:"title"`
				Rect  struct {
					X     float64 `xml:"x,attr"`
					Width float64 `xml:"width,attr"`
				} `xml:"rect"`
			} `xml:"g>g"`
		}
		if err := xml.Unmarshal([]byte(hotlens(t, "export", "--format", "svg", "--weight", weight, "-i", f.write())), &svg); err != nil {
			t.Fatal(err)
		}
		var got []string
		for _, frame := range svg.Frames {
			title, _, _ := strings.Cut(frame.Title, "\n")
			got = append(got, fmt.Sprint(title, " ", math.Round(frame.Rect.X), " ", math.Round(frame.Rect.Width)))
		}
		equal(t, "frames by "+weight, got, want)
	}
}

func TestRepeatedInputsMerge(t *testing.T) {
	one := counted(t, "bfd", map[string]int{"first": 3, "second": 1})
	// The same build at another address, with the events in another order, and another program.
	r := perftest.New(perftest.Clock(0), perftest.Cycles(perfdata.SampleCallchain))
	r.Exec(perftest.PID, "prog")
	same, other := mapInto(t, r, "bfd", "bfd", 0x7000_0000), mapInto(t, r, "lld", "lld", 0x8000_0000)
	r.Sample(perftest.Sample{Event: 1, IP: same.at("first", "")})
	r.Sample(perftest.Sample{Event: 1, IP: other.at("first", "")})
	r.Sample(perftest.Sample{Event: 0, IP: same.at("third", "")})
	two := r.Write(t)
	for _, inputs := range [][2]string{{one, two}, {exported(t, "bundle", "-i", one), two}, {exported(t, "bundle", "-i", one), exported(t, "bundle", "-i", two)}} {
		var got []string
		for _, event := range []string{"cycles", "cpu-clock"} {
			for _, row := range rows(t, inputs[0], "dso,sym", "-i", inputs[1], "--event", event, "--no-children") {
				got = append(got, fmt.Sprint(event, " ", row.DSO, " ", row.Sym, " ", row.Self.Samples))
			}
		}
		slices.Sort(got)
		equal(t, "rows", got, []string{"cpu-clock bfd third 1", "cycles bfd first 4", "cycles bfd second 1", "cycles lld first 1"})
	}
	equal(t, "a bundle of both", folded(t, exported(t, "bundle", "-i", one, "-i", two)), []string{"prog;caller;first 3", "prog;caller;second 1", "prog;first 2"})
}

func TestFlameGraphZoomsAndSearchesInABrowser(t *testing.T) {
	svg := hotlens(t, "export", "--format", "svg", "-i", counted(t, "bfd", map[string]int{"first": 3, "second": 1}))
	const visit = `<script>frames.find((frame) => frame.name === "second").element.onclick(); find("first");</script></svg>`
	folder := t.TempDir()
	if err := os.WriteFile(filepath.Join(folder, "a.svg"), []byte(strings.Replace(svg, "</svg>", visit, 1)), 0o600); err != nil {
		t.Fatal(err)
	}
	page := testenv.Run(t, folder, "chromium", "--headless", "--no-sandbox", "--disable-gpu", "--disable-background-networking", "--disable-component-update",
		"--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND", "--user-data-dir="+filepath.Join(folder, "browser"), "--dump-dom", "file://"+filepath.Join(folder, "a.svg"))
	matches(t, page, `<title>second\n[^<]*</title><rect x="0" y="\d+" width="1200"`, `<g class="hidden found"><title>first\n`, `first: 75.00%`)
}

func TestMergingSaysWhatDoesNotAddUp(t *testing.T) {
	huge := stacksFile(t, map[string]int{"main": math.MaxInt64})
	_, stderr, status := attempt("report", "-i", huge, "-i", huge, "-i", huge)
	matches(t, fmt.Sprint(status, stderr), `^1.*values of samples add up to more than`)

	counts := map[string]int{"first": 3}
	_, stderr, _ = attempt("report", "-i", counted(t, "bfd", counts), "-i", counted(t, "bfd", counts, perftest.Cycles(0)))
	matches(t, stderr, `only some of the inputs have stacks for cycles`)
}
