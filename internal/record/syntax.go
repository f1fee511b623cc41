package record

import (
	"fmt"
	"strings"
)

// Event is an event as the user wrote it, not yet looked up on any machine.
type Event struct {
	PMU       string // of pmu/terms/
	Name      string // cycles, r1a8 or system:tracepoint; empty with a PMU
	Terms     string // between the slashes
	Modifiers string
}

// Group is events that are on the CPU's counters together. Most have one.
type Group []Event

const modifierLetters = "ukhIGHpPSD"

// String returns the event in perf's syntax.
func (e Event) String() string {
	switch {
	case e.PMU != "" || e.Terms != "":
		return e.PMU + e.Name + "/" + e.Terms + "/" + e.Modifiers
	case e.Modifiers != "":
		return e.Name + ":" + e.Modifiers
	}
	return e.Name
}

// ParseEvents reads the value of perf's -e, such as cycles:u,{cpu/event=0x3c/,branches}:S.
func ParseEvents(text string) ([]Group, error) {
	var groups []Group
	for _, item := range splitEvents(text) {
		members, shared := []string{item}, ""
		if inner, isGroup := strings.CutPrefix(item, "{"); isGroup {
			inner, rest, closed := strings.Cut(inner, "}")
			if shared = strings.TrimPrefix(rest, ":"); !closed || !isModifiers(shared) {
				return nil, fmt.Errorf("%q is not a group such as {cycles,instructions}:u", item)
			}
			members = splitEvents(inner)
		}
		var group Group
		for _, member := range members {
			event, err := parseEvent(member)
			if err != nil {
				return nil, err
			}
			event.Modifiers += shared
			group = append(group, event)
		}
		groups = append(groups, group)
	}
	return groups, nil
}

// splitEvents splits at the commas outside braces and pairs of slashes.
func splitEvents(text string) []string {
	var items []string
	start, inGroup, inTerms := 0, false, false
	for i, c := range text {
		switch {
		case c == '{' || c == '}':
			inGroup = c == '{'
		case c == '/':
			inTerms = !inTerms
		case c == ',' && !inGroup && !inTerms:
			items, start = append(items, strings.TrimSpace(text[start:i])), i+1
		}
	}
	return append(items, strings.TrimSpace(text[start:]))
}

func isModifiers(text string) bool { return strings.Trim(text, modifierLetters) == "" }

func parseEvent(text string) (Event, error) {
	e := Event{Name: text}
	if parts := strings.Split(text, "/"); len(parts) == 3 {
		e = Event{Name: parts[0], Terms: parts[1], Modifiers: strings.TrimPrefix(parts[2], ":")}
		if _, generic := genericEvent(e.Name); !generic && !strings.Contains(e.Name, ":") {
			e.PMU, e.Name = e.Name, ""
		}
	} else if colon := strings.LastIndexByte(text, ':'); colon >= 0 {
		_, generic := genericEvent(text[:colon])
		if generic || isModifiers(text[colon+1:]) || strings.Count(text, ":") > 1 {
			e.Name, e.Modifiers = text[:colon], text[colon+1:]
		}
	}
	switch {
	case e.PMU+e.Name == "" || strings.ContainsAny(e.PMU+e.Name, "/{}"):
		return e, fmt.Errorf("%q is not an event such as cycles:u, sched:sched_switch or cpu/event=0x3c/", text)
	case !isModifiers(e.Modifiers) || strings.Count(e.Modifiers, "p") > 3:
		return e, fmt.Errorf("%q has a modifier other than u, k, h, I, G, H, p, pp, ppp, P, S and D", text)
	}
	return e, nil
}
