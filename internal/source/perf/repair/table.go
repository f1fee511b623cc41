package repair

import (
	"github.com/hotlens/hotlens/internal/binary/module"
	"github.com/hotlens/hotlens/internal/binary/unwind"
	"github.com/hotlens/hotlens/internal/profile"
)

// Table repairs all raw stacks of a table, and returns the id that each stack has from
// now on. Nothing may be interned in stacks afterwards. It returns nil if none was raw.
//
// The table is a tree in which a parent comes before its children, so one pass from the
// front meets each distinct joint once. A stack is changed where it stands, unless it
// gets a parent that is new; then it is added again at the end, and its old entry is unused.
func (r *Repairer) Table(locations *profile.LocationTable, stacks *profile.StackTable) []profile.StackID {
	t := tableRepair{Repairer: r, locations: locations, stacks: stacks.Stacks, added: map[profile.Stack]profile.StackID{}}
	if !t.classify() {
		return nil
	}
	count := len(t.stacks)
	t.moved = make([]profile.StackID, count)
	rootOf := make([]profile.StackID, count) // NoStack for a stack that is not raw
	for id := profile.StackID(1); int(id) < count; id++ {
		stack := t.stacks[id]
		t.moved[id] = id
		rootOf[id] = rootOf[stack.Parent]
		switch class := t.classes[stack.Location]; {
		case class == isRoot:
			rootOf[id] = id
			t.moved[id] = profile.NoStack
		case rootOf[id] == profile.NoStack:
		case class == isPrecise:
			t.moved[id] = t.moved[stack.Parent]
		default:
			t.place(id, t.repairedParent(stack, rootOf[id]))
		}
	}
	stacks.Stacks = t.stacks
	return t.moved
}

// class is what the pass needs to know of a location, in one byte so that all fit in the cache.
type class uint8

const (
	unexamined class = iota // code, whose linkage has not been needed yet
	isSound                 // code whose joint with any mapped caller needs no repair
	isDoubtful              // other code
	isUnmapped
	isRoot
	isPrecise
)

type tableRepair struct {
	*Repairer
	locations *profile.LocationTable
	classes   []class // of the locations that were there at the start
	stacks    []profile.Stack
	moved     []profile.StackID
	added     map[profile.Stack]profile.StackID
}

// classify reports whether there is any root.
func (t *tableRepair) classify() (hasRoot bool) {
	t.classes = make([]class, len(t.locations.Locations))
	for id, location := range t.locations.Locations {
		switch _, ok := rootAt(location); {
		case ok:
			t.classes[id] = isRoot
			hasRoot = true
		case location == Precise():
			t.classes[id] = isPrecise
		case location.Module == module.UnknownUser:
			t.classes[id] = isUnmapped
		}
	}
	return hasRoot
}

func (t *tableRepair) locationOf(stack profile.StackID) profile.Location {
	return t.locations.Locations[t.stacks[stack].Location]
}

// repairedParent returns the callers that a raw stack's innermost frame is to have.
func (t *tableRepair) repairedParent(stack profile.Stack, rootID profile.StackID) profile.StackID {
	parent, callerClass := t.moved[stack.Parent], t.classes[t.stacks[stack.Parent].Location]
	root, _ := rootAt(t.locationOf(rootID))
	if callerClass <= isDoubtful && !root.IsBranchRecords && t.isSound(stack.Location) {
		return parent
	}
	callee := t.locations.Locations[stack.Location]
	var j joint
	if callerClass == isPrecise {
		t.later = t.later[:0]
		for id := parent; id != profile.NoStack && len(t.later) < maxSkidFrames; id = t.stacks[id].Parent {
			t.later = append(t.later, t.locationOf(id))
		}
		j = t.joinPrecise(callee, t.later)
	} else {
		j = t.join(callee, t.locationOf(stack.Parent), root)
	}
	if j.dropped == allFrames {
		parent = profile.NoStack
	}
	for i := 0; i < j.dropped && parent != profile.NoStack; i++ {
		parent = t.stacks[parent].Parent
	}
	for _, location := range j.inserted {
		parent = t.add(profile.Stack{Parent: parent, Location: t.locations.Intern(location)})
	}
	return parent
}

func (t *tableRepair) isSound(id profile.LocationID) bool {
	if t.classes[id] == unexamined {
		t.classes[id] = isDoubtful
		if linkage := t.pointAt(t.locations.Locations[id]).Linkage(); linkage == unwind.Linked || linkage == unwind.Opaque {
			t.classes[id] = isSound
		}
	}
	return t.classes[id] == isSound
}

// place gives a stack a parent.
func (t *tableRepair) place(id, parent profile.StackID) {
	if parent < id {
		t.stacks[id].Parent = parent
		return
	}
	t.moved[id] = profile.StackID(len(t.stacks))
	t.stacks = append(t.stacks, profile.Stack{Parent: parent, Location: t.stacks[id].Location})
}

// add returns the stack of an inferred frame or a mark, which many stacks may share.
func (t *tableRepair) add(stack profile.Stack) profile.StackID {
	id, known := t.added[stack]
	if !known {
		id = profile.StackID(len(t.stacks))
		t.stacks = append(t.stacks, stack)
		t.added[stack] = id
	}
	return id
}
