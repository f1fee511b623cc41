// Package symname turns linker symbols into the names that people read and type.
package symname

import (
	"strconv"
	"strings"

	"github.com/ianlancetaylor/demangle"
)

const (
	// Limits against names built to blow up: the input in bytes, the output as a power of two.
	maxMangled      = 32 << 10
	maxDemangledLog = 16
)

// IsMangled reports whether a symbol is C++'s or Rust's. A C name such as rx is
// also a valid C++ type encoding, so only the prefix can tell.
func IsMangled(symbol string) bool {
	return strings.HasPrefix(symbol, "_Z") || strings.HasPrefix(symbol, "_R")
}

// Demangle returns the name without parameter types, as perf shows it. Suffixes
// such as .constprop.0, .cold and @plt stay, because they tell symbols apart.
func Demangle(symbol string) string { return demangled(symbol, demangle.NoParams) }

// Signature is Demangle with the parameter types, which tell overloads apart.
func Signature(symbol string) string { return demangled(symbol) }

func demangled(symbol string, options ...demangle.Option) string {
	if !IsMangled(symbol) || len(symbol) > maxMangled {
		return symbol
	}
	core, suffix := splitSuffix(symbol)
	name, err := demangle.ToString(keepUnderscores(core), append(options, demangle.MaxLength(maxDemangledLog))...)
	if err != nil {
		return symbol
	}
	if strings.HasPrefix(suffix, ".llvm.") {
		return name // a hash that ThinLTO adds, which means nothing to a reader
	}
	return name + suffix
}

// rustHash returns where the hash that ends a name in Rust's legacy scheme starts, or 0.
func rustHash(symbol string) int {
	const size = len("17h0123456789abcdef")
	hash := strings.LastIndex(symbol, "17h")
	if hash >= 0 && len(symbol) > hash+size && symbol[hash+size] == 'E' {
		return hash
	}
	return 0
}

// keepUnderscores doubles the underscore that starts a name in Rust's legacy scheme, as
// in io::_print. The library drops one, which is right only before an escape.
func keepUnderscores(symbol string) string {
	rest, isNested := strings.CutPrefix(symbol, "_ZN")
	if !isNested || rustHash(symbol) == 0 {
		return symbol
	}
	kept := []byte("_ZN")
	for rest != "E" {
		name := strings.TrimLeft(rest, "0123456789")
		size, err := strconv.Atoi(rest[:len(rest)-len(name)])
		if err != nil || size == 0 || size > len(name) {
			return symbol
		}
		name, rest = name[:size], name[size:]
		if name[0] == '_' && !strings.HasPrefix(name, "_$") {
			name = "_" + name
		}
		kept = append(strconv.AppendInt(kept, int64(len(name)), 10), name...)
	}
	return string(kept) + "E"
}

func splitSuffix(symbol string) (core, suffix string) {
	from := rustHash(symbol) // Rust's legacy scheme has dots within names
	if at := strings.IndexAny(symbol[from:], ".@"); at >= 0 {
		return symbol[:from+at], symbol[from+at:]
	}
	return symbol, ""
}

// WithoutClone returns the function that a compiler's clone was made from:
// f for f.constprop.0.isra.0. Dots that belong to the name, as in Go, stay.
// Go's linker adds .abi0 to an assembly function, and Go's own profiles leave it out, so that goes too.
func WithoutClone(name string) string {
	name = strings.TrimSuffix(name, ".abi0")
	end := len(name)
	for _, marker := range [...]string{".constprop", ".isra", ".part", ".cold", ".lto_priv", ".localalias", ".llvm", ".__uniq", ".specialized"} {
		for from := 0; ; {
			at := strings.Index(name[from:end], marker)
			if at < 0 {
				break
			}
			at, from = from+at, from+at+len(marker)
			rest := name[from:]
			isNumbered := len(rest) > 1 && rest[0] == '.' && isDigit(rest[1])
			needsNoNumber := rest == "" && (marker == ".cold" || marker == ".localalias")
			if at > 0 && (isNumbered || needsNoNumber) {
				end = at
				break
			}
		}
	}
	return name[:end]
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

// Unqualified returns the last component of a demangled name, without template
// arguments: push_back for std::vector<int>::push_back, and Lock for sync.(*Mutex).Lock.
func Unqualified(name string) string {
	name = WithoutClone(name)
	start, end, depth := 0, len(name), 0
	for i := 0; i < len(name); i++ {
		if depth == 0 && i == start && strings.HasPrefix(name[i:], "operator") {
			return name[i:]
		}
		switch name[i] {
		case '<', '(', '[', '{':
			if depth == 0 && i > start {
				end = min(end, i)
			}
			depth++
		case '>', ')', ']', '}':
			depth = max(0, depth-1)
		case '.':
			// A Go closure, such as f.func1.2, keeps the name of its function.
			rest := strings.TrimPrefix(name[i+1:], "func")
			if depth == 0 && rest != "" && !isDigit(rest[0]) {
				start, end = i+1, len(name)
			}
		case ':':
			// Rust writes its type arguments as ::<T>.
			if depth == 0 && strings.HasPrefix(name[i:], "::<") {
				end = min(end, i)
			} else if depth == 0 && strings.HasPrefix(name[i:], "::") {
				start, end = i+2, len(name)
				i++
			}
		}
	}
	return name[start:end]
}
