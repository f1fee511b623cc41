package explain

import (
	"cmp"
	"slices"
	"strings"

	"github.com/hotlens/hotlens/internal/format/dwarf"
	"github.com/hotlens/hotlens/internal/machine/disasm"
)

// Unoptimized is time in code that was built without optimization. Other findings can hold the same samples.
const Unoptimized Kind = "unoptimized"

func unoptimizedKind() kind { return kind{name: Unoptimized, needsTime: true, find: findUnoptimized} }

// attrProducer is DW_AT_producer: the compiler's name, and with gcc and Go also its flags.
const attrProducer dwarf.Attr = 0x25

func findUnoptimized(q *inquiry) {
	// A debug build spreads its time over many small functions, and this many hold nearly all of it.
	const mostExamined = 200
	var all hits
	var evidence string
	inProgram := q.hits.where(func(h *hit) bool { return !q.stacks.isRuntime(h.leaf.Module) && !h.leaf.Module.IsOfSystem() })
	functions := groupBy(inProgram, func(h *hit) codeKey { return codeKeyOf(h.leaf.Place) })
	for _, g := range functions[:min(len(functions), mostExamined)] {
		if why := q.whyUnoptimized(g.hits[0].leaf); why != "" {
			all, q.unoptimized[g.key] = append(all, g.hits...), true
			evidence = cmp.Or(evidence, why)
		}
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

// whyUnoptimized returns the evidence that the function at a location was not optimized, or "".
func (q *inquiry) whyUnoptimized(at *location) string {
	var function dwarf.Entry
	var producer string
	if data := at.Module.DWARF(); data != nil {
		if function = data.FunctionAt(at.Address); function.Valid() {
			producer = function.Unit().Root().Value(attrProducer).Text()
		}
	}
	words := strings.Fields(strings.ReplaceAll(producer, ";", " "))
	level, hasFlags := "", false
	for _, word := range words {
		if hasFlags = hasFlags || strings.HasPrefix(word, "-"); strings.HasPrefix(word, "-O") {
			level = word
		}
	}
	switch {
	case strings.HasPrefix(producer, "Go "):
		if slices.Contains(words, "-N") {
			return "The debug information says that it was compiled with -N."
		}
		return ""
	case level != "" && level != "-O0":
		return ""
	case strings.HasPrefix(producer, "GNU AS") || hasRegisterVariables(function):
		return ""
	case !q.keepsAllOnStack(at):
		return "" // a pragma or an attribute can turn optimization on, whatever the flags
	case hasFlags && strings.HasPrefix(producer, "GNU C"):
		return "The debug information says that it was compiled with " + cmp.Or(level, "no -O flag") + "."
	}
	return "Its instructions keep every variable on the stack, and load again what they have just stored."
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

// keepsAllOnStack looks for the habit that no optimizer has: a large part of the instructions
// use the stack, and some load a slot that the same block has stored with no call between.
func (q *inquiry) keepsAllOnStack(at *location) bool {
	const (
		leastStackPercent  = 25
		leastReloadPercent = 15 // of the loads from the stack
	)
	c := q.codeAt(at.Place)
	if c == nil {
		return false
	}
	type slot struct {
		base disasm.Reg
		disp int64
	}
	spec := c.module.Arch().Spec()
	var accesses, loads, reloads int
	inRegister := map[slot]bool{}
	for _, block := range c.Blocks {
		clear(inRegister)
		for _, in := range c.Insts[block.First:block.End] {
			if in.Flow == disasm.FlowCall {
				clear(inRegister)
			}
			isSlot := in.Mem.Present() && in.Mem.Index == disasm.NoReg && (in.Mem.Base == spec.StackPointer || in.Mem.Base == spec.FramePointer)
			if !isSlot {
				continue
			}
			accesses++
			where := slot{in.Mem.Base, in.Mem.Disp}
			if !in.Mem.Is(disasm.MemWrite) {
				loads++
				if inRegister[where] {
					reloads++
				}
			}
			inRegister[where] = true
		}
	}
	return 100*accesses >= leastStackPercent*len(c.Insts) && 100*reloads >= leastReloadPercent*loads && reloads > 0
}
