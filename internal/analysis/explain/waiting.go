package explain

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/hotlens/hotlens/internal/analysis/listing"
	"github.com/hotlens/hotlens/internal/analysis/waits"
	"github.com/hotlens/hotlens/internal/profile"
	"github.com/hotlens/hotlens/internal/query"
)

// Waiting is time in which threads had work and were off the CPU, or in which the whole program stood still.
const Waiting Kind = "waiting"

func waitingKind() kind { return kind{name: Waiting, find: findWaiting} }

// A wait is worth a finding from this share of the time that threads ran or were kept from it.
const (
	leastWaitingPercent = 10
	leastWaitingTime    = 10e6 // nanoseconds; starting a program takes some
	mostWaitingFindings = 3
)

func (q *inquiry) hasWaits() bool { return len(q.Schedule().Lives) > 0 }

// isOfWaiting reports whether an event's samples are waits, or the switches that they are worked out from.
func isOfWaiting(event *profile.Event) bool {
	return event.Name == profile.OffCPUEvent || strings.HasPrefix(event.Name, "context-switches") || strings.HasPrefix(event.Name, "sched:")
}

// weighsWaits reports whether lost time can be set beside the event's cost. Wall time holds
// the waits already, latency is on another scale, and a count of misses is no time at all.
func (q *inquiry) weighsWaits() bool {
	event := &q.Events[q.event]
	return q.hasWaits() && (isOfWaiting(event) || isTime(event) && event.Name != query.LatencyEvent)
}

func findWaiting(q *inquiry) {
	if !q.weighsWaits() {
		return
	}
	filter := q.Filter
	filter.Event = profile.OffCPUEvent
	v, err := q.Whole().View(q.Context(), filter)
	if err != nil {
		return // the question has ended, which Build sees
	}
	summary, err := waits.Summarize(q.symbol.narrow(v), waits.Options{Standstills: true})
	if err != nil {
		return
	}
	causes := lostTo(summary)
	var allLost uint64
	for _, cause := range causes {
		allLost += lostTime(cause)
	}
	running := q.runningTime()
	examined := running
	if q.measuresTime() {
		examined = uint64(float64(running) * query.Percent(q.examined.Period, q.total.Period) / 100)
	}
	for _, cause := range causes[:min(len(causes), mostWaitingFindings)] {
		if lost := lostTime(cause); lost >= leastWaitingTime && query.Percent(lost, examined+allLost) >= leastWaitingPercent {
			q.reportWaiting(cause, running, running+allLost)
			q.waited, q.runningShare = allLost, float64(running)/float64(running+allLost)
		}
	}
	if q.waited > 0 && !q.measuresTime() {
		for _, h := range q.hits {
			h.claimed = true // they are these same waits
		}
	}
}

// runningTime returns the nanoseconds on a CPU that go with the total cost: those of all threads, within the filter's times.
func (q *inquiry) runningTime() (running uint64) {
	if q.measuresTime() && q.Events[q.event].Unit == profile.Nanoseconds {
		return q.total.Period
	}
	schedule := q.Schedule()
	for _, life := range schedule.Lives {
		ran := q.TimeInScope(life.First, life.Last)
		for _, row := range life.Waits {
			ran -= min(ran, q.TimeInScope(schedule.Span(row)))
		}
		running += ran
	}
	return running
}

// lostTime is all of a wait that held a thread up. Of an idle thread's, it is the part in which no other thread had work either.
func lostTime(cause *waits.Cause) uint64 {
	if cause.IsHeldUp {
		return cause.Cost.Period
	}
	return cause.Standstill
}

// lostTo returns the causes, the dearest first. All waiting for a CPU is one cause.
func lostTo(summary *waits.Summary) (causes []*waits.Cause) {
	preempted := &waits.Cause{Kind: waits.Preempted, IsHeldUp: true}
	for _, cause := range summary.Causes {
		if cause.Kind != waits.Preempted {
			causes = append(causes, cause)
			continue
		}
		preempted.Cost.Add(cause.Cost)
		preempted.Threads += cause.Threads
	}
	// A thread has a cause for each name that it had.
	wereRunnable := slices.DeleteFunc(slices.Clone(summary.Threads), func(t waits.Thread) bool { return t.Runnable == 0 })
	preempted.Threads = min(preempted.Threads, len(wereRunnable))
	causes = append(causes, preempted)
	slices.SortStableFunc(causes, func(a, b *waits.Cause) int { return cmp.Compare(lostTime(b), lostTime(a)) })
	return causes
}

func seconds(nanoseconds uint64) string {
	if nanoseconds < 1e9 {
		return fmt.Sprintf("%.0f ms", float64(nanoseconds)/1e6)
	}
	return fmt.Sprintf("%.1f s", float64(nanoseconds)/1e9)
}

func (q *inquiry) reportWaiting(cause *waits.Cause, running, whole uint64) {
	lost := lostTime(cause)
	finding := Finding{Kind: Waiting, Cost: profile.Cost{Samples: cause.Cost.Samples, Period: lost}, Percent: query.Percent(lost, whole), Command: []string{"waits"}}
	if q.measuresTime() && running > 0 && q.Events[q.event].Unit != profile.Nanoseconds {
		// The time becomes the cycles that a thread would have run in it.
		finding.Cost.Period = uint64(float64(lost) / float64(running) * float64(q.total.Period))
	}
	finding.Title, finding.Advice = waitingRemedy(cause)
	finding.Evidence = q.waitingEvidence(cause)
	if len(cause.Stack) > 0 {
		finding.Sites = []Site{waitingSite(cause, &finding)}
	}
	q.findings = append(q.findings, finding)
}

func waitingSite(cause *waits.Cause, finding *Finding) Site {
	at, call := cause.Stack[0], cause.Call
	site := Site{Function: at.Function, File: at.File, Line: at.Line, Cost: finding.Cost, Percent: finding.Percent}
	if call.Host == nil {
		return site
	}
	site.Host, site.Spot = call.Host, listing.Spot{Module: call.Host.Module, Address: call.Address}
	if site.Line > 0 {
		if source := call.Host.Module.Source(site.File, call.Address); source != nil && !source.Changed && site.Line <= len(source.Lines) {
			site.Text = strings.TrimSpace(source.Lines[site.Line-1])
		}
	}
	return site
}

// rebase makes the shares of the other findings comparable with those of waiting.
func (q *inquiry) rebase() {
	if q.waited == 0 {
		return
	}
	for i := range q.findings {
		if f := &q.findings[i]; f.Kind != Waiting {
			f.Percent *= q.runningShare
			for _, sites := range [...][]Site{f.Sites, f.Callers} {
				for j := range sites {
					sites[j].Percent *= q.runningShare
				}
			}
		}
	}
}

func (q *inquiry) waitingEvidence(cause *waits.Cause) string {
	time := seconds(lostTime(cause))
	if cause.Kind == waits.Preempted {
		return fmt.Sprintf("%s could have run for %s more, and had no CPU.", counted(cause.Threads, "thread"), time)
	}
	verb, object, _ := strings.Cut(waits.Phrase(cause.Kind, cause.Lock), " ")
	if cause.Kind == waits.Other && cause.Lock == "" {
		verb, object = "waits", "for an unknown reason"
	}
	who, whom := cause.Comm, "it"
	if cause.Threads > 1 {
		whom = "them"
		who, verb, time = fmt.Sprintf("%d threads named %s", cause.Threads, who), strings.TrimSuffix(verb, "s"), time+" in all"
	}
	text := strings.TrimSpace(fmt.Sprintf("%s %s %s %s", who, verb, time, object))
	waker := cause.Wakers[0]
	var ended uint64
	for _, other := range cause.Wakers {
		if other.Name == waker.Name {
			ended += other.Cost.Period
		}
	}
	// One that ends only some of the waiting is not what it is for.
	switch isThread := !strings.HasPrefix(waker.Name, "[") && query.Percent(ended, cause.Cost.Period) >= majority; {
	case isThread && cause.Kind == waits.Lock && len(waker.Stack) > 0:
		text += fmt.Sprintf(", which %s holds in %s", waker.Name, waker.Stack[0])
	case isThread && len(waker.Stack) > 0:
		text += fmt.Sprintf(", until %s wakes %s in %s", waker.Name, whom, waker.Stack[0])
	case isThread:
		text += fmt.Sprintf(", until %s wakes %s", waker.Name, whom)
	}
	if !cause.IsHeldUp {
		text += ", while no other " + q.thread() + " has work either"
	}
	return text + "."
}

func waitingRemedy(cause *waits.Cause) (title, advice string) {
	switch {
	case cause.Kind == waits.Preempted:
		return "Waiting for a CPU", "Run fewer threads than there are free CPUs. Check what else runs on the machine, and the program's affinity and CPU quota."
	case cause.Lock == waits.KernelLock:
		return "Waiting for a lock in the kernel", "Make this call less often, or from fewer threads at once. `hotlens report --event offcpu-time --whole-waits` shows the lock's function."
	case cause.Kind == waits.Lock:
		return "Waiting for a lock", "Hold the lock for less time: move I/O, sleeps and long work out of it, or split the data into parts with a lock each."
	case cause.Kind == waits.Sleep:
		return "Sleeping", "If the sleep polls for something, wait for the thing itself. If the program had no work, record it while it is busy."
	case cause.IsHeldUp && cause.Kind == waits.IO:
		return "Waiting for I/O", "Do fewer and larger operations, overlap them with other work, or speed up the disk or the reader at the other end."
	}
	return "Waiting with nothing else to do", "If it awaits answers, keep several requests under way at once. If it awaits work, record it while it is busy."
}
