package symname

import (
	"net/url"
	"regexp"
	"strconv"
	"strings"
)

// Typed is a function's name as a person gave it: copied from a report or another tool, or spelled as in the source.
type Typed struct {
	text   string // as given
	name   string // without what reports put around a name
	hash   string // Rust's, if it was given
	offset uint64

	squeezed string // name in the form in which names are compared
	// If name ends in parameter types, these are its two halves, squeezed.
	callee, parameters string
	// identifier must stand in every symbol that matches. It rules out most without demangling them.
	identifier string
}

// Match says how a typed name fits a symbol. The zero value is no match.
type Match struct {
	Found bool
	// IsShort says that the name leaves something out, such as a namespace. It then means
	// the symbol only if there is none that it names in full.
	IsShort bool
	// IsPart says that the symbol is code which the compiler made of the named function, under another
	// name: a clone, a version for one processor, or the body of a coroutine or an async function.
	IsPart bool
}

var (
	// decorated has the marks that reports, scripts and folded stacks put around a name, then Rust's hash and an offset.
	decorated = regexp.MustCompile(`(?s)^\s*(?:\[[.k]\] )?(?:::)?(.+?)(?:::(h[0-9a-f]{16}))?(?:\+0x([0-9a-f]+))?(?: \(inlined\)|_\[[kij]\])?\s*$`)
	// withParameters allows the parameter types one level of parentheses, as a function pointer has.
	withParameters = regexp.MustCompile(`^(.+?)(\((?:[^()]|\([^()]*\))*\)(?:const|volatile|&)*)$`)
	identifiers    = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*`)
)

// ParseTyped prepares a name for matching.
func ParseTyped(text string) *Typed {
	t := &Typed{text: text, name: text}
	if parts := decorated.FindStringSubmatch(text); parts != nil {
		t.name, t.hash = parts[1], parts[2]
		t.offset, _ = strconv.ParseUint(parts[3], 16, 64) // 0 if there is none
	}
	t.squeezed = squeeze(t.name)
	callee := t.squeezed
	if parts := withParameters.FindStringSubmatch(t.squeezed); parts != nil && !strings.HasSuffix(parts[1], "operator") {
		t.callee, t.parameters = parts[1], parts[2]
		callee = t.callee
	}
	last := lastIdentifier(callee)
	// An operator has a code in a mangled name.
	if !strings.Contains(callee, "operator") && !isAbbreviated(last) {
		t.identifier = last
	}
	return t
}

func lastIdentifier(name string) string {
	return identifiers.FindString(strings.TrimPrefix(Unqualified(name), "~"))
}

// isAbbreviated reports whether C++'s mangling has a code for a class, and so for its constructor.
func isAbbreviated(class string) bool {
	return class == "allocator" || strings.HasPrefix(class, "basic_")
}

// Offset returns the distance from the function's start that the name ends in, as in parse+0x1c, or 0.
func (t *Typed) Offset() uint64 { return t.offset }

// MayMatch is a quick test of a symbol, which Match begins with.
func (t *Typed) MayMatch(name string) bool { return strings.Contains(name, t.identifier) }

// MayMatchUnqualified is a quick test of a function's name without its scopes.
func (t *Typed) MayMatchUnqualified(name string) bool {
	if t.identifier == "" {
		return strings.Contains(name, "operator") == strings.Contains(t.name, "operator")
	}
	return t.MayMatch(name) && lastIdentifier(name) == t.identifier
}

// Match compares the name with a symbol as it is linked, or with a qualified name from DWARF.
// A dot in a C symbol starts a compiler's suffix; dotsQualify says that it is a separator instead, as in Go.
func (t *Typed) Match(symbol string, dotsQualify bool) Match {
	if symbol == t.text || symbol == t.name {
		return Match{Found: true}
	}
	if !t.MayMatch(symbol) || !strings.Contains(symbol, t.hash) {
		return Match{}
	}
	name := Demangle(symbol)
	whole := t.matchName(name, symbol)
	if whole.Found && !whole.IsShort {
		return whole
	}
	if function := sourceFunction(name, symbol, dotsQualify); function != name {
		core, _ := splitSuffix(symbol)
		if core == t.name && IsMangled(core) {
			return Match{Found: true, IsPart: true}
		}
		if part := t.matchName(function, core); part.Found {
			part.IsPart = true
			return part
		}
	}
	return whole
}

// matchName takes a demangled name, and the symbol that has its parameter types.
func (t *Typed) matchName(name, symbol string) Match {
	if equalButElided(t.squeezed, squeeze(name)) {
		return Match{Found: true}
	}
	if t.parameters != "" {
		signature := squeeze(Signature(symbol))
		if equalButElided(t.squeezed, signature) {
			return Match{Found: true}
		}
		// People write f() for a function of any parameters.
		if (t.parameters == "()" || strings.HasSuffix(signature, t.parameters)) && canMean(t.callee, name) {
			return Match{Found: true, IsShort: true}
		}
	}
	if canMean(t.squeezed, name) || canMeanInRust(t.name, name, symbol) {
		return Match{Found: true, IsShort: true}
	}
	return Match{}
}

// movedBody is the end of the name under which Rust puts an async function's body, which it treats as
// a closure, or Go puts a wrapper, the body of a loop over a function, or that of a go or defer statement.
var movedBody = regexp.MustCompile(`(::\{\{closure\}\}|::\{(closure|async_fn|async_block)#\d+\}|-range\d+|-fm|\.abi0|\.(defer|go)wrap\d+)+$`)

// sourceFunction returns the name of the function that a symbol, with a demangled name, was compiled from.
func sourceFunction(name, symbol string, dotsQualify bool) string {
	core, suffix := splitSuffix(symbol)
	switch {
	case strings.Contains(suffix, "@"): // a PLT stub is no part of the function that it leads to
		return name
	case IsMangled(symbol):
		name = strings.TrimSuffix(name, suffix)
	case !dotsQualify && core != "" && identifiers.FindString(core) == core:
		name = core
	default:
		name = WithoutClone(name)
	}
	if !strings.ContainsAny(name, "{-.") {
		return name // as for nearly all of C++, whose long names the pattern would be slow on
	}
	if at := movedBody.FindStringIndex(name); at != nil {
		return name[:at[0]]
	}
	return name
}

var abiTag = regexp.MustCompile(`\[abi:\w+\]`)

// squeeze removes the differences between spellings of one name: spaces, C++'s ABI tags,
// and the escapes in the path of a Go package, where yaml.v3 is linked as yaml%2ev3.
func squeeze(name string) string {
	if strings.Contains(name, "[abi:") {
		name = abiTag.ReplaceAllString(name, "")
	}
	if strings.Contains(name, "%") {
		if unescaped, err := url.PathUnescape(name); err == nil {
			name = unescaped
		}
	}
	return strings.ReplaceAll(name, " ", "")
}

// equalButElided compares two names, of which the first may have "..." for any list
// of type arguments, as Shorten and Go's runtime write them.
func equalButElided(typed, name string) bool {
	for {
		before, after, isElided := strings.Cut(typed, "...")
		if !isElided || typed == name {
			return typed == name
		}
		if before == "" || !strings.HasPrefix(name, before) {
			return false
		}
		end := closingBracket(name, len(before))
		if end < 0 {
			return false
		}
		typed, name = after, name[end:]
	}
}

// closingBracket returns where the list of type arguments that is open at a position ends, or -1.
func closingBracket(name string, from int) int {
	depth := 1
	for i := from; i < len(name); i++ {
		depth += bracketChange(name, i)
		if depth == 0 {
			return i
		}
	}
	return -1
}
