package module

import (
	"cmp"
	"maps"
	"slices"

	"github.com/hotlens/hotlens/internal/base/addr"
	"github.com/hotlens/hotlens/internal/format/object"
)

// Need is what a sealed set must be able to say about one module.
type Need struct {
	Module *Module
	// Addresses are those that stacks pass through. Code that only a kernel's memory
	// holds is kept for their functions alone; all other files are kept whole.
	Addresses []addr.ELF
	// Sources are the source files to keep, each with an address to pass to Module.Source.
	Sources map[string]addr.ELF
}

// Seal returns the files that a bundle needs, by flat names. Another set that has them as its
// Options.Sealed, and is given the same modules, answers as this one does for the modules needed:
// the same names, frames, code, types, sources, paths and problems. Other modules are missing there.
// The bytes are read-only, and valid until Close.
func (s *Set) Seal(needs []Need) map[string][]byte {
	seal := s.finder.NewSeal()
	needsJIT := map[int32]bool{} // by process id
	var kernelCode []addr.Range
	var needsKernel, needsKernelCode bool
	for _, need := range needs {
		m := need.Module
		m.findAll()
		for file, at := range need.Sources {
			m.Source(file, at)
		}
		seal.Add(m.files, slices.Collect(maps.Keys(need.Sources))...)
		if m.Kind == JIT {
			needsJIT[m.PID] = true
		}
		needsKernel = needsKernel || m.InKernel
		if m.loaded().inCore {
			m.Code(addr.ELF(m.Base), 1) // a generated function checks the list of symbols first
			needsKernelCode = true
			kernelCode = append(kernelCode, m.functionsAt(need.Addresses)...)
		}
	}
	// Jitdumps decide which module an address is in, so their answers count even where no sample does.
	for _, m := range s.modules {
		if m.Kind == JITDump && needsJIT[m.PID] {
			seal.Add(m.files)
		}
	}
	if needsKernelCode {
		seal.AddKernelCode(kernelCode)
	} else if needsKernel {
		seal.AddKernelSymbols()
	}
	return seal.Files()
}

// findAll looks for every file that a later question could need.
func (m *Module) findAll() {
	m.Symbols()
	m.Variables()
	m.fileWith(hasDebugFrame)
	if file := m.fileWith((*object.File).HasDWARF); file != nil {
		m.supplementary()
		// Skeleton units always have an address table, so without one no unit needs reading.
		if file.FindSection(".debug_addr") != nil && m.DWARF() != nil {
			for _, unit := range m.DWARF().Units() {
				unit.Full()
			}
		}
	}
}

// functionsAt returns the code of the functions that hold any of the addresses, in order.
func (m *Module) functionsAt(addresses []addr.ELF) []addr.Range {
	table, seen := m.Symbols(), map[object.SymbolID]bool{}
	var ranges []addr.Range
	for _, a := range addresses {
		id := table.Lookup(a)
		if id == object.NoSymbol {
			continue
		}
		if function := table.Symbols[id].Function; !seen[function] {
			seen[function] = true
			ranges = append(ranges, boundedRanges(table, function)...)
		}
	}
	slices.SortFunc(ranges, func(a, b addr.Range) int { return cmp.Compare(a.Start, b.Start) })
	return ranges
}
