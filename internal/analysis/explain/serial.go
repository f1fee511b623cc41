package explain

import (
	"fmt"

	"github.com/hotlens/hotlens/internal/analysis/waits"
	"github.com/hotlens/hotlens/internal/query"
)

// Serial is the part of a parallel program in which only one thread has work.
const Serial Kind = "serial"

func serialKind() kind { return kind{name: Serial, needsTime: true, find: findSerial} }

func findSerial(q *inquiry) {
	if len(q.Schedule().Lives) < 2 {
		return
	}
	activity, err := waits.ActivityOf(q.View)
	if err != nil {
		return // the question has ended, which Build sees
	}
	// A program that is hardly ever parallel was not meant to be.
	const leastSerial, leastParallel = 20, 10 // per cent of the time in which any thread had work
	busy := activity.One + activity.Several
	share := query.Percent(activity.One, busy)
	if share < leastSerial || 100-share < leastParallel {
		return
	}
	alone := q.partOf(q.hits, func(sample int) bool { return activity.At(q.Samples.Time[sample]) == 1 })
	if !q.isMaterial(alone.cost()) {
		return
	}
	evidence := fmt.Sprintf("For %s of %s (%.0f%%) only one %s has work; at other times up to %d have. "+
		"More CPUs cannot shorten that part, so it weighs more than its share of the CPU time.", seconds(activity.One), seconds(busy), share, q.thread(), activity.Peak)
	q.report(alone, verdict{
		kind: Serial, title: "A part that only one thread works on", evidence: evidence + spread(alone), isAside: true,
		advice:  remedy{general: "Speed up this part first, split it among the threads, or let it overlap with their work."},
		command: []string{"report", "--latency", "--top", "20"},
	})
}
