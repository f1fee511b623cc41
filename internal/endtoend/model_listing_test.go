package endtoend

import (
	"fmt"
	"path"
	"slices"
	"testing"

	"github.com/hotlens/hotlens/internal/ui/structured"
)

// listingCosts holds every figure of a listing, under names such as "heavy 0x1170" and "heavy mix.h:2".
type listingCosts struct{ Self, Inclusive, Inlined, Callees tally }

func newListingCosts() listingCosts { return listingCosts{tally{}, tally{}, tally{}, tally{}} }

func (l listingCosts) add(name string, costs structured.Costs) {
	l.Self.add(name, costs.Self)
	l.Inclusive.add(name, structured.Self(costs.Children))
}

func readListing(functions []structured.Function) listingCosts {
	costs := newListingCosts()
	for _, function := range functions {
		costs.add(function.Name, function.Costs)
		for _, i := range function.Instructions {
			costs.add(function.Name+" "+i.Address, i.Costs)
			for _, callee := range i.Callees {
				costs.Callees.add(function.Name+" "+i.Address+" "+callee.Sym, callee.Self)
			}
		}
		for _, line := range function.Lines {
			name := fmt.Sprintf("%s %s:%d", function.Name, path.Base(line.File), line.Line)
			costs.add(name, line.Costs)
			costs.Inlined.add(name, structured.Self{Samples: line.InlinedSamples, Period: line.InlinedPeriod})
		}
	}
	return costs
}

// modelListing returns the figures of the listed machine functions.
func modelListing(samples []modelSample, listed []structured.Function) listingCosts {
	isListed := func(p modelPlace) bool {
		return slices.ContainsFunc(listed, func(f structured.Function) bool { return f.Name == p.function })
	}
	instructionOf := func(p modelPlace) string { return fmt.Sprintf("%s %#x", p.function, p.address) }
	linesOf := func(p modelPlace) (names []string) {
		for _, line := range p.inlines {
			names = append(names, p.function+" "+line.fileAndLine)
		}
		return names
	}
	costs := newListingCosts()
	for _, s := range samples {
		if leaf := s.leaf(); isListed(leaf) {
			costs.Self.charge(s, leaf.function, instructionOf(leaf), linesOf(leaf)[0])
			costs.Inlined.charge(s, linesOf(leaf)[1:]...)
		}
		var through, calls []string
		for depth, place := range s.stack {
			if !isListed(place) {
				continue
			}
			through = slices.Concat(through, []string{place.function, instructionOf(place)}, linesOf(place))
			if depth+1 < len(s.stack) {
				calls = append(calls, instructionOf(place)+" "+s.stack[depth+1].function)
			}
		}
		costs.Inclusive.charge(s, through...)
		costs.Callees.charge(s, calls...)
	}
	return costs
}

func TestModelOfListings(t *testing.T) {
	eachFilter(t, func(t *testing.T, c modelCase) {
		all := annotate(t, c.data, c.flags...)
		equal(t, "every function", readListing(all), modelListing(c.kept, all))
		for _, s := range c.kept {
			if !slices.ContainsFunc(all, func(f structured.Function) bool { return f.Name == s.leaf().function }) {
				t.Fatalf("%s has samples, and is not listed", s.leaf().function)
			}
		}
		for _, name := range []string{"caller", "recurse", "heavy", "with_cold"} {
			one := annotate(t, c.data, c.with(name)...)
			equal(t, "the function", one[0].Name, name)
			equal(t, name, readListing(one), modelListing(c.kept, one))
		}
	})
}

func TestModelOfAnInlinedFunctionsCopies(t *testing.T) {
	eachFilter(t, func(t *testing.T, c modelCase) {
		want, got := tally{}, tally{}
		for _, s := range c.kept {
			if leaf := s.leaf(); slices.Contains(leaf.frames(true), "mix") {
				callSite := leaf.inlines[len(leaf.inlines)-1]
				want.charge(s, "all", callSite.function+" "+callSite.fileAndLine, fmt.Sprintf("%#x", leaf.address))
			}
		}
		mix := annotate(t, c.data, c.with("mix")...)[0]
		got.add("all", structured.Self(mix.Children))
		for _, inlined := range mix.Copies {
			got.add(fmt.Sprintf("%s %s:%d", inlined.Sym, path.Base(inlined.File), inlined.Line), inlined.Self)
		}
		for _, i := range mix.Instructions {
			got.add(i.Address, i.Self)
		}
		equal(t, "mix", got, want)
	})
}
