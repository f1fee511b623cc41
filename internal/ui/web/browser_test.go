package web

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp/kb"
)

// The least size that the page is made for.
const screenWidth, screenHeight = 1280, 720

// patience is spent only by a test that fails, or on a very busy machine.
const patience = 30 * time.Second

// driver works a browser by real mouse and key events.
type driver interface {
	navigate(address string) error
	// evaluate waits for the value of a JavaScript expression, or of the promise that it gives.
	evaluate(expression string) (json.RawMessage, error)
	typeKeys(keys string) error
	dragMouse(from, to point, isRight bool) error
	moveMouse(to point) error
}

type point struct{ X, Y float64 }

func asJSON(expression string) string {
	return "Promise.resolve(" + expression + ").then(value => JSON.stringify(value ?? null))"
}

// browser is a driver whose failures end a test.
type browser struct {
	testing.TB
	driver driver
}

func (b browser) check(err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}

// load opens an address afresh, even if only its fragment is new.
func (b browser) load(address string) {
	b.Helper()
	b.check(b.driver.navigate("about:blank"))
	b.check(b.driver.navigate(address))
}

func evaluate[T any](b browser, expression string) (value T) {
	b.Helper()
	b.check(json.Unmarshal(must(b.driver.evaluate(expression))(b), &value))
	return value
}

func (b browser) run(expression string) {
	b.Helper()
	evaluate[any](b, expression)
}

// matching returns a script for the elements of a selector that hold a text, with runs of spaces taken as one.
func matching(selector, text string) string {
	quoted, _ := json.Marshal([]string{selector, text})
	return fmt.Sprintf(`((selector, text) => [...document.querySelectorAll(selector)].filter(e => e.textContent.replace(/\s+/g, " ").includes(text)))(...%s)`, quoted)
}

// await waits until nothing is loading and a condition holds.
func (b browser) await(condition, what string) {
	b.Helper()
	for deadline := time.Now().Add(patience); !evaluate[bool](b, `!document.querySelector("[aria-busy=true]") && !!(`+condition+")"); time.Sleep(5 * time.Millisecond) {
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
	b.clickAt(at.X+min(at.Width/2, 20), at.Y+at.Height/2)
}

func (b browser) clickAt(x, y float64) {
	b.Helper()
	b.check(b.driver.dragMouse(point{x, y}, point{x, y}, false))
}

func (b browser) rightClickAt(x, y float64) {
	b.Helper()
	b.check(b.driver.dragMouse(point{x, y}, point{x, y}, true))
}

func (b browser) focus(selector string) {
	b.Helper()
	b.sees(selector, "")
	b.run(fmt.Sprintf("document.querySelector(%q).focus()", selector))
}

func (b browser) hasFocus(selector string) {
	b.Helper()
	b.await(fmt.Sprintf("document.activeElement.matches(%q)", selector), "the focus on "+selector)
}

// find types a search. chromedp types a key's letter even if the page has taken the key.
func (b browser) find(text string) { b.press("/", kb.Backspace, text) }

// show goes to a section, or to one of its views, by the page's own links.
func (b browser) show(section string, view ...string) {
	b.Helper()
	b.click("nav .sections a", section)
	for _, title := range view {
		b.click("nav .choice a", title)
	}
}

// drag chooses a time between two shares of the timeline's width.
func (b browser) drag(from, to float64) {
	b.Helper()
	at := b.boxOf(".brush", "")
	b.check(b.driver.dragMouse(point{at.X + from*at.Width, at.Y + 5}, point{at.X + to*at.Width, at.Y + 5}, false))
}

func (b browser) press(keys ...string) {
	b.Helper()
	b.check(b.driver.typeKeys(strings.Join(keys, "")))
}

func (b browser) back() { b.run("history.back()") }

// reload checks that the address holds the state. The page writes it at most ten times a second.
func (b browser) reload() {
	b.Helper()
	b.load(evaluate[string](b, "new Promise(done => setTimeout(() => done(location.href), 150))"))
}
