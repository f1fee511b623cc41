package query

import (
	"context"
	"slices"

	"github.com/hotlens/hotlens/internal/profile"
)

// Touches gives each sample the instruction that its data cost belongs to.
//
// A timer's sample lands after the instruction that stalled, so an imprecise
// sample is charged to the one executed before it. Code costs never move.
type Touches struct {
	All []Touch

	subject *Subject
	skid    Skid
	byStack [4][]int32 // for each kind of sample that was asked about; see kindOf
}

// Untouched is no index into Touches.All: the sample was not asked about.
const Untouched int32 = -1

// TouchesNear is Touches for only the samples that landed at, or were called from,
// a wanted place. It spares the analysis of all other functions.
func (v *View) TouchesNear(wanted func(Place) bool) *Touches {
	s := v.recorded
	marks := make([]byte, len(s.Locations))
	for location, place := range s.Places() {
		if wanted(place) {
			marks[location] = 1
		}
	}
	// The work cannot be given up, and so cannot fail.
	touches, _ := s.touchesNear.Get(context.WithoutCancel(v.ctx), nearKey{v.Filter.Skid, string(marks)}, func() (*Touches, error) {
		return s.findTouches(v.Filter.Skid, s.Places(), marks), nil
	})
	return touches
}

type nearKey struct {
	skid   Skid
	wanted string // a byte for each location
}

// findTouches takes a byte for each location, which is 0 unless that is wanted, or nil for all.
func (s *Subject) findTouches(skid Skid, places []Place, wanted []byte) *Touches {
	t := &Touches{subject: s, skid: skid}
	distinct, r := t.distinctSamples(wanted), newTouchResolver(s, places)
	for _, i := range distinct {
		r.ask(s.Leaf(s.Samples.Stack[i]), t.moved(i))
	}
	r.resolve(wanted != nil) // Whoever wants only some functions goes on to list all their accesses.
	for _, i := range distinct {
		stack, caller := s.Stacks[s.Samples.Stack[i]], noCaller
		if stack.Parent != profile.NoStack && s.Events[s.Samples.Event[i]].HasEntryCallers {
			caller = s.Leaf(stack.Parent)
		}
		t.byStack[t.kindOf(i)][s.Samples.Stack[i]] = r.touchOf(stack.Location, t.moved(i), caller)
	}
	t.All = r.touches.Values
	return t
}

// distinctSamples returns the first wanted sample of each kind and stack, and makes room for their touches.
func (t *Touches) distinctSamples(wanted []byte) (samples []int) {
	kind, isOneKind := t.onlyKind()
	stacks := t.subject.Stacks
	isWanted := func(stack profile.Stack) bool {
		return wanted[stack.Location] != 0 || stack.Parent != profile.NoStack && wanted[stacks[stack.Parent].Location] != 0
	}
	for i, id := range t.subject.Samples.Stack {
		if wanted != nil && !isWanted(stacks[id]) {
			continue
		}
		if !isOneKind {
			kind = t.kindOf(i)
		}
		touches := &t.byStack[kind]
		if *touches == nil {
			*touches = slices.Repeat([]int32{Untouched}, len(stacks))
		}
		if (*touches)[id] == Untouched {
			(*touches)[id], samples = pending, append(samples, i)
		}
	}
	return samples
}

// onlyKind returns the kind of all samples, if they have one, as in most recordings.
func (t *Touches) onlyKind() (kind int, ok bool) {
	events, exact := t.subject.Events, t.subject.Samples.Exact
	differs := func(e profile.Event) bool { return e.HasEntryCallers != events[0].HasEntryCallers }
	if len(exact) == 0 || slices.ContainsFunc(events, differs) || t.skid == SkidAuto && slices.Contains(exact, !exact[0]) {
		return 0, false
	}
	return t.kindOf(0), true
}

// ByStack returns what Of gives for each recorded stack and what Moves gives for all
// that are touched, if nothing else about a sample matters. Otherwise it returns nil.
func (t *Touches) ByStack() (touches []int32, moves bool) {
	for kind, ofKind := range t.byStack {
		if ofKind != nil && touches != nil {
			return nil, false
		} else if ofKind != nil {
			touches, moves = ofKind, kind%2 == 1 // kindOf adds 1 for a sample that moves
		}
	}
	return touches, moves
}

// kindOf numbers all that a sample's touch depends on, apart from its stack.
func (t *Touches) kindOf(sample int) int {
	if t.subject.Events[t.subject.Samples.Event[sample]].HasEntryCallers {
		return 2 + t.moved(sample)
	}
	return t.moved(sample)
}

// Moves reports whether a sample's data cost is charged to the instruction before it.
func (t *Touches) Moves(sample int) bool {
	return t.skid == SkidOn || t.skid == SkidAuto && !t.subject.Samples.Exact[sample]
}

func (t *Touches) moved(sample int) int {
	if t.Moves(sample) {
		return 1
	}
	return 0
}

// Of returns the index in All of a sample's touch, or Untouched.
func (t *Touches) Of(sample int) int32 {
	if ofKind := t.byStack[t.kindOf(sample)]; ofKind != nil {
		return ofKind[t.subject.Samples.Stack[sample]]
	}
	return Untouched
}
