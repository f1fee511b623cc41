package explain

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/hotlens/hotlens/internal/machine/disasm"
	"github.com/hotlens/hotlens/internal/query"
)

// HotCode is a function that holds much time for no cause that has a kind of its own.
const HotCode Kind = "hot_code"

// unknownCause is the title of hot code that there is no particular advice for.
const unknownCause = "No known cause"

func hotCodeKind() kind { return kind{name: HotCode, find: findHotCode} }

func findHotCode(q *inquiry) {
	// Even a flat profile has a dearest few.
	const alwaysGiven = 3
	functionOf := func(h *hit) *function {
		if h.site == nil {
			return h.leaf.frames[len(h.leaf.frames)-1].function
		}
		return h.site.function
	}
	if q.measuresTime() {
		q.findDearCalls()
		q.findScatteredLoads()
	}
	groups := groupBy(q.unclaimed(), functionOf)
	isFlat := len(q.findings) == 0 && len(groups) > 0 && !q.isMaterial(groups[0].cost)
	for i, g := range groups {
		if q.isMaterial(g.cost) || isFlat && i < alwaysGiven {
			all := q.withinUnoptimized(g.hits)
			q.report(all, q.describeHotCode(g.key, all))
		}
	}
}

func (q *inquiry) describeHotCode(f *function, all hits) verdict {
	v := verdict{kind: HotCode, title: unknownCause, evidence: "The time is in the function's own instructions."}
	v.advice.general = "See whether it can run less often, or on less data."
	if all[0].site == nil {
		v.evidence = fmt.Sprintf("The time is in %s of %s. No stack leads from it to a line of yours.", ShortName(f.Frame), f.Module.Name)
		v.command = []string{"report", "--symbols", f.Name(), "-g", "caller"}
		return v
	}
	const worthTelling = 20 // per cent of the finding
	if called := all.where(func(h *hit) bool { return h.callee != nil }); called.percentOf(all) >= worthTelling {
		v.evidence = fmt.Sprintf("The time is in %s.", spentIn(all, q.calleeName)) + describeDepths(all)
	}
	if !q.measuresTime() {
		v.evidence = strings.NewReplacer("The time", "The cost", "the function's own instructions", "the function itself").Replace(v.evidence)
		return v
	}
	v.evidence += q.describeHotSpot(all) + spread(all)
	return v
}

// calleeName prefers the name in the call, such as strlen, to that of the code that ran, such as __strlen_evex.
func (q *inquiry) calleeName(h *hit) string {
	if h.callee == nil {
		return "its own instructions"
	}
	if h.callee.Module.InKernel && !h.site.Module.InKernel {
		return cmp.Or(map[Kind]string{PageFaults: "page faults", SystemCalls: "system calls"}[h.callee.kind], "the kernel")
	}
	if h.callee.Module != h.site.Module || strings.HasSuffix(h.callee.Linked, "@plt") {
		if called := q.calledAt(h.site.location); called != nil && h.site.location != h.leaf {
			return called.shortName()
		}
	}
	return h.callee.shortName()
}

// describeDepths names the function that has most of some samples, if that lies further down than
// what their site calls, as the work of an iterator does. It starts with a space.
func describeDepths(all hits) string {
	deeper := groupBy(all, func(h *hit) *function {
		if ran := h.leaf.frames[len(h.leaf.frames)-1]; !isAtSite(h) && ran.Kind != query.Unnamed && ran.function != h.callee {
			return ran.function
		}
		return nil
	})
	const standsOut = 30 // per cent
	if len(deeper) == 0 || deeper[0].hits.percentOf(all) < standsOut {
		return ""
	}
	return fmt.Sprintf(" Further down, %s has %.0f%% of it.", ShortName(deeper[0].key.Frame), deeper[0].hits.percentOf(all))
}

// describeHotSpot tells of one instruction that holds much of some samples. It states what is seen, and
// leaves the cause open. It starts with a space.
func (q *inquiry) describeHotSpot(all hits) string {
	const standsOut = 40 // per cent
	dearest := groupBy(all, func(h *hit) *location { return h.leaf })[0]
	share := dearest.hits.percentOf(all)
	if share < standsOut || !q.isMaterial(dearest.cost) {
		return ""
	}
	for _, f := range q.hotFunctions() {
		i, isHere := f.blamed[dearest.hits[0]]
		if !isHere {
			continue
		}
		text := fmt.Sprintf(" %.0f%% of it is at %s", share, f.quote(i))
		switch in := &f.Insts[i]; {
		case in.Mem.Is(disasm.MemAtomic):
			return text + ", an atomic instruction, which is slow even with no other thread near."
		case in.Mem.Is(disasm.MemRead) && in.Mem.Base != f.module.Arch().Spec().StackPointer && !in.Mem.Is(disasm.MemPCRelative|disasm.MemStack):
			if data := q.touchedBy(f, dearest.hits); data.Type != nil {
				text += fmt.Sprintf(", which reads %s", data)
			}
			return text + ". A load with so many samples misses the cache, or is the first after a mispredicted branch."
		}
		return text + "."
	}
	return ""
}
