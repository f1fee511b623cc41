package explain

import (
	"fmt"
	"strings"
)

// SystemCalls is time in the kernel that a line asked for, and in the wrappers on the way there.
const SystemCalls Kind = "system_calls"

func systemCallsKind() kind {
	return kind{name: SystemCalls, needsTime: true, find: findSystemCalls, library: append(kernelEntries(), namesOf(
		"syscall syscall_cancel* internal_syscall_cancel read write pread* pwrite* readv writev send sendto sendmsg recv recvfrom recvmsg fflush IO_fflush",
		"std::endl std::flush std::ostream::flush std::basic_ostream::flush std::sys::fd::* std::sys::pal::unix::fd::*",
		"syscall.Syscall* syscall.RawSyscall* internal/runtime/syscall* runtime/internal/syscall.* runtime.entersyscall runtime.exitsyscall",
		"os.(*File).Write os.(*File).WriteString os.(*File).Read os.(*File).ReadAt os.(*File).WriteAt internal/poll.(*FD).*",
	)...)}
}

// kernelEntries are the kernel's functions that lead to every system call, and do the work of none.
func kernelEntries() names {
	return namesOf("kernel:entry_SYSCALL* kernel:do_syscall_64 kernel:x64_sys_call kernel:syscall_* kernel:el0_svc* kernel:do_el0_svc kernel:invoke_syscall")
}

// callFamily is system calls that are slow for like reasons.
type callFamily struct {
	calls names
	// many is the remedy if the calls are short, and long the one if their own work has the time.
	many, long remedy
}

func callFamilies() []callFamily {
	lessData := remedy{general: "The time goes with the bytes moved, so larger buffers will not help: move less, or let the kernel pass it on with sendfile, splice or copy_file_range."}
	keepMemory := remedy{general: "Keep the memory and use it again, in place of mapping and unmapping it."}
	fewerWakeups := remedy{general: "Hand work between threads in larger batches, so that they sleep and wake less often."}
	keepFiles := remedy{general: "Keep files open and remember what is known of them, in place of looking their paths up each time."}
	fewerProcesses := remedy{general: "Start fewer threads and processes: keep a pool of them, and give each more work."}
	fewerCalls := remedy{general: "Make the call less often: remember its result, or ask for more at a time."}
	return []callFamily{
		{namesOf("write writev pwrite* send*"), remedy{
			general: "Gather the output in a buffer and write it in large pieces, as fwrite does, and flush only at the end.",
			cpp:     "Write '\\n' in place of std::endl, flush only at the end, and gather direct write() calls in a buffer.",
			rust:    "Wrap the writer in a BufWriter; that goes for stdout too, which println! flushes at each line.",
			golang:  "Wrap the writer in a bufio.Writer, and Flush it at the end.",
		}, lessData},
		{namesOf("read readv pread* recv*"), remedy{
			general: "Read large pieces into a buffer and take the small ones from there, as fread does.",
			rust:    "Wrap the reader in a BufReader.",
			golang:  "Wrap the reader in a bufio.Reader.",
		}, remedy{general: "The time goes with the bytes read, so larger buffers will not help: read less, read it only once, or mmap the file."}},
		{namesOf("mmap* munmap madvise mprotect brk mremap"), keepMemory, keepMemory},
		{namesOf("futex* sched_yield nanosleep clock_nanosleep"), fewerWakeups, fewerWakeups},
		{namesOf("open* close stat* newstat newlstat newfstat* fstat* lstat* access faccessat* readlink* getdents*"), keepFiles, keepFiles},
		{namesOf("clone* fork vfork execve* exit* wait*"), fewerProcesses, fewerProcesses},
		{namesOf("*"), fewerCalls, fewerCalls},
	}
}

func findSystemCalls(q *inquiry) {
	all := q.unclaimed().where(func(h *hit) bool { return h.isIn(SystemCalls) || h.library == nil && q.isAtSystemCall(h) })
	// Many samples lie in the code that all calls share, so a line's call is the one that most of its samples show.
	type caller struct {
		line
		callee *function
	}
	calls := map[*hit]string{}
	for _, g := range groupBy(all, func(h *hit) caller { return caller{lineOf(h.site), h.callee} }) {
		call := q.callOf(g.hits)
		for _, h := range g.hits {
			calls[h] = call
		}
	}
	for _, family := range callFamilies() {
		same := all.where(func(h *hit) bool { return family.calls.has(calls[h]) })
		all = all.where(func(h *hit) bool { return !family.calls.has(calls[h]) })
		if q.isMaterial(same.cost()) {
			q.reportCalls(same, &family, spentIn(same, func(h *hit) string { return calls[h] }))
		}
	}
}

func (q *inquiry) reportCalls(all hits, family *callFamily, calls string) {
	v := verdict{kind: SystemCalls, title: "System calls", evidence: fmt.Sprintf("The time is in the system call %s.", calls), advice: family.many}
	// Going in and out takes some tenths of a microsecond. If that is this share, a call takes a few microseconds at most.
	const shortCalls = 8
	entries := kernelEntries()
	first := dearestLine(all)
	crossing := first.where(func(h *hit) bool { return !h.leaf.Module.InKernel || entries.has(h.leaf.frames[0].plain) }).percentOf(first)
	hasNames := len(q.through(first, entries)) > 0
	switch {
	case crossing >= shortCalls && hasNames:
		v.evidence += fmt.Sprintf(" Going in and out of the kernel has %.0f%% of it, so the calls are many and short.", crossing)
	case hasNames:
		v.evidence += " Nearly all of it is the work that the calls ask for, and not their number."
		v.advice = family.long
	}
	v.evidence += spread(all)
	q.report(all, v)
}

// callOf names the system call that most of some samples are in.
func (q *inquiry) callOf(all hits) string {
	byKernel := groupBy(all, func(h *hit) (call string) {
		q.stacks.below(h, func(f *function) bool {
			for _, prefix := range [...]string{"kernel:x64_sys_", "kernel:arm64_sys_", "kernel:do_sys_", "kernel:ksys_"} {
				if name, has := strings.CutPrefix(f.plain, prefix); has && name != "call" {
					call = name // the outermost stays
				}
			}
			return false
		})
		return call
	})
	if len(byKernel) > 0 {
		return byKernel[0].key
	}
	// Without the kernel's names, the C library's wrapper has that of the call.
	if wrapper := q.lastInUser(all[0]); wrapper != nil {
		return wrapper.frames[0].plain
	}
	return "of unknown name"
}

// lastInUser returns the innermost location outside the kernel, or nil.
func (q *inquiry) lastInUser(h *hit) *location {
	for _, f := range q.stacks.outward(h) {
		if !f.Module.InKernel {
			return f.location
		}
	}
	return nil
}

// isAtSystemCall tells by the instruction, and so needs no names from the kernel. A sample lies just after
// that instruction, or on it once it has been blamed.
func (q *inquiry) isAtSystemCall(h *hit) bool {
	at := q.lastInUser(h)
	if at == nil || !at.Found || at.Module.Arch() == nil {
		return false
	}
	// Most samples follow no such instruction, and a look at the bytes spares decoding their functions.
	const around = 4
	near := string(at.Module.Code(at.Address-around, 2*around))
	if !strings.Contains(near, "\x0f\x05") && !strings.Contains(near, "\x01\x00\x00\xd4") {
		return false
	}
	c := q.codeAt(at.Place)
	if c == nil {
		return false
	}
	entersKernel := func(i int) bool { return i >= 0 && c.loops.Form(i).SystemCall }
	return entersKernel(c.indexOf(at.Address-1)) || at == h.leaf && entersKernel(c.indexOf(at.Address))
}
