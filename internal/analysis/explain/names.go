package explain

import (
	"slices"
	"strings"

	"github.com/hotlens/hotlens/internal/base/symname"
)

// names is a table of functions, as plainName writes them. A final * stands for any ending.
type names []string

// namesOf takes lines of names that are separated by spaces.
func namesOf(lines ...string) names { return strings.Fields(strings.Join(lines, " ")) }

func (n names) has(name string) bool {
	return slices.ContainsFunc(n, func(pattern string) bool {
		if prefix, isOpen := strings.CutSuffix(pattern, "*"); isOpen {
			return strings.HasPrefix(name, prefix)
		}
		return name == pattern
	})
}

// plainName reduces the many spellings of a library's function to one. It drops template
// arguments, a Rust method's trait, versions of an ABI, the suffixes of clones and stubs, and
// the prefixes of glibc's aliases. Spaces become underscores, as in operator_new.
func plainName(linked string) string {
	name, _, _ := strings.Cut(symname.WithoutClone(symname.Demangle(linked)), "@")
	name = strings.TrimSuffix(withoutArguments(name), ".abi0")
	for _, noise := range [...]string{"__cxx11::", "__1::", "__ndk1::", "__GI_", "__libc_"} {
		name = strings.ReplaceAll(name, noise, "")
	}
	name, _, _ = strings.Cut(name, "[abi:")
	return strings.ReplaceAll(strings.TrimLeft(name, "_"), " ", "_")
}

// withoutArguments turns both a::B<T>::c<U> and <a::B<T> as d::E>::c into a::B::c.
func withoutArguments(name string) string {
	if !strings.Contains(name, "<") {
		return name
	}
	var kept strings.Builder
	name, isQualified := strings.CutPrefix(name, "<")
	depth := 0
	for i := 0; i < len(name); i++ {
		isArrow := i > 0 && name[i-1] == '-'
		switch c := name[i]; {
		case depth == 0 && strings.HasPrefix(name[i:], "::operator"):
			return kept.String() + name[i:] // its brackets need not match
		case depth == 0 && isQualified && strings.HasPrefix(name[i:], " as "):
			depth, isQualified = 1, false
		case c == '<':
			depth++
		case c == '>' && !isArrow:
			depth = max(0, depth-1)
		case depth == 0 && !strings.HasPrefix(name[i:], "::<") && !strings.HasPrefix(name[i:], ":<"):
			kept.WriteByte(c)
		}
	}
	return kept.String()
}
