// Package waits says why threads were off the CPU: for what kind of thing, for which lock, and who ended it.
//
// The kind comes from the names in the stack that a thread had as it left the CPU. The lock is
// the address in its registers. The waker is the last thread that woke it before it came back.
package waits

import (
	"errors"

	"github.com/hotlens/hotlens/internal/profile"
	"github.com/hotlens/hotlens/internal/query"
)

// Wait is what is known of one sample of off-CPU time.
type Wait struct {
	reason
	Row int
	// Wakeup is the row of the sample that ended it, or NoWakeup.
	Wakeup int
	// Runnable is the nanoseconds at its end in which the thread could have run, and waited for a CPU.
	Runnable uint64
}

// NoWakeup is the Wakeup of a thread that was preempted, or whose waker was not recorded.
const NoWakeup = -1

// Kind returns what the thread waited for.
func (w *Wait) Kind() Kind { return w.kind }

// IsHeldUp tells a thread that was kept from its work from one that may have had none.
func (w *Wait) IsHeldUp() bool { return w.heldUp }

// Table holds all waits of a recording, whatever the filter. It is immutable.
type Table struct {
	whole  *query.Subject
	waits  []Wait
	waitOf []int32 // by row: 1 plus an index into waits, or 0
	// interrupts names the wakeups that no thread made, by row.
	interrupts map[int]string
}

// ErrNoWaits is the error for a recording without off-CPU time.
var ErrNoWaits = errors.New("the recording has no off-CPU time; record with `hotlens record --off-cpu`, or give perf record --switch-events. " +
	"sched:sched_switch alone is enough only with -a, since one program's switches do not show its threads coming back")

// errSummedWaits is the error for off-CPU time in a pprof profile.
var errSummedWaits = errors.New("a pprof profile holds only sums of off-CPU time, and not the waits; " +
	"open the recording that it was made from, or use `hotlens report --event offcpu-time`")

// Of returns the table of a view's recording.
func Of(v *query.View) (*Table, error) {
	whole := v.Whole()
	event, ok := whole.WaitEvent()
	if !ok {
		return nil, ErrNoWaits
	}
	if whole.Events[event].IsImported() {
		return nil, errSummedWaits
	}
	type key struct{}
	return query.RememberOfRecording(v, key{}, func() *Table {
		t := &Table{whole: whole, waitOf: make([]int32, whole.Samples.Len()), interrupts: map[int]string{}}
		t.classifyAll(event)
		t.findWakeups()
		return t
	})
}

// At returns the wait in a row, or nil if that holds another sample.
func (t *Table) At(row int) *Wait {
	if t.waitOf[row] == 0 {
		return nil
	}
	return &t.waits[t.waitOf[row]-1]
}

// names returns those of a stack's frames, innermost first.
func (t *Table) names(stack profile.StackID) (kernel, user []string) {
	s, chains := t.whole, t.whole.NewChainReader()
	nameOf := func(f *query.Frame) string { return query.Naming{}.Show(f.Linked) }
	for depth := 0; stack != profile.NoStack && depth < nearFrames; stack = s.Stacks[stack].Parent {
		place := s.Places()[s.Leaf(stack)]
		name := nameOf(s.AppendSymbols(nil, place)[0])
		if place.Module.InKernel {
			kernel = append(kernel, name)
			continue
		}
		depth++
		// A lock of C++ or Rust can be inlined whole. The C library's symbols say enough, which spares reading its DWARF.
		if depth <= inliningFrames && !query.IsRuntimeLibrary(place.Module) {
			for _, link := range chains.At(place) {
				user = append(user, nameOf(link.Function))
			}
		}
		user = append(user, name)
	}
	return kernel, user
}

// inliningFrames covers the caller of the C library's syscall.
const inliningFrames = 2

func (t *Table) scheduling(row int) profile.Scheduling {
	if t.whole.Samples.Scheduling == nil {
		return profile.Scheduling{}
	}
	return t.whole.Samples.Scheduling[row]
}

// stackAndKind is all that the meaning of a wait or a wakeup depends on.
type stackAndKind struct {
	stack profile.StackID
	kind  profile.SchedulingKind
}

func (t *Table) classifyAll(event profile.EventID) {
	samples, known := &t.whole.Samples, map[stackAndKind]reason{}
	for row := range samples.Len() {
		if samples.Event[row] != event {
			continue
		}
		key := stackAndKind{samples.Stack[row], t.scheduling(row).Kind}
		why, ok := known[key]
		if !ok {
			why = t.reasonOf(key)
			known[key] = why
		}
		w := Wait{reason: why, Row: row, Wakeup: NoWakeup}
		if why.kind == Preempted {
			w.Runnable = samples.Period[row]
		}
		t.waits = append(t.waits, w)
		t.waitOf[row] = int32(len(t.waits))
	}
}

func (t *Table) reasonOf(key stackAndKind) reason {
	preempted := reason{kind: Preempted, heldUp: true}
	if key.kind == profile.Preempted {
		return preempted
	}
	kernel, user := t.names(key.stack)
	if key.kind == profile.NotScheduling && looksPreempted(kernel, user) {
		return preempted
	}
	return classify(kernel, user)
}

// findWakeups gives each wait the last wakeup since its thread last came to a CPU.
// That can precede the wait: a thread may be woken while it is still on its way out.
func (t *Table) findWakeups() {
	schedule, times := t.whole.Schedule(), t.whole.Samples.Time
	known := map[stackAndKind]string{}
	for _, life := range schedule.Lives {
		wakeups := life.Wakeups
		for _, row := range life.Waits {
			start, end := schedule.Span(row)
			count := 0
			for count < len(wakeups) && times[wakeups[count]] <= end {
				count++
			}
			candidates := wakeups[:count]
			wakeups = wakeups[count:]
			w := t.At(row)
			if count == 0 || w.kind == Preempted || times[candidates[count-1]]+longestWayOut < start {
				continue
			}
			w.Wakeup = t.fullest(candidates)
			w.Runnable = end - max(start, times[w.Wakeup])
			key := stackAndKind{t.whole.Samples.Stack[w.Wakeup], t.scheduling(w.Wakeup).Kind}
			if _, ok := known[key]; !ok {
				kernel, _ := t.names(key.stack)
				known[key] = interruptName(key.kind, kernel)
			}
			if known[key] != "" {
				t.interrupts[w.Wakeup] = known[key]
			}
		}
	}
}

// longestWayOut, in nanoseconds, is far more than the kernel takes from deciding to block to the switch.
// An earlier wakeup belongs to a wait that ended before the thread left the CPU.
const longestWayOut = 100_000

// fullest returns the last of some wakeups. If two counters saw that one, it is the copy with the waker's stack.
func (t *Table) fullest(wakeups []int) int {
	samples, last := &t.whole.Samples, wakeups[len(wakeups)-1]
	if len(wakeups) > 1 && t.whole.Events[samples.Event[last]].Name == profile.WakeupsEvent {
		other := wakeups[len(wakeups)-2]
		if samples.Thread[other] == samples.Thread[last] && samples.Event[other] != samples.Event[last] {
			return other
		}
	}
	return last
}

// WakingThread returns the thread that ended a wait, if one did.
func (t *Table) WakingThread(w *Wait) (profile.Thread, bool) {
	if w.Wakeup == NoWakeup || t.interrupts[w.Wakeup] != "" {
		return profile.Thread{}, false
	}
	thread := t.whole.Threads[t.whole.Samples.Thread[w.Wakeup]]
	return thread, thread.TID > 0
}

// Waker returns the name of what ended a wait. It is empty for a preemption, which nobody ends.
func (t *Table) Waker(w *Wait) string {
	thread, isThread := t.WakingThread(w)
	switch {
	case isThread:
		return thread.Name
	case w.kind == Preempted:
		return ""
	case w.Wakeup == NoWakeup:
		return UnknownWaker
	case t.interrupts[w.Wakeup] != "":
		return t.interrupts[w.Wakeup]
	}
	return Outside
}
