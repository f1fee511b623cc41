package record

import (
	"strconv"
	"strings"

	"github.com/hotlens/hotlens/internal/format/perfdata"
)

// genericEvents lists the events that the kernel defines for every CPU.
func genericEvents() []perfdata.Attr {
	const hardware, software, caches, operations = 10, 12, 7, 3
	var events []perfdata.Attr
	for config := range uint64(hardware) {
		events = append(events, perfdata.Attr{Type: perfdata.TypeHardware, Config: config})
	}
	for config := range uint64(software) {
		events = append(events, perfdata.Attr{Type: perfdata.TypeSoftware, Config: config})
	}
	// A cache event's config has a byte each for the cache, the operation, and access or miss.
	for isMiss := range uint64(2) {
		for operation := range uint64(operations) {
			for cache := range uint64(caches) {
				events = append(events, perfdata.Attr{Type: perfdata.TypeCache, Config: cache | operation<<8 | isMiss<<16})
			}
		}
	}
	for i := range events {
		events[i].Flags = perfdata.FlagExcludeGuest // perf's default, and so not part of the name
	}
	return events
}

// EventNames returns the names of the events that need no looking up.
func EventNames() []string {
	var names []string
	for _, event := range genericEvents() {
		names = append(names, event.DefaultName())
	}
	return names
}

// genericEvent finds a hardware, software, cache or raw event by one of perf's names for it.
func genericEvent(name string) (perfdata.Attr, bool) {
	if digits, ok := strings.CutPrefix(name, "r"); ok {
		if config, err := strconv.ParseUint(strings.TrimPrefix(digits, "0x"), 16, 64); err == nil {
			return perfdata.Attr{Type: perfdata.TypeRaw, Config: config}, true
		}
	}
	if usual, ok := map[string]string{
		"cpu-cycles": "cycles", "branch-instructions": "branches", "faults": "page-faults", "cs": "context-switches", "migrations": "cpu-migrations",
		"idle-cycles-frontend": "stalled-cycles-frontend", "idle-cycles-backend": "stalled-cycles-backend",
	}[name]; ok {
		name = usual
	}
	for _, event := range genericEvents() {
		if strings.EqualFold(event.DefaultName(), name) {
			return perfdata.Attr{Type: event.Type, Config: event.Config}, true
		}
	}
	return perfdata.Attr{}, false
}
