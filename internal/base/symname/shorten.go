package symname

import "strings"

// Shorten fits a name into limit bytes as far as it can, by replacing template
// arguments with "...", the most deeply nested first.
func Shorten(name string, limit int) string {
	short := name
	for keep := nesting(name) - 1; len(short) > limit && keep >= 0; keep-- {
		if short = elide(name, keep); keep == 0 {
			short = WithoutArguments(name) // which keeps the type in Rust's <T as Trait>::f
		}
	}
	return short
}

// nestingChange tells how a byte of a name changes its nesting. The > of -> and operators does not.
func nestingChange(name string, i int) int {
	isOperator := strings.HasSuffix(strings.TrimRight(name[:i], "<>=-"), "operator")
	switch {
	case name[i] == '<' && !isOperator:
		return 1
	case name[i] == '>' && !isOperator && (i == 0 || name[i-1] != '-'):
		return -1
	}
	return 0
}

func nesting(name string) int {
	const deepestKept = 8 // each level costs Shorten a pass, and no reader follows more
	depth, deepest := 0, 0
	for i := range len(name) {
		if name[i] == '<' || name[i] == '>' {
			depth = max(0, depth+nestingChange(name, i))
			deepest = max(deepest, depth)
		}
	}
	return min(deepest, deepestKept)
}

// elide keeps the arguments down to a depth.
func elide(name string, keep int) string {
	var short strings.Builder
	depth := 0
	for i := range len(name) {
		change := 0
		if name[i] == '<' || name[i] == '>' {
			change = nestingChange(name, i)
		}
		before := depth
		depth = max(0, depth+change)
		if min(before, depth) <= keep {
			short.WriteByte(name[i])
		}
		if change > 0 && before == keep {
			short.WriteString("...")
		}
	}
	return short.String()
}
