package datatype

import (
	"slices"
	"strings"

	"github.com/hotlens/hotlens/internal/base/addr"
	"github.com/hotlens/hotlens/internal/format/dwarf"
	"github.com/hotlens/hotlens/internal/machine/arch"
	"github.com/hotlens/hotlens/internal/machine/disasm"
)

// signature says which registers carry which types into and out of a function.
type signature struct {
	parameters, results []passing
	resultsKnown        bool
}

// passing is the word at an offset of a value, in a register.
type passing struct {
	shape     *shape
	offset    int64
	reg       disasm.Reg
	byAddress bool // the register points to the value
	parameter dwarf.Ref
}

// signatureOf returns the signature of a function, a declaration or a function type.
// If the function has code, entry is its first address and symbol its name.
func (an *Analyzer) signatureOf(e dwarf.Entry, entry addr.ELF, symbol string) *signature {
	return an.signatures.get(e.Ref, func() *signature {
		if e.Unit().Language() == dwarf.LanguageGo {
			return an.goSignature(e, entry)
		}
		const noCall = 3 // DW_CC_nocall: LLVM changed the parameters.
		declared, located := an.declaredSignature(e), an.locatedParameters(e, entry)
		changed := strings.Contains(symbol, ".") || number(e, dwarf.AttrCallingConvention) == noCall ||
			!agree(declared.parameters, located)
		if changed {
			declared.parameters = slices.DeleteFunc(declared.parameters, func(p passing) bool {
				return p.parameter.Valid() || slices.ContainsFunc(located, func(q passing) bool { return q.reg == p.reg })
			})
			declared.parameters = append(declared.parameters, located...)
		}
		return declared
	})
}

func agree(declared, located []passing) bool {
	for _, p := range located {
		if !slices.ContainsFunc(declared, func(q passing) bool { return q.reg == p.reg && q.shape.Type == p.shape.Type }) {
			return false
		}
	}
	return true
}

// parametersOf returns the entries of a function's parameters, in order.
func parametersOf(e dwarf.Entry) []dwarf.Entry {
	var parameters []dwarf.Entry
	for w := e.Walk(); w.Next(); {
		switch w.Entry.Tag() {
		case dwarf.TagGNUParameterPack:
			continue
		case dwarf.TagFormalParameter:
			parameters = append(parameters, w.Entry)
		case dwarf.TagLexicalBlock, dwarf.TagInlinedSubroutine:
			return parameters
		}
		w.SkipChildren()
	}
	return parameters
}

// locatedParameters returns the parameters that DWARF places in registers at a function's entry.
func (an *Analyzer) locatedParameters(e dwarf.Entry, entry addr.ELF) []passing {
	var found []passing
	for _, parameter := range parametersOf(e) {
		for r, expr := range parameter.Value(dwarf.AttrLocation).Locations {
			if r.Start != entry && r != dwarf.Everywhere {
				break
			}
			for _, p := range placesOf(expr) {
				isArgument := slices.Contains(an.arch.C.Arguments, p.reg) || e.Unit().Language() == dwarf.LanguageGo
				if p.base != baseRegister || p.offset != 0 || p.indirect || !isArgument {
					continue
				}
				if s := an.types.typeOf(parameter); s != nil {
					found = append(found, passing{s, p.low, p.reg, !p.isValue, parameter.Ref})
				}
			}
			break
		}
	}
	return found
}

// declaredSignature follows the System V and AAPCS64 rules as far as they are sure.
func (an *Analyzer) declaredSignature(e dwarf.Entry) *signature {
	abi, sig := &an.arch.C, &signature{}
	free := abi.Arguments
	result := an.types.typeOf(e)
	if result == nil || result.Kind == KindOpaque && result != an.types.void {
		return sig
	}
	sig.resultsKnown = true
	if an.inMemory(result) {
		sig.parameters = append(sig.parameters, passing{shape: result, reg: abi.IndirectResult, byAddress: true})
		if abi.IndirectResult == free[0] {
			free = free[1:]
			sig.results = append(sig.results, passing{shape: result, reg: abi.Results[0], byAddress: true})
		}
	} else {
		sig.results, _ = an.inRegisters(nil, passing{shape: result}, abi.Results)
	}
	if origin := e.Value(dwarf.AttrAbstractOrigin).Ref().Entry(); origin.Valid() && !e.Value(dwarf.AttrLinkageName).Valid() {
		e = origin // A concrete instance may leave parameters out, or reorder them.
	}
	for _, parameter := range parametersOf(e) {
		p := passing{shape: an.types.typeOf(parameter), parameter: parameter.Ref}
		switch {
		case p.shape == nil || p.shape.Kind == KindOpaque || len(free) == 0 || p.shape.isEmpty():
			return sig
		case p.shape.Language == dwarf.LanguageRust && p.shape.HasMembers() && !isWords(p.shape):
			return sig
		case !an.inMemory(p.shape):
			sig.parameters, free = an.inRegisters(sig.parameters, p, free)
		case an.arch.C.Aggregates == arch.AsAAPCS || hasDestructor(p.shape):
			p.reg, p.byAddress, free = free[0], true, free[1:]
			sig.parameters = append(sig.parameters, p)
		}
	}
	return sig
}

// isWords reports whether a Rust struct is one or two whole words, which rustc passes as C would.
func isWords(s *shape) bool {
	return s.Kind == KindStruct && s.Size <= 2*pointerSize && !slices.ContainsFunc(s.Members, func(m Member) bool { return m.Size != pointerSize })
}

func (an *Analyzer) inMemory(s *shape) bool {
	if an.arch.C.Aggregates == arch.AsAAPCS && s.Size <= 4*pointerSize && allFloats(s, 0, s.Size) {
		return false
	}
	return (s.HasMembers() || s.Kind == KindArray) && (s.Size > 2*pointerSize || hasDestructor(s))
}

// inRegisters gives the words of a small value the next free registers.
func (an *Analyzer) inRegisters(list []passing, p passing, free []disasm.Reg) ([]passing, []disasm.Reg) {
	floatsApart := an.arch.C.Aggregates == arch.AsSystemV || allFloats(p.shape, 0, p.shape.Size)
	for ; p.offset < min(p.shape.Size, 2*pointerSize) && len(free) > 0; p.offset += pointerSize {
		if !floatsApart || !allFloats(p.shape, p.offset, p.offset+pointerSize) {
			p.reg, free = free[0], free[1:]
			list = append(list, p)
		}
	}
	return list, free
}

// allFloats reports whether the bytes [low, high) of a small type hold only floating-point numbers.
func allFloats(s *shape, low, high int64) bool {
	var l locator
	for at := low; at < min(high, s.Size); at += 4 {
		found := l.locate(s, probe{offset: at, size: 4, class: classInteger})
		if found.fit != fitNone && found.leaf.Kind != KindFloat {
			return false
		}
	}
	return true
}

// hasDestructor reports whether C++ passes a type by address, as it does unless copying it is trivial.
func hasDestructor(s *shape) bool {
	const byReference, byValue, inClass = 4, 5, 1 // DW_CC and DW_DEFAULTED values
	for queue, seen := []*shape{s}, 0; len(queue) > 0 && seen < maxNesting; queue, seen = queue[1:], seen+1 {
		s := queue[0]
		if s.Language != dwarf.LanguageCPlusPlus || !s.HasMembers() {
			continue
		}
		e := s.entry.Entry()
		if convention := number(e, dwarf.AttrCallingConvention); convention == byReference {
			return true
		} else if convention == byValue {
			continue
		}
		for child := range e.Children {
			if child.Tag() == dwarf.TagSubprogram && (number(child, dwarf.AttrVirtuality) != 0 ||
				strings.HasPrefix(child.Name(), "~") && number(child, dwarf.AttrDefaulted) != inClass) {
				return true
			}
		}
		queue = append(queue, s.parts...)
	}
	return false
}

// goSignature gives each scalar of the results the next register, as Go's internal ABI does.
func (an *Analyzer) goSignature(e dwarf.Entry, entry addr.ELF) *signature {
	sig := &signature{parameters: an.locatedParameters(e, entry)}
	free := an.arch.Go.Results
	var assign func(whole, s *shape, offset int64) bool
	assign = func(whole, s *shape, offset int64) bool {
		switch {
		case s.Size == 0 || s.Kind == KindFloat:
		case s.Kind == KindArray || len(free) == 0 || whole.Size > 32*pointerSize:
			return false
		case s.HasMembers():
			for i, part := range s.parts {
				if !assign(whole, part, offset+s.Members[i].Offset) {
					return false
				}
			}
		default:
			sig.results, free = append(sig.results, passing{shape: whole, offset: offset, reg: free[0]}), free[1:]
		}
		return true
	}
	var names []string
	for _, parameter := range parametersOf(e) {
		// Go lists some results twice.
		if name := parameter.Name(); parameter.Inherited(dwarf.AttrVariableParameter).Flag() && !slices.Contains(names, name) {
			names = append(names, name)
			before := len(sig.results)
			if s := an.types.typeOf(parameter); s == nil || !assign(s, s, 0) {
				sig.results = sig.results[:before]
				break
			}
		}
	}
	return sig
}
