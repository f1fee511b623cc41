package infer

import (
	"slices"
	"strings"

	"github.com/hotlens/hotlens/internal/datatype"
	"github.com/hotlens/hotlens/internal/datatype/catalog"
	"github.com/hotlens/hotlens/internal/format/dwarf"
	"github.com/hotlens/hotlens/internal/machine/disasm"
	"github.com/hotlens/hotlens/internal/machine/flow/ssa"
)

// claimSignatures types the function's own parameters and results, and the arguments of its calls.
func (dc *declarations) claimSignatures() {
	insts, thisOffset := dc.Graph.Insts, dc.thisOffset
	start := dc.Graph.Blocks[dc.Graph.Entry].First
	own := dc.signatureOf(dc.entry, insts[start].Addr, dc.symbol)
	if dc.language == dwarf.LanguageGo {
		dc.claimClosure(start)
		dc.claimDictionary(own, start)
	}
	for _, p := range own.parameters {
		value := dc.EntryValue(p.reg)
		if p.parameter.Valid() {
			value, thisOffset = value.Plus(-thisOffset), 0
		}
		dc.claimPassed(value, p, claimAt(start, rankDeclared), datatype.FromParameter)
	}
	for i := range insts {
		switch insts[i].Flow {
		case disasm.FlowReturn:
			for _, p := range own.results {
				dc.claimPassed(dc.RegisterAt(p.reg, i), p, claimAt(i, rankUsed), datatype.FromReturn)
			}
		case disasm.FlowCall, disasm.FlowJump, disasm.FlowTrap:
			dc.claimArguments(i, dc.calls.at(i).signature)
		}
	}
}

func (dc *declarations) claimArguments(inst int, sig *signature) {
	if sig != nil {
		for _, p := range sig.parameters {
			dc.claimPassed(dc.RegisterAt(p.reg, inst), p, claimAt(inst, rankUsed), datatype.FromArgument)
		}
	}
}

func (dc *declarations) claimPassed(value ssa.Value, p passedWord, at claimRange, kind datatype.OriginKind) {
	if !dc.takesClaims(value) {
		return
	}
	views := dc.passedViews(dc.borrow(), p, pointerView{evidence: datatype.EvidenceFlow, origin: origin{at: dc.Graph.Insts[at.first].Addr, kind: kind}})
	defer dc.release(views)
	for _, v := range views {
		if len(views) > 1 {
			at.strength = rankPossible
		}
		dc.claim(value, v, at)
	}
}

// claimDictionary types the table that a generic function is passed before its parameters.
func (dc *declarations) claimDictionary(own *signature, start int) {
	first := dc.abi.Arguments[0]
	if strings.Contains(dc.entry.Name(), "[go.shape.") && !slices.ContainsFunc(own.parameters, func(p passedWord) bool { return p.reg == first }) {
		dictionary := dc.types.SelfPointer("(generic dictionary)")
		dc.claim(dc.EntryValue(first), pointerView{shape: dictionary, evidence: datatype.EvidenceFlow, origin: origin{kind: datatype.FromConvention}}, claimAt(start, rankPossible))
	}
}

// claimClosure types the register in which a closure is passed its captured variables.
func (dc *declarations) claimClosure(start int) {
	var captures []catalog.Field
	for _, v := range dc.variables {
		offset, captured := v.entry.Value(dwarf.AttrGoClosureOffset).Int()
		if !captured || v.scope != 0 || offset < 0 || offset > datatype.MaxTypeSize {
			continue
		}
		if s := dc.types.TypeOf(v.entry); s != nil {
			captures = append(captures, catalog.Field{Name: v.entry.Name(), Shape: s, Offset: offset})
		}
	}
	if len(captures) > 0 {
		closure := dc.types.Struct("closure of "+dc.entry.Name(), dwarf.LanguageGo, captures)
		v := pointerView{shape: closure, evidence: datatype.EvidenceFlow, origin: origin{kind: datatype.FromConvention}}
		dc.claim(dc.EntryValue(dc.arch.GoRuntime.Closure), v, claimAt(start, rankDeclared))
	}
}
