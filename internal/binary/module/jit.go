package module

import (
	"fmt"
	"path"

	"github.com/hotlens/hotlens/internal/base/addr"
	"github.com/hotlens/hotlens/internal/format/object"
)

const perfMapRemedy = "have the runtime write it (node --perf-basic-prof, java -XX:+DumpPerfMapAtExit, python -X perf, DOTNET_PerfMapEnabled=1), " +
	"and keep it in /tmp or beside the recording"

// findJITFile looks beside the recording first, since the recorded path holds a
// process id, which on this machine may have been another process's.
func (m *Module) findJITFile(remedy string, inside place) answer {
	s, search := m.set, search{set: m.set}
	found := search.findFile(s.nearby("", m.livePath()), at(s.rooted(m.livePath())), inside, at(m.livePath()), s.belowByName(m.livePath()))
	if found.Path == "" {
		return search.failure(m.livePath()+", which names the code that process "+fmt.Sprint(m.PID)+" generated, was not found", remedy)
	}
	return found
}

func (m *Module) loadPerfMap() *image {
	found := m.lookUp("perf map", func() answer {
		return m.findJITFile(perfMapRemedy, func() []string {
			if m.stillMapped() == nil {
				return nil
			}
			return m.inProcessRoot("/tmp/perf-" + m.innerPID() + ".map")()
		})
	})
	if found.Path == "" && m.lostDump != nil {
		return &image{problem: m.lostDump.Problem()}
	}
	if found.Path == "" {
		return &image{problem: found.Problem}
	}
	entries := object.ParsePerfMap(found.data)
	if len(entries.Symbols) == 0 {
		return &image{problem: &Problem{Unreadable, found.Path + " has no line of the form `START SIZE name`", perfMapRemedy}}
	}
	return &image{
		path: found.Path, symbols: entries.Symbols, address: shifted(0), doubtful: entries.IsReused,
		doubt: &Problem{
			Reused, found.Path + " gives these addresses several names and no times, so the last is shown",
			"have the runtime write a jitdump (node --perf-prof), and record with -k 1",
		},
	}
}

func (m *Module) loadJITDump() *image {
	found := m.lookUp("jitdump", func() answer {
		return m.findJITFile("put it beside the recording, or name its folder with --search-path", m.inProcess)
	})
	if found.Path == "" {
		return &image{problem: found.Problem}
	}
	dump, err := object.ParseJITDump(found.data)
	if err != nil {
		return &image{problem: &Problem{Unreadable, fmt.Sprintf("%s cannot be read: %v", found.Path, err), "copy it again or record again"}}
	}
	result := &image{path: found.Path, dump: dump, symbols: dump.Symbols(), address: shifted(0), code: dump.Bytes}
	if !m.Monotonic || !dump.Monotonic {
		result.doubt = &Problem{
			Reused, path.Base(found.Path) + " put several functions at these addresses, and its clock is not the recording's", "record with -k 1",
		}
		result.doubtful = func(a addr.ELF) bool { f := dump.FunctionAt(a); return f != nil && f.Reused }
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
