package repair

import (
	"slices"

	"github.com/hotlens/hotlens/internal/binary/unwind"
	"github.com/hotlens/hotlens/internal/format/object"
	"github.com/hotlens/hotlens/internal/profile"
)

// A call whose target is chosen at run time does not prove who called a leaf. If all code
// keeps frame pointers, no other function can be in between. But a program without
// them often runs under a library that has them, such as Rust's standard library.

// indirectCaller is directCaller for calls through a pointer, and of a function that the loader chooses.
func (r *Repairer) indirectCaller(called, leaf function, program profile.ModuleID) (profile.Location, bool) {
	if !leaf.isKnown() || !called.isKnown() {
		return profile.Location{}, false
	}
	hasRecord, isCaller := r.hasRecord(r.functionNamed(r.modules.At(program), "main"))
	mayHideFrames := isCaller && !hasRecord
	return r.onlyCaller(called, func(f function) []transfer {
		var chosenByLoader, throughPointers []transfer
		entersLibrary := false
		for _, call := range r.bodyOf(f).calls {
			switch {
			case call.to.isKnown():
				entersLibrary = entersLibrary || call.into == leaf.module && call.into != f.module
			case call.into == leaf.module:
				chosenByLoader = append(chosenByLoader, call)
			case call.into == nil:
				throughPointers = append(throughPointers, call)
			}
		}
		switch {
		case mayHideFrames && len(throughPointers) > 0:
			return nil
		case len(chosenByLoader) > 0 || entersLibrary: // a named function of the leaf's library is a likelier way there than a pointer
			return chosenByLoader
		case len(throughPointers) > 0 && r.isAmongFramePointers(leaf):
			return throughPointers
		}
		return nil
	})
}

// hasRecord reports whether a function keeps a frame record. Only one that makes calls has to.
func (r *Repairer) hasRecord(f function) (hasRecord, isCaller bool) {
	for _, call := range r.bodyOf(f).calls {
		frame, ok := f.frameAt([]transfer{call})
		if !ok {
			continue
		}
		switch r.Linkage(frame) {
		case unwind.Linked:
			return true, true
		case unwind.Unlinked, unwind.Clobbered:
			isCaller = true
		}
	}
	return false, isCaller
}

// maxNeighbours bounds the search for a function that makes calls, on each side of a leaf.
const maxNeighbours = 8

// isAmongFramePointers judges how a leaf was built by its neighbours, which are mostly from the same source file.
func (r *Repairer) isAmongFramePointers(leaf function) bool {
	if entry, ok := leaf.entry(); ok && r.naturalEndAt(entry).callersHaveRecords {
		return true
	}
	if hasRecord, _ := r.hasRecord(leaf); hasRecord {
		return true // the sample is in its prologue
	}
	symbols := leaf.module.Symbols().Symbols
	lacksThem := func(step object.SymbolID) bool {
		for id := leaf.id + step; id >= 0 && int(id) < len(symbols) && (id-leaf.id)*step <= maxNeighbours; id += step {
			neighbour := function{leaf.module, symbols[id].Function}
			hasRecord, isCaller := r.hasRecord(neighbour)
			if isCaller && neighbour.name() != "_start" {
				return !hasRecord
			}
		}
		return false
	}
	return !slices.ContainsFunc([]object.SymbolID{-1, 1}, lacksThem)
}
