package datatype

import (
	"slices"
	"strings"

	"github.com/hotlens/hotlens/internal/addr"
	"github.com/hotlens/hotlens/internal/datatype/ssa"
	"github.com/hotlens/hotlens/internal/disasm"
	"github.com/hotlens/hotlens/internal/dwarf"
)

// goRegisters returns the register that holds the goroutine, and the one in
// which the write barrier returns its buffer: r14 and r11, or x28 and x25.
func (a *analysis) goRegisters() (goroutine, barrier disasm.Reg) {
	if a.isX86() {
		return 14, 11
	}
	return 28, 25
}

func isWriteBarrier(name string) bool { return strings.Contains(name, "gcWriteBarrier") }

// goCallEffect is callEffect for Go, where a call keeps only the goroutine.
func (a *analysis) goCallEffect(c callee) ssa.Call {
	goroutine, barrier := a.goRegisters()
	switch {
	case isWriteBarrier(c.name):
		return ssa.Call{Results: barrier.Set()}
	case strings.HasPrefix(c.name, "runtime.duff"):
		return ssa.Call{}
	}
	return ssa.Call{Arguments: setOf(a.abi.Arguments), Results: setOf(a.abi.Results), Clobbers: a.abi.CallerSaved &^ goroutine.Set()}
}

// goResult types what Go's allocators and maps return, from the type descriptor that they are passed.
func (a *analysis) goResult(name string, n *ssa.Node, v view) (view, bool) {
	if isWriteBarrier(name) {
		v.shape = a.types.synthetic("(write barrier buffer)", KindInteger, pointerSize)
		return v, true
	}
	name, ok := strings.CutPrefix(name, "runtime.")
	if !ok || n.Reg != a.abi.Results[0] {
		return v, false
	}
	argument, inMap := 0, strings.HasPrefix(name, "mapaccess") || strings.HasPrefix(name, "mapassign")
	switch {
	case name == "newobject" || inMap:
	case name == "makeslice" || name == "makeslicecopy" || name == "newarray":
		v.array = true
	case strings.HasPrefix(name, "growslice"):
		argument, v.array = 4, true
	case strings.HasPrefix(name, "mallocgc"):
		argument = 1
	default:
		return v, false
	}
	descriptor := a.RegisterAt(a.abi.Arguments[argument], int(n.Inst))
	if descriptor.Node != ssa.Image {
		return v, false
	}
	ref := a.goType(descriptor.Offset)
	if inMap {
		ref = ref.Entry().Value(dwarf.AttrGoElem).Ref()
	}
	v.shape = a.types.of(ref)
	return v, ref.Valid() && v.shape != nil
}

// goType returns the type with a runtime descriptor. The linker states its
// place as an offset from the start of all descriptors.
func (a *analysis) goType(descriptor int64) dwarf.Ref {
	a.goTypesOnce.Do(func() { a.goTypes = a.startOfGoTypes() })
	for _, at := range [...]int64{descriptor - a.goTypes, descriptor} {
		if found := lastAtOrBefore(a.index.everything().goTypes, at); len(found) > 0 && found[0].address == at {
			return found[0].ref
		}
	}
	return dwarf.Ref{}
}

func (a *analysis) startOfGoTypes() int64 {
	module, ok := a.externalNamed("runtime.firstmoduledata")
	if !ok {
		return 0
	}
	globals := a.index.everything().globals
	i := slices.IndexFunc(globals, func(g global) bool { return g.ref == module.origin.variable })
	member := slices.IndexFunc(module.shape.Members, func(m Member) bool { return m.Name == "types" })
	if i < 0 || member < 0 {
		return 0
	}
	return int64(a.pointerAt(addr.ELF(globals[i].address + module.shape.Members[member].Offset)))
}

// isNilCheck reports whether an instruction is the load with which Go makes a nil pointer fault.
func (a *analysis) isNilCheck(in *disasm.Inst) bool {
	return a.language == dwarf.LanguageGo && in.Mem.Size == 1 && in.Mem.Disp == 0 && in.Mem.Index == disasm.NoReg &&
		(in.Op == disasm.OpTest && !in.HasImm || in.Op == disasm.OpLoad && (in.Dst == disasm.NoReg || in.Dst == arm64Scratch))
}

const arm64Scratch = 27
