// Package diff compares two recordings, which may be of different builds, and
// tells changes from sampling noise.
package diff

import (
	"slices"
	"strings"
	"sync"

	"github.com/hotlens/hotlens/internal/base/parallel"
	"github.com/hotlens/hotlens/internal/base/symname"
	"github.com/hotlens/hotlens/internal/binary/module"
	"github.com/hotlens/hotlens/internal/format/object"
	"github.com/hotlens/hotlens/internal/query"
)

// The sides of a comparison, as indexes.
const (
	before = iota
	after
)

// Side is one recording of a comparison.
type Side struct {
	*query.Subject
	Name string // for messages
}

// Pair is two recordings and what corresponds between them. It is safe for concurrent use.
type Pair struct {
	sides    [2]Side
	binaries func() *binaries
}

// New returns the pair of an earlier and a later recording.
func New(earlier, later Side) *Pair {
	p := &Pair{sides: [2]Side{earlier, later}}
	p.binaries = sync.OnceValue(p.matchBinaries)
	return p
}

// binaries is what the recordings' modules have to do with each other.
type binaries struct {
	renamed map[string]string // an earlier name to the later one
	// lumped holds the modules that lack names on either side. Comparing their
	// functions would show all of them gone, or new, so each is compared as a whole.
	lumped map[*module.Module]bool
	// unchanged holds the modules of which both recordings have the same build.
	unchanged map[*module.Module]bool
}

func (p *Pair) matchBinaries() *binaries {
	b := &binaries{renamed: map[string]string{}, lumped: map[*module.Module]bool{}, unchanged: map[*module.Module]bool{}}
	var sampled [2]map[string]map[string]bool
	parallel.Each(len(p.sides), func(_, side int) { sampled[side] = sampledNames(p.sides[side].Subject) })
	earlier, later := p.sides[before].UsedModules(), p.sides[after].UsedModules()
	isMapped := func(side int, name string) bool {
		return slices.ContainsFunc(p.sides[side].Modules.All(), func(m *module.Module) bool { return m.Name == name })
	}
	byName := map[string][]*module.Module{}
	var added []*module.Module
	for _, m := range later {
		if byName[m.Name] = append(byName[m.Name], m); !isMapped(before, m.Name) {
			added = append(added, m)
		}
	}
	for _, old := range earlier {
		if _, done := b.renamed[old.Name]; !done && !isMapped(after, old.Name) {
			if i := slices.IndexFunc(added, func(m *module.Module) bool {
				return m.Kind == old.Kind && (stem(m.Name) == stem(old.Name) || mostlyShared(sampled[before][old.Name], sampled[after][m.Name]))
			}); i >= 0 {
				b.renamed[old.Name] = added[i].Name
				added = slices.Delete(added, i, i+1)
			}
		}
		for _, m := range byName[b.name(old.Name)] {
			if (old.Problem() == nil) != (m.Problem() == nil) || old.IsStripped() != m.IsStripped() {
				b.lumped[old], b.lumped[m] = true, true
			}
			if old.HexBuildID() == m.HexBuildID() && (m.HexBuildID() != "" || old.FoundAt() == m.FoundAt()) {
				b.unchanged[old], b.unchanged[m] = true, true
			}
		}
	}
	return b
}

// sampledNames returns the functions that stacks pass through, by the name of their module.
func sampledNames(s *query.Subject) map[string]map[string]bool {
	result, seen := map[string]map[string]bool{}, map[*query.Frame]bool{}
	for _, place := range s.Places() {
		if place.Symbol == object.NoSymbol {
			continue
		}
		if frame := s.SymbolFrame(place.Module, place.Function()); !seen[frame] {
			if seen[frame] = true; result[place.Module.Name] == nil {
				result[place.Module.Name] = map[string]bool{}
			}
			result[place.Module.Name][frame.Linked] = true
		}
	}
	return result
}

// mostlyShared reports whether at least half of the smaller set of symbols is in the other.
func mostlyShared(a, b map[string]bool) bool {
	known := map[string]bool{}
	for linked := range a {
		known[plainName(linked)] = true
	}
	shared := 0
	for linked := range b {
		if known[plainName(linked)] {
			shared++
		}
	}
	return shared > 0 && 2*shared >= min(len(a), len(b))
}

// stem drops the version or process id from a name such as libz.so.1.3 or [JIT] tid 17.
func stem(name string) string { return strings.TrimRight(name, "0123456789.") }

// plainName is what a rebuild leaves of a symbol. Demangling drops Rust's hashes.
func plainName(linked string) string { return symname.WithoutClone(symname.Demangle(linked)) }

// name returns what the later recording calls a binary.
func (b *binaries) name(dso string) string {
	if later, ok := b.renamed[dso]; ok {
		return later
	}
	return dso
}

// comm follows a renamed program, whose threads bear the start of its name.
func (b *binaries) comm(comm string) string {
	const commLength = 15
	found := ""
	for earlier, later := range b.renamed {
		if comm == earlier[:min(len(earlier), commLength)] {
			found = max(found, later[:min(len(later), commLength)])
		}
	}
	if found == "" {
		return comm
	}
	return found
}

// isNameless reports whether a frame has no name that the other recording could share.
func (b *binaries) isNameless(frame *query.Frame) bool {
	m := frame.Module
	// The functions of a stripped binary are named by their addresses.
	return frame.Kind == query.Unnamed || b.lumped[m] || !b.unchanged[m] && module.IsMadeUp(frame.Linked, frame.Address) && m.IsStripped()
}

// frameName returns the name to show, and the one to match by.
func (b *binaries) frameName(frame *query.Frame) (shown, key string) {
	if b.isNameless(frame) {
		shown = b.name(frame.Module.Name)
		if !strings.HasPrefix(shown, "[") {
			shown = "[" + shown + "]"
		}
		return shown, shown
	}
	shown = symname.WithoutClone(frame.Name())
	if symname.IsMangled(shown) {
		return shown, plainName(frame.Linked)
	}
	return shown, shown
}

// Identity is equal for the frames that stand for the same code in both recordings.
type Identity struct{ DSO, Name string }

// Identify returns the identity of a frame of either recording.
func (p *Pair) Identify(frame *query.Frame) Identity {
	b := p.binaries()
	_, key := b.frameName(frame)
	return Identity{b.name(frame.Module.Name), key}
}
