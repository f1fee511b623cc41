package printfmt

import "slices"

// precedenceOf returns how tightly one of C's binary operators binds, or 0 for another token.
func precedenceOf(token string) int {
	levels := [][]string{{"||"}, {"&&"}, {"|"}, {"^"}, {"&"}, {"==", "!="}, {"<", "<=", ">", ">="}, {"<<", ">>"}, {"+", "-"}, {"*", "/", "%"}}
	return 1 + slices.IndexFunc(levels, func(operators []string) bool { return slices.Contains(operators, token) })
}

func truth(holds bool) int64 {
	if holds {
		return 1
	}
	return 0
}

// calculate divides and shifts without a sign, since tracepoints do that to times and bit masks.
func calculate(a int64, operator string, b int64) int64 {
	switch operator {
	case "||":
		return truth(a != 0 || b != 0)
	case "&&":
		return truth(a != 0 && b != 0)
	case "|":
		return a | b
	case "^":
		return a ^ b
	case "&":
		return a & b
	case "==":
		return truth(a == b)
	case "!=":
		return truth(a != b)
	case "<":
		return truth(a < b)
	case "<=":
		return truth(a <= b)
	case ">":
		return truth(a > b)
	case ">=":
		return truth(a >= b)
	case "<<":
		return a << uint64(b)
	case ">>":
		return int64(uint64(a) >> uint64(b))
	case "+":
		return a + b
	case "-":
		return a - b
	case "*":
		return a * b
	case "/":
		return int64(uint64(a) / max(1, uint64(b)))
	}
	return int64(uint64(a) % max(1, uint64(b)))
}
