package listing

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/hotlens/hotlens/internal/base/addr"
	"github.com/hotlens/hotlens/internal/base/parallel"
	"github.com/hotlens/hotlens/internal/base/shared"
	"github.com/hotlens/hotlens/internal/base/symname"
	"github.com/hotlens/hotlens/internal/binary/module"
	"github.com/hotlens/hotlens/internal/format/dwarf"
	"github.com/hotlens/hotlens/internal/format/object"
	"github.com/hotlens/hotlens/internal/profile"
	"github.com/hotlens/hotlens/internal/query"
)

// search finds what a name means.
type search struct {
	*query.View
	options  *Options
	gatherer *gatherer
	name     string
	typed    *symname.Typed
	loosely  bool // also accept the name as a short one
	// inlined, if set, is the only inlined function that is wanted.
	inlined *query.Frame
	// A header's functions recur in every unit, and comparing two names can take tens of microseconds.
	matches shared.Map[linkedName, symname.Match]
}

type linkedName struct {
	name        string
	dotsQualify bool
}

func newSearch(name string, options *Options, g *gatherer) *search {
	return &search{View: g.View, options: options, gatherer: g, name: name, typed: symname.ParseTyped(name)}
}

// widening prefers the exact name, unless only a longer one has samples: sort means
// the std::sort that ran, and not the kernel's sort that did not.
func (s *search) widening(modules []*module.Module, withInlined bool) []*target {
	s.loosely = false
	exact := s.in(modules, withInlined)
	if len(modulesWithCost(exact)) > 0 || strings.HasPrefix(s.name, "0x") {
		return exact
	}
	s.loosely = true
	if loose := s.in(modules, withInlined); len(exact) == 0 || len(modulesWithCost(loose)) > 0 {
		return loose
	}
	return exact
}

func (s *search) in(modules []*module.Module, withInlined bool) []*target {
	found := make([][]*target, len(modules))
	parallel.Each(len(modules), func(_, i int) { found[i] = s.symbolsIn(modules[i]) })
	targets := slices.Concat(found...)
	s.gatherer.gatherSymbols(targets)
	if sampled := modulesWithCost(targets); len(sampled) > 0 {
		modules = sampled
	}
	if withInlined && !strings.HasPrefix(s.name, "0x") {
		for _, m := range modules {
			for _, t := range s.inlinedIn(m) {
				s.gatherer.gatherInlined(t)
				targets = append(targets, t)
			}
		}
	}
	// A namesake in a binary where it never ran is not what was meant.
	if sampled := modulesWithCost(targets); len(sampled) > 0 {
		targets = slices.DeleteFunc(targets, func(t *target) bool { return !slices.Contains(sampled, t.frame.Module) })
	}
	isNeedless := func(t *target) bool { return t.isExtra && t.children == nil }
	if slices.ContainsFunc(targets, func(t *target) bool { return !isNeedless(t) }) {
		targets = slices.DeleteFunc(targets, isNeedless)
	}
	if s.options.Copy > 0 && slices.ContainsFunc(targets, func(t *target) bool { return t.copies != nil }) {
		targets = slices.DeleteFunc(targets, func(t *target) bool { return t.copies == nil })
	}
	return targets
}

func modulesWithCost(targets []*target) []*module.Module {
	var modules []*module.Module
	for _, t := range targets {
		if t.children != nil && !slices.Contains(modules, t.frame.Module) {
			modules = append(modules, t.frame.Module)
		}
	}
	return modules
}

// match compares the name with one of a module's, as it is linked.
func (s *search) match(m *module.Module, linked string) (match symname.Match, isMeant bool) {
	if !s.typed.MayMatch(linked) && linked != s.name {
		return symname.Match{}, false
	}
	key := linkedName{linked, m.DotsQualifyNames()}
	match = s.matches.Get(key, func() symname.Match { return s.typed.Match(key.name, key.dotsQualify) })
	return match, match.Found && (!match.IsShort || s.loosely)
}

// isExtra reports whether a match is worth listing only if it has samples. A function has few clones,
// but it can have dozens of closures or of versions for other processors.
func isExtra(match symname.Match, linked string) bool {
	return match.IsPart && symname.WithoutClone(linked) == linked
}

func (s *search) symbolsIn(m *module.Module) []*target {
	table := m.Symbols()
	var targets []*target
	byFunction := map[object.SymbolID]*target{}
	add := func(id object.SymbolID, extra bool) *target {
		function := table.Symbols[id].Function
		if byFunction[function] == nil {
			byFunction[function] = symbolTarget(s.Subject, m, function)
			byFunction[function].isExtra = true
			targets = append(targets, byFunction[function])
		}
		t := byFunction[function]
		t.isExtra = t.isExtra && extra
		return t
	}
	if digits, isAddress := strings.CutPrefix(s.name, "0x"); isAddress {
		if address, err := strconv.ParseUint(digits, 16, 64); err == nil && table.Lookup(addr.ELF(address)) != object.NoSymbol {
			add(table.Lookup(addr.ELF(address)), false).focus = addr.ELF(address)
		}
		return targets
	}
	for name, id := range table.Names {
		match, isMeant := s.match(m, name)
		if !isMeant {
			continue
		}
		t, symbol := add(id, isExtra(match, name)), &table.Symbols[id]
		// The name is that of a label or a cold part, or ends in an offset.
		if namesAPlace := symbol.Function != id || s.typed.Offset() != 0; namesAPlace && !match.IsPart && t.focus == 0 {
			t.focus = symbol.Start + addr.ELF(s.typed.Offset())
		}
		for _, implementation := range m.Implementations(id) {
			add(implementation, true)
		}
	}
	return targets
}

func (s *search) inlinedIn(m *module.Module) []*target {
	var targets []*target
	var symbols []*query.Frame
	frames, byFrame := map[dwarf.Ref]*query.Frame{}, map[*query.Frame]*target{}
	for _, found := range m.InlinedCopies(func(name, linkageName string) bool {
		if s.inlined != nil && (symname.IsMangled(linkageName) || symname.IsMangled(s.inlined.Linked)) {
			return linkageName == s.inlined.Linked
		}
		if symname.IsMangled(linkageName) {
			_, isMeant := s.match(m, linkageName)
			return isMeant
		}
		return s.typed.MayMatchUnqualified(name) // its scopes take longer to read
	}) {
		frame := frames[found.Function]
		if frame == nil || !found.Function.Valid() {
			frame = s.SourceFrame(m, dwarf.Frame{Name: found.Name, LinkageName: found.LinkageName, Function: found.Function})
			frames[found.Function] = frame
		}
		t, isKnown := byFrame[frame]
		if !isKnown {
			if match, isMeant := s.match(m, frame.Linked); isMeant {
				t = &target{frame: frame, isExtra: isExtra(match, frame.Linked)}
				targets = append(targets, t)
			}
			byFrame[frame] = t
		}
		if t == nil || len(found.Ranges) == 0 {
			continue
		}
		start := found.Ranges[0].Start
		symbols = s.AppendSymbols(symbols[:0], query.Place{Module: m, Address: start, Symbol: m.Symbols().Lookup(start), Found: true})
		t.copies = append(t.copies, inlinedCopy{callSite{symbols[0], strings.Clone(found.CallFile), found.CallLine}, found.Ranges})
	}
	targets = slices.DeleteFunc(targets, func(t *target) bool { return t.copies == nil })
	for _, t := range targets {
		t.arrangeCopies(s.options.Copy)
	}
	return targets
}

func (s *search) checkCopy(targets []*target) error {
	switch {
	case s.options.Copy == 0:
		return nil
	case targets[0].copies == nil:
		return fmt.Errorf("%s is not inlined anywhere, so it has no copies; leave out --copy", s.name)
	case !slices.ContainsFunc(targets, func(t *target) bool { return len(t.ranges) > 0 }):
		return fmt.Errorf("%s has only %d copies; leave out --copy to see them numbered", s.name, len(targets[0].copies))
	}
	return nil
}

func (s *search) explainUnknown(modules []*module.Module) error {
	var known []string
	var unnamed *module.Module
	seen, frames := map[*query.Frame]bool{}, s.Frames()
	for location := range profile.LocationID(len(s.Locations)) {
		for _, frame := range frames.At(location) {
			if !seen[frame] && frame.Kind != query.Unnamed && !frame.IsStackEnd() {
				seen[frame], known = true, append(known, frame.Name())
			}
		}
	}
	for _, m := range modules {
		if unnamed == nil && (m.Problem() != nil || m.IsStripped()) {
			unnamed = m
		}
	}
	message := fmt.Sprintf("no function, label or inlined function is named %q", s.name)
	if near := query.Suggest(s.name, known); near != "" {
		return errors.New(message + near)
	}
	if unnamed != nil {
		return fmt.Errorf("%s, but %s lacks names; `hotlens info` says why, and `hotlens report` lists the names there are", message, unnamed.Name)
	}
	return fmt.Errorf("%s; `hotlens report` lists the names there are", message)
}
