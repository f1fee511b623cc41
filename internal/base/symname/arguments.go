package symname

import "strings"

// WithoutArguments replaces every list of template or type arguments with "...".
// The brackets of Rust's <Vec<T> as Drop>::drop hold the name itself, and stay.
func WithoutArguments(name string) string {
	if from := strings.Index(name, "[go.shape."); from >= 0 {
		if to := strings.LastIndexByte(name, ']'); to > from {
			return name[:from] + "[...]" + name[to+1:]
		}
	}
	if !strings.Contains(name, "<") {
		return name
	}
	var short strings.Builder
	depth := 0 // within the list that is being left out
	for i := range len(name) {
		change := 0
		if name[i] == '<' || name[i] == '>' {
			change = nestingChange(name, i)
		}
		switch {
		case depth > 0:
			if depth += change; depth == 0 {
				short.WriteByte('>')
			}
		case change > 0 && startsArguments(name, i):
			short.WriteString("<...")
			depth = 1
		default:
			short.WriteByte(name[i])
		}
	}
	return short.String()
}

// startsArguments tells the < after a name from one that starts a qualified path.
func startsArguments(name string, i int) bool {
	if i == 0 || strings.HasPrefix(name[i:], "<impl ") {
		return false
	}
	// C++ puts a space in operator<< <T>.
	return !strings.ContainsRune("<&*([, ", rune(name[i-1])) || strings.HasSuffix(name[:i], "< ")
}
