package module

import (
	"fmt"
	"path"

	"github.com/hotlens/hotlens/internal/base/addr"
	"github.com/hotlens/hotlens/internal/binary/finder"
	"github.com/hotlens/hotlens/internal/format/object"
)

func (m *Module) loadPerfMap() *contents {
	found := m.files.PerfMap()
	if found.Path == "" && m.lostDump != nil {
		return &contents{problem: m.lostDump.Problem()}
	}
	if found.Path == "" {
		return &contents{problem: found.Problem}
	}
	entries := object.ParsePerfMap(found.Data)
	if len(entries.Symbols) == 0 {
		return unusable(Unreadable, found.Path+" has no line of the form `START SIZE name`", finder.PerfMapRemedy)
	}
	return &contents{
		path: found.Path, symbols: entries.Symbols, address: shifted(0), doubtful: entries.IsReused,
		doubt: &Problem{
			Kind:   Reused,
			Cause:  found.Path + " gives these addresses several names and no times, so the last is shown",
			Remedy: "have the runtime write a jitdump (node --perf-prof), and record with -k 1",
		},
	}
}

func (m *Module) loadJITDump() *contents {
	found := m.files.JITDump()
	if found.Path == "" {
		return &contents{problem: found.Problem}
	}
	dump, err := object.ParseJITDump(found.Data)
	if err != nil {
		return unusable(Unreadable, fmt.Sprintf("%s cannot be read: %v", found.Path, err), "copy it again or record again")
	}
	result := &contents{path: found.Path, dump: dump, symbols: dump.Symbols(), address: shifted(0), code: dump.Bytes}
	if !m.Monotonic || !dump.Monotonic {
		result.doubt = &Problem{
			Kind:   Reused,
			Cause:  path.Base(found.Path) + " put several functions at these addresses, and its clock is not the recording's",
			Remedy: "record with -k 1",
		}
		result.doubtful = func(a addr.ELF) bool {
			function := dump.FunctionAt(a)
			return function != nil && function.Reused
		}
	}
	return result
}

// StandInFor says that a JIT module holds the code that a jitdump would have named,
// had it been found. Like Set.Add, it belongs to loading.
func (m *Module) StandInFor(dump *Module) { m.lostDump = dump }

// HasJITDump reports whether a process has mapped a jitdump so far.
func (s *Set) HasJITDump(pid int32) bool { return s.withJITDump[pid] }

// Placements returns where a JITDump module's functions lay over time, and whether
// those times are on the recording's clock. An offset in the module is a function's Address.
func (m *Module) Placements() (placements []object.JITPlacement, sameClock bool) {
	if dump := m.loaded().dump; dump != nil {
		return dump.Placements, m.Monotonic && dump.Monotonic
	}
	return nil, false
}

// jitTarget finds where a call from a function of a jitdump goes. Where several
// functions lay at that address over time, it names none.
func (m *Module) jitTarget(from, to addr.ELF) Target {
	dump := m.loaded().dump
	if caller := dump.FunctionAt(from); caller != nil && dump.FunctionAt(to) != caller {
		to += addr.ELF(caller.Loaded) - caller.Address
	}
	return m.targetAt(to)
}
