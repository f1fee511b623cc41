package explain

import (
	"cmp"
	"slices"
	"strings"

	"github.com/hotlens/hotlens/internal/binary/module"
	"github.com/hotlens/hotlens/internal/format/dwarf"
	"github.com/hotlens/hotlens/internal/machine/disasm"
)

// Unoptimized is time in code that was built without optimization. Other findings can hold the same samples.
const Unoptimized Kind = "unoptimized"

func unoptimizedKind() kind { return kind{name: Unoptimized, needsTime: true, find: findUnoptimized} }

// attrProducer is DW_AT_producer: the compiler's name, and with gcc and Go also its flags.
const attrProducer dwarf.Attr = 0x25

// findUnoptimized judges whole units of compilation, or without debug information whole binaries. One
// function can mislead: a short one has little to show, and one that uses volatile looks unoptimized.
func findUnoptimized(q *inquiry) {
	type unit struct {
		module *module.Module
		dwarf  *dwarf.Unit
	}
	unitOf := func(h *hit) unit {
		if m := h.leaf.Module; q.stacks.isRuntime(m) || m.IsOfSystem() || m.Kind != module.Binary || codeKeyOf(h.leaf.Place).module == nil {
			return unit{}
		}
		if data := h.leaf.Module.DWARF(); data != nil {
			return unit{h.leaf.Module, data.UnitAt(h.leaf.Address)}
		}
		return unit{module: h.leaf.Module}
	}
	var all hits
	var evidence string
	for _, g := range groupBy(q.hits, unitOf) {
		if why := q.whyUnoptimized(g.key.dwarf, g.hits); why != "" {
			all, evidence = append(all, g.hits...), cmp.Or(evidence, why)
		}
	}
	for _, h := range all {
		q.unoptimized[codeKeyOf(h.leaf.Place)] = true
	}
	if !q.isMaterial(all.cost()) {
		return
	}
	q.report(all, verdict{kind: Unoptimized, title: "Built without optimization", evidence: evidence + " An optimized build has other hot spots.", isAside: true, advice: remedy{
		general: "Build with -O2 -g (in CMake, RelWithDebInfo), and record again before you change any code.",
		rust:    "Build with `cargo build --release` and debug = true in [profile.release], or with rustc -O -g, and record again before you change any code.",
		golang:  "Build without -gcflags='-N -l', and record again before you change any code.",
	}})
}

// whyUnoptimized returns the evidence that a unit, which may be nil, was not optimized, or "".
func (q *inquiry) whyUnoptimized(unit *dwarf.Unit, all hits) string {
	var producer string
	if unit != nil {
		producer = unit.Full().Root().Value(attrProducer).Text()
	}
	words := strings.Fields(strings.ReplaceAll(producer, ";", " "))
	level, hasFlags := "", false
	for _, word := range words {
		if hasFlags = hasFlags || strings.HasPrefix(word, "-"); strings.HasPrefix(word, "-O") {
			level = word
		}
	}
	switch {
	case strings.HasPrefix(producer, "Go ") && slices.Contains(words, "-N"):
		return "The debug information says that it was compiled with -N."
	case strings.HasPrefix(producer, "Go "), strings.HasPrefix(producer, "GNU AS"), level != "" && level != "-O0":
		return ""
	}
	// The dearest few functions speak for the unit. A pragma can turn optimization on, whatever the flags.
	const mostExamined = 8
	var examined, onStack hits
	var witnesses int
	functions := groupBy(all, func(h *hit) codeKey { return codeKeyOf(h.leaf.Place) })
	functions = functions[:min(len(functions), mostExamined)]
	for _, g := range functions {
		at := g.hits[0].leaf
		if unit != nil && hasRegisterVariables(at.Module.DWARF().FunctionAt(at.Address)) {
			return ""
		}
		if c := q.codeAt(at.Place); c != nil && c.keepsAllOnStack() {
			onStack, witnesses = append(onStack, g.hits...), witnesses+1
		}
		examined = append(examined, g.hits...)
	}
	// Most of the time can be in one function that is too short to show the habit. Then the others bear witness.
	const leastWitnesses = 2
	switch {
	case hasFlags && strings.HasPrefix(producer, "GNU C"):
		return "The debug information says that it was compiled with " + cmp.Or(level, "no -O flag") + "."
	case onStack.percentOf(examined) >= majority, witnesses >= leastWitnesses && 2*witnesses >= len(functions):
		return "Its instructions keep the variables on the stack, and load again what they have just stored."
	}
	return ""
}

// hasRegisterVariables reports whether a parameter or variable is ever anywhere but in one place in memory.
func hasRegisterVariables(function dwarf.Entry) bool {
	if !function.Valid() {
		return false
	}
	for child := range function.Children {
		if child.Tag() != dwarf.TagFormalParameter && child.Tag() != dwarf.TagVariable {
			continue
		}
		for _, expr := range child.Value(dwarf.AttrLocation).Locations {
			if _, inRegister := expr.Register(); inRegister {
				return true
			}
		}
	}
	return false
}

// keepsAllOnStack looks for the habit that no optimizer has: a large part of the instructions use the
// stack, and some load a slot that was used only just before. An optimizer spills what it needs much later.
func (c *code) keepsAllOnStack() bool {
	const (
		leastStackPercent  = 25
		leastReloadPercent = 15 // of the loads from the stack
		justBefore         = 4  // instructions
	)
	type slot struct {
		base disasm.Reg
		disp int64
	}
	spec := c.module.Arch().Spec()
	var accesses, loads, reloads int
	usedAt := map[slot]int{}
	for i := range c.Insts {
		in := &c.Insts[i]
		if in.Flow == disasm.FlowCall {
			clear(usedAt)
		}
		isSlot := in.Mem.Present() && in.Mem.Index == disasm.NoReg && (in.Mem.Base == spec.StackPointer || in.Mem.Base == spec.FramePointer)
		if !isSlot {
			continue
		}
		accesses++
		where := slot{in.Mem.Base, in.Mem.Disp}
		if !in.Mem.Is(disasm.MemWrite) {
			loads++
			if last, wasUsed := usedAt[where]; wasUsed && i-last <= justBefore {
				reloads++
			}
		}
		usedAt[where] = i
	}
	return 100*accesses >= leastStackPercent*len(c.Insts) && 100*reloads >= leastReloadPercent*loads && reloads > 0
}

// withinUnoptimized returns the samples in unoptimized code, if those are nearly all, and else all. A few
// interrupts would otherwise put a finding of no known cause ahead of the one that explains it.
func (q *inquiry) withinUnoptimized(all hits) hits {
	const nearlyAll = 85 // per cent
	if within := all.where(func(h *hit) bool { return q.unoptimized[codeKeyOf(h.leaf.Place)] }); within.percentOf(all) >= nearlyAll {
		return within
	}
	return all
}
