package symname

import "strings"

// CanMean reports whether someone who typed a short name can mean a full, demangled one.
// They may leave out its outer namespaces or Go package, its template arguments,
// the trait of a Rust method, and the (*…) around a Go receiver.
func CanMean(typed, name string) bool {
	return endsIn(name, typed) || strings.Contains(name, typed[strings.LastIndexAny(typed, ":.")+1:]) && endsIn(bare(name), typed)
}

func endsIn(name, typed string) bool {
	outer, ok := strings.CutSuffix(name, typed)
	return ok && (outer == "" || strings.HasSuffix(outer, "::") || strings.HasSuffix(outer, ".") || strings.HasSuffix(outer, "/"))
}

// bare gives a::B::f for a::B<int>::f<long> and <a::B<T> as c::D>::f, and a.B.f for a.(*B[int]).f.
func bare(name string) string {
	var out []byte
	depth, inSelf := 0, strings.HasPrefix(name, "<")
	for i := 0; i < len(name); i++ {
		change := 0
		switch name[i] {
		case '<', '>':
			change = nestingChange(name, i)
		case '[':
			if !strings.HasSuffix(name[:i], "operator") {
				change = 1
			}
		case ']':
			change = -min(depth, 1)
		}
		depth = max(0, depth+change)
		inSelf = inSelf && depth > 0 && (depth > 1 || !strings.HasPrefix(name[i:], " as "))
		if change == 0 && (depth == 0 || depth == 1 && inSelf) {
			out = append(out, name[i])
		}
	}
	text := strings.TrimSuffix(strings.ReplaceAll(string(out), "::::", "::"), "::") // Rust writes arguments as ::<T>
	if outer, method, ok := strings.Cut(text, ".(*"); ok {
		return outer + "." + strings.Replace(method, ")", "", 1)
	}
	return text
}
