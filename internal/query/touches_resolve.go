package query

import (
	"cmp"
	"slices"

	"github.com/hotlens/hotlens/internal/base/addr"
	"github.com/hotlens/hotlens/internal/base/parallel"
	"github.com/hotlens/hotlens/internal/binary/module"
	"github.com/hotlens/hotlens/internal/datatype"
	"github.com/hotlens/hotlens/internal/datatype/infer"
	"github.com/hotlens/hotlens/internal/format/object"
	"github.com/hotlens/hotlens/internal/machine/disasm"
	"github.com/hotlens/hotlens/internal/profile"
)

// touchResolver finds the touches of the locations where samples landed.
type touchResolver struct {
	*Subject
	places     []Place
	landed     []profile.LocationID
	byLocation [2][]int32 // unmoved and moved
	byCall     map[entry]int32
	functions  map[functionKey]*sampledFunction
	touches    Interner[Touch]
	standIns   map[standIn]*datatype.Access
}

// entry is a function's first instruction, and the call that led to it.
type entry struct{ location, caller profile.LocationID }

// Values of byLocation that are no touch, beside Untouched.
const (
	pending int32 = -2
	atEntry int32 = -3
)

const noCaller = ^profile.LocationID(0)

func newTouchResolver(s *Subject, places []Place) *touchResolver {
	r := &touchResolver{Subject: s, places: places, byCall: map[entry]int32{}, functions: map[functionKey]*sampledFunction{}, standIns: map[standIn]*datatype.Access{}}
	for moved := range r.byLocation {
		r.byLocation[moved] = slices.Repeat([]int32{Untouched}, len(s.Locations))
	}
	return r
}

func (r *touchResolver) ask(location profile.LocationID, moved int) {
	if slot := &r.byLocation[moved][location]; *slot == Untouched {
		*slot, r.landed = pending, append(r.landed, location)
	}
}

// resolve answers all that was asked. With whole set, it analyses every access of the functions.
func (r *touchResolver) resolve(whole bool) {
	r.analyze(whole)
	r.touches = Interner[Touch]{Values: make([]Touch, 0, len(r.landed)), ids: make(map[Touch]int32, len(r.landed))}
	for _, location := range r.landed {
		place := r.places[location]
		if r.byLocation[0][location] == pending {
			r.byLocation[0][location] = r.at(r.landedIn(place), place, place.Address, false)
		}
		if r.byLocation[1][location] == pending {
			r.byLocation[1][location] = r.before(place)
		}
	}
}

func (r *touchResolver) touchOf(location profile.LocationID, moved int, caller profile.LocationID) int32 {
	if id := r.byLocation[moved][location]; id != atEntry {
		return id
	}
	key := entry{location, caller}
	if _, known := r.byCall[key]; !known {
		r.byCall[key] = r.call(key)
	}
	return r.byCall[key]
}

type functionKey struct {
	module *module.Module
	symbol object.SymbolID
}

// sampledFunction is a function in which samples landed.
type sampledFunction struct {
	module   *module.Module
	code     addr.Range
	samples  infer.Samples
	analysis *infer.Function // or nil
}

// analyze runs the engine over the locations' functions on all cores, the largest first.
// Unless whole is set, it asks only about the instructions that the samples need.
func (r *touchResolver) analyze(whole bool) {
	var functions []*sampledFunction
	for _, location := range r.landed {
		place := r.places[location]
		if place.Symbol == object.NoSymbol || !place.Found {
			continue
		}
		key := functionKey{place.Module, place.Function()}
		f := r.functions[key]
		if f == nil {
			symbol := &place.Module.Symbols().Symbols[key.symbol]
			f = &sampledFunction{module: place.Module, code: addr.Range{Start: symbol.Start, End: symbol.End}}
			r.functions[key], functions = f, append(functions, f)
		}
		if r.byLocation[0][location] == pending {
			f.samples.Exact = append(f.samples.Exact, place.Address)
		}
		if r.byLocation[1][location] == pending {
			f.samples.Late = append(f.samples.Late, place.Address)
		}
	}
	slices.SortFunc(functions, func(a, b *sampledFunction) int { return cmp.Compare(b.code.End-b.code.Start, a.code.End-a.code.Start) })
	parallel.Each(len(functions), func(_, i int) {
		switch f := functions[i]; {
		case r.Analyzer(f.module) == nil || f.module.CheckCode(f.code.Start) != nil:
		case whole:
			f.analysis = r.Analyzer(f.module).Function(f.code.Start)
		default:
			f.analysis = r.Analyzer(f.module).Sampled(f.code.Start, f.samples)
		}
	})
}

type standIn struct {
	outcome datatype.Outcome
	reason  datatype.Reason
}

// unplaced returns a touch whose instruction is not known, though its outcome may be.
func (r *touchResolver) unplaced(p Place, outcome datatype.Outcome, reason datatype.Reason) int32 {
	key := standIn{outcome, reason}
	if r.standIns[key] == nil {
		r.standIns[key] = &datatype.Access{Outcome: outcome, Reason: reason}
	}
	return r.touches.ID(Touch{Module: p.Module, Address: p.Address, Access: r.standIns[key], Unplaced: true})
}

// landedIn returns the analysis of the function at a sample's place, or nil.
func (r *touchResolver) landedIn(p Place) *infer.Function {
	if p.Symbol == object.NoSymbol || !p.Found || p.Module.CheckCode(p.Address) != nil {
		return nil
	}
	return r.functions[functionKey{p.Module, p.Function()}].analysis
}

// at returns the touch of an instruction in the function at a place.
func (r *touchResolver) at(function *infer.Function, p Place, instruction addr.ELF, guessed bool) int32 {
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
	case infer.PreviousHere, infer.PreviousInferred:
		return r.at(function, p, previous.Address, previous.Kind == infer.PreviousInferred)
	case infer.PreviousCaller:
		return atEntry
	case infer.PreviousReturn:
		if !p.Module.Arch().Spec().CallPushes() {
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
