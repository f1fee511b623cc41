package module

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"path"
	"strings"

	"github.com/hotlens/hotlens/internal/base/wire"
	"github.com/hotlens/hotlens/internal/binary/debuginfod"
	"github.com/hotlens/hotlens/internal/format/dwarf"
	"github.com/hotlens/hotlens/internal/format/object"
)

// sectionsOf keeps a nil file from becoming an interface that is not nil.
func sectionsOf(file *object.File) dwarf.Sections {
	if file == nil {
		return nil
	}
	return file
}

// supplementary returns the file that dwz moved the module's shared entries to, or nil.
func (m *Module) supplementary() dwarf.Sections {
	return sectionsOf(m.dwzFile.Get(func() *object.File {
		holder := m.fileWith((*object.File).HasDWARF)
		name, id := holder.SupplementaryLink()
		if id == "" {
			return nil
		}
		return m.lookUpELF("dwz file", func() answer { return m.findSupplementary(holder, name, id) }).file
	}))
}

func (m *Module) findSupplementary(holder *object.File, name, id string) answer {
	s, search := m.set, search{set: m.set}
	named := at(s.rooted(name), name)
	if !path.IsAbs(name) {
		named = at(path.Join(s.realFolder(holder.Path), name), path.Join(path.Dir(holder.Path), name))
	}
	judge := func(file *object.File) fitness {
		if file.SupplementaryID() != id {
			return otherBuild
		}
		return perfect
	}
	return answerWith(search.findELF(judge, named, s.installed(id), at(path.Join(path.Dir(holder.Path), path.Base(name))),
		m.inProcessRoot(name), s.nearby(id, name), s.belowByName(name), s.belowByID(id),
		search.fetched((*debuginfod.Client).DebugInfo, id, path.Base(name))))
}

// splitFile returns the .dwp or .dwo file that holds a unit, or else one of another build, or nil.
func (m *Module) splitFile(compDir, name string, id uint64) dwarf.Sections {
	s := m.set
	packageName := m.livePath() + ".dwp"
	packaged := m.packageAt(0, id, func() []string {
		holder := m.fileWith((*object.File).HasDWARF).Path
		return []string{m.FoundAt() + ".dwp", holder + ".dwp", strings.TrimSuffix(holder, ".debug") + ".dwp", s.rooted(packageName)}
	})
	if packaged != nil {
		return packaged
	}
	built := name
	if !path.IsAbs(name) {
		built = path.Join(compDir, name)
	}
	own := m.lookUpELF(fmt.Sprintf("unit %x", id), func() answer {
		search, beside := search{set: s}, path.Dir(m.FoundAt())
		return answerWith(search.findELF(func(file *object.File) fitness { return holdsUnit(file, id) },
			at(s.rooted(built), built, path.Join(beside, name), path.Join(beside, path.Base(name))),
			m.inProcessRoot(built), s.nearby("", built, name), s.belowByName(name)))
	}).file
	if own == nil || holdsUnit(own, id) != perfect {
		if packaged := m.packageAt(1, id, m.inProcessRoot(packageName), s.nearby("", packageName), s.belowByName(packageName)); packaged != nil {
			return packaged
		}
	}
	return sectionsOf(own)
}

// packageAt looks once for a .dwp file of this build, beside the binary (0) or further away (1),
// and returns it if it holds a unit.
func (m *Module) packageAt(distance int, id uint64, places ...place) *object.File {
	file := m.packages[distance].Get(func() *object.File {
		return m.lookUpELF(fmt.Sprintf("dwp file %d", distance), func() answer {
			search := search{set: m.set}
			return answerWith(search.findELF(func(file *object.File) fitness { return holdsUnit(file, id) }, places...))
		}).file
	})
	if file == nil || holdsUnit(file, id) != perfect {
		return nil
	}
	return file
}

// holdsUnit looks for the unit's id as bytes, which in every DWARF version stand in a
// package's index or near the start of the unit. Eight bytes do not match by chance.
func holdsUnit(file *object.File, id uint64) fitness {
	wanted := binary.LittleEndian.AppendUint64(nil, id)
	if file.Order == wire.BigEndian {
		binary.BigEndian.PutUint64(wanted, id)
	}
	data, _ := file.Section(".debug_cu_index") // damage is reported when the unit is read
	if data == nil {
		data, _ = file.Section(".debug_info.dwo")
	}
	if bytes.Contains(data, wanted) {
		return perfect
	}
	return makeshift // so that the message can say that it is stale
}
