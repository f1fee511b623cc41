package datatype

import (
	"slices"

	"github.com/hotlens/hotlens/internal/dwarf"
)

// sourceFile is a file as one unit numbers it.
type sourceFile struct {
	unit   *dwarf.Unit
	number int64
}

func fileOf(e dwarf.Entry) sourceFile { return sourceFile{e.Unit(), number(e, dwarf.AttrDeclFile)} }

// containersBeside returns, for an instruction of a function that is inlined from a C header, the
// containers of a type that the same header declares. Such an accessor casts to its own struct.
func (a *analysis) containersBeside(inner *shape, inst int) []*shape {
	function := a.scopes[a.functionAt(inst)]
	if a.language != dwarf.LanguageC || !function.isInlined() {
		return nil
	}
	header := fileOf(function.entry.Origin())
	if header.number == 0 || header.unit.Root().Tag() != dwarf.TagCompileUnit || slices.Contains(a.mainFilesOf(header.unit), header) {
		return nil
	}
	return a.containers.get(containerKey{inner.entry, header.unit, header.number}, func() []*shape { return a.containersIn(header, inner) })
}

// containersIn builds only the containers that a file declares.
func (an *Analyzer) containersIn(file sourceFile, inner *shape) (found []*shape) {
	embedders, met := an.embeddersIn(file.unit), map[layoutKey]bool{}
	for work := []layoutKey{keyOf(inner.entry.Entry())}; len(work) > 0; work = work[1:] {
		for _, ref := range embedders[work[0]] {
			e := structOf(ref.Entry())
			if key := keyOf(e); !met[key] {
				met[key], work = true, append(work, key)
			}
			if fileOf(e) != file {
				continue
			}
			if outer := an.types.of(ref); outer != nil && len(found) < maxContainers && !slices.Contains(found, outer) {
				found = append(found, outer)
			}
		}
	}
	return found
}

// mainFilesOf returns the files in which a unit defines external functions, and which are thus no headers.
// That spares reading its line table for their names.
func (an *Analyzer) mainFilesOf(unit *dwarf.Unit) []sourceFile {
	return an.mainFiles.get(unit, func() (files []sourceFile) {
		for e := range unit.Root().Children {
			defined := e.Tag() == dwarf.TagSubprogram && e.Value(dwarf.AttrExternal).Flag() && !e.Value(dwarf.AttrDeclaration).Flag()
			if defined && !slices.Contains(files, fileOf(e)) && len(files) < maxContainers {
				files = append(files, fileOf(e))
			}
		}
		return files
	})
}
