package bundle

import (
	"maps"
	"slices"

	"github.com/hotlens/hotlens/internal/base/addr"
	"github.com/hotlens/hotlens/internal/base/parallel"
	"github.com/hotlens/hotlens/internal/binary/module"
	format "github.com/hotlens/hotlens/internal/format/bundle"
	"github.com/hotlens/hotlens/internal/format/dwarf"
	"github.com/hotlens/hotlens/internal/format/object"
	"github.com/hotlens/hotlens/internal/machine/disasm"
)

// needsOf lists what annotating every function that a stack passes through takes:
// its module, those that its calls lead to, and its source files.
func needsOf(frames []format.Frame, modules *module.Set, withSource bool) []module.Need {
	all := modules.All()
	offsets := make([][]addr.Offset, len(all))
	for _, frame := range frames {
		offsets[frame.Module] = append(offsets[frame.Module], locationOf(frame, 0).Instruction())
	}
	needs, byModule := make([]module.Need, len(all)), make([][]*usedFunction, len(all))
	parallel.Each(len(all), func(_, id int) {
		if len(offsets[id]) > 0 {
			needs[id] = module.Need{Module: all[id], Sources: map[string]addr.ELF{}}
			byModule[id] = functionsOf(all[id], offsets[id])
		}
	})
	functions := slices.Concat(byModule...)
	code := make([][]disasm.Inst, parallel.Workers(len(functions)))
	parallel.EachOn(len(code), len(functions), func(worker, i int) {
		f := functions[i]
		code[worker] = f.decode(code[worker][:0])
		f.findCallees(code[worker])
		if withSource {
			f.findSources(code[worker])
		}
	})
	for _, f := range functions {
		need := &needs[f.module.ID]
		need.Addresses = append(need.Addresses, f.addresses...)
		maps.Copy(need.Sources, f.sources)
		for _, m := range f.callees {
			needs[m.ID].Module = m
		}
	}
	return slices.DeleteFunc(needs, func(need module.Need) bool { return need.Module == nil })
}

// usedFunction is a function that stacks pass through, or all of a module's code that has no symbol.
type usedFunction struct {
	module    *module.Module
	function  object.SymbolID
	addresses []addr.ELF

	callees []*module.Module
	sources map[string]addr.ELF
}

func functionsOf(m *module.Module, offsets []addr.Offset) []*usedFunction {
	var functions []*usedFunction
	table, byFunction := m.Symbols(), map[object.SymbolID]*usedFunction{}
	slices.Sort(offsets)
	for _, offset := range slices.Compact(offsets) {
		address, found := m.Address(offset)
		if !found {
			continue
		}
		function := table.Lookup(address)
		if function != object.NoSymbol {
			function = table.Symbols[function].Function
		}
		if byFunction[function] == nil {
			byFunction[function] = &usedFunction{module: m, function: function}
			functions = append(functions, byFunction[function])
		}
		byFunction[function].addresses = append(byFunction[function].addresses, address)
	}
	return functions
}

func (f *usedFunction) decode(code []disasm.Inst) []disasm.Inst {
	if f.function != object.NoSymbol && f.module.CheckCode(f.addresses[0]) == nil {
		for _, r := range f.module.Symbols().Ranges(f.function) {
			code = f.module.Decode(code, r, nil)
		}
	}
	return code
}

func (f *usedFunction) findCallees(code []disasm.Inst) {
	for i := range code {
		target, _ := f.module.TargetOf(code, i)
		for t := &target; t != nil; t = t.Through {
			if t.Module != nil && !slices.Contains(f.callees, t.Module) {
				f.callees = append(f.callees, t.Module)
			}
		}
	}
}

func (f *usedFunction) findSources(code []disasm.Inst) {
	f.sources = map[string]addr.ELF{}
	var chain []dwarf.Frame
	note := func(at addr.ELF) {
		chain = f.module.Frames(chain[:0], at)
		for _, frame := range chain {
			if frame.File != "" {
				f.sources[frame.File] = at
			}
		}
	}
	for i := range code {
		note(code[i].Addr)
	}
	for _, address := range f.addresses {
		note(address)
	}
}
