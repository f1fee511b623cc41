package waits

import (
	"slices"
	"strings"

	"github.com/hotlens/hotlens/internal/profile"
)

// Kind is what a thread waits for. The values are those of the sort key.
type Kind string

// The kinds of wait.
const (
	Lock      Kind = "lock"
	Condition Kind = "condition" // also channels, semaphores and joins
	IO        Kind = "io"
	Sleep     Kind = "sleep"
	Preempted Kind = "preempted"
	Other     Kind = "other"
)

// reason is what a stack says about a wait.
type reason struct {
	kind Kind
	// heldUp tells that the thread had work, and was kept from it. Otherwise it may
	// as well have been idle: the stack of a read does not say whether it awaits a request or an answer.
	heldUp bool
	// onFutex tells that the first argument of its system call is the lock or the condition.
	onFutex  bool
	inKernel bool // the lock is one of the kernel's
}

// rule gives a reason to the frames whose names hold any of some words.
type rule struct {
	reason
	words string
}

// match returns the first rule that any of the names fits.
func match(rules []rule, names []string) (reason, bool) {
	for _, r := range rules {
		for word := range strings.FieldsSeq(r.words) {
			if slices.ContainsFunc(names, func(name string) bool { return holds(name, word) }) {
				return r.reason, true
			}
		}
	}
	return reason{}, false
}

// holds takes a word that starts with = for the whole name, less the prefixes of glibc's aliases.
func holds(name, word string) bool {
	whole, isWhole := strings.CutPrefix(word, "=")
	if !isWhole {
		return strings.Contains(name, word)
	}
	name = strings.TrimLeft(strings.TrimPrefix(name, "__GI_"), "_")
	return strings.TrimPrefix(name, "libc_") == whole
}

// kernelRules go from the most telling frame to the least: a read that waits for the disk passes through vfs_read too.
func kernelRules() []rule {
	return []rule{
		{reason{kind: Lock, heldUp: true, onFutex: true}, "futex_lock_pi"},
		{reason{kind: IO, heldUp: true}, "io_schedule folio_wait wait_on_page balance_dirty_pages jbd2_ fsync fdatasync"},
		{reason{kind: Lock, heldUp: true, inKernel: true}, "rwsem_down __mutex_lock rt_mutex_slowlock locks_lock_inode_wait fcntl_setlk sys_flock"},
		{reason{kind: Other, onFutex: true}, "futex"},
		{reason{kind: Sleep}, "nanosleep"},
		{reason{kind: Condition}, "do_wait kernel_wait sigsuspend sigtimedwait sys_pause semtimedop wait_for_vfork"},
		// The reader at the other end does not keep up.
		{reason{kind: IO, heldUp: true}, "pipe_write sk_stream_wait_memory sock_alloc_send sendmsg sys_sendto sys_connect vfs_write do_writev"},
		{reason{kind: IO}, "ep_poll epoll_ sys_poll sys_ppoll do_select pipe_read vfs_read do_readv recvmsg recvfrom accept io_cqring_wait io_uring " +
			"getevents do_msgrcv mq_timedreceive sys_open do_filp_open splice sendfile"},
		{reason{kind: Other, heldUp: true}, "handle_mm_fault page_fault"},
	}
}

// callRules name the C library's wrappers of system calls, for a recording that has no names in the kernel.
func callRules() []rule {
	return []rule{
		{reason{kind: Sleep}, "nanosleep =usleep =sleep runtime.usleep"},
		{reason{kind: Other, onFutex: true}, "futex lll_lock_wait pthread_mutex_ pthread_rwlock_ pthread_cond_ =pthread_join =sem_wait"},
		{reason{kind: Condition}, "=wait4 =waitpid =waitid =pause =sigsuspend =sigtimedwait"},
		{reason{kind: IO, heldUp: true}, "=write =writev =pwrite64 =send =sendto =sendmsg =connect =fsync =fdatasync =pread64"},
		{reason{kind: IO}, "=read =readv =recv =recvfrom =recvmsg =accept =accept4 =poll =ppoll =select =pselect =epoll_wait =epoll_pwait runtime.netpoll"},
	}
}

// futexRules tell apart the uses of a futex, which the kernel cannot.
func futexRules() []rule {
	return []rule{
		{reason{kind: Lock, heldUp: true, onFutex: true}, "lll_lock_wait mutex_lock mutex_cond_lock mutex_timedlock mutex_clocklock pthread_rwlock_ pthread_once " +
			"__cxa_guard_acquire Mutex::lock Mutex>::lock RwLock::read RwLock::write RwLock>::read RwLock>::write ::Once::call ::Once>::call"},
		// A join waits on a word that the C library keeps for the thread, which has no name worth showing.
		{reason{kind: Condition}, "pthread_join pthread_clockjoin"},
		{reason{kind: Condition, onFutex: true}, "pthread_cond_ pthread_barrier sem_wait sem_timedwait sem_clockwait condition_variable " +
			"__atomic_futex __atomic_wait __platform_wait Condvar CondVar ::park Parker mpsc:: mpmc:: gomp_barrier gomp_team_barrier gomp_sem " +
			"runtime.notesleep runtime.notetsleep runtime.semasleep"},
	}
}

// builtLocks are locks that are made of a condition or a semaphore, and so look like one from within.
const builtLocks = "RawMutex::lock_slow RawRwLock::lock_ RawRwLock::wait_for_readers absl::Mutex::Lock ::Mutex::LockSlow __shared_mutex_base::lock " +
	"runtime.lock2 LWLockAcquire take_gil"

// futexUse goes by the innermost frame that says anything. A condition's waiter also takes its lock again, and that is a lock.
func futexUse(user []string) (reason, bool) {
	if _, ok := match([]rule{{words: builtLocks}}, user); ok {
		return reason{kind: Lock, heldUp: true}, true // the futex is the waiter's own, and not the lock
	}
	for i := range user {
		if use, ok := match(futexRules(), user[i:i+1]); ok {
			return use, true
		}
	}
	return reason{}, false
}

// nearFrames is how many of the innermost user frames can be part of the way of waiting. What is inlined into one counts with it.
const nearFrames = 8

// classify takes the names of a stack's frames, innermost first.
func classify(kernel, user []string) reason {
	const wrappers = 3 // such as read, __syscall_cancel and __internal_syscall_cancel
	found, ok := match(kernelRules(), kernel)
	if !ok {
		found, ok = match(callRules(), user[:min(len(user), wrappers)])
	}
	if !ok {
		return reason{kind: Other}
	}
	if found.kind == Other && found.onFutex {
		if use, known := futexUse(user); known {
			return use
		}
	}
	return found
}

// looksPreempted serves the waits whose cause was not recorded.
func looksPreempted(kernel, user []string) bool {
	_, ok := match([]rule{{words: "preempt_schedule irqentry_exit exit_to_user_mode cond_resched sched_yield"}}, kernel)
	return ok || slices.Contains(user, profile.PreemptedNoStack)
}

// The names of wakers that are no thread.
const (
	Timer        = "[timer]"
	Interrupt    = "[interrupt]"
	Outside      = "[outside the container]"
	UnknownWaker = "[unknown]"
)

// interruptName returns what woke a thread, or "" if that was the thread that the sample is of.
func interruptName(kind profile.SchedulingKind, kernel []string) string {
	has := func(words string) bool {
		_, ok := match([]rule{{words: words}}, kernel)
		return ok
	}
	switch {
	case kind == profile.Wakeup:
		return ""
	case has("hrtimer_wakeup process_timeout call_timer_fn"):
		return Timer
	case kind == profile.SoftIRQWakeup && has("local_bh_enable") && !has("irq_exit"):
		return "" // it sent a packet over loopback, and delivered it itself
	}
	return Interrupt
}
