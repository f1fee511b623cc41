package infer

import (
	"slices"
	"strings"

	"github.com/hotlens/hotlens/internal/base/addr"
	"github.com/hotlens/hotlens/internal/datatype"
	"github.com/hotlens/hotlens/internal/format/dwarf"
	"github.com/hotlens/hotlens/internal/machine/arch"
	"github.com/hotlens/hotlens/internal/machine/disasm"
	"github.com/hotlens/hotlens/internal/machine/flow/ssa"
)

func isWriteBarrier(name string) bool { return strings.Contains(name, "gcWriteBarrier") }

// goCallEffect is callEffect for Go, where a call keeps only the goroutine.
func (fn *function) goCallEffect(c callee) ssa.Call {
	goroutine, barrier := fn.arch.GoRuntime.Goroutine, fn.arch.GoRuntime.WriteBarrierBuffer
	switch {
	case isWriteBarrier(c.name):
		return ssa.Call{Results: barrier.Set()}
	case strings.HasPrefix(c.name, "runtime.duff"):
		return ssa.Call{}
	}
	return ssa.Call{Arguments: arch.SetOf(fn.abi.Arguments), Results: arch.SetOf(fn.abi.Results), Clobbers: fn.abi.CallerSaved &^ goroutine.Set()}
}

// goResult types what Go's allocators and maps return, from the type descriptor that they are passed.
func (fn *function) goResult(name string, n *ssa.Node, v pointerView) (pointerView, bool) {
	if isWriteBarrier(name) {
		v.shape = fn.types.Word("(write barrier buffer)", datatype.KindInteger)
		return v, true
	}
	name, ok := strings.CutPrefix(name, "runtime.")
	if !ok || n.Reg != fn.abi.Results[0] {
		return v, false
	}
	argument, inMap := 0, strings.HasPrefix(name, "mapaccess") || strings.HasPrefix(name, "mapassign")
	switch {
	case name == "newobject" || inMap:
	case name == "makeslice" || name == "makeslicecopy" || name == "newarray":
		v.array = true
	case strings.HasPrefix(name, "growslice"):
		argument, v.array = 4, true // after the old pointer and three lengths
	case strings.HasPrefix(name, "mallocgc"):
		argument = 1 // after the size
	default:
		return v, false
	}
	descriptor := fn.RegisterAt(fn.abi.Arguments[argument], int(n.Inst))
	if descriptor.Node != ssa.Image {
		return v, false
	}
	ref := fn.goType(descriptor.Offset)
	if inMap { // DWARF lacks the type of a map that no variable holds.
		const elemOffset = 56 // in a map's descriptor, after the common part and the key
		ref = fn.goType(int64(fn.pointerAt(addr.ELF(descriptor.Offset + elemOffset))))
	}
	v.shape = fn.types.Of(ref)
	return v, ref.Valid() && v.shape != nil
}

// goType returns the type with a runtime descriptor. The linker states its
// place as an offset from the start of all descriptors.
func (fn *function) goType(descriptor int64) dwarf.Ref {
	fn.goTypesOnce.Do(func() { fn.goTypes = fn.startOfGoTypes() })
	for _, at := range [...]int64{descriptor - fn.goTypes, descriptor} {
		if ref := fn.types.GoTypeAt(at); ref.Valid() {
			return ref
		}
	}
	return dwarf.Ref{}
}

func (fn *function) startOfGoTypes() int64 {
	module, ok := fn.externalNamed("runtime.firstmoduledata")
	if !ok {
		return 0
	}
	address, located := fn.types.AddressOf(module.origin.variable)
	member := slices.IndexFunc(module.shape.Members, func(m datatype.Member) bool { return m.Name == "types" })
	if !located || member < 0 {
		return 0
	}
	return int64(fn.pointerAt(addr.ELF(address + module.shape.Members[member].Offset)))
}

// isNilCheck reports whether an instruction is the load with which Go makes a nil pointer fault.
func (fn *function) isNilCheck(in *disasm.Inst) bool {
	if fn.language != dwarf.LanguageGo {
		return false
	}
	readsFirstByte := in.Mem.Size == 1 && in.Mem.Disp == 0 && in.Mem.Index == disasm.NoReg
	dropsResult := in.Op == disasm.OpLoad && (in.Dst == disasm.NoReg || in.Dst == fn.arch.GoRuntime.Scratch)
	return readsFirstByte && (dropsResult || in.Op == disasm.OpTest && !in.HasImm)
}
