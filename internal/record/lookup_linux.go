package record

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/hotlens/hotlens/internal/base/symname"
	"github.com/hotlens/hotlens/internal/format/perfdata"
)

// counter is one event of the recording, on one PMU.
type counter struct {
	perfdata.Request
	event   Event
	label   string // from a name= term
	cpus    []int  // where its PMU is; nil for everywhere
	follows bool   // it is in the group of the last counter that does not
	// everywhere tells that it counts on the whole machine, though the others follow some threads.
	everywhere bool
	fds        []int
}

func (c *counter) isSoftware(config uint64) bool {
	return c.Type == perfdata.TypeSoftware && c.Config == config
}

// needsPMU reports whether the event is counted by hardware, and not by the kernel.
func (c *counter) needsPMU() bool {
	return c.Type != perfdata.TypeSoftware && c.Type != perfdata.TypeTracepoint
}

// pmuTypeShift is where the config of a generic hardware or cache event names a kind of core.
const pmuTypeShift = 32

// lookUp turns a group into counters. On a hybrid CPU, a group that needs a core's
// PMU and names none is repeated for each kind of core.
func (s system) lookUp(group Group) ([]*counter, error) {
	cores := s.corePMUs()
	if len(cores) < 2 || !slices.ContainsFunc(group, s.needsCore) {
		cores = []string{""}
	}
	if i := slices.IndexFunc(group, func(e Event) bool { return slices.Contains(cores, e.PMU) && e.PMU != "" }); i >= 0 {
		cores = []string{group[i].PMU}
	}
	var all []*counter
	var failure error
	for _, core := range cores {
		counters, err := s.lookUpOn(group, core)
		all = append(all, counters...)
		failure = err
	}
	if len(all) == 0 {
		return nil, failure // an event that only some of the cores have is recorded on those
	}
	return all, nil
}

func (s system) needsCore(e Event) bool {
	if attr, generic := genericEvent(e.Name); generic {
		return attr.Type != perfdata.TypeSoftware
	}
	return e.Name != "" && slices.ContainsFunc(s.corePMUs(), func(pmu string) bool { return s.alias(pmu, e.Name) != "" })
}

func (s system) alias(pmu, name string) string { return s.text(pmuFolder, pmu, "events", name) }

func (s system) lookUpOn(group Group, core string) ([]*counter, error) {
	var counters []*counter
	for _, e := range group {
		if core != "" && s.needsCore(e) {
			// cycles becomes cpu_core/cycles/.
			e = Event{PMU: core, Terms: strings.TrimSuffix(e.Name+","+e.Terms, ","), Modifiers: e.Modifiers}
		}
		found, err := s.find(e)
		if err != nil {
			return nil, err
		}
		for _, c := range found {
			if err := s.applyTerms(c, c.event.Terms, true); err != nil {
				return nil, err
			}
		}
		counters = append(counters, found...)
	}
	if len(group) > 1 {
		// A group is opened as one, so only where all of its PMUs are.
		var cpus []int
		for _, c := range counters {
			if c.cpus != nil {
				cpus = c.cpus
			}
		}
		for i, c := range counters {
			c.cpus, c.follows = cpus, i > 0
		}
		counters[0].Members = len(counters)
	}
	return counters, nil
}

// find returns several counters only for a tracepoint with wildcards.
func (s system) find(e Event) ([]*counter, error) {
	c := &counter{event: e}
	var generic bool
	if c.Attr, generic = genericEvent(e.Name); generic {
		return []*counter{c}, nil
	}
	if strings.Contains(e.Name, ":") {
		return s.findTracepoints(e)
	}
	pmus := s.list(pmuFolder)
	if c.event.PMU == "" {
		i := slices.IndexFunc(pmus, func(pmu string) bool { return s.alias(pmu, e.Name) != "" })
		if i < 0 {
			return nil, unknownEvent(e.Name)
		}
		c.event = Event{PMU: pmus[i], Terms: e.Name, Modifiers: e.Modifiers}
		c.label = e.String()
	}
	kind, ok := s.number(pmuFolder, c.event.PMU, "type")
	if !ok {
		return nil, fmt.Errorf("this machine has no PMU %q; it has %s", c.event.PMU, strings.Join(pmus, ", "))
	}
	c.Type = uint32(kind)
	c.cpus = s.cpus(pmuFolder, c.event.PMU, "cpus")
	if c.cpus == nil {
		c.cpus = s.cpus(pmuFolder, c.event.PMU, "cpumask")
	}
	return []*counter{c}, nil
}

func unknownEvent(name string) error {
	if near := symname.Nearest(name, EventNames(), 3); len(near) > 0 {
		return fmt.Errorf("there is no event %q; did you mean %s?", name, strings.Join(near, " or "))
	}
	return fmt.Errorf("there is no event %q; give an event of one CPU model by its code, as rNNNN or cpu/event=0xNN,umask=0xNN/", name)
}

// applyTerms applies what stands between slashes. An alias is terms too, but of no further aliases.
func (s system) applyTerms(c *counter, terms string, withAliases bool) error {
	pmu := c.event.PMU
	for term := range strings.FieldsFuncSeq(terms, func(r rune) bool { return r == ',' }) {
		key, text, hasValue := strings.Cut(strings.TrimSpace(term), "=")
		value, err := uint64(1), error(nil)
		if hasValue && key != "name" {
			value, err = strconv.ParseUint(text, 0, 64)
		}
		attr, generic := genericEvent(key)
		switch format := s.text(pmuFolder, pmu, "format", key); {
		case err != nil:
			err = errors.New("its value is not a number")
		case key == "name":
			c.label = strings.Trim(text, "'")
		case key == "period":
			c.setPeriod(value)
		case key == "freq":
			c.setFrequency(value)
		case c.configWord(key) != nil:
			*c.configWord(key) = value
		case format != "":
			err = c.deposit(format, value)
		case withAliases && s.alias(pmu, key) != "":
			err = s.applyTerms(c, s.alias(pmu, key), false)
		case generic && attr.Type == perfdata.TypeRaw:
			c.Config = attr.Config
		case generic && attr.Type != perfdata.TypeSoftware && pmu != "":
			if c.cpus != nil && len(s.corePMUs()) > 1 {
				attr.Config |= uint64(c.Type) << pmuTypeShift
			}
			c.Type, c.Config = attr.Type, attr.Config
		default:
			known := append([]string{"period", "freq", "name", "config"}, s.list(pmuFolder, pmu, "format")...)
			err = fmt.Errorf("it is not one of %s", strings.Join(known, ", "))
		}
		if err != nil {
			return fmt.Errorf("%s cannot take the term %s: %w", c.event, term, err)
		}
	}
	return nil
}

func (c *counter) configWord(name string) *uint64 {
	return map[string]*uint64{"config": &c.Config, "config1": &c.Config1, "config2": &c.Config2}[name]
}

// deposit spreads a value over the bits that a format such as config:0-7,32-35 names.
func (c *counter) deposit(format string, value uint64) error {
	name, ranges, _ := strings.Cut(format, ":")
	word := c.configWord(name)
	bits, err := ParseRanges(ranges)
	if word == nil || err != nil {
		return fmt.Errorf("its format %q is not supported", format)
	}
	if value>>len(bits) != 0 {
		return fmt.Errorf("it has only %d bits", len(bits))
	}
	for i, bit := range bits {
		*word &^= 1 << bit
		*word |= (value >> i & 1) << bit
	}
	return nil
}
