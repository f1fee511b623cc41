package explain

import (
	"cmp"
	"fmt"
)

// Allocation is time in the allocator and the garbage collector.
const Allocation Kind = "allocation"

func allocationKind() kind {
	library := append(allocatorEntries(), collector()...)
	library = append(library, growth()...)
	library = append(library, namesOf(
		// What glibc's allocator consists of, for samples with no stack.
		"int_malloc int_free* int_realloc int_memalign malloc_consolidate unlink_chunk sysmalloc tcache_* malloc2 strdup strndup",
		// Not all of std::allocator: its construct and destroy are the element's own work.
		"std::allocator::allocate std::allocator::deallocate std::allocator_traits::allocate std::allocator_traits::deallocate",
		"std::__new_allocator::allocate std::__new_allocator::deallocate gnu_cxx::new_allocator::allocate gnu_cxx::new_allocator::deallocate",
		"std::__libcpp_allocate std::__libcpp_deallocate",
		"alloc::alloc::* alloc::raw_vec::RawVecInner::try_allocate_in alloc::raw_vec::RawVecInner::deallocate rust_alloc* rust_dealloc rust_realloc",
		"rdl_alloc* rdl_dealloc rdl_realloc rustc::__rust_alloc* rustc::__rust_dealloc rustc::__rust_realloc rustc::__rdl_* rustc::__rust_no_alloc_shim*",
		"runtime.mallocgc* runtime.newobject runtime.newarray runtime.makeslice* runtime.makemap* runtime.makechan runtime.convT*",
		"runtime.rawstring* runtime.rawbyteslice runtime.(*mheap).* runtime.(*mcache).* runtime.(*mcentral).*",
	)...)
	return kind{name: Allocation, library: library, needsTime: true, find: findAllocation}
}

// allocatorEntries are an allocator's even where its sources are among the user's.
func allocatorEntries() names {
	return namesOf(
		"malloc calloc realloc reallocarray free cfree free_sized memalign posix_memalign aligned_alloc valloc operator_new* operator_delete*",
		"je_* rjem_* mallocx rallocx sdallocx dallocx tc_malloc tc_calloc tc_realloc tc_free* tc_new* tc_delete* tcmalloc::*",
		"mi_malloc* mi_zalloc* mi_calloc* mi_realloc* mi_free* mi_new* mi_heap_* mi_page_* mi_segment_*",
	)
}

func collector() names {
	return namesOf(
		"runtime.gcBgMarkWorker* runtime.gcDrain* runtime.gcAssistAlloc* runtime.gcStart* runtime.gcMark* runtime.markroot* runtime.scanobject runtime.scanObject*",
		"runtime.scanSpan runtime.bgsweep runtime.bgscavenge runtime.sweepone runtime.gcWriteBarrier* gcWriteBarrier runtime.wbBufFlush* runtime.wbMove runtime.wbZero",
		"runtime.bulkBarrierPreWrite* runtime.GC",
	)
}

// growth is where a container moves to a larger block.
func growth() names {
	return namesOf(
		"realloc reallocarray std::vector::_M_realloc_* std::vector::__push_back_slow_path std::vector::__emplace_back_slow_path",
		"std::_Hashtable::_M_rehash* alloc::raw_vec::RawVec::grow_* alloc::raw_vec::RawVecInner::grow_* alloc::raw_vec::RawVecInner::finish_grow",
		"alloc::raw_vec::finish_grow alloc::raw_vec::RawVecInner::reserve::do_reserve_and_handle hashbrown::raw::RawTable::reserve_rehash",
		"runtime.growslice* runtime.hashGrow runtime.growWork* internal/runtime/maps.(*table).rehash internal/runtime/maps.(*Map).growTo*",
	)
}

// freeing is the part of the allocator that gives memory back.
func freeing() names {
	return namesOf(
		"free cfree free_sized operator_delete* int_free* je_free je_sdallocx rjem_sdallocx sdallocx tc_free* tc_delete* mi_free* std::__new_allocator::deallocate",
		"alloc::alloc::dealloc* alloc::alloc::Global::deallocate alloc::raw_vec::RawVecInner::deallocate rust_dealloc rdl_dealloc rustc::__rust_dealloc rustc::__rdl_dealloc",
	)
}

func findAllocation(q *inquiry) {
	all := q.unclaimedIn(Allocation)
	if !q.isMaterial(all.cost()) {
		return
	}
	const collecting, growing, releasing = "collecting garbage", "growing containers", "freeing"
	jobs := map[*hit]string{}
	for _, job := range [...]struct {
		name      string
		functions names
	}{{releasing, freeing()}, {growing, append(growth(), "std::basic_string::_M_mutate")}, {collecting, collector()}} {
		for _, h := range q.through(all, job.functions) {
			jobs[h] = job.name
		}
	}
	v := verdict{kind: Allocation, title: "Allocation", advice: reuseRemedy(), focus: "alloc|free|operator (new|delete)|growslice"}
	v.evidence = fmt.Sprintf("The time goes to %s.", spentIn(all, func(h *hit) string { return cmp.Or(jobs[h], "allocating") }))
	// Freeing follows from allocating, and it is the line that allocates that the user can change.
	const enoughToShow = 15 // per cent of the finding
	v.culprits = all.where(func(h *hit) bool { return h.site != nil && jobs[h] != releasing })
	if v.culprits.percentOf(all) < enoughToShow {
		v.culprits = all
	}
	first := dearestLine(v.culprits)
	var special remedy
	switch {
	case first.where(func(h *hit) bool { return jobs[h] == growing }).percentOf(first) >= majority:
		v.evidence += " At the first line, a container outgrows its block again and again."
		special = reserveRemedy()
	case q.joinsStrings(first):
		v.evidence += " At the first line, joining strings makes a new one each time."
		special = appendRemedy()
	case first.where(func(h *hit) bool { return h.leaf.Module.InKernel }).percentOf(first) >= majority:
		v.evidence += " At the first line, most of it is the kernel's: the memory is new to the process."
		special = remedy{general: "Keep the memory and use it again, or ask for less: what is new to the process must be mapped and cleared first."}
	}
	if special.general != "" {
		language := languageOf(first)
		v.advice = remedy{general: special.in(language)}
		if isSpread(v.culprits) {
			v.advice.general += " For the other lines: " + reuseRemedy().in(language)
		}
	}
	v.evidence += spread(v.culprits)
	// A line that allocates is also the first to touch the new memory.
	q.report(append(all, q.restOfLines(all, func(h *hit) bool { return h.isIn(PageFaults) })...), v)
}

func reuseRemedy() remedy {
	return remedy{
		general: "Allocate less often: use one buffer again in place of a new one each time, keep small objects on the stack, or take many from one block.",
		cpp:     "Allocate less often: declare containers and strings outside the loop and clear() them, pass const references or string_view in place of copies, and hold objects by value.",
		rust:    "Allocate less often: borrow (&str, &[T]) in place of clone() and to_string(), and keep one Vec or String outside the loop and clear() it.",
		golang:  "Allocate less often: reuse the object or slice (s = s[:0], sync.Pool), or keep it from escaping; `go build -gcflags=-m` says why it does. A higher GOGC trades memory for less collection.",
	}
}

func reserveRemedy() remedy {
	return remedy{
		general: "Allocate the final size at once, or double the size at each step, and keep the block for the next round.",
		cpp:     "Call reserve() with the final size, or declare the container outside the loop and clear() it, which keeps its capacity.",
		rust:    "Make it with_capacity(), or keep it outside the loop and clear() it, which keeps its capacity.",
		golang:  "Give make the final capacity, or use the slice again with s = s[:0], or the map with clear(m).",
	}
}
