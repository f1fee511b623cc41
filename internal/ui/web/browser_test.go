package web

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/hotlens/hotlens/internal/testenv"
)

// browser is a tab of Chromium that can reach only this machine. It is driven by real mouse and key events.
type browser struct {
	testing.TB
	tab context.Context
}

const patience = 20 * time.Second

func startBrowser(t testing.TB) browser {
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(testenv.Tool(t, "chromium", "chromium-browser", "google-chrome")),
		chromedp.DisableGPU, chromedp.WindowSize(1400, 1000), chromedp.Flag("no-sandbox", os.Geteuid() == 0),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"))
	for _, name := range []string{"disable-quic", "disable-background-networking", "disable-component-update", "disable-sync", "no-proxy-server"} {
		options = append(options, chromedp.Flag(name, true))
	}
	allocator, stop := chromedp.NewExecAllocator(context.Background(), options...)
	t.Cleanup(stop)
	tab, closeTab := chromedp.NewContext(allocator)
	t.Cleanup(closeTab)
	b := browser{t, tab}
	b.do(chromedp.Navigate("about:blank"))
	return b
}

func (b browser) do(steps ...chromedp.Action[chromedp.Void]) {
	b.Helper()
	if err := chromedp.Do(b.tab, steps...); err != nil {
		b.Fatal(err)
	}
}

// load opens an address afresh, even if only its fragment is new.
func (b browser) load(address string) {
	b.Helper()
	b.do(chromedp.Navigate("about:blank"), chromedp.Navigate(address))
}

func evaluate[T any](b browser, script string) T {
	b.Helper()
	return must(chromedp.Run(b.tab, chromedp.Evaluate[T](script, chromedp.EvalAwaitPromise)))(b)
}

// matching returns a script for the elements of a selector that hold a text, with runs of spaces taken as one.
func matching(selector, text string) string {
	quoted, _ := json.Marshal([]string{selector, text})
	return fmt.Sprintf(`((selector, text) => [...document.querySelectorAll(selector)].filter(e => e.textContent.replace(/\s+/g, " ").includes(text)))(...%s)`, quoted)
}

// await waits until nothing is loading and a condition holds.
func (b browser) await(condition, what string) {
	b.Helper()
	for deadline := time.Now().Add(patience); !evaluate[bool](b, `!document.querySelector("[aria-busy=true]") && `+condition); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			b.Fatalf("waited in vain for %s; the page at %s reads:\n%s", what, evaluate[string](b, "location.hash"), strings.ReplaceAll(evaluate[string](b, "document.body.innerText"), "\n", " | "))
		}
	}
}

func (b browser) sees(selector, text string) {
	b.Helper()
	b.await(matching(selector, text)+".length > 0", fmt.Sprintf("%q in %s", text, selector))
}

func (b browser) lacks(selector, text string) {
	b.Helper()
	b.await(matching(selector, text)+".length == 0", fmt.Sprintf("no %q in %s", text, selector))
}

type box struct{ X, Y, Width, Height float64 }

func (b browser) boxOf(selector, text string) box {
	b.Helper()
	b.sees(selector, text)
	edges := evaluate[[]float64](b, `(e => { e.scrollIntoView({block: "nearest"}); const r = e.getBoundingClientRect(); return [r.x, r.y, r.width, r.height] })(`+matching(selector, text)+"[0])")
	return box{edges[0], edges[1], edges[2], edges[3]}
}

func (b browser) click(selector, text string) {
	b.Helper()
	at := b.boxOf(selector, text)
	b.do(chromedp.MouseClickXY(at.X+min(at.Width/2, 20), at.Y+at.Height/2))
}

// drag chooses a time between two shares of the timeline's width.
func (b browser) drag(from, to float64) {
	b.Helper()
	at := b.boxOf(".brush", "")
	y := at.Y + 5
	b.do(chromedp.MouseEvent(chromedp.MousePressed, at.X+from*at.Width, y, chromedp.ButtonLeft, chromedp.ClickCount(1)),
		chromedp.MouseEvent(chromedp.MouseMoved, at.X+to*at.Width, y, chromedp.ButtonLeft),
		chromedp.MouseEvent(chromedp.MouseReleased, at.X+to*at.Width, y, chromedp.ButtonLeft, chromedp.ClickCount(1)))
}

func (b browser) press(keys ...string) {
	b.Helper()
	b.do(chromedp.KeyEvent(strings.Join(keys, "")))
}

func (b browser) back() { evaluate[chromedp.Void](b, "history.back()") }

// reload checks that the address holds the state. The page writes it at most ten times a second.
func (b browser) reload() {
	b.Helper()
	b.load(evaluate[string](b, "new Promise(done => setTimeout(() => done(location.href), 150))"))
}
