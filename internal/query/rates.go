package query

import (
	"slices"
	"strings"

	"github.com/hotlens/hotlens/internal/profile"
)

// Rate is one event's count for each of another's, such as instructions per cycle.
type Rate struct {
	Name      string // as JSON has it
	Heading   string
	IsPercent bool
	Of, Per   profile.EventID

	scale float64
}

// fewestForRate keeps out rates that are mostly noise: the count behind 20 samples is uncertain by a fifth.
const fewestForRate = 20

// Value takes the costs of the events Of and Per in some code. It reports false if they have too few samples.
func (r *Rate) Value(of, per profile.Cost) (float64, bool) {
	if per.Samples < fewestForRate || per.Period == 0 {
		return 0, false
	}
	return r.scale * float64(of.Period) / float64(per.Period), true
}

// missKind is an event that counts failures, and the one that counts the attempts.
type missKind struct{ misses, attempts, name, heading string }

func missKinds() []missKind {
	return []missKind{
		{"branch-misses", "branches", "branch", "Branch"},
		{"cache-misses", "cache-references", "cache", "Cache"},
		{"l1-dcache-load-misses", "l1-dcache-loads", "l1d", "L1d"},
		{"l1-icache-load-misses", "l1-icache-loads", "l1i", "L1i"},
		{"llc-load-misses", "llc-loads", "llc", "LLC"},
		{"dtlb-load-misses", "dtlb-loads", "dtlb", "dTLB"},
		{"itlb-load-misses", "itlb-loads", "itlb", "iTLB"},
	}
}

// Rates returns the rates that the recording's events give, among those that count the same code as one event.
func (s *Subject) Rates(with profile.EventID) []Rate {
	_, where := splitEventName(s.Events[with].Name)
	byName := map[string]profile.EventID{}
	for id, event := range slices.Backward(s.Events) {
		if name, counted := splitEventName(event.Name); counted == where && !event.Total.IsZero() {
			byName[name] = profile.EventID(id)
		}
	}
	var rates []Rate
	add := func(of, per string, rate Rate) bool {
		var hasOf, hasPer bool
		rate.Of, hasOf = byName[of]
		rate.Per, hasPer = byName[per]
		if hasOf && hasPer {
			rates = append(rates, rate)
		}
		return hasOf && hasPer
	}
	add("instructions", "cycles", Rate{Name: "ipc", Heading: "IPC", scale: 1})
	for _, kind := range missKinds() {
		if !add(kind.misses, kind.attempts, Rate{Name: kind.name + "_miss_percent", Heading: kind.heading + " Miss", IsPercent: true, scale: 100}) {
			add(kind.misses, "instructions", Rate{Name: kind.name + "_mpki", Heading: kind.heading + " MPKI", scale: 1000})
		}
	}
	return rates
}

// countedCode is which code an event counts: a rate of user instructions to all cycles would mean nothing.
type countedCode struct {
	pmu          string
	user, kernel bool
}

// splitEventName reads names such as cycles:uP and cpu_core/instructions/u.
func splitEventName(full string) (name string, code countedCode) {
	name = full
	if parts := strings.Split(full, "/"); len(parts) == 3 {
		plain, _, _ := strings.Cut(parts[1], ",") // terms such as period=
		if name = plain + ":" + parts[2]; parts[0] != "cpu" {
			code.pmu = parts[0]
		}
	}
	name, modifiers, _ := strings.Cut(name, ":")
	code.user, code.kernel = strings.Contains(modifiers, "u"), strings.Contains(modifiers, "k")
	if !code.user && !code.kernel {
		code.user, code.kernel = true, true
	}
	switch name = strings.ToLower(name); name {
	case "cpu-cycles", "cpu_cycles":
		name = "cycles"
	case "inst_retired", "inst_retired.any":
		name = "instructions"
	case "branch-instructions":
		name = "branches"
	}
	return name, code
}
