package explain

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/hotlens/hotlens/internal/binary/module"
	"github.com/hotlens/hotlens/internal/query"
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
	calls := q.callsOf(all)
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
	if strings.Contains(calls, " and ") {
		v.evidence = fmt.Sprintf("The time is in the system calls %s.", calls)
	}
	// Going in and out takes some tenths of a microsecond. If that is this share, a call takes a few microseconds at most.
	const shortCalls = 8
	entries := kernelEntries()
	first := representative(all)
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

// callsOf names the system call of each sample. Many lie in the code that all calls share, or in
// a wrapper, and so take the name that others show: those that came the same way, or else from the same line.
func (q *inquiry) callsOf(all hits) map[*hit]string {
	type caller struct {
		*line
		callee *function
		isSet  bool // so that groupBy keeps the samples that have neither
	}
	calls := map[*hit]string{}
	for _, fromLine := range groupBy(all, func(h *hit) caller { return caller{lineOf(h.site), h.callee, true} }) {
		usual := cmp.Or(q.callOf(fromLine.hits), "of unknown name")
		for _, sameWay := range groupBy(fromLine.hits, q.wayIntoKernel) {
			call := cmp.Or(q.callOf(sameWay.hits), usual)
			for _, h := range sameWay.hits {
				calls[h] = call
			}
		}
	}
	return calls
}

// wayIntoKernel lists the functions between the samples' site and the kernel.
func (q *inquiry) wayIntoKernel(h *hit) string {
	way := []string{"kernel"}
	q.stacks.below(h, func(f *function) bool {
		if !f.Module.InKernel {
			way = append(way, f.plain)
		}
		return false
	})
	return strings.Join(way, " ")
}

// callOf names the system call that most of some samples are in, or returns "".
func (q *inquiry) callOf(all hits) string {
	// The helpers have names of their own, such as ksys_mmap_pgoff, and serve only if no sample shows the entry.
	for _, prefixes := range [...]names{{"kernel:x64_sys_", "kernel:arm64_sys_", "kernel:se_sys_"}, {"kernel:do_sys_", "kernel:ksys_"}} {
		byKernel := groupBy(all, func(h *hit) (call string) {
			q.stacks.below(h, func(f *function) bool {
				for _, prefix := range prefixes {
					if name, has := strings.CutPrefix(f.plain, prefix); has && name != "call" {
						call = strings.TrimSuffix(name, "_pgoff") // the outermost stays
					}
				}
				return false
			})
			return call
		})
		if len(byKernel) > 0 {
			return byKernel[0].key
		}
	}
	if byWrapper := groupBy(all, q.wrappedCall); len(byWrapper) > 0 {
		return byWrapper[0].key
	}
	return ""
}

// wrappedCall serves without the kernel's names: a library's wrapper has that of its call. It passes over
// those that make any call, such as Go's syscall.Syscall6, and returns "" unless the samples are at one.
func (q *inquiry) wrappedCall(h *hit) string {
	if !q.isAtSystemCall(h) {
		return ""
	}
	nameOf := func(f *function) string { return strings.ToLower(f.plain[strings.LastIndexAny(f.plain, ".:")+1:]) }
	wrapper := q.stacks.below(h, func(f *function) bool {
		return !f.Module.InKernel && f.Kind != query.Unnamed && !module.IsMadeUp(f.Linked, f.Address) && !strings.Contains(nameOf(f), "syscall")
	})
	if wrapper == nil {
		return ""
	}
	return nameOf(wrapper)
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
