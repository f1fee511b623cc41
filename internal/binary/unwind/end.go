package unwind

// End says why a stack ends. Each but Complete is shown as a frame of its own, a mark.
type End uint8

// The ways in which a stack ends. Bundles hold these numbers, so new ones go last.
const (
	Complete      End = iota // at the outermost frame
	Cut                      // the caller is beyond the copy of the stack
	MissingBinary            // in code whose binary was not found
	NoUnwindInfo             // in code with neither call frame information nor a frame pointer
	BadFrame                 // the rules led nowhere: no progress, no code, or too deep

	NoFramePointer   // a chain of frame pointers met code that keeps none
	TooDeep          // the chain has as many entries as the kernel takes
	BranchRecordsEnd // the CPU's record of open calls holds no more
	OtherStack       // a signal handler ran on a stack of its own, and only that was copied
	GoSystemStack    // Go's runtime or cgo ran on the system stack, and only that was copied
	GoScheduler      // Go's runtime has dropped the link to the goroutine that called it
	Skid             // a precise address does not fit the stack, which was taken later
	Unreadable       // the kernel met a page of the stack that was not in memory
	NoVectorLength   // a frame holds SVE vectors, and their length was not recorded

	// Gap and SkidGap are no ends. They stand inside a stack, for callers that are missing there.
	Gap     // the chain of frame pointers passed over them
	SkidGap // they returned between a precise address and the interrupt

	// NumEnds is the length of an array that is indexed by End.
	NumEnds

	// Two results of a single step that never leave the package.
	stepped
	lacksRegister
)

// IsMark reports whether e stands for a frame.
func (e End) IsMark() bool { return e > Complete && e < NumEnds }

// Name returns the name of the mark's frame.
func (e End) Name() string {
	switch e {
	case Cut:
		return "[cut stack]"
	case Gap:
		return "[unknown callers]"
	case SkidGap:
		return "[unknown callers: precise address]"
	}
	return "[cut stack: " + e.String() + "]"
}

func (e End) String() string {
	if e >= NumEnds {
		return "unknown"
	}
	return [NumEnds]string{
		Complete:         "complete",
		Cut:              "cut",
		MissingBinary:    "missing binary",
		NoUnwindInfo:     "no unwind info",
		BadFrame:         "bad frame",
		NoFramePointer:   "no frame pointer",
		TooDeep:          "too deep",
		BranchRecordsEnd: "branch records",
		OtherStack:       "signal stack",
		GoSystemStack:    "Go system stack",
		GoScheduler:      "Go scheduler",
		Skid:             "precise address",
		Unreadable:       "unreadable",
		NoVectorLength:   "SVE frame",
		Gap:              "gap",
		SkidGap:          "gap after a precise address",
	}[e]
}
