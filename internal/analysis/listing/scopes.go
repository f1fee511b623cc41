package listing

import (
	"cmp"
	"slices"
	"sort"
	"strings"

	"github.com/hotlens/hotlens/internal/query"
)

// Scope is a source function at one place in a listing: the function listed, or
// one call that was inlined into it.
type Scope struct {
	Function *query.Frame
	Sites    []*Site // by file and line
}

// Site is a line within one scope. Unlike a Line, it keeps apart the calls of an inlined function.
type Site struct {
	Line                    *Line
	Self, Inlined, Children Costs    // as those of a Line
	Blamed                  Costs    // of its own code and of that inlined at it
	Calls                   []*Scope // inlined here
	Caller                  *Site    // nil in the function listed
}

// Nesting is a function's source as a tree of inlined calls.
type Nesting struct {
	Scopes []*Scope // usually one
	SiteOf []*Site  // by instruction, the innermost; nil where there is no line
}

// Nest arranges the i-th function, as a Reader built it without Options.Hot.
func (l *Listing) Nest(i int, f *Function) *Nesting {
	n := &Nesting{SiteOf: make([]*Site, len(f.Instructions))}
	n.place(f)
	var each once
	for at := range f.Instructions {
		for site := n.SiteOf[at]; site != nil && f.Instructions[at].Blamed != nil; site = site.Caller {
			site.Blamed.add(f.Instructions[at].Blamed)
		}
		if site, self := n.SiteOf[at], f.Instructions[at].Self; site != nil && self != nil {
			site.Self.add(self)
			for site = site.Caller; site != nil; site = site.Caller {
				site.Inlined.add(self)
			}
		}
	}
	// A cold part can lie before its function.
	order := make([]int, len(f.Instructions))
	for at := range order {
		order[at] = at
	}
	slices.SortFunc(order, func(a, b int) int { return cmp.Compare(f.Instructions[a].Address, f.Instructions[b].Address) })
	for _, visit := range l.targets[i].visits {
		each.reset()
		for _, stop := range visit.stops {
			if after := sort.Search(len(order), func(k int) bool { return f.Instructions[order[k]].Address > stop.address }); after > 0 {
				for site := n.SiteOf[order[after-1]]; site != nil; site = site.Caller {
					each.add(&site.Children, visit.costs)
				}
			}
		}
	}
	return n
}

func (n *Nesting) place(f *Function) {
	type siteKey struct {
		scope *Scope
		line  *Line
	}
	sites := map[siteKey]*Site{}
	var scopes []*Scope
	for at := range f.Instructions {
		frames := f.Instructions[at].Frames
		// The chain of an inlined function goes on into its hosts, which are not listed.
		for depth, frame := range slices.Backward(frames) {
			if frame.Function == f.Frame {
				frames = frames[:depth+1]
				break
			}
		}
		var site *Site
		siblings := &n.Scopes
		for _, frame := range slices.Backward(frames) {
			index := slices.IndexFunc(*siblings, func(s *Scope) bool { return s.Function == frame.Function })
			if index < 0 {
				index, *siblings = len(*siblings), append(*siblings, &Scope{Function: frame.Function})
				scopes = append(scopes, (*siblings)[index])
			}
			key := siteKey{(*siblings)[index], frame.Line}
			if sites[key] == nil {
				sites[key] = &Site{Line: frame.Line, Caller: site}
				key.scope.Sites = append(key.scope.Sites, sites[key])
			}
			site = sites[key]
			siblings = &site.Calls
		}
		n.SiteOf[at] = site
	}
	for _, scope := range scopes {
		slices.SortFunc(scope.Sites, func(a, b *Site) int {
			return cmp.Or(strings.Compare(a.Line.File, b.Line.File), cmp.Compare(a.Line.Number, b.Line.Number))
		})
	}
}
