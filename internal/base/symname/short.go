package symname

import (
	"regexp"
	"slices"
	"strings"
)

// canMean reports whether someone who typed a short name, here squeezed, can mean a full, demangled one.
// They may leave out its outer namespaces or Go package, its template arguments,
// the trait of a Rust method, the (*…) around a Go receiver, and the scopes that no source spells.
func canMean(typed, name string) bool {
	typed = strings.TrimPrefix(typed, "crate::")
	for _, form := range [...]string{name, bare(name)} {
		if endsIn(squeeze(form), typed) || endsIn(squeeze(asInSource(form)), typed) {
			return true
		}
	}
	return false
}

var (
	// traitMethod splits Rust's <Type as Trait>::method.
	traitMethod = regexp.MustCompile(`^<.+ as ([\w:]+)(?:<.*>)?>(::.+)$`)
	// legacyRust ends a symbol that has the parameters of a generic function, such as T, and not its arguments.
	legacyRust = regexp.MustCompile(`17h[0-9a-f]{16}E`)
)

// canMeanInRust adds the spellings that only Rust has: Trait::method, <Type as Trait>::method
// with short paths, and type arguments for a symbol that does not record them.
func canMeanInRust(typed, name, symbol string) bool {
	ofName, ofTyped := traitMethod.FindStringSubmatch(name), traitMethod.FindStringSubmatch(typed)
	switch {
	case ofTyped != nil:
		return ofName != nil && endsIn(ofName[1], ofTyped[1]) && canMean(squeeze(bare(typed)), name)
	case ofName != nil && canMean(squeeze(typed), ofName[1]+ofName[2]):
		return true
	}
	return strings.Contains(typed, "<") && legacyRust.MatchString(symbol) && canMean(squeeze(bare(typed)), name)
}

func endsIn(name, typed string) bool {
	outer, ok := strings.CutSuffix(name, typed)
	return ok && (outer == "" || strings.HasSuffix(outer, "::") || strings.HasSuffix(outer, ".") || strings.HasSuffix(outer, "/"))
}

var (
	// unspelledScope is a namespace with no name, or one of the inline ones that version C++'s library.
	unspelledScope = regexp.MustCompile(`(\(anonymous namespace\)|\b(__cxx11|__1|__ndk1|_V2))::`)
	// goMajorVersion ends the path of a package, but is no part of its name: math/rand/v2 is rand.
	goMajorVersion = regexp.MustCompile(`(/|%2e)v\d+\.`)
)

func asInSource(name string) string {
	// A template's name runs to kilobytes, and a plain search rules most out far sooner than a pattern.
	if slices.ContainsFunc([]string{"(anonymous", "__cxx11", "__1", "__ndk1", "_V2"}, func(scope string) bool { return strings.Contains(name, scope) }) {
		name = unspelledScope.ReplaceAllString(name, "")
	}
	if strings.ContainsAny(name, "/%") {
		name = goMajorVersion.ReplaceAllString(name, ".")
	}
	return name
}

// bracketChange is nestingChange for Go's square brackets too.
func bracketChange(name string, i int) int {
	switch name[i] {
	case '<', '>':
		return nestingChange(name, i)
	case '[':
		if !strings.HasSuffix(name[:i], "operator") {
			return 1
		}
	case ']':
		if !strings.HasSuffix(name[:i], "operator[") {
			return -1
		}
	}
	return 0
}

// bare gives a::B::f for a::B<int>::f<long> and <a::B<T> as c::D>::f, and a.B.f for a.(*B[int]).f.
func bare(name string) string {
	var out []byte
	depth := 0
	inSelfType := strings.HasPrefix(name, "<") // Rust's <Type as Trait>
	for i := range len(name) {
		change := bracketChange(name, i)
		depth = max(0, depth+change)
		if depth == 0 || depth == 1 && strings.HasPrefix(name[i:], " as ") {
			inSelfType = false
		}
		if change == 0 && (depth == 0 || depth == 1 && inSelfType) {
			out = append(out, name[i])
		}
	}
	text := strings.TrimSuffix(strings.ReplaceAll(string(out), "::::", "::"), "::") // Rust writes arguments as ::<T>
	if outer, method, ok := strings.Cut(text, ".(*"); ok {
		return outer + "." + strings.Replace(method, ")", "", 1)
	}
	return text
}
