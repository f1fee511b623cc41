package explain

import "fmt"

// PageFaults is the kernel's time in mapping pages that a line touches.
const PageFaults Kind = "page_faults"

func pageFaultsKind() kind {
	return kind{name: PageFaults, needsTime: true, find: findPageFaults, library: namesOf(
		"kernel:asm_exc_page_fault kernel:exc_page_fault kernel:page_fault kernel:async_page_fault kernel:do_user_addr_fault kernel:do_page_fault",
		"kernel:el0_da kernel:el0_ia kernel:do_mem_abort kernel:handle_mm_fault",
	)}
}

func findPageFaults(q *inquiry) {
	faults := q.unclaimedIn(PageFaults)
	if !q.isMaterial(faults.cost()) {
		return
	}
	v := verdict{kind: PageFaults, title: "Page faults"}
	first := dearestLine(faults)
	mostly := func(functions string) bool {
		const enough = 25 // per cent; entering and leaving the kernel has most of the rest, and shows no reason
		return q.through(first, namesOf(functions)).percentOf(first) >= enough
	}
	switch {
	case mostly("kernel:do_swap_page"):
		v.evidence = "The kernel brings back pages that it had swapped out."
		v.advice = remedy{general: "Use less memory at one time, or give the program more."}
	case mostly("kernel:filemap_map_pages kernel:filemap_fault kernel:do_read_fault kernel:do_shared_fault kernel:shmem_fault"):
		v.evidence = "The kernel maps the pages of a file as each is first touched."
		v.advice = remedy{general: "Keep the mapping in place of making it anew, map it with MAP_POPULATE, or read() the file into one buffer."}
	case mostly("kernel:do_wp_page kernel:wp_page_copy"):
		v.evidence = "The kernel copies each shared page that is written, as after a fork, or after a read of untouched memory."
		v.advice = remedy{general: "Write to new memory before reading it, and start programs with posix_spawn or vfork in place of fork."}
	default:
		v.evidence = "The kernel finds, clears and maps each page of new memory as it is first touched."
		const huge = " If it is needed only once, ask for huge pages with madvise(MADV_HUGEPAGE), or touch less."
		v.advice = remedy{
			general: "Keep the memory and use it again, in place of freeing it and getting more." + huge,
			cpp:     "Keep the container or buffer and use it again, in place of making a new one." + huge,
			rust:    "Keep the Vec or buffer and use it again, in place of making a new one." + huge,
			golang:  "Keep the slice and use it again, in place of making a new one. A higher GOGC keeps the runtime from giving pages back.",
		}
	}
	all := append(faults, q.returnsFrom(faults)...)
	v.evidence += fmt.Sprintf(" %.0f%% of this time is in its fault handler.", faults.percentOf(all)) + spread(all)
	q.report(all, v)
}

// returnsFrom gives the user's samples at the lines whose time is mostly faults. Entering the
// kernel, and the cold cache after it, are charged to the instruction that faulted.
func (q *inquiry) returnsFrom(faults hits) (returns hits) {
	faulted := map[line]uint64{}
	for _, g := range byLine(faults, func(h *hit) *frame { return h.site }) {
		faulted[g.key] = g.cost.Period
	}
	inUser := q.unclaimed().where(func(h *hit) bool { return h.library == nil && h.callee == nil || h.isIn(Copying) })
	for _, g := range byLine(inUser, func(h *hit) *frame { return h.site }) {
		if g.cost.Period <= faulted[g.key] {
			returns = append(returns, g.hits...)
		}
	}
	return returns
}
