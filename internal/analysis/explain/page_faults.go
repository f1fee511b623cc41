package explain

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
	v := verdict{kind: PageFaults, title: "Page faults", focus: "page_fault|mem_abort"}
	first := representative(faults)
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
	case mostly("kernel:do_wp_page kernel:wp_page_copy") && len(q.through(q.hits, namesOf("kernel:dup_mm* kernel:copy_page_range"))) > 0:
		v.evidence = "The program forks, and the kernel then copies each page that is written."
		v.advice = remedy{general: "Start programs with posix_spawn or vfork in place of fork, or fork before the memory is filled."}
	case mostly("kernel:do_wp_page kernel:wp_page_copy"):
		v.evidence = "The kernel copies each shared page that is written. New memory that is read before it is written faults twice in this way."
		v.advice = remedy{general: "Keep the memory and use it again, or write to new memory before reading it."}
	case q.joinsStrings(first):
		v.evidence = "Joining strings makes a new one each time, in memory that the kernel must find, clear and map."
		v.advice = appendRemedy()
	default:
		v.evidence = "The kernel finds, clears and maps each page of new memory as it is first touched."
		v.advice = remedy{general: "Touch less memory, or ask for huge pages with madvise(MADV_HUGEPAGE), of which one does for 512. If the memory is freed and got again, keep it."}
		if q.givesMemoryBack(faults) {
			v.evidence += " The program also gives memory back, so it may pay for the same pages again and again."
			v.advice = remedy{
				general: "Keep the memory and use it again, in place of freeing it and getting more.",
				cpp:     "Keep the container or buffer and use it again, in place of making a new one.",
				rust:    "Keep the Vec or buffer and use it again, in place of making a new one.",
				golang:  "Keep the slice and use it again, in place of making a new one. A higher GOGC keeps the runtime from giving pages back.",
			}
		}
	}
	v.evidence += spread(faults)
	// Entering the kernel, and the cold cache after it, are charged to the instruction that faulted.
	returns := q.restOfLines(faults, func(h *hit) bool { return h.library == nil && h.callee == nil || h.isIn(Copying) })
	q.report(append(faults, returns...), v)
}

// givesMemoryBack reports whether the time in unmapping shows that much of what faults map does not stay.
func (q *inquiry) givesMemoryBack(faults hits) bool {
	// Unmapping a page takes about a fifth of the time that its fault took.
	const leastPercent = 4
	var releases names
	for _, call := range [...]string{"munmap", "madvise", "brk"} {
		releases = append(releases, "kernel:x64_sys_"+call, "kernel:arm64_sys_"+call, "kernel:se_sys_"+call, "kernel:do_sys_"+call)
	}
	return q.through(q.hits, releases).percentOf(faults) >= leastPercent
}
