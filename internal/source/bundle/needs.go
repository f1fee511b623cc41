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
	needs, byModule := make([]module.Need, len(all)), make([][]*passage, len(all))
	parallel.Each(len(all), func(_, id int) {
		if len(offsets[id]) > 0 {
			needs[id], byModule[id] = module.Need{Module: all[id], Sources: map[string]addr.ELF{}}, passagesOf(all[id], offsets[id])
		}
	})
	passages := slices.Concat(byModule...)
	code := make([][]disasm.Inst, parallel.Workers(len(passages)))
	parallel.EachOn(len(code), len(passages), func(worker, i int) {
		p := passages[i]
		code[worker] = p.decode(code[worker][:0])
		if p.findCallees(code[worker]); withSource {
			p.findSources(code[worker])
		}
	})
	for _, p := range passages {
		need := &needs[p.module.ID]
		need.Addresses = append(need.Addresses, p.addresses...)
		maps.Copy(need.Sources, p.sources)
		for _, m := range p.callees {
			needs[m.ID].Module = m
		}
	}
	return slices.DeleteFunc(needs, func(need module.Need) bool { return need.Module == nil })
}

// passage is a function that stacks pass through, or all of a module's code that has no symbol.
type passage struct {
	module    *module.Module
	function  object.SymbolID
	addresses []addr.ELF

	callees []*module.Module
	sources map[string]addr.ELF
}

func passagesOf(m *module.Module, offsets []addr.Offset) []*passage {
	var passages []*passage
	table, byFunction := m.Symbols(), map[object.SymbolID]*passage{}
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
			byFunction[function] = &passage{module: m, function: function}
			passages = append(passages, byFunction[function])
		}
		byFunction[function].addresses = append(byFunction[function].addresses, address)
	}
	return passages
}

func (p *passage) decode(code []disasm.Inst) []disasm.Inst {
	if p.function != object.NoSymbol && p.module.CheckCode(p.addresses[0]) == nil {
		for _, r := range p.module.Symbols().Ranges(p.function) {
			code = p.module.Decode(code, r, nil)
		}
	}
	return code
}

func (p *passage) findCallees(code []disasm.Inst) {
	for i := range code {
		target, _ := p.module.TargetOf(code, i)
		for t := &target; t != nil; t = t.Through {
			if t.Module != nil && !slices.Contains(p.callees, t.Module) {
				p.callees = append(p.callees, t.Module)
			}
		}
	}
}

func (p *passage) findSources(code []disasm.Inst) {
	p.sources = map[string]addr.ELF{}
	var chain []dwarf.Frame
	note := func(at addr.ELF) {
		chain = p.module.Frames(chain[:0], at)
		for _, frame := range chain {
			if frame.File != "" {
				p.sources[frame.File] = at
			}
		}
	}
	for i := range code {
		note(code[i].Addr)
	}
	for _, address := range p.addresses {
		note(address)
	}
}
