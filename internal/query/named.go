package query

import (
	"slices"
	"sync"

	"github.com/hotlens/hotlens/internal/base/symname"
	"github.com/hotlens/hotlens/internal/format/object"
)

// wantedName is one name of --symbols. It is safe for concurrent use once settle has returned.
type wantedName struct {
	text  string
	typed *symname.Typed
	// acceptsShort is set if no frame has the name in full: push_back then means every push_back.
	acceptsShort bool
	matches      sync.Map // *Frame to symname.Match
}

func newWantedNames(texts []string) []*wantedName {
	names := make([]*wantedName, len(texts))
	for i, text := range texts {
		names[i] = &wantedName{text: text, typed: symname.ParseTyped(text)}
	}
	return names
}

// FramesNamed returns those of some frames that a name given by the user means, by the rules of --symbols.
func FramesNamed(text string, frames []*Frame) []*Frame {
	name := newWantedNames([]string{text})[0]
	name.settle(frames)
	return slices.DeleteFunc(slices.Clone(frames), func(f *Frame) bool { return !name.means(f) })
}

func (n *wantedName) means(f *Frame) bool {
	match := n.match(f)
	return match.Found && (!match.IsShort || n.acceptsShort)
}

// settle decides what the name means among all the frames that there are, and reports whether it means any.
func (n *wantedName) settle(frames []*Frame) bool {
	if slices.ContainsFunc(frames, n.means) {
		return true
	}
	n.acceptsShort = true
	return slices.ContainsFunc(frames, n.means)
}

func (n *wantedName) match(f *Frame) symname.Match {
	if known, ok := n.matches.Load(f); ok {
		return known.(symname.Match)
	}
	match := n.compare(f)
	n.matches.Store(f, match)
	return match
}

// compare tries every name that leads to a frame's code: its own, its aliases, and
// those of the indirect functions that it is an implementation of.
func (n *wantedName) compare(f *Frame) symname.Match {
	if f.Kind == Unnamed {
		return symname.Match{Found: n.text == f.Name() || n.text == f.GroupName()}
	}
	names := []string{f.Linked}
	if f.Symbol != object.NoSymbol {
		table := f.Module.Symbols()
		for _, id := range append([]object.SymbolID{f.Symbol}, f.Module.ResolversOf(f.Symbol)...) {
			if id != f.Symbol {
				names = append(names, table.Symbols[id].Name)
			}
			for _, alias := range table.Aliases(id) {
				names = append(names, alias.Name)
			}
		}
	}
	var best symname.Match
	for _, name := range names {
		match := n.typed.Match(name, f.Module.DotsQualifyNames())
		if match.Found && (!best.Found || best.IsShort) {
			best = match
		}
	}
	return best
}
