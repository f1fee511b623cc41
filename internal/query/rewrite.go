package query

import (
	"context"
	"math"
	"slices"
	"strings"

	"github.com/hotlens/hotlens/internal/profile"
)

// part is what a stack filter leaves of a recorded location. A rewritten stack is made of parts.
type part struct {
	location profile.LocationID
	// kept has a byte for each entry of the location: keptEntry or removedEntry. It is empty
	// for a sample that has no frame of the user's own.
	kept string
	// spentIn is, at the end of a stack, the outermost of the frames that were removed below it.
	spentIn *Frame
}

const (
	keptEntry    = '+'
	removedEntry = '-'
)

// OutsideOwnCode names the frame of the samples in which --mine finds no frame of the user's own.
const OutsideOwnCode = "[outside your code]"

func (p *part) isOutside() bool { return p.kept == "" }

func (p *part) isWhole() bool { return !p.isOutside() && !strings.ContainsRune(p.kept, removedEntry) }

// appendEntries takes all entries of the recorded location.
func (p *part) appendEntries(dst []Entry, namer *Namer, all []Entry) []Entry {
	if p.isOutside() {
		standIn := namer.standIn(all[0].Frame.Module, OutsideOwnCode)
		return append(dst, Entry{standIn, Link{Function: standIn}})
	}
	for i := range all {
		if p.kept[i] != keptEntry {
			continue
		}
		// Recursion can collapse into a call that is inlined in the same function. That is still the function's own code.
		if dst = append(dst, all[i]); p.kept[0] == removedEntry && all[i].Frame.Kind == Source && all[i].Function == all[0].Function {
			dst[len(dst)-1].Frame = all[0].Frame
		}
	}
	return dst
}

// rewriter applies a stack filter to a stack one location at a time, from the outermost in.
// Stacks that start alike can share the work. It is not safe for concurrent use.
type rewriter struct {
	rules    *stackRules
	describe func(recorded profile.LocationID) (Place, []Entry)

	stacks profile.StackTable // whose locations are the ids of parts
	parts  Interner[part]

	// mayRepeat lets a stack that has lost no frame be added without a search for its like.
	// That suits a caller who pushes each recorded stack once. stacks must then start with the entry of NoStack.
	mayRepeat bool

	judged    []judgedLocation // by recorded location
	whole     []wholeLocation  // likewise
	removed   Interner[*Frame]
	kept      []byte
	innermost []profile.LocationID
}

type judgedLocation struct {
	entries []Entry
	marks   []marks
	// The part that it came to last, since it mostly comes to the same one.
	lastKept string
	lastPart profile.LocationID
}

// wholeLocation is the short way through a location that has been seen to keep all its frames,
// as most do. It is apart from judgedLocation so that the table of them fits the CPU's cache.
type wholeLocation struct {
	part    profile.LocationID
	marks   marks // of all its frames
	isKnown bool
}

// walk is the state of a rewriter after the outer frames of a stack. The zero value is the start.
// There is one for each of millions of stacks, so it holds no pointer for the collector to follow.
type walk struct {
	stack profile.StackID // rewritten
	// spentIn is the first frame removed since the last that was kept: its id in rewriter.removed + 1, or 0.
	spentIn int32
	marks   marks // of all recorded frames so far
	hasLost bool  // any frame
}

func (w *rewriter) judge(location profile.LocationID) *judgedLocation {
	if missing := int(location) + 1 - len(w.judged); missing > 0 {
		w.judged = append(w.judged, make([]judgedLocation, missing)...)
		w.whole = append(w.whole, make([]wholeLocation, missing)...)
	}
	j := &w.judged[location]
	if j.entries == nil {
		place, entries := w.describe(location)
		j.entries, j.marks = entries, w.rules.judge(place, entries)
	}
	return j
}

// push goes on to the next location inward.
func (w *rewriter) push(p walk, location profile.LocationID) walk {
	if int(location) >= len(w.whole) || !w.whole[location].isKnown || !w.rules.sparesCallees(p.marks) {
		return w.pushFrames(p, location)
	}
	whole := w.whole[location]
	p.marks, p.spentIn = p.marks|whole.marks, 0
	if stack := (profile.Stack{Parent: p.stack, Location: whole.part}); w.mayRepeat && !p.hasLost {
		p.stack, w.stacks.Stacks = profile.StackID(len(w.stacks.Stacks)), append(w.stacks.Stacks, stack)
	} else {
		p.stack = w.stacks.Intern(stack)
	}
	return p
}

// pushFrames is push for any location: it decides on one frame at a time.
func (w *rewriter) pushFrames(p walk, location profile.LocationID) walk {
	j := w.judge(location)
	w.kept = w.kept[:0]
	var ownMarks marks
	for i, frameMarks := range j.marks {
		isPastEnd := p.marks&markEnd != 0
		p.marks, ownMarks = p.marks|frameMarks, ownMarks|frameMarks
		if isPastEnd || !w.rules.keepsFrame(frameMarks, p.marks) {
			w.kept = append(w.kept, removedEntry)
			p.hasLost = true
			if p.spentIn == 0 {
				p.spentIn = w.removed.ID(j.entries[i].Frame) + 1
			}
			continue
		}
		if w.rules.CollapseRecursion && !j.entries[i].Frame.isPartOfFunction() {
			p.stack = w.cutBackTo(j.entries[i].Function, p.stack, j.entries)
		}
		w.kept = append(w.kept, keptEntry)
		p.spentIn = 0
	}
	if !slices.Contains(w.kept, keptEntry) {
		return p
	}
	if j.lastKept != string(w.kept) {
		j.lastKept = string(w.kept)
		j.lastPart = w.intern(part{location: location, kept: j.lastKept})
	}
	if !slices.Contains(w.kept, removedEntry) {
		w.whole[location] = wholeLocation{j.lastPart, ownMarks, true}
	}
	p.stack = w.stacks.Intern(profile.Stack{Parent: p.stack, Location: j.lastPart})
	return p
}

// cutBackTo removes an earlier call of a function, and all that followed it. That call lies
// either among the entries kept so far of the location in hand, or in the stack, if anywhere.
// The inner call stays, since its line is the one that leads on.
func (w *rewriter) cutBackTo(function *Frame, stack profile.StackID, entries []Entry) profile.StackID {
	if at := indexOfKept(string(w.kept), entries, function); at >= 0 {
		removeFrom(w.kept, at)
		return stack
	}
	for id := stack; id != profile.NoStack; id = w.stacks.Stacks[id].Parent {
		node := w.stacks.Stacks[id]
		outer := w.parts.Values[node.Location]
		at := indexOfKept(outer.kept, w.judged[outer.location].entries, function)
		if at < 0 {
			continue
		}
		removeFrom(w.kept, 0)
		if !strings.ContainsRune(outer.kept[:at], keptEntry) {
			return node.Parent
		}
		// The earlier call was inlined, and its hosts stay.
		hosts := []byte(outer.kept)
		removeFrom(hosts, at)
		return w.stacks.Intern(profile.Stack{Parent: node.Parent, Location: w.intern(part{location: outer.location, kept: string(hosts)})})
	}
	return stack
}

func indexOfKept(kept string, entries []Entry, function *Frame) int {
	for i := range len(kept) {
		if kept[i] == keptEntry && entries[i].Function == function {
			return i
		}
	}
	return -1
}

func removeFrom(kept []byte, first int) {
	for i := first; i < len(kept); i++ {
		kept[i] = removedEntry
	}
}

// finish returns the stack of a sample that landed at the last location pushed, or NoStack if it is dropped.
func (w *rewriter) finish(p walk, landed profile.LocationID) profile.StackID {
	switch {
	case !w.rules.keepsSample(p.marks):
		return profile.NoStack
	case p.stack == profile.NoStack && w.rules.Mine:
		// With no line to start from, the function that ran says most.
		outside := part{location: landed, spentIn: w.judge(landed).entries[0].Frame}
		return w.stacks.Intern(profile.Stack{Location: w.intern(outside)})
	case p.stack == profile.NoStack || p.spentIn == 0:
		return w.shortened(p.stack)
	}
	node := w.stacks.Stacks[p.stack]
	last := w.parts.Values[node.Location]
	last.spentIn = w.removed.Values[p.spentIn-1]
	return w.shortened(w.stacks.Intern(profile.Stack{Parent: node.Parent, Location: w.intern(last)}))
}

// shortened applies MaxDepth.
func (w *rewriter) shortened(stack profile.StackID) profile.StackID {
	if w.rules.MaxDepth == 0 {
		return stack
	}
	w.innermost = w.innermost[:0]
	for ; stack != profile.NoStack && len(w.innermost) < w.rules.MaxDepth; stack = w.stacks.Stacks[stack].Parent {
		w.innermost = append(w.innermost, w.stacks.Stacks[stack].Location)
	}
	stack = profile.NoStack
	for _, location := range slices.Backward(w.innermost) {
		stack = w.stacks.Intern(profile.Stack{Parent: stack, Location: location})
	}
	return stack
}

func (w *rewriter) intern(p part) profile.LocationID { return profile.LocationID(w.parts.ID(p)) }

// rewrite returns the subject with the same samples and the stacks that the rules leave,
// and what became of each recorded stack that a sample has.
func (s *Subject) rewrite(ctx context.Context, rules *stackRules) (*Subject, []profile.StackID, error) {
	places, entries := s.Places(), s.entriesFor(ctx, rules)
	w := &rewriter{rules: rules, describe: func(l profile.LocationID) (Place, []Entry) { return places[l], entries.At(l) }}
	if rules.MaxDepth == 0 {
		// Each recorded stack then gives at most a few, so that duplicates cost less than finding them would.
		w.stacks.MayForget, w.mayRepeat = math.MaxInt, true
	}
	w.stacks.Stacks = make([]profile.Stack, 1, len(s.Stacks)+1) // with the entry of NoStack
	sampled := make([]bool, len(s.Stacks))
	for _, stack := range s.Samples.Stack {
		sampled[stack] = true
	}
	walks, rewritten := make([]walk, len(s.Stacks)), make([]profile.StackID, len(s.Stacks))
	for id := 1; id < len(s.Stacks); id++ {
		if id%stacksBetweenChecks == 1 && ctx.Err() != nil {
			return nil, nil, ctx.Err()
		}
		stack := s.Stacks[id]
		walks[id] = w.push(walks[stack.Parent], stack.Location)
		if sampled[id] {
			rewritten[id] = w.finish(walks[id], stack.Location)
		}
	}
	return s.withStacks(w, rewritten, entries), rewritten, nil
}

func (s *Subject) entriesFor(ctx context.Context, rules *stackRules) *PerLocation[Entry] {
	return Collect(ctx, s, func() func([]Entry, profile.LocationID) []Entry {
		reader := s.NewEntryReader(rules.detail())
		return func(dst []Entry, location profile.LocationID) []Entry { return append(dst, reader.At(location)...) }
	})
}

// stacksBetweenChecks is about a millisecond of work between two looks at a context.
const stacksBetweenChecks = 1 << 14

func (s *Subject) withStacks(w *rewriter, rewritten []profile.StackID, entries *PerLocation[Entry]) *Subject {
	p := *s.Profile
	p.Stacks = w.stacks.Stacks
	p.Samples.Stack = make([]profile.StackID, s.Samples.Len())
	for i, stack := range s.Samples.Stack {
		p.Samples.Stack[i] = rewritten[stack]
	}
	p.Locations = make([]profile.Location, len(w.parts.Values))
	places := make([]Place, len(p.Locations))
	for id, part := range w.parts.Values {
		p.Locations[id], places[id] = s.Locations[part.location], s.Places()[part.location]
		if part.isOutside() {
			places[id] = nowhereIn(places[id].Module)
		}
	}
	derived := NewSubject(&p, s.Modules, s.Namer)
	derived.recorded, derived.analyzers = s, s.analyzers
	derived.parts, derived.recordedEntries = w.parts.Values, entries
	derived.Places = func() []Place { return places }
	return derived
}

// IsRewritten reports whether a stack filter made the subject's stacks.
func (s *Subject) IsRewritten() bool { return s.recordedEntries != nil }

// SpentIn returns what the samples that now end at a location were really in: the outermost of
// the frames that a filter removed below it. It is nil for samples that ran the location's own code.
func (s *Subject) SpentIn(location profile.LocationID) *Frame {
	if !s.IsRewritten() {
		return nil
	}
	return s.parts[location].spentIn
}
