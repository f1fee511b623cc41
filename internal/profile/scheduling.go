package profile

// Scheduling is what the kernel's scheduler said about a sample: how a wait began, or whose wait a thread ended.
type Scheduling struct {
	Kind SchedulingKind
	// Woken is, for a wakeup, the id of the thread that may run again. It is 0 if that is not known.
	Woken int32
}

// SchedulingKind says what a sample means to the scheduler. The values are part of the bundle format.
type SchedulingKind uint8

// The kinds.
const (
	NotScheduling SchedulingKind = iota // any other sample, or a wait whose cause was not recorded
	Blocked                             // a wait that began because the thread could not go on
	Preempted                           // a wait that began because another thread was given the CPU

	Wakeup // the sample's own thread woke another
	// SoftIRQWakeup comes from work that the kernel had put off. That is mostly the rest of an
	// interrupt, but a thread that sends to a local socket also delivers its packet this way.
	SoftIRQWakeup
	// InterruptWakeup comes from a timer or a device. The sample's thread only happened to be running.
	InterruptWakeup

	SchedulingKinds = iota
)

// IsWakeup reports whether the sample ended a wait.
func (s Scheduling) IsWakeup() bool { return s.Kind >= Wakeup }

// The names of the tracepoints that hotlens records for the sake of waits. They are shown only on request.
const (
	WakersEvent  = "wakers"  // sched_waking in the recorded threads, with their stacks
	WakeupsEvent = "wakeups" // sched_waking of the recorded threads, from anywhere
	// ThreadIDsEvent is sched_switch in a container, for the ids that threads have on the host.
	ThreadIDsEvent = "thread-ids"
)

// The names of the one frame of a wait that has no stack.
const (
	BlockedNoStack   = "[blocked, no stack]"
	PreemptedNoStack = "[preempted, no stack]"
	WaitedBefore     = "[waiting since before the recording]"
)

// IsForWaits reports whether an event is one of those tracepoints.
func (e *Event) IsForWaits() bool {
	return e.IsTracepoint && (e.Name == WakersEvent || e.Name == WakeupsEvent || e.Name == ThreadIDsEvent)
}
