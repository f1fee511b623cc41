package layout

import (
	"slices"
	"strings"

	"github.com/hotlens/hotlens/internal/binary/module"
	"github.com/hotlens/hotlens/internal/format/dwarf"
	"github.com/hotlens/hotlens/internal/query"
)

// isOwn reports whether a type is the user's to rearrange, by the same rules as --mine.
func (b *builder) isOwn(t *Type, charges []*charge) bool {
	isOwnFile, place := b.OwnFiles(), placeOf(charges[0].Touch)
	if file := b.Analyzer(t.Module).FileOfStruct(t.Type); file != "" {
		return isOwnFile(place, file)
	}
	if t.Type.Language == dwarf.LanguageGo {
		if file := fileOfGoPackage(t.Module, t.Type.Name); file != "" {
			return isOwnFile(place, file)
		}
	}
	// The fields of a library's type are mostly private, so the code that touches them tells whose it is.
	chains := b.NewChainReader()
	return !query.IsLibraryType(t.Type) && slices.ContainsFunc(charges, func(c *charge) bool {
		chain := chains.At(placeOf(c.Touch))
		return len(chain) > 0 && isOwnFile(place, chain[0].File)
	})
}

// fileOfGoPackage returns a source file of the package that defines a type, or "" if the package has no function.
func fileOfGoPackage(m *module.Module, typeName string) string {
	generic, _, _ := strings.Cut(typeName, "[")
	prefix := generic[:strings.LastIndexByte(generic, '.')+1]
	if prefix == "" {
		return ""
	}
	for _, symbol := range m.Symbols().Symbols {
		if strings.HasPrefix(symbol.Name, prefix) {
			if file, _, _ := m.Line(symbol.Start); strings.HasSuffix(file, ".go") {
				return file
			}
		}
	}
	return ""
}
