package query

import (
	"cmp"
	"slices"

	"github.com/hotlens/hotlens/internal/addr"
	"github.com/hotlens/hotlens/internal/datatype"
	"github.com/hotlens/hotlens/internal/disasm"
	"github.com/hotlens/hotlens/internal/module"
	"github.com/hotlens/hotlens/internal/object"
	"github.com/hotlens/hotlens/internal/parallel"
	"github.com/hotlens/hotlens/internal/profile"
)

// Touches gives each sample the instruction that its data cost belongs to.
//
// A timer's sample lands after the instruction that stalled, so an imprecise
// sample is charged to the one executed before it. Code costs never move.
type Touches struct {
	All []Touch

	subject    *Subject
	skid       Skid
	byLocation [2][]int32 // unmoved and moved
	byCall     map[entry]int32
}

// entry is a function's first instruction, and the call that led to it.
type entry struct{ location, caller profile.LocationID }

// Values of Touches.byLocation that are no index into All.
const (
	Untouched int32 = -1 // the sample was not asked about
	pending   int32 = -2
	atEntry   int32 = -3

	noCaller = ^profile.LocationID(0)
)

// Touches returns the touches of all samples.
func (s *Subject) Touches(skid Skid) *Touches { return s.touches[skid]() }

// TouchesNear is Touches for only the samples that landed at, or were called from,
// a wanted location. It spares the analysis of all other functions.
func (s *Subject) TouchesNear(skid Skid, wanted func(profile.LocationID) bool) *Touches {
	t := &Touches{subject: s, skid: skid, byCall: map[entry]int32{}}
	for moved := range t.byLocation {
		t.byLocation[moved] = slices.Repeat([]int32{Untouched}, len(s.Locations))
	}
	var landed []profile.LocationID
	distinct := s.distinctSamples()
	for _, i := range distinct {
		stack := s.Stacks[s.Samples.Stack[i]]
		slot := &t.byLocation[t.moved(i)][stack.Location]
		if *slot == Untouched && (wanted == nil || wanted(stack.Location) || stack.Parent != profile.NoStack && wanted(s.Leaf(stack.Parent))) {
			*slot, landed = pending, append(landed, stack.Location)
		}
	}
	// Whoever wants only some functions goes on to list all their accesses.
	r := touchResolver{Subject: s, places: s.Places(), functions: t.analyze(landed, wanted != nil)}
	r.touches = Interner[Touch]{Values: make([]Touch, 0, len(landed)), ids: make(map[Touch]int32, len(landed))}
	for _, location := range landed {
		if t.byLocation[0][location] == pending {
			t.byLocation[0][location] = r.at(r.landedIn(r.places[location]), r.places[location], r.places[location].Address, false)
		}
		if t.byLocation[1][location] == pending {
			t.byLocation[1][location] = r.before(r.places[location])
		}
	}
	for _, i := range distinct {
		if t.byLocation[t.moved(i)][s.Leaf(s.Samples.Stack[i])] != atEntry {
			continue
		}
		key := t.entryOf(i)
		if _, known := t.byCall[key]; !known {
			t.byCall[key] = r.call(key)
		}
	}
	t.All = r.touches.Values
	return t
}

// distinctSamples returns the samples that may have another touch than all before them.
func (s *Subject) distinctSamples() (samples []int) {
	seen := make([]uint8, len(s.Stacks)) // a bit for each kind of sample
	for i, stack := range s.Samples.Stack {
		kind := uint8(1)
		if s.Samples.Exact[i] {
			kind <<= 1
		}
		if s.Events[s.Samples.Event[i]].HasEntryCallers {
			kind <<= 2
		}
		if seen[stack]&kind == 0 {
			seen[stack], samples = seen[stack]|kind, append(samples, i)
		}
	}
	return samples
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
	id := t.byLocation[t.moved(sample)][t.subject.Leaf(t.subject.Samples.Stack[sample])]
	if id == atEntry {
		return t.byCall[t.entryOf(sample)]
	}
	return id
}

func (t *Touches) entryOf(sample int) entry {
	s := t.subject
	stack := s.Stacks[s.Samples.Stack[sample]]
	if stack.Parent == profile.NoStack || !s.Events[s.Samples.Event[sample]].HasEntryCallers {
		return entry{stack.Location, noCaller}
	}
	return entry{stack.Location, s.Leaf(stack.Parent)}
}

type functionKey struct {
	module *module.Module
	symbol object.SymbolID
}

// sampledFunction is a function in which samples landed.
type sampledFunction struct {
	module   *module.Module
	code     addr.Range
	samples  datatype.Samples
	analysis *datatype.Function // or nil
}

// analyze runs the engine over the locations' functions on all cores, the largest first.
// Unless whole is set, it asks only about the instructions that the samples need.
func (t *Touches) analyze(locations []profile.LocationID, whole bool) map[functionKey]*sampledFunction {
	s := t.subject
	places, byKey := s.Places(), map[functionKey]*sampledFunction{}
	var functions []*sampledFunction
	for _, location := range locations {
		place := places[location]
		if place.Symbol == object.NoSymbol || !place.Found {
			continue
		}
		key := functionKey{place.Module, place.Function()}
		f := byKey[key]
		if f == nil {
			symbol := &place.Module.Symbols().Symbols[key.symbol]
			f = &sampledFunction{module: place.Module, code: addr.Range{Start: symbol.Start, End: symbol.End}}
			byKey[key], functions = f, append(functions, f)
		}
		if t.byLocation[0][location] == pending {
			f.samples.Exact = append(f.samples.Exact, place.Address)
		}
		if t.byLocation[1][location] == pending {
			f.samples.Late = append(f.samples.Late, place.Address)
		}
	}
	slices.SortFunc(functions, func(a, b *sampledFunction) int { return cmp.Compare(b.code.End-b.code.Start, a.code.End-a.code.Start) })
	parallel.Each(len(functions), func(_, i int) {
		switch f := functions[i]; {
		case s.Analyzer(f.module) == nil || f.module.CheckCode(f.code.Start) != nil:
		case whole:
			f.analysis = s.Analyzer(f.module).Function(f.code.Start)
		default:
			f.analysis = s.Analyzer(f.module).Sampled(f.code.Start, f.samples)
		}
	})
	return byKey
}

type touchResolver struct {
	*Subject
	places    []Place
	functions map[functionKey]*sampledFunction
	touches   Interner[Touch]
	standIns  map[standIn]*datatype.Access
}

type standIn struct {
	outcome datatype.Outcome
	reason  datatype.Reason
}

// unplaced returns a touch whose instruction is not known, though its outcome may be.
func (r *touchResolver) unplaced(p Place, outcome datatype.Outcome, reason datatype.Reason) int32 {
	key := standIn{outcome, reason}
	if r.standIns[key] == nil {
		if r.standIns == nil {
			r.standIns = map[standIn]*datatype.Access{}
		}
		r.standIns[key] = &datatype.Access{Outcome: outcome, Reason: reason}
	}
	return r.touches.ID(Touch{Module: p.Module, Address: p.Address, Access: r.standIns[key], Unplaced: true})
}

// landedIn returns the analysis of the function at a sample's place, or nil.
func (r *touchResolver) landedIn(p Place) *datatype.Function {
	if p.Symbol == object.NoSymbol || !p.Found || p.Module.CheckCode(p.Address) != nil {
		return nil
	}
	return r.functions[functionKey{p.Module, p.Function()}].analysis
}

// at returns the touch of an instruction in the function at a place.
func (r *touchResolver) at(function *datatype.Function, p Place, instruction addr.ELF, guessed bool) int32 {
	if function == nil {
		return r.unplaced(p, datatype.Unresolved, NoCode)
	}
	return r.touches.ID(Touch{Module: p.Module, Address: instruction, Access: function.AccessAt(instruction), Guessed: guessed})
}

func (r *touchResolver) before(p Place) int32 {
	function := r.landedIn(p)
	if function == nil {
		return r.unplaced(p, datatype.Unresolved, NoCode)
	}
	switch previous := function.Before(p.Address); previous.Kind {
	case datatype.PreviousHere, datatype.PreviousInferred:
		return r.at(function, p, previous.Address, previous.Kind == datatype.PreviousInferred)
	case datatype.PreviousCaller:
		return atEntry
	case datatype.PreviousReturn:
		if p.Module.Arch().ABI().LinkRegister != disasm.NoReg {
			return r.touches.ID(Touch{Module: p.Module, Address: p.Address, Unplaced: true}) // its return reads no memory
		}
		return r.unplaced(p, datatype.StackOperation, "")
	}
	return r.unplaced(p, datatype.Unresolved, AmbiguousSkid)
}

// call returns the touch of the call that entered a function.
func (r *touchResolver) call(key entry) int32 {
	callee := r.places[key.location]
	if key.caller != noCaller {
		caller := r.places[key.caller]
		// A direct call to somewhere else came on through a PLT stub or a tail call.
		if inst, ok := callAt(caller); ok && (inst.Indirect || caller.Module == callee.Module && inst.Target == callee.Address) {
			return r.at(r.Accesses(caller), caller, inst.Addr, false)
		}
	}
	return r.unplaced(callee, datatype.Unresolved, AmbiguousSkid)
}

// callAt decodes the call that a caller's place lies in.
func callAt(p Place) (disasm.Inst, bool) {
	if p.Symbol == object.NoSymbol || p.Module.Kind == module.Marker {
		return disasm.Inst{}, false
	}
	const longestInstruction = 15
	for _, inst := range slices.Backward(p.Module.Decode(nil, addr.Range{Start: p.Module.Symbols().Symbols[p.Symbol].Start, End: p.Address + longestInstruction}, nil)) {
		if inst.Addr <= p.Address {
			return inst, inst.Flow == disasm.FlowCall
		}
	}
	return disasm.Inst{}, false
}
