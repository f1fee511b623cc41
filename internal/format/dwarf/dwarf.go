// Package dwarf reads DWARF 2 to 5: inline frames, source lines, and the entries,
// locations and expressions from which types and variables are built.
//
// DWARF describes a binary as one unit for each compiled source file. A unit is a tree of entries,
// such as functions, the calls inlined into them, variables and types, and each entry has a tag and
// attributes. Beside it lies a line table, which gives each address a source line.
// Begin with New, and then ask Data.Frames or Data.Line about an address.
//
// Work is lazy on three levels: which unit covers which addresses on the first
// query, a unit's functions and line program on its first hit, and a function's
// inlined calls on its first hit. Damage loses the unit that holds it and is
// reported by Problems. Names and blocks share the bytes of the sections; paths and errors do not.
//
// Address 0 is taken for a linker's tombstone, so the provider of a relocatable
// object must place its code elsewhere.
package dwarf

import (
	"reflect"
	"slices"
	"sync"

	"github.com/hotlens/hotlens/internal/base/mmap"
	"github.com/hotlens/hotlens/internal/base/parallel"
	"github.com/hotlens/hotlens/internal/base/wire"
)

// Sections gives the debug sections of one file. It must be safe for concurrent use.
type Sections interface {
	// Section returns the decompressed, relocated bytes of a section such as
	// ".debug_info", or nil if it is absent. Several sections of one name, as
	// gcc writes for type units in a .dwo file, are concatenated in file order.
	Section(name string) ([]byte, error)
}

// Source says where the debug information of one binary is.
type Source struct {
	Sections Sections
	Order    wire.Order
	// Compressed says that sections are costly to fetch. Line then reads every
	// line program, if that lets it do without the far larger .debug_info.
	Compressed bool
	// Supplementary returns the dwz alternate file, or nil. It may be nil itself.
	Supplementary func() Sections
	// Split returns the .dwo or .dwp file that should hold a unit, or nil. It may
	// be nil itself. Section names there end in ".dwo", but for the two indexes.
	// Return the same pointer for a .dwp each time, so that it is indexed once.
	Split func(compDir, dwoName string, id uint64) Sections
}

// Data is the debug information of one binary. It is safe for concurrent use.
type Data struct {
	source Source
	main   *file

	supplementary   mmap.Lazy[*file]
	listed          mmap.Lazy[unitIndex] // from .debug_aranges
	unlisted        mmap.Lazy[spans]     // units that .debug_aranges leaves out
	allLines        mmap.Lazy[lineIndex]
	languages       mmap.Lazy[map[*Unit]Language]  // of partial units
	inlined         mmap.Lazy[[][]inlinedFunction] // by unit
	frameSections   mmap.Once
	lineSections    mmap.Once
	noSupplementary mmap.Once

	mutex      sync.Mutex
	splitFiles map[Sections]*file
	paths      map[string]string
	problems   map[string]error
}

// New returns the debug information of a source, without reading any of it.
func New(source Source) *Data {
	d := &Data{source: source, splitFiles: map[Sections]*file{}, paths: map[string]string{}, problems: map[string]error{}}
	d.main = &file{data: d, sections: source.Sections}
	return d
}

// Units returns the units of the binary itself, in file order. The caller must
// not change the slice.
func (d *Data) Units() []*Unit { return d.main.units().info }

// AllUnits returns every unit that has entries: Units, with split units in place
// of their skeletons, and type and supplementary units. It opens every split file.
func (d *Data) AllUnits() []*Unit {
	units := slices.Clone(d.Units())
	parallel.Each(len(units), func(_, i int) { units[i] = units[i].Full() })
	files, seen := []*file{d.main}, map[*file]bool{d.main: true}
	for _, u := range units {
		if !seen[u.file] {
			seen[u.file] = true
			files = append(files, u.file)
		}
	}
	for _, f := range files {
		for _, u := range f.typeUnits().list {
			isAmongUnits := f == d.main && u.section == secInfo
			if !isAmongUnits {
				units = append(units, u)
			}
		}
	}
	if other := d.supplementaryIfAny(); other != nil {
		units = append(units, other.units().info...)
	}
	return units
}

// LoadLocations fetches, side by side, all sections that reading variables needs.
// Calling it is optional.
func (d *Data) LoadLocations() {
	d.main.prefetch(secInfo, secLoclists, secLoc, secStr, secAbbrev, secRnglists, secRanges, secAranges, secStrOffsets, secAddr)
}

// supplementaryFile returns the file that an entry refers to, or reports it missing.
func (d *Data) supplementaryFile() *file {
	f := d.supplementaryIfAny()
	if f == nil {
		d.noSupplementary.Do(func() { d.report(ErrNoSupplementary) })
	}
	return f
}

func (d *Data) supplementaryIfAny() *file {
	return d.supplementary.Get(func() *file {
		if d.source.Supplementary != nil {
			if sections := d.source.Supplementary(); sections != nil {
				return &file{data: d, sections: sections, label: "the supplementary file"}
			}
		}
		return nil
	})
}

func (d *Data) splitFile(sections Sections, name string) *file {
	f := &file{data: d, sections: sections, label: name, split: true}
	if !reflect.ValueOf(sections).Comparable() {
		return f
	}
	d.mutex.Lock()
	defer d.mutex.Unlock()
	if known := d.splitFiles[sections]; known != nil {
		return known
	}
	d.splitFiles[sections] = f
	return f
}

// intern returns the one copy of a path, which the line tables of many units repeat.
func (d *Data) intern(path string) string {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	if known, ok := d.paths[path]; ok {
		return known
	}
	d.paths[path] = path
	return path
}
