package datatype

import (
	"slices"

	"github.com/hotlens/hotlens/internal/format/dwarf"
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
