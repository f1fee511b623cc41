package catalog

import (
	"slices"

	"github.com/hotlens/hotlens/internal/datatype"
	"github.com/hotlens/hotlens/internal/format/dwarf"
)

// sourceFile is a file as one unit numbers it.
type sourceFile struct {
	unit   *dwarf.Unit
	number int64
}

func fileOf(e dwarf.Entry) sourceFile { return sourceFile{e.Unit(), number(e, dwarf.AttrDeclFile)} }

// FileOfStruct returns the source file that defines a struct, or "" if the compiler does not say, as Go's and Rust's do not.
func (c *Catalog) FileOfStruct(t *datatype.Type) string {
	definition, _ := c.definitions.Find(t)
	if !definition.Entry().Valid() {
		return ""
	}
	file, _ := definition.Entry().Declaration()
	return file
}

// mainFilesOf returns the files in which a unit defines external functions, and which are thus no headers.
// That spares reading its line table for their names.
func (c *Catalog) mainFilesOf(unit *dwarf.Unit) []sourceFile {
	return c.mainFiles.Get(unit, func() (files []sourceFile) {
		for e := range unit.Root().Children {
			defined := e.Tag() == dwarf.TagSubprogram && e.Value(dwarf.AttrExternal).Flag() && !e.Value(dwarf.AttrDeclaration).Flag()
			if defined && !slices.Contains(files, fileOf(e)) && len(files) < maxContainers {
				files = append(files, fileOf(e))
			}
		}
		return files
	})
}

// ContainersInHeaderOf returns the containers of a type that are declared in the same header as a function.
func (c *Catalog) ContainersInHeaderOf(function dwarf.Entry, inner *Shape) []*Shape {
	header := fileOf(function)
	if header.number == 0 || header.unit.Root().Tag() != dwarf.TagCompileUnit || slices.Contains(c.mainFilesOf(header.unit), header) {
		return nil
	}
	return c.containers.Get(containerKey{inner.Entry, header.unit, header.number}, func() []*Shape { return c.containersIn(header, inner) })
}
