package explain

import (
	"fmt"
	"strings"

	"github.com/hotlens/hotlens/internal/base/symname"
	"github.com/hotlens/hotlens/internal/profile"
	"github.com/hotlens/hotlens/internal/query"
)

// Teardown is time in the destructors of static and thread-local objects, which no line calls.
const Teardown Kind = "teardown"

func teardownKind() kind { return kind{name: Teardown, needsTime: true, find: findTeardown} }

// runsDestructors goes by the linked name, since the plain one does not tell exit from _exit, which runs none.
func runsDestructors(f *query.Frame) bool {
	name, _, _ := strings.Cut(strings.TrimPrefix(f.Linked, "__GI_"), "@")
	return !f.Module.InKernel && (name == "exit" || name == "__run_exit_handlers" || name == "__cxa_finalize" || name == "__call_tls_dtors")
}

// isDestructor includes those that compilers write for a static array, and Rust's.
func isDestructor(f *function) bool {
	return strings.Contains(f.plain, "::~") || names{"tcf_*", "cxx_global_array_dtor*", "core::ptr::drop_in_place*"}.has(f.plain)
}

// destruction is the outermost destructor of a stack, and the function of the C library that ran it.
type destruction struct{ destructor, runner *function }

// destructionOf returns the zero value unless the samples only take objects apart. What else a destructor
// of the user's calls, such as the writing of a file, is work that has its own cause and cannot be skipped.
func (q *inquiry) destructionOf(h *hit) (d destruction) {
	if h.library != nil && !h.isIn(Allocation) || h.site != nil && h.site.standing == ofUser && !isDestructor(h.site.function) {
		return destruction{}
	}
	for _, f := range q.stacks.outward(h) {
		switch {
		case f.isRoot && d.destructor != nil && runsDestructors(f.Frame):
			return destruction{d.destructor, f.function}
		// A destructor that ends in a jump leaves only the container's own function on the stack.
		case isDestructor(f.function), strings.HasPrefix(f.plain, "std::") && (d.destructor == nil || !isDestructor(d.destructor)):
			d.destructor = f.function
		}
	}
	return destruction{}
}

func findTeardown(q *inquiry) {
	destructions := map[*hit]destruction{}
	atEnd := q.StacksThrough(func(location profile.Location, p query.Place) bool {
		return location.IsReturn && runsDestructors(q.AppendSymbols(nil, p)[0]) // which reads no debug information
	})
	all := q.hits.where(func(h *hit) bool {
		if h.claimed || !atEnd[h.stack] {
			return false
		}
		destructions[h] = q.destructionOf(h)
		return destructions[h].runner != nil
	})
	if !q.isMaterial(all.cost()) {
		return
	}
	runner := groupBy(all, func(h *hit) *function { return destructions[h].runner })[0].key
	v := verdict{kind: Teardown, title: "Destroying objects at exit", command: reportUnder(runner.Frame)}
	when := "As the program ends, it destroys its global and static objects."
	v.advice.general = "If the destructors only free memory, skip them, since the kernel takes it all back at once: " +
		"write `static auto &x = *new T;`, or flush the output and end with std::quick_exit."
	if runner.plain == "call_tls_dtors" {
		v.title, when = "Destroying thread-local objects", "As a thread ends, it destroys its thread-local objects."
		v.advice.general = "Keep threads in a pool, so that fewer end, or keep the data in a few large blocks, which are quick to free."
	}
	v.evidence = fmt.Sprintf("%s The time goes to those of type %s.", when, spentIn(all, func(h *hit) string { return typeOf(destructions[h].destructor) }))
	for _, h := range all {
		if h.site != nil && h.site.standing != ofUser {
			h.site, h.hasWay = nil, false // no line of a library's destructor is the one to change
		}
	}
	q.report(all, v)
}

// typeOf names what a destructor destroys. The template arguments stay, since they tell the user's containers apart.
func typeOf(destructor *function) string {
	name := symname.Demangle(destructor.Linked)
	if class, _, isMember := strings.Cut(name, "::~"); isMember {
		name = class
	} else if dropped, isRust := strings.CutPrefix(name, "core::ptr::drop_in_place"); isRust && dropped != "" {
		name = strings.TrimSuffix(strings.TrimLeft(dropped, ":<"), ">")
	} else {
		return "unknown, in " + ShortName(destructor.Frame)
	}
	return query.ShortTypeName(strings.ReplaceAll(name, "__cxx11::", ""))
}
