package web

import (
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/hotlens/hotlens/internal/explorer"
	"github.com/hotlens/hotlens/internal/format/perfdata"
	"github.com/hotlens/hotlens/internal/format/perfdata/perftest"
	"github.com/hotlens/hotlens/internal/query"
	"github.com/hotlens/hotlens/internal/testenv"
	"github.com/hotlens/hotlens/internal/ui/structured"
)

// largeRecording returns the recording that HOTLENS_RECORDING names. Without it, it builds a
// million samples on 50,000 call paths through 500 functions, one of over 15,000 instructions.
func largeRecording(b *testing.B) string {
	if path := os.Getenv("HOTLENS_RECORDING"); path != "" {
		return path
	}
	const functions, pathCount, samples, threads, statements = 500, 50_000, 1_000_000, 8, 2600
	var source strings.Builder
	source.WriteString("struct node { volatile long key, value; };\nlong f0(struct node *n, long x) {\n")
	for i := range statements {
		fmt.Fprintf(&source, "    if (n->key > %d) x += n->value * x;\n", i)
	}
	source.WriteString("    return x;\n}\nint main(void) { return 0; }\n")
	for i := 1; i < functions; i++ {
		fmt.Fprintf(&source, "long f%d(struct node *n) { return n->key + %[1]d * n->value; }\n", i)
	}
	folder := b.TempDir()
	if err := os.WriteFile(filepath.Join(folder, "large.c"), []byte(source.String()), 0o600); err != nil {
		b.Fatal(err)
	}
	testenv.Run(b, folder, "gcc", "-O1", "-g", "-no-pie", "large.c", "-o", "large")
	binary := filepath.Join(folder, "large")
	inLargest := instructionsOf(b, binary, "f0")

	s, random := newBuilder(b, binary), rand.New(rand.NewPCG(1, 2))
	start := func() uint64 { return s.symbols[fmt.Sprint("f", 1+random.IntN(1+random.IntN(functions-1)))].Value }
	callers := [][]uint64{{s.symbols["main"].Value + 1}}
	for len(callers) < pathCount {
		callers = append(callers, append([]uint64{start() + 1}, callers[random.IntN(len(callers))]...))
	}
	for i := range samples {
		ip := start()
		if i%4 == 0 {
			ip = inLargest[random.IntN(len(inLargest))]
		}
		chain := slices.Concat([]uint64{perfdata.ContextUser, ip}, callers[random.IntN(1+random.IntN(pathCount))])
		s.Sample(perftest.Sample{IP: ip, Chain: chain, TID: perftest.PID + int32(i%threads)})
	}
	return s.Write(b)
}

// BenchmarkLarge measures answers on the server, and then whole steps in Chromium.
func BenchmarkLarge(b *testing.B) {
	path := largeRecording(b)
	b.Run("first answer after loading", func(b *testing.B) {
		for b.Loop() {
			b.StopTimer()
			recording := open(b, explorer.Options{Path: path})
			must(recording.Contents(b.Context(), query.Filter{}))(b)
			b.StartTimer()
			answerTo[functionsAnswer](b, newSite(b, recording, Options{}), "functions", "")
		}
	})

	site := newSite(b, open(b, explorer.Options{Path: path}), Options{})
	rows := answerTo[functionsAnswer](b, site, "functions", "").Rows
	hottest := rows[slices.IndexFunc(rows, func(row functionRow) bool { return row.Kind == "function" })].ID
	typeID, end := answerTo[typesAnswer](b, site, "types", "").Rows[0].ID, answerTo[timelineAnswer](b, site, "timeline", "").To
	first := 0 // makes every filter a new one
	for _, c := range [][3]string{
		{"functions", "functions"}, {"flame graph", "tree"}, {"inverted flame graph", "tree", "up=1"}, {"callers", "tree", "up=1&nodes=600&fn=" + hottest},
		{"code", "code", "fn=" + hottest}, {"types", "types"}, {"one type", "type", "type=" + typeID}, {"trust", "trust"}, {"timeline", "timeline"},
		{"findings", "findings"}, {"flame chart", "chart"}, {"heat map", "heat"},
	} {
		b.Run("filter/"+c[0], func(b *testing.B) {
			for b.Loop() {
				first++
				_ = structured.Write(io.Discard, answerTo[any](b, site, c[1], fmt.Sprintf("time=%d-%d&%s", first, end/10*9, c[2])))
			}
		})
	}
	for _, rule := range []string{"keep", "ignore", "hide"} {
		b.Run("stack filter/"+rule, func(b *testing.B) {
			for b.Loop() {
				first++
				answerTo[any](b, site, "functions", fmt.Sprintf("%s=^f%d$", rule, first%100+1))
			}
		})
	}
	b.Run("chromium", func(b *testing.B) { benchmarkPage(b, serve(b, site), hottest, end) })
}

func benchmarkPage(b *testing.B, page, hottest string, end uint64) {
	tab := startChromium(b)
	// Each step is timed within the page, up to the frame after a condition comes true.
	const until = `const frame = () => new Promise(requestAnimationFrame);
		const until = async (holds) => { do await frame(); while (!holds()); await frame(); return performance.now() };`
	measure := func(name, unit string, step func(browser) float64) {
		b.Run(name, func(b *testing.B) {
			var sum float64
			for b.Loop() {
				sum += step(browser{b, tab})
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(sum/float64(b.N), unit)
		})
	}
	run := func(in browser, script string) float64 {
		return evaluate[float64](in, "(async () => {"+until+script+"})()")
	}
	measure("first view", "ms", func(in browser) float64 {
		in.load(page)
		return run(in, `return until(() => document.querySelector(".hottest .list .row"))`)
	})
	measure("filter", "ms", func(in browser) float64 {
		in.sees(".types .row", "")
		return run(in, fmt.Sprintf(`const shown = () => document.querySelector(".shown").textContent, old = shown(), start = performance.now();
			location.hash = "time=0-" + Math.round(%d * (0.8 + Math.random() / 5));
			return await until(() => shown() != old) - start`, end))
	})
	measure("filtered code", "ms", func(in browser) float64 {
		in.load(page + "#view=code&fn=" + hottest)
		in.sees(selectedInstruction, "")
		return run(in, fmt.Sprintf(`const start = performance.now();
			location.hash += "&time=0-" + Math.round(%d * (0.8 + Math.random() / 5));
			return await until(() => !document.querySelector("[aria-busy=true]")) - start`, end))
	})
	hidden := 0 // makes every pattern a new one
	measure("stack filter", "ms", func(in browser) float64 {
		in.load(page)
		in.sees(".types .row", "")
		hidden++
		return run(in, fmt.Sprintf(`const start = performance.now();
			location.hash = "hide=^f%d$";
			return await until(() => !document.querySelector(".hottest [aria-busy=true]")) - start`, hidden))
	})
	for name, key := range map[string]string{"next instruction": "ArrowDown", "next hot instruction": "]", "fold cold code": "z"} {
		measure("key/"+name, "ms", func(in browser) float64 {
			in.load(page + "#view=code&fn=" + hottest)
			in.hasFocus(".assembly .list")
			return run(in, fmt.Sprintf(`const start = await until(() => true), old = location.hash;
				document.activeElement.dispatchEvent(new KeyboardEvent("keydown", {key: %q, bubbles: true}));
				return await until(() => location.hash != old) - start`, key))
		})
	}
	measure("scrolling", "ms/frame", func(in browser) float64 {
		in.load(page + "#view=code&fn=" + hottest)
		in.sees(selectedInstruction, "")
		return run(in, `const list = document.querySelector(".assembly .list"), frames = 120;
			list.scrollTop = 0;
			const start = await until(() => true);
			for (let i = 0; i < frames; i++) { list.scrollTop += 100; await frame() }
			return (performance.now() - start) / frames`)
	})
}

// BenchmarkOffline writes the offline page of a recording that has just been opened.
func BenchmarkOffline(b *testing.B) {
	path := largeRecording(b)
	for b.Loop() {
		if err := newSite(b, open(b, explorer.Options{Path: path}), Options{}).WriteOffline(b.Context(), io.Discard); err != nil {
			b.Fatal(err)
		}
	}
}
