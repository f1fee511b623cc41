package web

import (
	"context"
	"errors"
	"net/url"
	"testing"

	"github.com/chromedp/chromedp/kb"
	"github.com/hotlens/hotlens/internal/query"
)

func filterStacks(b browser) {
	b.loadDemo("")
	b.click(".hottest .row:has(a[title=revenue]) .bar", "")
	b.click(".hottest footer a", "Hide")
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
