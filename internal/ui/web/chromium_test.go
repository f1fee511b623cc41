package web

import (
	"context"
	"encoding/json"
	"os"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/hotlens/hotlens/internal/testenv"
)

// chromium is a tab that can reach only this machine.
type chromium struct{ tab context.Context }

func startChromium(t testing.TB) driver {
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(testenv.Tool(t, "chromium", "chromium-browser", "google-chrome")),
		chromedp.DisableGPU, chromedp.Flag("no-sandbox", os.Geteuid() == 0),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"))
	for _, name := range []string{"disable-quic", "disable-background-networking", "disable-component-update", "disable-sync", "no-proxy-server"} {
		options = append(options, chromedp.Flag(name, true))
	}
	allocator, stop := chromedp.NewExecAllocator(context.Background(), options...)
	t.Cleanup(stop)
	tab, closeTab := chromedp.NewContext(allocator)
	t.Cleanup(closeTab)
	if err := chromedp.Do(tab, chromedp.EmulateViewport(screenWidth, screenHeight)); err != nil {
		t.Fatal(err)
	}
	return chromium{tab}
}

func (c chromium) navigate(address string) error {
	return chromedp.Do(c.tab, chromedp.Navigate(address))
}

func (c chromium) evaluate(expression string) (json.RawMessage, error) {
	text, err := chromedp.Run(c.tab, chromedp.Evaluate[string](asJSON(expression), chromedp.EvalAwaitPromise))
	return json.RawMessage(text), err
}

func (c chromium) typeKeys(keys string) error { return chromedp.Do(c.tab, chromedp.KeyEvent(keys)) }

func (c chromium) dragMouse(from, to point, isRight bool) error {
	button := chromedp.ButtonLeft
	if isRight {
		button = chromedp.ButtonRight
	}
	steps := []chromedp.Action[chromedp.Void]{chromedp.MouseEvent(chromedp.MousePressed, from.X, from.Y, button, chromedp.ClickCount(1))}
	if to != from {
		steps = append(steps, chromedp.MouseEvent(chromedp.MouseMoved, to.X, to.Y, button))
	}
	return chromedp.Do(c.tab, append(steps, chromedp.MouseEvent(chromedp.MouseReleased, to.X, to.Y, button, chromedp.ClickCount(1)))...)
}

func (c chromium) moveMouse(to point) error {
	return chromedp.Do(c.tab, chromedp.MouseEvent(chromedp.MouseMoved, to.X, to.Y))
}
