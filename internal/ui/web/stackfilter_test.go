package web

import (
	"context"
	"errors"
	"net/url"
	"testing"
	"time"

	"github.com/chromedp/chromedp/kb"

	"github.com/hotlens/hotlens/internal/format/perfdata/perftest"
	"github.com/hotlens/hotlens/internal/query"
)

func filterStacks(b browser) {
	b.loadDemo("")
	b.click(".hottest .row:has(a[title=revenue]) .bar", "")
	b.click(".hottest footer button", "More")
	b.click(".menu a", "Hide")
	b.sees(".chip", "hide revenue")
	b.lacks(".hottest a.name", "revenue")
	b.sees(".hottest .spent", "in revenue")
	b.click(".pattern input", "")
	b.press("f", "i", "l", "+", kb.Enter)
	b.sees(".chip", "focus /fil+/")
	b.sees(".shown", "24 samples")
	b.reload()
	b.click(".chip", "hide revenue")
	b.lacks(".chip", "hide")
	b.back()
	b.sees(".chip", "hide revenue")
}

// openMenus takes each filter from the menu of a function, wherever that is shown.
func openMenus(b browser) {
	s := newBuilder(b, demoBinary)
	s.add(3, perftest.Sample{}, "main", "revenue", "revenue")
	s.add(1, perftest.Sample{}, "main", "fill")
	address := serve(b, newSite(b, s.open(b), withoutInlined()))
	choose := func(selector, text, action string) {
		b.Helper()
		at := b.boxOf(selector, text)
		b.rightClickAt(at.X+5, at.Y+5)
		b.sees(".menu[open] .whole", text)
		b.click(".menu a", action)
		b.lacks(".menu[open]", "")
	}
	b.load(address)
	choose(".hottest .name", "fill", "Ignore")
	b.sees(".shown", "3 samples")
	b.back()
	choose(".hottest .name", "fill", "Focus")
	b.sees(".shown", "1 sample")
	choose(".hottest .name", "fill", "My code only")
	b.click(".filters .chip", "My code only")
	b.lacks(".filters .chip", "My code only")

	b.load(address + "#view=top-down")
	const twice = `document.querySelectorAll("main .list [title=revenue]").length === `
	b.await(twice+"2", "both calls")
	choose("main .list .name", "revenue", "Collapse recursion")
	b.await(twice+"1", "one call")
	b.reload()
	b.sees(".filters .chip", "Collapse recursion")

	b.load(address + "#view=flame")
	at := b.boxOf("canvas", "")
	b.rightClickAt(at.X+0.9*at.Width, at.Y+50)
	b.sees(".menu[open] .whole", "fill")
	b.click(".menu a", "Show from")
	b.sees("footer", "all25.00%")
}

func TestThePagesStackFiltersAddToThoseOfTheCommandLine(t *testing.T) {
	var options Options
	options.Filter.Ignore = query.Exactly("fill")
	site := newSite(t, openDemo(t), options)
	// The demo has 2,189 samples: 24 in fill, 136 in audit and 2,029 in revenue.
	for parameters, want := range map[string]uint64{"": 2165, "ignore=audit": 2029, "ignore=audit%0Arevenue": 0, "keep=audit": 136, "from=revenue": 2029, "mine=1&collapse=1": 2165} {
		if got := answerTo[functionsAnswer](t, site, "functions", parameters).Shown[0]; got != want {
			t.Errorf("%q shows %d samples, not %d", parameters, got, want)
		}
	}
	if _, err := site.answer(t.Context(), "functions", url.Values{"hide": {"f("}}); !errors.As(err, new(requestError)) {
		t.Errorf("a bad pattern gives %v", err)
	}
}

func TestARequestWaitsForItsTurn(t *testing.T) {
	site := newSite(t, openDemo(t), Options{})
	for range mostAtOnce {
		site.turns <- struct{}{}
	}
	impatient, stop := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer stop()
	if _, err := site.answer(impatient, "keys", nil); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("with every turn taken, a request gives %v", err)
	}
	<-site.turns
	must(site.answer(t.Context(), "keys", nil))(t)
}

func TestAnAbandonedRequestIsNotAnswered(t *testing.T) {
	site := newSite(t, openDemo(t), Options{})
	abandoned, abandon := context.WithCancel(t.Context())
	abandon()
	for _, question := range []string{"functions", "tree", "types", "trust", "timeline"} {
		if _, err := site.answer(abandoned, question, nil); !errors.Is(err, context.Canceled) {
			t.Errorf("%s gives %v", question, err)
		}
	}
	if len(site.turns) > 0 {
		t.Error("a turn was not given back")
	}
}
