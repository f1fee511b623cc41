package finder

import "fmt"

// PerfMap finds /tmp/perf-PID.map, in which a runtime lists the names of the code that it generated.
func (l *Locator) PerfMap() Found {
	inContainer := func() []string {
		if l.stillMapped() == nil {
			return nil
		}
		return l.inProcessRoot("/tmp/perf-" + l.innerPID() + ".map")()
	}
	return l.answer("perf map", func() Found { return l.findJITFile(PerfMapRemedy, inContainer) })
}

// JITDump finds jit-PID.dump, in which a runtime logs the code that it generated.
func (l *Locator) JITDump() Found {
	const remedy = "put it beside the recording, or name its folder with --search-path"
	return l.answer("jitdump", func() Found { return l.findJITFile(remedy, l.inProcess) })
}

// findJITFile looks beside the recording first, since the recorded path holds a
// process id, which on this machine may have been another process's.
func (l *Locator) findJITFile(remedy string, inProcess place) Found {
	f, search, name := l.finder, l.finder.newSearch(), l.livePath()
	found := search.findFile(f.nearby("", name), at(f.rooted(name)), inProcess, at(name), f.belowByName(name))
	if found.Path == "" {
		return search.failure(fmt.Sprintf("%s, which names the code that process %d generated, was not found", name, l.PID), remedy)
	}
	return found
}
