package explain

// Kind names a class of cause. The values are those of the JSON.
type Kind string

// kind is all that is known of one class of cause. Each has a file of its own.
type kind struct {
	name Kind
	// library lists the functions of libraries and of the kernel whose time is of this kind,
	// with all that they call. Where several are on a stack, the outermost decides, but see hit.outranks.
	library names
	// needsTime says that its reasoning holds only if the event measures time on a CPU.
	needsTime bool
	// find reports its findings with inquiry.report.
	find func(*inquiry)
}

// allKinds lists the kinds in the order in which they may claim samples: the most specific first.
func allKinds() []kind {
	return []kind{
		unoptimizedKind(),
		waitingKind(),
		serialKind(),
		exceptionsKind(),
		teardownKind(),
		allocationKind(),
		falseSharingKind(),
		contentionKind(),
		pageFaultsKind(),
		systemCallsKind(),
		copyingKind(),
		branchMissesKind(),
		divisionKind(),
		pointerChaseKind(),
		stridedAccessKind(),
		dependencyChainKind(),
		scalarLoopKind(),
		hotCodeKind(),
	}
}
