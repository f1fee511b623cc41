package explain

import "fmt"

// Exceptions is time in throwing, and in unwinding the stack.
const Exceptions Kind = "exceptions"

func exceptionsKind() kind {
	return kind{name: Exceptions, needsTime: true, find: findExceptions, library: namesOf(
		"cxa_throw cxa_rethrow cxa_allocate_exception cxa_free_exception cxa_begin_catch cxa_end_catch gxx_personality_v0 std::__throw_* std::rethrow_exception",
		"Unwind_RaiseException Unwind_Resume* Unwind_DeleteException",
		"core::panicking::* std::panicking::begin_panic* std::panicking::rust_panic* std::panicking::panic_with_hook std::panic::resume_unwind std::panic::panic_any",
		"rust_panic rust_begin_unwind rustc::rust_panic rustc::rust_begin_unwind rust_eh_personality",
		"runtime.gopanic runtime.gorecover runtime.recovery runtime.sigpanic",
	)}
}

func findExceptions(q *inquiry) {
	all := q.unclaimedIn(Exceptions)
	if !q.isMaterial(all.cost()) {
		return
	}
	evidence := fmt.Sprintf("The time is in %s. Each throw looks up and unwinds every frame on its way.", spentIn(all, libraryName))
	// Frames that clean up or catch have their part too, but it is the throw that the user can avoid.
	handling := namesOf("Unwind_Resume* Unwind_DeleteException cxa_begin_catch cxa_end_catch runtime.gorecover")
	throws := all.where(func(h *hit) bool { return !handling.has(h.library.plain) })
	q.report(all, verdict{kind: Exceptions, title: "Exceptions", evidence: evidence, culprits: throws, advice: remedy{
		general: "Return a value for a failure that is common, and throw only for one that is rare.",
		cpp:     "Return std::optional, std::expected or an error code for a failure that is common, or test before the call that throws.",
		rust:    "Return a Result or an Option for a failure that is common, in place of a panic that is caught.",
		golang:  "Return an error for a failure that is common, in place of panic and recover.",
	}})
}
