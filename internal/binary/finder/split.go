package finder

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"path"
	"strings"

	"github.com/hotlens/hotlens/internal/base/wire"
	"github.com/hotlens/hotlens/internal/format/object"
)

// SplitUnit names a unit that was compiled with -gsplit-dwarf. The binary keeps only a skeleton of it.
// The rest is in a .dwo file of its own, or with all others in a package, a .dwp file.
type SplitUnit struct {
	CompDir, Name string // the compiler's working folder, and the .dwo file's path from there
	ID            uint64
}

// SplitFile finds the .dwp or .dwo file that holds a unit, or else a .dwo of another build, or nil.
// It takes the paths at which the binary and its skeleton units were found.
func (l *Locator) SplitFile(unit SplitUnit, binaryPath, debugPath string) *object.File {
	f, packageName := l.finder, l.livePath()+".dwp"
	near := l.nearPackage.Get(func() *object.File {
		return l.findSplit("dwp file 0", unit.ID,
			at(binaryPath+".dwp", debugPath+".dwp", strings.TrimSuffix(debugPath, ".debug")+".dwp", f.rooted(packageName)))
	})
	if holdsUnit(near, unit.ID) {
		return near
	}

	built, beside := unit.Name, path.Dir(binaryPath)
	if !path.IsAbs(built) {
		built = path.Join(unit.CompDir, built)
	}
	own := l.findSplit(fmt.Sprintf("unit %x", unit.ID), unit.ID,
		at(f.rooted(built), built, path.Join(beside, unit.Name), path.Join(beside, path.Base(unit.Name))),
		l.inProcessRoot(built), f.nearby("", built, unit.Name), f.belowByName(unit.Name))
	if holdsUnit(own, unit.ID) {
		return own
	}

	far := l.farPackage.Get(func() *object.File {
		return l.findSplit("dwp file 1", unit.ID, l.inProcessRoot(packageName), f.nearby("", packageName), f.belowByName(packageName))
	})
	if holdsUnit(far, unit.ID) {
		return far
	}
	return own
}

func (l *Locator) findSplit(question string, id uint64, places ...place) *object.File {
	judge := func(file *object.File) fitness {
		if holdsUnit(file, id) {
			return perfect
		}
		return fallback // so that the message can say that it is stale
	}
	return l.answerELF(question, func() Found { return foundELF(l.finder.newSearch().findELF(judge, places...)) }).ELF
}

// holdsUnit looks for the unit's id as bytes, which in every DWARF version stand in a package's
// index or near the start of the unit. Eight bytes do not match by chance. The file may be nil.
func holdsUnit(file *object.File, id uint64) bool {
	if file == nil {
		return false
	}
	wanted := binary.LittleEndian.AppendUint64(nil, id)
	if file.Order == wire.BigEndian {
		binary.BigEndian.PutUint64(wanted, id)
	}
	data, _ := file.Section(".debug_cu_index") // damage is reported when the unit is read
	if data == nil {
		data, _ = file.Section(".debug_info.dwo")
	}
	return bytes.Contains(data, wanted)
}
