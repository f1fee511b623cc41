package perf

import (
	"github.com/hotlens/hotlens/internal/base/addr"
	"github.com/hotlens/hotlens/internal/format/perfdata"
	"github.com/hotlens/hotlens/internal/profile"
	"github.com/hotlens/hotlens/internal/source/perf/repair"
)

// This file gives the samples that a loader stores the ids of their stacks.
// Only the frames in which a stack differs from the thread's last are interned.

// knownFrame is a frame of a thread's last stack, with the stack that ends in it.
type knownFrame struct {
	location profile.Location
	stack    profile.StackID
}

// stackOf resolves a sample, and returns its stack.
func (l *loader) stackOf(s *perfdata.Sample) profile.StackID {
	if l.isPlainChain(s) {
		if id, ok := l.internPlainChain(s); ok {
			return id
		}
	}
	l.resolve(s)
	return l.internFrames()
}

// internFrames takes the frames that were resolved last.
func (l *loader) internFrames() profile.StackID {
	if len(l.frames) == 1 {
		return l.rootOf(l.locations.Intern(l.frames[0].Location))
	}
	id, path := profile.NoStack, l.task.lastStack
	for depth := range l.frames {
		if location := l.frames[len(l.frames)-1-depth].Location; depth >= len(path) || path[depth].location != location {
			path = l.branchOff(path[:depth], id, location)
		}
		id = path[depth].stack
	}
	l.task.lastStack = path
	return id
}

// branchOff appends a location to a path that ends in a stack.
func (l *loader) branchOff(path []knownFrame, parent profile.StackID, location profile.Location) []knownFrame {
	return append(path, knownFrame{location, l.stacks.Intern(profile.Stack{Parent: parent, Location: l.locations.Intern(location)})})
}

// isPlainChain reports whether a sample's stack is a walk of frame pointers in user space, and nothing else.
// Its chain is then the marker of that context, the sample's own address, and the return addresses.
func (l *loader) isPlainChain(s *perfdata.Sample) bool {
	if s.Mode != perfdata.ModeUser || len(s.Chain) < 16 || len(s.DeferredChain)+len(s.Branches)+len(s.Registers) > 0 {
		return false
	}
	order := l.history.file.Order
	return order.U64(s.Chain) == perfdata.ContextUser && order.U64(s.Chain[8:]) == uint64(s.IP) && isAddress(s.IP) &&
		!s.Sampler.Flags.Has(perfdata.FlagExcludeUserCallchain)
}

// isAddress is false for the other words of a chain: zero, and the markers of contexts.
func isAddress(word addr.Runtime) bool { return uint64(word)-1 < perfdata.FirstContext-1 }

// internPlainChain does the work of resolve and internFrames for the commonest kind of stack,
// in one pass that makes no frames. It gives up at a word that is no address.
func (l *loader) internPlainChain(s *perfdata.Sample) (id profile.StackID, ok bool) {
	l.begin(s)
	t, order, now := l.task, l.history.file.Order, l.now
	words, path, in := s.Chain[8:], t.lastStack, t.view.last()
	root := repair.Root{Length: lengthOf(len(words)/8, &s.Sampler.Attr), Program: l.program()}.Location()
	if len(path) == 0 || path[0].location != root {
		path = l.branchOff(path[:0], profile.NoStack, root)
	}
	id = path[0].stack
	for depth := 1; len(words) >= 8; depth++ {
		pc := addr.Runtime(order.U64(words[len(words)-8:]))
		if words = words[:len(words)-8]; !isAddress(pc) {
			t.lastStack = path
			return 0, false
		}
		if !in.holds(pc, now) {
			in = t.view.search(pc, now)
		}
		if location := in.locate(pc, len(words) > 0); depth >= len(path) || path[depth].location != location {
			path = l.branchOff(path[:depth], id, location)
		}
		id = path[depth].stack
	}
	t.lastStack = path
	return id, true
}

// rootOf returns the stack of a location alone.
func (l *loader) rootOf(id profile.LocationID) profile.StackID {
	if int(id) >= len(l.roots) || l.roots[id] == profile.NoStack {
		l.addRoot(id)
	}
	return l.roots[id]
}

func (l *loader) addRoot(id profile.LocationID) {
	l.roots = append(l.roots, make([]profile.StackID, max(0, int(id)+1-len(l.roots)))...)
	l.roots[id] = l.stacks.Intern(profile.Stack{Location: id})
}
