package flow

import "strings"

// NeverReturns knows, by their names as linked, the runtime functions after whose calls a compiler
// places unrelated code. Mark such a call as a FlowTrap, and the graph has no edge to that code.
func NeverReturns(name string) bool {
	switch name {
	case "abort", "exit", "_exit", "__assert_fail", "__stack_chk_fail", "__chk_fail", "longjmp", "siglongjmp", "__longjmp_chk",
		"_Unwind_Resume", "__cxa_throw", "__cxa_rethrow", "__cxa_bad_cast", "__cxa_bad_typeid", "__cxa_throw_bad_array_new_length",
		"_ZSt9terminatev", "__clang_call_terminate", "runtime.gopanic", "runtime.throw", "runtime.fatal":
		return true
	}
	throwsInCPlusPlus := strings.HasPrefix(name, "_ZSt") && strings.Contains(name, "__throw_")
	panicsInRust := strings.Contains(name, "4core9panicking")
	panicsInGo := strings.HasPrefix(name, "runtime.goPanic") ||
		strings.HasPrefix(name, "runtime.panic") && name != "runtime.panicCheck1" && name != "runtime.panicCheck2"
	return throwsInCPlusPlus || panicsInRust || panicsInGo
}
