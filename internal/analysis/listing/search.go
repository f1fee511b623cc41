package listing

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/hotlens/hotlens/internal/base/addr"
	"github.com/hotlens/hotlens/internal/base/parallel"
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
	loosely  bool // also accept what symname.CanMean does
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
	if withInlined {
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

// matches accepts a linked name as it is, demangled, or with its parameter types.
// A function's name also finds the compiler's clones of it.
func (s *search) matches(linked string) bool {
	if !symname.IsMangled(linked) {
		return linked == s.name || strings.HasPrefix(linked, s.name) && symname.WithoutClone(linked) == s.name ||
			s.loosely && symname.CanMean(s.name, linked)
	}
	if linked == s.name {
		return true
	}
	// Demangling is slow, and a mangled name holds its identifiers as they are.
	if last := strings.TrimPrefix(symname.Unqualified(symname.WithoutClone(s.name)), "~"); !strings.HasPrefix(last, "operator") && isIdentifier(last) && !strings.Contains(linked, last) {
		return false
	}
	name := symname.Demangle(linked)
	return name == s.name || s.matchesQualified(symname.WithoutClone(name)) || strings.HasSuffix(s.name, ")") && symname.Signature(linked) == s.name
}

func (s *search) matchesQualified(name string) bool {
	return name == s.name || s.loosely && symname.CanMean(s.name, name)
}

func isIdentifier(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool {
		return r != '_' && (r < '0' || r > '9') && (r|0x20 < 'a' || r|0x20 > 'z')
	})
}

func (s *search) symbolsIn(m *module.Module) []*target {
	table := m.Symbols()
	var targets []*target
	add := func(id object.SymbolID, focused bool) {
		function := table.Symbols[id].Function
		if slices.ContainsFunc(targets, func(t *target) bool { return t.frame.Symbol == function }) {
			return
		}
		t := symbolTarget(s.Subject, m, function)
		if focused && id != function {
			t.focus = table.Symbols[id].Start
		}
		targets = append(targets, t)
	}
	if digits, isAddress := strings.CutPrefix(s.name, "0x"); isAddress {
		if address, err := strconv.ParseUint(digits, 16, 64); err == nil && table.Lookup(addr.ELF(address)) != object.NoSymbol {
			add(table.Lookup(addr.ELF(address)), false)
			targets[0].focus = addr.ELF(address)
		}
		return targets
	}
	for name, id := range table.Names {
		if s.matches(name) {
			add(id, table.Symbols[id].Kind == object.Label || strings.Contains(s.name, ".cold"))
		}
	}
	return targets
}

func (s *search) inlinedIn(m *module.Module) []*target {
	plain := symname.Unqualified(s.name)
	var targets []*target
	var symbols []*query.Frame
	for _, found := range m.InlinedCopies(func(name, linkageName string) bool {
		return s.matches(name) || symname.IsMangled(linkageName) && s.matches(linkageName) || symname.Unqualified(name) == plain
	}) {
		frame := s.SourceFrame(m, dwarf.Frame{Name: found.Name, LinkageName: found.LinkageName, Function: found.Function})
		if len(found.Ranges) == 0 || !s.matches(frame.Linked) && !s.matchesQualified(frame.Name()) {
			continue
		}
		index := slices.IndexFunc(targets, func(t *target) bool { return t.frame == frame })
		if index < 0 {
			index, targets = len(targets), append(targets, &target{frame: frame})
		}
		start := found.Ranges[0].Start
		symbols = s.AppendSymbols(symbols[:0], query.Place{Module: m, Address: start, Symbol: m.Symbols().Lookup(start), Found: true})
		targets[index].copies = append(targets[index].copies, inlinedCopy{callSite{symbols[0], strings.Clone(found.CallFile), found.CallLine}, found.Ranges})
	}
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
