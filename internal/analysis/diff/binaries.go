package diff

import (
	"slices"
	"strings"

	"github.com/hotlens/hotlens/internal/base/parallel"
	"github.com/hotlens/hotlens/internal/base/symname"
	"github.com/hotlens/hotlens/internal/binary/module"
	"github.com/hotlens/hotlens/internal/format/object"
	"github.com/hotlens/hotlens/internal/query"
)

// binaries is what the recordings' modules have to do with each other.
type binaries struct {
	renamed map[string]string // an earlier name to the later one
	// lumped holds the modules that lack names on either side. Comparing their
	// functions would show all of them gone, or new, so each is compared as a whole.
	lumped map[*module.Module]bool
	// unchanged holds the modules whose build the other side has too.
	unchanged map[*module.Module]bool
}

// sideBinaries is the binaries of all runs of one side.
type sideBinaries struct {
	used   []*module.Module // those that stacks pass through
	mapped map[string]bool  // the names of all, used or not
}

func binariesOf(runs []Run) sideBinaries {
	side := sideBinaries{mapped: map[string]bool{}}
	for _, run := range runs {
		side.used = append(side.used, run.UsedModules()...)
		for _, m := range run.Modules.All() {
			side.mapped[m.Name] = true
		}
	}
	return side
}

func (p *Pair) matchBinaries() *binaries {
	parallel.Each(len(p.runs), func(_, run int) { p.runs[run].Places() }) // opens the binaries
	earlier, later := binariesOf(p.Before), binariesOf(p.After)
	b := &binaries{renamed: p.findRenamed(earlier, later), lumped: map[*module.Module]bool{}, unchanged: map[*module.Module]bool{}}
	byName := map[string][]*module.Module{}
	for _, m := range later.used {
		byName[m.Name] = append(byName[m.Name], m)
	}
	lumpedNames := map[string]bool{}
	for _, old := range earlier.used {
		for _, m := range byName[b.name(old.Name)] {
			if haveUnlikeNames(old, m) {
				lumpedNames[m.Name] = true
			}
			if isSameBuild(old, m) {
				b.unchanged[old], b.unchanged[m] = true, true
			}
		}
	}
	for _, m := range slices.Concat(earlier.used, later.used) {
		b.lumped[m] = lumpedNames[b.name(m.Name)]
	}
	return b
}

// haveUnlikeNames reports whether one of two binaries is missing or stripped, and the other is not.
func haveUnlikeNames(a, b *module.Module) bool {
	return (a.Problem() == nil) != (b.Problem() == nil) || a.IsStripped() != b.IsStripped()
}

func isSameBuild(a, b *module.Module) bool {
	isSameFile := a.Kind != module.Given && a.FoundAt() == b.FoundAt()
	return a.HexBuildID() == b.HexBuildID() && (a.HexBuildID() != "" || isSameFile)
}

// findRenamed pairs each binary that only the earlier side has with a like one that only the later side has.
func (p *Pair) findRenamed(earlier, later sideBinaries) map[string]string {
	gone := slices.DeleteFunc(slices.Clone(earlier.used), func(m *module.Module) bool { return later.mapped[m.Name] })
	added := slices.DeleteFunc(slices.Clone(later.used), func(m *module.Module) bool { return earlier.mapped[m.Name] })
	renamed := map[string]string{}
	if len(gone) == 0 || len(added) == 0 {
		return renamed
	}
	sampled := sampledNames(p.runs)
	for _, old := range gone {
		i := slices.IndexFunc(added, func(m *module.Module) bool {
			return m.Kind == old.Kind && (stem(m.Name) == stem(old.Name) || mostlyShared(sampled[old.Name], sampled[m.Name]))
		})
		if _, done := renamed[old.Name]; !done && i >= 0 {
			name := added[i].Name
			renamed[old.Name] = name
			added = slices.DeleteFunc(added, func(m *module.Module) bool { return m.Name == name })
		}
	}
	// Generated code is named after its process, so every run has its own name for it.
	isGenerated := func(m *module.Module) bool { return m.Kind == module.JIT || m.Kind == module.JITDump }
	generated := slices.DeleteFunc(slices.Clone(later.used), func(m *module.Module) bool { return !isGenerated(m) })
	for _, m := range slices.Concat(earlier.used, later.used) {
		if len(p.runs) <= 2 || !isGenerated(m) {
			continue
		}
		if i := slices.IndexFunc(generated, func(other *module.Module) bool { return stem(other.Name) == stem(m.Name) }); i >= 0 {
			renamed[m.Name] = generated[i].Name
		}
	}
	return renamed
}

// sampledNames returns the functions that stacks pass through, by the name of their module.
func sampledNames(runs []Run) map[string]map[string]bool {
	names, seen := map[string]map[string]bool{}, map[*query.Frame]bool{}
	for _, run := range runs {
		for _, place := range run.Places() {
			if place.Symbol == object.NoSymbol {
				continue
			}
			frame := run.SymbolFrame(place.Module, place.Function())
			if seen[frame] {
				continue
			}
			seen[frame] = true
			if names[place.Module.Name] == nil {
				names[place.Module.Name] = map[string]bool{}
			}
			names[place.Module.Name][frame.Linked] = true
		}
	}
	return names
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
	const commLength = 15 // the kernel cuts a thread's name there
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
	if frame.Kind == query.Unnamed {
		return frame.Linked == "" // else it stands in for something, such as the code that --mine hides
	}
	// The functions of a stripped binary are named by their addresses, which a rebuild moves.
	return b.lumped[m] || !b.unchanged[m] && module.IsMadeUp(frame.Linked, frame.Address) && m.IsStripped()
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
