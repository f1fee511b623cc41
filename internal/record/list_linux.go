package record

import (
	"io/fs"
	"path"
	"strings"

	"github.com/hotlens/hotlens/internal/format/perfdata"
)

// List returns the events that this machine lets this user sample, and why others are missing.
func List() (events []Listed, warnings []string, err error) {
	r := newRecorder(Options{Warn: func(string) {}})
	return (&planner{Options: r.Options, system: r.system, arch: ownArch(), try: r.try}).list()
}

func (p *planner) list() (events []Listed, warnings []string, err error) {
	if p.cpus, err = p.system.chooseCPUs(nil); err != nil {
		return nil, nil, err
	}
	if err := p.try(dummyEvent(), p.cpus[0]); err != nil {
		return nil, nil, p.system.explainRefusal(err, nil, p.Options)
	}
	p.graph = CallGraph{Method: NoStacks}
	p.userOnly = !p.accepts(func(r *perfdata.Request) { r.Flags &^= perfdata.FlagExcludeKernel })
	works := func(event Event) bool {
		_, err := p.prepare(Group{event})
		return err == nil
	}
	kinds := map[uint32]string{perfdata.TypeHardware: "hardware", perfdata.TypeSoftware: "software", perfdata.TypeCache: "cache"}
	for _, attr := range genericEvents() {
		if name := attr.DefaultName(); works(Event{Name: name}) {
			events = append(events, Listed{name, kinds[attr.Type]})
		}
	}
	if !works(Event{Name: "cycles"}) {
		warnings = append(warnings, "no PMU here samples cycles, as in many virtual machines; cpu-clock works everywhere")
	}
	for _, pmu := range p.system.list(pmuFolder) {
		for _, name := range p.system.list(pmuFolder, pmu, "events") {
			// A name with a dot gives the unit or scale of another. Some events, such as mem-loads, work only when precise.
			if !strings.Contains(name, ".") && works(Event{PMU: pmu, Terms: name, Modifiers: "P"}) {
				events = append(events, Listed{pmu + "/" + name + "/", "pmu"})
			}
		}
	}
	folder, err := p.system.traceEvents()
	if err != nil {
		return events, append(warnings, "no tracepoints are listed: "+err.Error()), nil
	}
	// Trying a tracepoint takes the kernel tens of milliseconds, and there are thousands.
	files, _ := fs.Glob(p.system, path.Join(folder, "*/*/id")) // the pattern is well formed
	for _, file := range files {
		events = append(events, Listed{strings.Replace(path.Dir(strings.TrimPrefix(file, folder+"/")), "/", ":", 1), "tracepoint"})
	}
	return events, warnings, nil
}
