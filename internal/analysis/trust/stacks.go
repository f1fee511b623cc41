package trust

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/hotlens/hotlens/internal/base/addr"
	"github.com/hotlens/hotlens/internal/binary/module"
	"github.com/hotlens/hotlens/internal/binary/unwind"
	"github.com/hotlens/hotlens/internal/profile"
)

// marked is the cost whose stacks have one kind of mark.
type marked struct {
	end unwind.End
	// culprit is the module of the frame inside the mark, for unwind.NoFramePointer.
	culprit profile.ModuleID
	cost    profile.Cost
}

// addUpMarks counts each sample for the outermost mark of its stack, if it has any.
func (a *assessor) addUpMarks() {
	ends := make([]unwind.End, len(a.Locations))
	for id, location := range a.Locations {
		if location.Module == module.StackEnds && location.Offset < unwindEnds {
			ends[id] = unwind.End(location.Offset)
		}
	}
	// Marks are mostly the first locations, so that the rest need not be looked up.
	for len(ends) > 0 && !ends[len(ends)-1].IsMark() {
		ends = ends[:len(ends)-1]
	}
	if len(ends) == 0 {
		return
	}
	marks := make([]marked, unwind.NumEnds) // by end; then one for each culprit
	for end := range marks {
		marks[end].end = unwind.End(end)
	}
	ofCulprit := map[profile.ModuleID]uint16{}
	markOf := make([]uint16, len(a.Stacks))
	for id, stack := range a.Stacks {
		if id == int(profile.NoStack) {
			continue
		}
		mark := markOf[stack.Parent]
		switch unwind.End(min(mark, math.MaxUint8)) {
		case unwind.Complete:
			if int(stack.Location) < len(ends) {
				mark = uint16(ends[stack.Location])
			}
		case unwind.NoFramePointer:
			culprit := a.Locations[stack.Location].Module
			if ofCulprit[culprit] == 0 && len(marks) < math.MaxUint16 {
				ofCulprit[culprit] = uint16(len(marks))
				marks = append(marks, marked{end: unwind.NoFramePointer, culprit: culprit})
			}
			mark = cmp.Or(ofCulprit[culprit], math.MaxUint16-1) // beyond so many binaries, the last stands for the rest
		}
		markOf[id] = mark
	}
	a.EachSample([]profile.EventID{a.event}, func(i int, cost profile.Cost) { marks[markOf[a.Samples.Stack[i]]].cost.Add(cost) })
	a.marks = marks
}

// unwindEnds bounds the offsets in module.StackEnds that are marks.
const unwindEnds = addr.Offset(unwind.NumEnds)

// endingIn returns the cost whose stacks have a mark other than unwind.NoFramePointer.
func (a *assessor) endingIn(ends ...unwind.End) (cost profile.Cost) {
	for _, end := range ends {
		if a.marks != nil {
			cost.Add(a.marks[end].cost)
		}
	}
	return cost
}

// The remedies that several marks share.
const (
	buildWithFramePointers = "build with -fno-omit-frame-pointer"
	recordFramePointers    = buildWithFramePointers + " and record with --call-graph fp"
)

// maxStackCopy is the most that fits in a sample.
const maxStackCopy = 65528

func (a *assessor) checkStacks() {
	if a.marks == nil {
		return
	}
	a.checkStackCopies()
	a.checkFramePointers()
	a.checkGoStacks()
	a.add(CutStacks, nil, a.endingIn(unwind.BranchRecordsEnd),
		"the CPU records only the last 8 to 32 open calls, and loses track of them at a longjmp, an exception or a switch of stacks",
		"record with --call-graph dwarf", a.rerecord("--call-graph", "dwarf"))
	a.add(LateStacks, nil, a.endingIn(unwind.Skid, unwind.SkidGap),
		"its precise address does not fit its stack, which the kernel took later, and other stacks may be wrong unnoticed",
		"record without the modifiers :p and :P", parseRecordCommand(&a.Header).withoutPrecision())
}

func (a *assessor) checkStackCopies() {
	copied := a.Events[a.event].StackCopy
	byFramePointers := a.rerecord("--call-graph", "fp")
	larger := fmt.Sprintf("dwarf,%d", min(4*uint64(copied), maxStackCopy))
	remedy, command := "record with --call-graph "+larger, a.rerecord("--call-graph", larger)
	// The kernel trims a copy to what the rest of the sample leaves room for, so a little more would not help.
	if copied >= maxStackCopy-1024 {
		remedy, command = "since no more can be copied, "+recordFramePointers, byFramePointers
	}
	a.add(CutStacks, nil, a.endingIn(unwind.Cut), fmt.Sprintf("its stacks go beyond what was copied of them, at most %d bytes", copied), remedy, command)
	a.addMissingFile(BrokenStacks, nil, a.endingIn(unwind.MissingBinary), "its stacks pass through a binary that was not found",
		"`hotlens info` lists the binaries; name their folder with --search-path")
	a.checkUnwindInfo(a.endingIn(unwind.NoUnwindInfo))
	a.add(BrokenStacks, nil, a.endingIn(unwind.BadFrame), "the unwind tables of its stacks lead to no code",
		"look for hand-written assembly or stack switching just below "+unwind.BadFrame.Name()+", or use frame pointers", byFramePointers)
	a.add(BrokenStacks, nil, a.endingIn(unwind.NoVectorLength), "its stacks have a frame of SVE vectors, whose length only a hardware event records",
		"record cycles with hotlens or perf 5.19 or later, or "+recordFramePointers, byFramePointers)
	a.add(SwitchedStacks, nil, a.endingIn(unwind.OtherStack), "a signal handler ran on a stack of its own (sigaltstack), and only that one was copied",
		recordFramePointers, byFramePointers)
	if a.Events[a.event].Stacks == profile.StackCopies {
		a.add(BrokenStacks, nil, a.endingIn(unwind.Unreadable),
			"the copy of its stack ends at a page that was not in memory, such as one in a large array that is not yet used",
			recordFramePointers, byFramePointers)
	}
}

func (a *assessor) checkFramePointers() {
	const unwound = "record with --call-graph dwarf"
	byCopies := a.rerecord("--call-graph", "dwarf")
	event := &a.Events[a.event]
	// They were met in the order of the stacks, which differs from run to run.
	byModule := func(x, y marked) int { return cmp.Compare(x.culprit, y.culprit) }
	for _, mark := range slices.SortedFunc(slices.Values(a.marks[unwind.NumEnds:]), byModule) {
		m := a.Modules.At(mark.culprit)
		remedy, command := unwound+", or "+buildWithFramePointers+" (Rust: -C force-frame-pointers=yes)", byCopies
		if m.Kind == module.JIT || m.Kind == module.JITDump {
			remedy, command = "have its runtime keep them (Java: -XX:+PreserveFramePointer), and record again", a.rerecord("", "")
		} else if event.Stacks == profile.StackCopies {
			remedy, command = buildWithFramePointers+", and record again", a.rerecord("", "")
		}
		a.add(MissingFramePointers, m, mark.cost, m.Name+" has code that keeps no frame pointer", remedy, command)
	}

	cause, remedy, command := "frame pointers skip the callers of a leaf with no frame, and of code that is built without them, and the code does not show who those were", unwound, byCopies
	if event.Stacks == profile.StackCopies {
		cause = "the kernel's walk, which supplies the frames beyond a stack copy, passed over them"
		remedy, command = "a larger copy or kernel.perf_event_max_stack may reach them", a.rerecord("--call-graph", fmt.Sprintf("dwarf,%d", maxStackCopy))
	}
	a.add(UnknownCallers, nil, a.endingIn(unwind.Gap), cause, remedy, command)

	deepest := fmt.Sprintf("dwarf,%d", maxStackCopy)
	cause = "the kernel follows only so many frame pointers, 127 unless it is told otherwise"
	if event.MaxStack != 0 {
		cause = fmt.Sprintf("the kernel followed at most %d frame pointers", event.MaxStack)
	}
	remedy, command = "run `sudo sysctl kernel.perf_event_max_stack=1024` and record again", a.rerecord("", "")
	if event.StackCopy < maxStackCopy {
		remedy, command = remedy+", or record with --call-graph "+deepest, a.rerecord("--call-graph", deepest)
	}
	a.add(CutStacks, nil, a.endingIn(unwind.TooDeep), cause, remedy, command)

	if event.Stacks != profile.StackCopies {
		a.add(BrokenStacks, nil, a.endingIn(unwind.Unreadable), "the kernel could not read the next frame record of its stacks", unwound, byCopies)
	}
}

func (a *assessor) checkGoStacks() {
	const framesInC = "build any C code with CGO_CFLAGS='-O2 -g -fno-omit-frame-pointer'"
	remedy, command := framesInC+", and record again", a.rerecord("", "")
	if parseRecordCommand(&a.Header).program != "hotlens" {
		remedy = "record with -g or with `hotlens record`, which follow frame pointers to the goroutine; " + framesInC
		command = a.rerecord("--call-graph", "fp")
	}
	a.add(SwitchedStacks, nil, a.endingIn(unwind.GoSystemStack), "Go's runtime or cgo ran on the system stack, and only that one was copied", remedy, command)
	a.add(SchedulerStacks, nil, a.endingIn(unwind.GoScheduler), "Go's runtime was scheduling goroutines or growing their stacks, and keeps no link to the one that called it",
		"no recording has those callers, but Go's execution tracer shows where goroutines stop", "")
}
