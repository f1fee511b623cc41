package sharing

import (
	"cmp"
	"slices"
	"strings"

	"github.com/hotlens/hotlens/internal/base/addr"
	"github.com/hotlens/hotlens/internal/datatype"
	"github.com/hotlens/hotlens/internal/profile"
	"github.com/hotlens/hotlens/internal/query"
)

// namer names the data and the code of accesses.
type namer struct {
	*Evidence
	recorded  *query.View
	touches   *query.Touches
	chains    *query.ChainReader
	sites     map[siteKey]placedSite
	variables map[profile.DataAddress]string
}

type placedSite struct {
	query.Site
	instruction query.Instruction
}

type siteKey struct {
	stack profile.StackID
	touch int32
}

func newNamer(e *Evidence, lines []sharedLine) *namer {
	v := e.view.Recorded()
	landed := map[query.Place]bool{}
	for _, line := range lines {
		for _, a := range line.accesses {
			landed[v.Places()[v.Leaf(v.Samples.Stack[a.row])]] = true
		}
	}
	return &namer{
		Evidence: e, recorded: v, touches: v.TouchesNear(func(p query.Place) bool { return landed[p] }), chains: v.NewChainReader(),
		sites: map[siteKey]placedSite{}, variables: map[profile.DataAddress]string{},
	}
}

// describe groups the contended accesses of a line, and its writes, which are the cause even where they cost nothing.
func (n *namer) describe(accesses []access) (described []*Access) {
	type key struct {
		offset int64
		size   uint16
		use    profile.Use
		site   query.Site
	}
	type group struct {
		*Access
		votes tally
	}
	groups := map[key]*group{}
	for i := range accesses {
		a, data := &accesses[i], &n.addresses[accesses[i].row]
		if !a.verdict.IsShared() && !a.writes {
			continue
		}
		site := n.siteOf(a.row)
		k := key{int64(data.Address % addr.Runtime(n.view.CacheLine())), data.Size, data.Use, site.Site}
		g := groups[k]
		if g == nil {
			g = &group{Access: &Access{
				Offset: k.offset, Size: int(k.size), Variable: n.variableAt(data), Writes: a.writes, IsAtomic: k.use.Has(profile.Atomic),
				Site: site.Site, Instruction: site.instruction,
			}}
			groups[k], described = g, append(described, g.Access)
		}
		if g.Type == nil {
			n.addType(g.Access, a.row)
		}
		g.Cost.Add(a.cost)
		g.HITMs += a.hitms()
		g.votes.add(a)
		g.Verdict = g.votes.winner()
		thread := n.view.Threads[n.view.Samples.Thread[a.row]]
		if at, known := slices.BinarySearchFunc(g.Threads, thread.TID, func(t profile.Thread, tid int32) int { return cmp.Compare(t.TID, tid) }); !known {
			g.Threads = slices.Insert(g.Threads, at, thread)
		}
	}
	slices.SortStableFunc(described, func(a, b *Access) int {
		return cmp.Or(cmp.Compare(a.Offset, b.Offset), cmp.Compare(b.Cost.Samples, a.Cost.Samples))
	})
	return described
}

func (n *namer) variableAt(data *profile.DataAddress) string {
	key := profile.DataAddress{Address: data.Address, Region: data.Region}
	name, known := n.variables[key]
	if !known {
		if variable, ok := n.view.VariableAt(data); ok {
			members := n.view.MembersAt(variable)
			name = variable.Name + query.WriteMembers(members, true)
			if len(members) == 0 && variable.Offset > 0 {
				name += query.FormatOffset(variable.Offset)
			}
		}
		n.variables[key] = name
	}
	return name
}

// addType leaves out the fields within a library's type, so that a std::atomic is named by the field that it is.
func (n *namer) addType(a *Access, row int) {
	touch := &n.touches.All[n.touches.Of(row)]
	if touch.Type() == nil {
		return
	}
	a.Type, a.Field, a.FieldOffset = touch.Type(), touch.Access.Field, touch.Access.Offset
	if inLibrary := slices.IndexFunc(touch.Access.Path, func(s datatype.Step) bool { return query.IsLibraryType(s.In) }); inLibrary >= 0 {
		a.Field = strings.TrimPrefix(query.WriteMembers(query.MembersOf(a.Type, a.FieldOffset), false), ".")
	}
}

// siteOf returns the line of an access. Within a library, as for a lock or an atomic, it is the line that called that.
func (n *namer) siteOf(row int) placedSite {
	v := n.recorded
	key := siteKey{v.Samples.Stack[row], n.touches.Of(row)}
	if site, known := n.sites[key]; known {
		return site
	}
	place := v.Places()[v.Leaf(key.stack)]
	if touch := &n.touches.All[key.touch]; touch.Module == place.Module && !touch.Unplaced {
		place.Address = touch.Address
	}
	link, found := n.ownLink(place)
	for stack := v.Stacks[key.stack].Parent; !found && stack != profile.NoStack && !place.Module.InKernel; stack = v.Stacks[stack].Parent {
		caller := v.Places()[v.Leaf(stack)]
		if link, found = n.ownLink(caller); found {
			place = caller
		}
	}
	if !found {
		link = n.linksAt(place)[0]
	}
	link.File = strings.Clone(link.File)
	n.sites[key] = placedSite{query.Site(link), v.InstructionAt(place)}
	return n.sites[key]
}

// linksAt returns at least one.
func (n *namer) linksAt(place query.Place) []query.Link {
	if chain := n.chains.At(place); len(chain) > 0 {
		return chain
	}
	return []query.Link{{Function: n.recorded.AppendSymbols(nil, place)[0]}}
}

func (n *namer) ownLink(place query.Place) (query.Link, bool) {
	for _, link := range n.linksAt(place) {
		if !query.IsRuntime(link.Function) {
			return link, true
		}
	}
	return query.Link{}, false
}
