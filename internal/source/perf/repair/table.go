package repair

import (
	"slices"

	"github.com/hotlens/hotlens/internal/base/memory"
	"github.com/hotlens/hotlens/internal/binary/module"
	"github.com/hotlens/hotlens/internal/binary/unwind"
	"github.com/hotlens/hotlens/internal/profile"
)

// moves says which ids the stacks of a table have after their repair.
type moves struct {
	// states has, for each stack, the id of its raw root, NoStack if it is not raw, or isMoved and an index into moved.
	states []profile.StackID
	moved  []move
}

const isMoved = 1 << 31

type move struct{ to, root profile.StackID }

func (m *moves) of(id profile.StackID) move {
	state := m.states[id]
	if state&isMoved != 0 {
		return m.moved[state&^isMoved]
	}
	return move{id, state}
}

func (m *moves) set(id profile.StackID, to move) {
	m.states[id] = isMoved | profile.StackID(len(m.moved))
	m.moved = append(m.moved, to)
}

// Reserve puts the stacks of the marks in tables that are still empty. A stack that
// gets one of them as its parent can then stay where it is, and so can all of its children.
func Reserve(locations *profile.LocationTable, stacks *profile.StackTable) {
	for end := unwind.Cut; end.IsMark(); end++ {
		stacks.Intern(profile.Stack{Location: locations.Intern(Mark(end))})
	}
}

// Table repairs all raw stacks of a table, and reports whether there were any. It changes the ids
// in some lists to those of the repaired stacks. Nothing may be interned in stacks afterwards.
//
// The table is a tree in which a parent comes before its children, so one pass from the
// front meets each distinct stack once. A stack is changed where it stands, unless it
// gets a parent that is new; then it is added again at the end, and its old entry is unused.
func (r *Repairer) Table(locations *profile.LocationTable, stacks *profile.StackTable, lists [][]profile.StackID) bool {
	t := tableRepair{Repairer: r, locations: locations, stacks: stacks.Stacks}
	if !t.classify() {
		return false
	}
	states, releaseStates := memory.Scratch[profile.StackID](len(t.stacks))
	defer releaseStates()
	moved, releaseMoved := memory.Scratch[move](len(t.stacks))
	defer releaseMoved()
	states = slices.Grow(states, len(t.stacks))[:len(t.stacks)]
	t.moves = moves{states, moved}
	t.interned = map[profile.LocationID]map[pair]internedJoint{}
	classes := t.classes
	for id, stack := range t.stacks {
		// Nearly all stacks add a function that has a frame record to a stack that stays as it is.
		if state := states[stack.Parent]; classes[stack.Location] == isSound && state&isMoved == 0 {
			states[id] = state
		} else if id != int(profile.NoStack) {
			t.repair(profile.StackID(id), stack)
		}
	}
	stacks.Stacks = t.stacks
	for _, ids := range lists {
		for i, id := range ids {
			ids[i] = t.of(id).to
		}
	}
	return true
}

// class is what the pass needs to know of a location, in one byte so that all fit in the cache.
type class uint8

const (
	isSound    class = iota // code whose joint with any mapped caller needs no repair
	isDoubtful              // other code
	isUnmapped
	isRoot
	isPrecise
)

type tableRepair struct {
	*Repairer
	moves
	locations *profile.LocationTable
	classes   []class // of the locations that were there at the start
	// alike has, for each location, the first that has the same joint with any caller.
	alike    []profile.LocationID
	stacks   []profile.Stack
	interned map[profile.LocationID]map[pair]internedJoint // by root
}

// pair is a callee and its caller.
type pair struct{ callee, caller profile.LocationID }

type internedJoint struct {
	dropped  int32
	inserted [maxInserted]profile.LocationID
	count    uint8
}

// classify reports whether there is any root.
func (t *tableRepair) classify() bool {
	t.classes = make([]class, len(t.locations.Locations))
	var hasRoot, hasChains bool
	for id, location := range t.locations.Locations {
		switch root, ok := rootAt(location); {
		case ok:
			t.classes[id] = isRoot
			hasRoot = true
			hasChains = hasChains || !root.IsBranchRecords
		case location == Precise():
			t.classes[id] = isPrecise
		case location.Module == module.UnknownUser:
			t.classes[id] = isUnmapped
		}
	}
	if hasRoot {
		t.findDoubtful(hasChains)
	}
	return hasRoot
}

// findDoubtful finds the code that may have no frame record, and fills in alike.
func (t *tableRepair) findDoubtful(hasChains bool) {
	// Of an instruction that was interrupted, a joint asks no more than this.
	type leaf struct {
		function function
		linkage  unwind.Linkage
	}
	first := map[leaf]profile.LocationID{}
	t.alike = make([]profile.LocationID, len(t.classes))
	for i, location := range t.locations.Locations {
		id := profile.LocationID(i)
		t.alike[id] = id
		if !hasChains || t.classes[id] != isSound {
			continue
		}
		linkage := t.Linkage(location)
		if linkage == unwind.Linked || linkage == unwind.Opaque {
			continue
		}
		t.classes[id] = isDoubtful
		if key := (leaf{t.functionAt(location), linkage}); !location.IsReturn && key.function.isKnown() {
			if _, known := first[key]; !known {
				first[key] = id
			}
			t.alike[id] = first[key]
		}
	}
}

// repair handles a stack that is not plainly sound. It also counts a stack as moved,
// to where it is, if its children are not plainly sound either.
func (t *tableRepair) repair(id profile.StackID, stack profile.Stack) {
	class, parent := t.classes[stack.Location], t.of(stack.Parent)
	switch {
	case class == isRoot:
		t.set(id, move{profile.NoStack, id})
		return
	case parent.root == profile.NoStack:
		return
	case class == isPrecise:
		t.set(id, parent)
		return
	}
	rootID := t.stacks[parent.root].Location
	root, _ := rootAt(t.locations.Locations[rootID])
	callers, caller := parent.to, t.stacks[stack.Parent].Location
	switch callerClass := t.classes[caller]; {
	case callerClass == isPrecise:
		callers = t.apply(callers, t.intern(t.joinPrecise(t.locations.Locations[stack.Location], t.innermost(callers))))
	case class != isSound || callerClass > isDoubtful || root.IsBranchRecords:
		callers = t.apply(callers, t.jointOf(pair{t.alike[stack.Location], caller}, rootID))
	}
	switch {
	case callers > id:
		t.set(id, move{profile.StackID(len(t.stacks)), parent.root})
		t.stacks = append(t.stacks, profile.Stack{Parent: callers, Location: stack.Location})
		return
	case class == isUnmapped || root.IsBranchRecords:
		t.set(id, move{id, parent.root})
	default:
		t.states[id] = parent.root
	}
	t.stacks[id].Parent = callers
}

func (t *tableRepair) jointOf(p pair, rootID profile.LocationID) internedJoint {
	joints := t.interned[rootID]
	if joints == nil {
		joints = map[pair]internedJoint{}
		t.interned[rootID] = joints
	}
	j, known := joints[p]
	if !known {
		root, _ := rootAt(t.locations.Locations[rootID])
		j = t.intern(t.join(t.locations.Locations[p.callee], t.locations.Locations[p.caller], root))
		joints[p] = j
	}
	return j
}

func (t *tableRepair) intern(j joint) internedJoint {
	interned := internedJoint{dropped: int32(j.dropped), count: uint8(len(j.inserted))}
	for i, location := range j.inserted {
		interned.inserted[i] = t.locations.Intern(location)
	}
	return interned
}

// innermost returns the frames of a stack that a precise address may have to be fitted to.
func (t *tableRepair) innermost(id profile.StackID) []profile.Location {
	t.later = t.later[:0]
	for ; id != profile.NoStack && len(t.later) < maxSkidFrames; id = t.stacks[id].Parent {
		t.later = append(t.later, t.locations.Locations[t.stacks[id].Location])
	}
	return t.later
}

// apply returns a stack of callers as a joint changes it.
func (t *tableRepair) apply(callers profile.StackID, j internedJoint) profile.StackID {
	if j.dropped == allFrames {
		callers = profile.NoStack
	}
	for i := int32(0); i < j.dropped && callers != profile.NoStack; i++ {
		callers = t.stacks[callers].Parent
	}
	for _, location := range j.inserted[:j.count] {
		callers = t.add(profile.Stack{Parent: callers, Location: location})
	}
	return callers
}

// add returns the stack of an inferred frame or a mark. To look for an equal one would cost more than it saves.
func (t *tableRepair) add(stack profile.Stack) profile.StackID {
	if stack.Parent == profile.NoStack {
		reserved := t.stacks[1:min(len(t.stacks), int(unwind.NumEnds))]
		if i := slices.Index(reserved, stack); i >= 0 {
			return profile.StackID(1 + i)
		}
	}
	t.stacks = append(t.stacks, stack)
	return profile.StackID(len(t.stacks) - 1)
}
