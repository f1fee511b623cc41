package explain

import "fmt"

// HotCode is a function that holds much time for no known cause.
const HotCode Kind = "hot_code"

func hotCodeKind() kind { return kind{name: HotCode, find: findHotCode} }

func findHotCode(q *inquiry) {
	// Even a flat profile has a dearest few.
	const alwaysGiven = 3
	q.hotFunctions() // so that the lines are those to blame
	functionOf := func(h *hit) *function {
		if h.site == nil {
			return h.leaf.frames[len(h.leaf.frames)-1].function
		}
		return h.site.function
	}
	isFlat := len(q.findings) == 0
	for i, g := range groupBy(q.unclaimed(), functionOf) {
		if isFlat = isFlat && !q.isMaterial(g.cost); !q.isMaterial(g.cost) && (!isFlat || i >= alwaysGiven) {
			break
		}
		v := verdict{kind: HotCode, title: "No known cause", evidence: "The time is in the function's own instructions."}
		v.advice.general = "See whether it can run less often, or on less data."
		called := g.hits.where(func(h *hit) bool { return h.callee != nil })
		calleeName := func(h *hit) string {
			if h.callee == nil {
				return "its own instructions"
			}
			return withoutArguments(h.callee.Name())
		}
		const worthTelling = 20 // per cent of the finding
		switch {
		case g.hits[0].site == nil:
			v.evidence = fmt.Sprintf("The time is in %s of %s. No stack leads from it to a line of yours.", shortName(g.key), g.key.Module.Name)
			v.command = []string{"report", "--symbols", g.key.Name(), "-g", "caller"}
		case called.percentOf(g.hits) >= worthTelling:
			v.evidence = fmt.Sprintf("The time is in %s.", spentIn(g.hits, calleeName)) + spread(g.hits)
		default:
			v.evidence += spread(g.hits)
		}
		q.report(g.hits, v)
	}
}
