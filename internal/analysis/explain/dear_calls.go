package explain

import "fmt"

// dearCall is library functions that often cost more than their callers expect. Time in them is
// hot code, since the caller may need all that they do, but there is a usual way to spend less.
type dearCall struct {
	title     string
	functions names
	advice    remedy
}

// dearCalls lists the more specific first.
func dearCalls() []dearCall {
	const fewerLookups = "Look each key up only once, or index an array if the keys are small numbers."
	return []dearCall{
		{"Hashing keys", namesOf("core::hash::BuildHasher::hash_one core::hash::sip::* std::hash::random::*"), remedy{
			general: "Rust's default hash resists attacks, and is slow. If the keys can be trusted, use a fast one, such as that of the crate rustc-hash. " + fewerLookups,
		}},
		{"Work on hash tables", namesOf(
			"std::collections::hash::* hashbrown::* std::_Hashtable* std::unordered_* std::__detail::_Map_base* std::__hash_table*",
			"runtime.mapaccess* runtime.mapassign* runtime.mapdelete*",
		), remedy{general: fewerLookups}},
		{"Work on ordered maps and sets", namesOf("std::map::* std::set::* std::_Rb_tree* std::__tree*"), remedy{
			general: "If the order of the keys is not needed, use a hash table. " + fewerLookups,
		}},
		{"Measuring strings", namesOf("strlen strlen_* wcslen wcslen_*"), remedy{
			general: "strlen reads the whole string each time. Keep the length, above all where it is a loop's bound.",
		}},
		{"Making and reading streams", namesOf(
			"std::basic_istringstream::* std::basic_ostringstream::* std::basic_stringstream::* std::basic_ios::init std::istream::_M_extract std::num_get::*",
		), remedy{
			general: "A stream consults its locale when it is made, and for each number. Use std::from_chars and std::to_chars, or keep one stream and reset it with str().",
		}},
		{"Formatting text", namesOf(
			"printf fprintf sprintf snprintf vsnprintf vfprintf vfprintf_internal vsnprintf_internal std::num_put::* std::ostream::_M_insert",
			"core::fmt::write alloc::fmt::format* fmt.Sprint* fmt.Fprint* fmt.Errorf",
		), remedy{
			general: "Format only what is shown, and write numbers and fixed text directly, without a format string.",
			cpp:     "Format only what is shown, and write numbers with std::to_chars.",
			rust:    "Format only what is shown, add fixed text with push_str, and write numbers with the crates itoa and ryu.",
			golang:  "Format only what is shown, and write numbers with strconv.AppendInt and its kin.",
		}},
		{"Parsing numbers", namesOf("atoi atol atof strtol* strtoul* strtod* strtof* sscanf isoc99_sscanf vfscanf_internal"), remedy{
			general: "These functions heed the locale and many forms. A plain loop over the digits is several times as fast.",
			cpp:     "These functions heed the locale and many forms. std::from_chars does not, and is faster.",
		}},
		{"Compiling regular expressions", namesOf(
			"regcomp std::__detail::_Compiler::* regexp.Compile regexp.MustCompile regex::builders::* regex::regex::string::Regex::new",
		), remedy{general: "Compile each expression once, and keep it."}},
		{"Reading the clock", namesOf("clock_gettime gettimeofday vdso_clock_gettime vdso_gettimeofday time.Now time.Since std::time::Instant::*"), remedy{
			general: "Read the clock once for many operations, or use CLOCK_MONOTONIC_COARSE where a few milliseconds do not matter.",
		}},
		{"Channel operations", channelCalls(), remedy{
			general: "Each operation takes a lock and copies the value. Send many values at once in a slice, or use a plain slice where one goroutine is at both ends.",
		}},
		{"Casts at run time", namesOf("dynamic_cast"), remedy{general: "Use a virtual function, or a tag in the base class and static_cast, in place of dynamic_cast."}},
		{"Taking a free lock", lockCalls(), remedy{
			general: "No waiting for it was seen, but each lock and unlock is a slow atomic instruction. Take the lock once around many operations.",
		}},
	}
}

func channelCalls() names {
	return namesOf("runtime.chansend* runtime.chanrecv* runtime.selectgo runtime.selectnb*")
}

func (q *inquiry) findDearCalls() {
	calling := q.unclaimed().where(func(h *hit) bool { return h.site != nil && h.callee != nil })
	for _, dear := range dearCalls() {
		if all := q.through(calling, dear.functions).where(func(h *hit) bool { return !h.claimed }); q.isMaterial(all.cost()) {
			evidence := fmt.Sprintf("The time is under %s.", spentIn(all, q.calleeName)) + q.describeMiddleman(dearestLine(all), dear.functions) + spread(all)
			q.report(all, verdict{kind: HotCode, title: dear.title, evidence: evidence, advice: dear.advice})
		}
	}
}

// describeMiddleman tells if it is a library, and not the user's line, that makes most of some calls. It starts with a space.
func (q *inquiry) describeMiddleman(all hits, called names) string {
	callers := groupBy(all, func(h *hit) (caller *function) {
		passed := false
		for _, f := range q.stacks.outward(h) {
			switch {
			case f == h.site:
				return caller
			case called.has(f.plain):
				passed, caller = true, nil
			case passed && caller == nil && f.standing == ofProgram:
				caller = f.function
			}
		}
		return nil
	})
	var indirect hits
	for _, g := range callers {
		indirect = append(indirect, g.hits...)
	}
	if indirect.percentOf(all) < majority {
		return ""
	}
	return fmt.Sprintf(" At the first line it is a library that does this, as in %s, so the remedy is for that code.", ShortName(callers[0].key.Frame))
}
