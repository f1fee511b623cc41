package infer

import (
	"slices"
	"strings"

	"github.com/hotlens/hotlens/internal/base/addr"
	"github.com/hotlens/hotlens/internal/datatype"
	"github.com/hotlens/hotlens/internal/datatype/catalog"
	"github.com/hotlens/hotlens/internal/datatype/location"
	"github.com/hotlens/hotlens/internal/format/dwarf"
	"github.com/hotlens/hotlens/internal/machine/arch"
	"github.com/hotlens/hotlens/internal/machine/disasm"
)

// signature says which registers carry which types into and out of a function.
type signature struct {
	parameters, results []passedWord
	resultsKnown        bool
}

// passedWord is the word at an offset of a value, in a register.
type passedWord struct {
	shape     *catalog.Shape
	offset    int64
	reg       disasm.Reg
	byAddress bool // the register points to the value
	parameter dwarf.Ref
}

// signatureOf returns the signature of a function, a declaration or a function type.
// If the function has code, entry is its first address and symbol its name.
func (pr *program) signatureOf(e dwarf.Entry, entry addr.ELF, symbol string) *signature {
	return pr.signatures.Get(e.Ref, func() *signature {
		if e.Unit().Language() == dwarf.LanguageGo {
			return pr.goSignature(e, entry)
		}
		const noCall = 3 // DW_CC_nocall: LLVM changed the parameters.
		declared, located := pr.declaredSignature(e), pr.locatedParameters(e, entry)
		convention, _ := e.Value(dwarf.AttrCallingConvention).Int()
		changed := strings.Contains(symbol, ".") || convention == noCall || !agree(declared.parameters, located)
		if changed {
			declared.parameters = slices.DeleteFunc(declared.parameters, func(p passedWord) bool {
				return p.parameter.Valid() || slices.ContainsFunc(located, func(q passedWord) bool { return q.reg == p.reg })
			})
			declared.parameters = append(declared.parameters, located...)
		}
		return declared
	})
}

func agree(declared, located []passedWord) bool {
	for _, p := range located {
		if !slices.ContainsFunc(declared, func(q passedWord) bool { return q.reg == p.reg && q.shape.Type == p.shape.Type }) {
			return false
		}
	}
	return true
}

// parametersOf returns the entries of a function's parameters, in order.
func parametersOf(e dwarf.Entry) []dwarf.Entry {
	var parameters []dwarf.Entry
	w := e.Walk()
	for w.Next() {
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
func (pr *program) locatedParameters(e dwarf.Entry, entry addr.ELF) []passedWord {
	var found []passedWord
	for _, parameter := range parametersOf(e) {
		for r, expr := range parameter.Value(dwarf.AttrLocation).Locations {
			if r.Start != entry && r != dwarf.Everywhere {
				break
			}
			for _, p := range location.PlacesOf(expr) {
				isArgument := slices.Contains(pr.arch.C.Arguments, p.Reg) || e.Unit().Language() == dwarf.LanguageGo
				if p.Base != location.BaseRegister || p.Offset != 0 || p.Indirect || !isArgument {
					continue
				}
				if s := pr.types.TypeOf(parameter); s != nil {
					found = append(found, passedWord{s, p.Low, p.Reg, !p.IsValue, parameter.Ref})
				}
			}
			break
		}
	}
	return found
}

// declaredSignature follows the System V and AAPCS64 rules as far as they are sure.
func (pr *program) declaredSignature(e dwarf.Entry) *signature {
	abi, sig := &pr.arch.C, &signature{}
	free := abi.Arguments
	result := pr.types.TypeOf(e)
	if result == nil || result.Kind == datatype.KindOpaque && !pr.types.IsVoid(result) {
		return sig
	}
	sig.resultsKnown = true
	if pr.inMemory(result) {
		sig.parameters = append(sig.parameters, passedWord{shape: result, reg: abi.IndirectResult, byAddress: true})
		if abi.IndirectResult == free[0] {
			free = free[1:]
			sig.results = append(sig.results, passedWord{shape: result, reg: abi.Results[0], byAddress: true})
		}
	} else {
		sig.results, _ = pr.inRegisters(nil, passedWord{shape: result}, abi.Results)
	}
	if origin := e.Value(dwarf.AttrAbstractOrigin).Ref().Entry(); origin.Valid() && !e.Value(dwarf.AttrLinkageName).Valid() {
		e = origin // A concrete instance may leave parameters out, or reorder them.
	}
	for _, parameter := range parametersOf(e) {
		p := passedWord{shape: pr.types.TypeOf(parameter), parameter: parameter.Ref}
		switch {
		case p.shape == nil || p.shape.Kind == datatype.KindOpaque || len(free) == 0 || p.shape.IsEmpty():
			return sig
		case p.shape.Language == dwarf.LanguageRust && p.shape.HasMembers() && !isWords(p.shape):
			return sig
		case !pr.inMemory(p.shape):
			sig.parameters, free = pr.inRegisters(sig.parameters, p, free)
		case pr.arch.C.Aggregates == arch.AsAAPCS || catalog.IsPassedByAddress(p.shape):
			p.reg, p.byAddress, free = free[0], true, free[1:]
			sig.parameters = append(sig.parameters, p)
		}
	}
	return sig
}

// isWords reports whether a Rust struct is one or two whole words, which rustc passes as C would.
func isWords(s *catalog.Shape) bool {
	return s.Kind == datatype.KindStruct && s.Size <= 2*pointerSize && !slices.ContainsFunc(s.Members, func(m datatype.Member) bool { return m.Size != pointerSize })
}

func (pr *program) inMemory(s *catalog.Shape) bool {
	if pr.arch.C.Aggregates == arch.AsAAPCS && s.Size <= 4*pointerSize && allFloats(s, 0, s.Size) {
		return false
	}
	return (s.HasMembers() || s.Kind == datatype.KindArray) && (s.Size > 2*pointerSize || catalog.IsPassedByAddress(s))
}

// inRegisters gives the words of a small value the next free registers.
func (pr *program) inRegisters(list []passedWord, p passedWord, free []disasm.Reg) ([]passedWord, []disasm.Reg) {
	floatsApart := pr.arch.C.Aggregates == arch.AsSystemV || allFloats(p.shape, 0, p.shape.Size)
	for ; p.offset < min(p.shape.Size, 2*pointerSize) && len(free) > 0; p.offset += pointerSize {
		if !floatsApart || !allFloats(p.shape, p.offset, p.offset+pointerSize) {
			p.reg, free = free[0], free[1:]
			list = append(list, p)
		}
	}
	return list, free
}

// allFloats reports whether the bytes [low, high) of a small type hold only floating-point numbers.
func allFloats(s *catalog.Shape, low, high int64) bool {
	var l catalog.Locator
	for at := low; at < min(high, s.Size); at += 4 {
		found := l.Locate(s, catalog.Probe{Offset: at, Size: 4, Class: catalog.ClassInteger})
		if found.Fit != catalog.FitNone && found.Leaf.Kind != datatype.KindFloat {
			return false
		}
	}
	return true
}

// maxGoResultSize is what 16 general and 16 floating-point registers hold.
const maxGoResultSize = 32 * pointerSize

// goSignature gives each scalar of the results the next register, as Go's internal ABI does.
func (pr *program) goSignature(e dwarf.Entry, entry addr.ELF) *signature {
	sig := &signature{parameters: pr.locatedParameters(e, entry)}
	free := pr.arch.Go.Results
	var assign func(whole, s *catalog.Shape, offset int64) bool
	assign = func(whole, s *catalog.Shape, offset int64) bool {
		switch {
		case s.Size == 0 || s.Kind == datatype.KindFloat:
		case s.Kind == datatype.KindArray || len(free) == 0 || whole.Size > maxGoResultSize:
			return false
		case s.HasMembers():
			for i, part := range s.Parts {
				if !assign(whole, part, offset+s.Members[i].Offset) {
					return false
				}
			}
		default:
			sig.results, free = append(sig.results, passedWord{shape: whole, offset: offset, reg: free[0]}), free[1:]
		}
		return true
	}
	var names []string
	for _, parameter := range parametersOf(e) {
		// Go lists some results twice.
		if name := parameter.Name(); parameter.Inherited(dwarf.AttrVariableParameter).Flag() && !slices.Contains(names, name) {
			names = append(names, name)
			before := len(sig.results)
			if s := pr.types.TypeOf(parameter); s == nil || !assign(s, s, 0) {
				sig.results = sig.results[:before]
				break
			}
		}
	}
	return sig
}
