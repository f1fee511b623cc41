package catalog

import (
	"strings"

	"github.com/hotlens/hotlens/internal/format/dwarf"
)

// IsPassedByAddress reports whether C++ keeps a type out of registers, as it does unless copying and destroying it are trivial.
func IsPassedByAddress(s *Shape) bool {
	const byReference, byValue = 4, 5 // DW_CC values, which clang states and gcc does not
	for queue, seen := []*Shape{s}, 0; len(queue) > 0 && seen < maxNesting; queue, seen = queue[1:], seen+1 {
		s := queue[0]
		if s.Language != dwarf.LanguageCPlusPlus || !s.HasMembers() {
			continue
		}
		class := s.Entry.Entry()
		if convention := number(class, dwarf.AttrCallingConvention); convention == byReference {
			return true
		} else if convention == byValue {
			continue
		}
		for child := range class.Children {
			if child.Tag() == dwarf.TagSubprogram && makesNonTrivial(child, class) {
				return true
			}
		}
		queue = append(queue, s.Parts...)
	}
	return false
}

// makesNonTrivial reports whether a method is virtual, or is a destructor or a copying constructor with code of its own.
func makesNonTrivial(method, class dwarf.Entry) bool {
	const inClass = 1 // a DW_DEFAULTED value
	switch name := method.Name(); {
	case number(method, dwarf.AttrVirtuality) != 0:
		return true
	case number(method, dwarf.AttrDefaulted) == inClass:
		return false
	case name == TemplateOf(class.Name()):
		return !method.Value(dwarf.AttrArtificial).Flag() && !method.Value(dwarf.AttrDeleted).Flag() && takesOnlyReferenceTo(class, method)
	default:
		return strings.HasPrefix(name, "~")
	}
}

func takesOnlyReferenceTo(class, method dwarf.Entry) bool {
	var last dwarf.Entry
	count := 0
	for parameter := range method.Children {
		if parameter.Tag() == dwarf.TagFormalParameter && !parameter.Value(dwarf.AttrArtificial).Flag() {
			last = structOf(parameter.Value(dwarf.AttrType).Ref().Entry())
			count++
		}
	}
	isReference := last.Tag() == dwarf.TagReferenceType || last.Tag() == dwarf.TagRvalueReferenceType
	return count == 1 && isReference && structOf(last.Value(dwarf.AttrType).Ref().Entry()).Ref == class.Ref
}
