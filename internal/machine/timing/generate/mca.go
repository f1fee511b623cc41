package main

import (
	"cmp"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/hotlens/hotlens/internal/machine/timing"
)

// report is the part of llvm-mca's JSON that is used.
type report struct {
	CodeRegions []struct {
		Name                string
		InstructionInfoView struct {
			InstructionList []struct{ Latency, NumMicroOpcodes int }
		}
		ResourcePressureView struct {
			ResourcePressureInfo []struct {
				InstructionIndex, ResourceIndex int
				ResourceUsage                   float64
			}
		}
		SummaryView struct{ DispatchWidth, Iterations, TotalCycles int }
	}
	TargetInfo struct{ Resources []string }
}

// ask runs llvm-mca with each instruction in a region of its own, which is named by its key.
func (t target) ask(core string, texts map[string]string, options ...string) report {
	var input strings.Builder
	for _, key := range slices.Sorted(maps.Keys(texts)) {
		fmt.Fprintf(&input, "# LLVM-MCA-BEGIN %s\n%s\n# LLVM-MCA-END\n", key, texts[key])
	}
	options = append(options, "-json", "-skip-unsupported-instructions=any", "-mtriple="+t.triple, "-mattr="+t.features, "-mcpu="+core)
	var r report
	check(json.Unmarshal([]byte(run(input.String(), "llvm-mca-19", options...)), &r))
	return r
}

func (t target) table(core string, keys []string, examples map[string]*example) timing.Table {
	all, accumulating := map[string]string{}, map[string]string{"nop": "nop"}
	for key, e := range examples {
		all[key] = e.text
		if e.accumulates {
			accumulating[key] = e.text
		}
	}
	listed := t.ask(core, all, "-instruction-tables")
	table := timing.Table{Ports: portNames(listed.TargetInfo.Resources)}
	costs, pressures := map[string]*timing.Cost{}, map[string][]float64{}
	for _, region := range listed.CodeRegions {
		if len(region.InstructionInfoView.InstructionList) != 1 {
			continue
		}
		info := region.InstructionInfoView.InstructionList[0]
		costs[region.Name] = &timing.Cost{MicroOps: info.NumMicroOpcodes, Latency: info.Latency, RegisterLatency: info.Latency, AccumulatorLatency: info.Latency}
		pressures[region.Name] = make([]float64, len(table.Ports))
		for _, use := range region.ResourcePressureView.ResourcePressureInfo {
			if use.InstructionIndex == 0 { // Index 1 is the region's total.
				pressures[region.Name][use.ResourceIndex] = use.ResourceUsage
			}
		}
	}
	// The tables give neither the issue width nor an accumulator's latency, so these are simulated.
	for _, region := range t.ask(core, accumulating, "-iterations=100", "-all-views=false", "-summary-view").CodeRegions {
		table.IssueWidth = region.SummaryView.DispatchWidth
		if cost := costs[region.Name]; cost != nil && examples[region.Name].accumulates {
			cost.AccumulatorLatency = min(cost.Latency, region.SummaryView.TotalCycles/region.SummaryView.Iterations)
		}
	}
	groups, positions := portGroups(table.Ports, pressures), map[string]int{}
	for _, key := range keys {
		cost := costs[key]
		if cost == nil {
			table.ByKey = append(table.ByKey, 0, 0)
			continue
		}
		if onRegisters := costs[examples[key].onRegisters]; onRegisters != nil {
			cost.RegisterLatency = min(cost.Latency, onRegisters.Latency)
		}
		cost.Uses = usesOf(pressures[key], groups)
		text := fmt.Sprint(*cost)
		if positions[text] == 0 {
			table.Costs = append(table.Costs, *cost)
			positions[text] = len(table.Costs)
		}
		table.ByKey = binary.LittleEndian.AppendUint16(table.ByKey, uint16(positions[text]))
	}
	return table
}

// portNames mends the names of a resource's several units, whose numbers llvm-mca writes as raw bytes.
func portNames(resources []string) []string {
	names := slices.Clone(resources)
	for i, name := range names {
		if stem, unit, ok := strings.Cut(name, "."); ok && len(unit) == 1 && unit[0] < ' ' {
			names[i] = fmt.Sprintf("%s.%d", stem, unit[0])
		}
	}
	return names
}

const tolerance = 0.01

// portGroups recovers the sets of ports between which a micro-operation may choose, the largest first.
// llvm-mca shows only their effect: one cycle on any of n ports is 1/n on each.
func portGroups(ports []string, pressures map[string][]float64) []timing.PortSet {
	found := map[timing.PortSet]bool{}
	for _, pressure := range pressures {
		type level struct {
			share int
			stem  string // of the ports' names, or a word for several stems
		}
		sets := map[level]timing.PortSet{}
		for i, cycles := range pressure {
			if share := math.Round(1 / cycles); cycles > 0 && math.Abs(cycles*share-1) < tolerance {
				stem, _, hasUnits := strings.Cut(ports[i], ".")
				if !hasUnits {
					stem = strings.TrimRight(stem, "0123456789")
					sets[level{int(share), "single"}] |= 1 << i
				}
				sets[level{int(share), "any"}] |= 1 << i
				sets[level{int(share), stem}] |= 1 << i
			}
		}
		for l, set := range sets {
			if set.Len() == l.share && l.share > 1 {
				found[set] = true
			}
		}
	}
	return slices.SortedFunc(maps.Keys(found), func(a, b timing.PortSet) int { return cmp.Or(b.Len()-a.Len(), cmp.Compare(a, b)) })
}

// usesOf explains the pressure on each port as whole cycles on groups, the largest that will do, and on single ports.
func usesOf(pressure []float64, groups []timing.PortSet) []timing.Use {
	const maxTries = 10_000 // A microcoded instruction has too many ways. It keeps the first, with fractions on single ports.
	var first []timing.Use
	tries := 0
	var search func(left []float64, groups []timing.PortSet, uses []timing.Use) []timing.Use
	search = func(left []float64, groups []timing.PortSet, uses []timing.Use) []timing.Use {
		if len(groups) == 0 {
			uses, isWhole := withSinglePorts(uses, left)
			if tries == 0 {
				first = uses
			}
			tries++
			if isWhole {
				return uses
			}
			return nil
		}
		group, least := groups[0], math.Inf(1)
		for i := range left {
			if group>>i&1 != 0 {
				least = min(least, left[i])
			}
		}
		for cycles := math.Floor(least*float64(group.Len()) + tolerance); cycles >= 1 && tries < maxTries; cycles-- {
			rest := slices.Clone(left)
			for i := range rest {
				rest[i] -= float64(group>>i&1) * cycles / float64(group.Len())
			}
			if found := search(rest, groups[1:], append(slices.Clip(uses), timing.Use{Ports: group, Cycles: cycles})); found != nil {
				return found
			}
		}
		return search(left, groups[1:], uses)
	}
	if found := search(pressure, groups, nil); found != nil {
		return found
	}
	return first
}

func withSinglePorts(uses []timing.Use, left []float64) (all []timing.Use, isWhole bool) {
	all, isWhole = slices.Clone(uses), true
	for i, cycles := range left {
		if cycles > tolerance {
			all = append(all, timing.Use{Ports: 1 << i, Cycles: math.Round(100*cycles) / 100})
			isWhole = isWhole && math.Abs(cycles-math.Round(cycles)) < tolerance
		}
	}
	return all, isWhole
}
