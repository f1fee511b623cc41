package query

import (
	"slices"
	"strings"

	"github.com/hotlens/hotlens/internal/binary/module"
	"github.com/hotlens/hotlens/internal/profile"
)

// Every wait ends in the kernel's scheduler, after some frames of a threading library. None of that
// tells one wait from another, so a view ends a wait's stack at the code that asked for it.

// cutWaits returns the stack of each sample, with those of waits and wakeups cut.
func (s *Subject) cutWaits() []profile.StackID {
	waits, _ := s.WaitEvent()
	stacks := slices.Clone(s.Samples.Stack)
	c := waitCutter{Subject: s, reader: s.NewEntryReader(Detail{Inlined: true}), isRuntime: map[profile.LocationID]bool{}}
	cut := make([]profile.StackID, len(s.Stacks))
	for row, stack := range stacks {
		isWakeup := s.Samples.Scheduling != nil && s.Samples.Scheduling[row].IsWakeup()
		if s.Samples.Event[row] != waits && !isWakeup {
			continue
		}
		if cut[stack] == profile.NoStack {
			cut[stack] = c.cut(stack)
		}
		stacks[row] = cut[stack]
	}
	return stacks
}

type waitCutter struct {
	*Subject
	reader    *EntryReader
	isRuntime map[profile.LocationID]bool
}

// cut falls back on the call into the kernel, for a thread that has only the runtime's code.
func (c *waitCutter) cut(whole profile.StackID) profile.StackID {
	user := profile.NoStack
	for stack := whole; stack != profile.NoStack; stack = c.Stacks[stack].Parent {
		location := c.Leaf(stack)
		if m := c.ModuleOf(location); m.InKernel || m.Kind == module.Marker {
			continue
		}
		if !c.isInRuntime(location) {
			return stack
		}
		if user == profile.NoStack {
			user = stack
		}
	}
	if user == profile.NoStack {
		return whole
	}
	return user
}

func (c *waitCutter) isInRuntime(location profile.LocationID) bool {
	is, known := c.isRuntime[location]
	if !known {
		place := c.Places()[location]
		is = IsRuntimeLibrary(place.Module)
		if !is && IsRuntime(c.AppendSymbols(nil, place)[0]) {
			// A thread's whole body can be inlined into the library function that starts it.
			is = !slices.ContainsFunc(c.reader.At(location), func(e Entry) bool { return !IsRuntime(e.Frame) })
		}
		c.isRuntime[location] = is
	}
	return is
}

// IsRuntimeLibrary reports whether all of a module is such code as IsRuntime accepts.
func IsRuntimeLibrary(m *module.Module) bool {
	return m.Kind == module.VDSO || hasAnyPrefix(m.Name, []string{
		"libc.so", "libc-2.", "libpthread", "librt.so", "librt-2.", "ld-linux", "ld-2.", "ld-musl", "libgcc_s", "libstdc++", "libc++", "libstd-",
		"libgomp", "libomp", "libiomp", "libabsl_synchronization", "libabsl_base",
	})
}

// IsRuntime reports whether a frame belongs to the kernel, to a language's runtime or standard
// library, or to a well-known library of locks. It goes by names, so it needs no debug information.
func IsRuntime(f *Frame) bool {
	if f.Module.InKernel || f.Module.Kind == module.Marker || IsRuntimeLibrary(f.Module) {
		return true
	}
	name := Naming{}.Show(f.Linked)
	// Rust names a trait's method <Type as Trait>::method. With a bare type parameter, the trait says whose it is.
	if inner, isMethod := strings.CutPrefix(name, "<"); isMethod {
		self, trait, hasTrait := strings.Cut(inner, " as ")
		name = strings.TrimPrefix(strings.TrimPrefix(strings.TrimPrefix(self, "&"), "mut "), "dyn ")
		if hasTrait && !strings.Contains(self, "::") {
			name = trait
		}
	}
	return hasAnyPrefix(name, runtimePrefixes()) || slices.Contains(strings.Fields(runtimeFunctions), name)
}

func runtimePrefixes() []string {
	return []string{
		// C, which keeps names with two underscores for its implementation.
		"__", "_IO_", "pthread_", "lll_", "futex_",
		// C++ and Rust.
		"std::", "core::", "alloc::", "absl::", "parking_lot::", "parking_lot_core::", "lock_api::", "crossbeam_channel::", "crossbeam_utils::",
		// Go.
		"runtime.", "runtime/", "syscall.", "internal/", "os.", "net.", "io.", "bufio.", "sync.", "sync/", "time.", "golang.org/x/sys/",
	}
}

// runtimeFunctions are those of a C library that is linked statically.
const runtimeFunctions = "accept accept4 clock_nanosleep clone clone3 connect epoll_pwait epoll_wait fdatasync fsync nanosleep open open64 pause poll ppoll " +
	"pread pread64 pselect pwrite pwrite64 read readv recv recvfrom recvmsg sched_yield select sem_post sem_timedwait sem_wait send sendmsg sendto " +
	"sigwait sleep start_thread syscall usleep wait4 waitpid write writev _start"
