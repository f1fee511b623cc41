package timing

import (
	"strconv"
	"strings"

	"github.com/hotlens/hotlens/internal/machine/disasm"
	"github.com/hotlens/hotlens/internal/machine/disasm/arm64"
)

// describeARM64 reads an instruction's text. The key is that text without its numbers,
// so that "ldr x0, [x1, #8]" becomes "ldr x,[x,i]".
func (f *Form) describeARM64(in *disasm.Inst, text string) {
	name, rest, _ := strings.Cut(text, " ")
	if hasPrefix(name, "b.", "bc.") {
		name = "b.cond"
	}
	var key strings.Builder
	var vectors []disasm.Reg // in the order of the text
	key.WriteString(name + " ")
	for rest = strings.TrimSpace(rest); rest != ""; {
		end := strings.IndexAny(rest, ", []{}!")
		if end == 0 {
			key.WriteString(strings.TrimSpace(rest[:1]))
			rest = rest[1:]
			continue
		} else if end < 0 {
			end = len(rest)
		}
		kind, vector := arm64OperandKind(rest[:end])
		key.WriteString(kind)
		if vector != disasm.NoReg {
			vectors = append(vectors, vector)
		}
		rest = rest[end:]
	}
	f.Key = strings.TrimSpace(key.String())

	accumulates := hasPrefix(name, "fmla", "fmls", "mla", "mls", "smlal", "umlal", "smlsl", "umlsl", "sdot", "udot", "bfdot",
		"saba", "uaba", "sadalp", "uadalp", "ssra", "usra", "srsra", "ursra", "sqdmlal", "sqdmlsl", "fcmla")
	// The decoder takes every register field of Advanced SIMD for a source. The text shows which are.
	if strings.Contains(f.Key, "v.") && !in.Mem.Present() && len(vectors) > 0 && in.Writes == vectors[0].Set() {
		f.Reads &^= arm64.Arch{}.Spec().Vectors
		for _, r := range vectors[1:] {
			f.Reads |= r.Set()
		}
		if accumulates || keepsPartOfVector(name, f.Key) {
			f.Reads |= in.Writes
		}
	}
	switch {
	case in.Op == disasm.OpMulAdd:
		f.Accumulator = in.Src3
	case hasPrefix(name, "fmadd", "fmsub", "fnmadd", "fnmsub") && len(vectors) == 4:
		f.Accumulator = vectors[3]
	case accumulates && len(vectors) > 0:
		f.Accumulator = vectors[0]
	}
	f.ReadsFlags = hasPrefix(name, "csel", "csinc", "csinv", "csneg", "cset", "cinc", "cinv", "cneg", "ccm", "fcsel", "fccmp", "adc", "sbc", "ngc")
	f.WritesFlags = writesARM64Flags(name)
	f.Divides = hasPrefix(name, "sdiv", "udiv", "fdiv", "fsqrt")
	f.Float = hasPrefix(name, "fadd", "fsub", "fmul", "fdiv", "fsqrt", "fmin", "fmax", "fml", "fmad", "fmsub", "fnm")
	f.SystemCall = name == "svc"
	if in.Op != disasm.OpMove && in.Op != disasm.OpMoveImm && name != "movi" {
		f.VectorBits, f.Scalable = arm64VectorBits(name, f.Key)
	}
}

// arm64OperandKind returns what a word of the text stands for, and its register if that is a vector.
func arm64OperandKind(word string) (kind string, vector disasm.Reg) {
	register, suffix := word, ""
	if i := strings.IndexAny(word, "./"); i >= 0 {
		register, suffix = word[:i], word[i:]
	}
	switch register {
	case "sp", "xzr":
		return "x", disasm.NoReg
	case "wsp", "wzr":
		return "w", disasm.NoReg
	case "lsl", "lsr", "asr", "ror", "msl", "mul", "vl":
		return word, disasm.NoReg
	}
	if hasPrefix(word, "sxt", "uxt") {
		return "extend", disasm.NoReg
	}
	if register == "" || word[0] == '#' || isDigit(word[0]) {
		return "i", disasm.NoReg
	}
	number, err := strconv.ParseUint(register[1:], 10, 5)
	if err != nil {
		return "name", disasm.NoReg // a condition, a system register or the like
	}
	if first, last, isRange := strings.Cut(word, "-"); isRange {
		lastNumber, _ := strconv.ParseUint(strings.TrimSuffix(last[1:], first[len(register):]), 10, 5)
		count := (lastNumber-number)%32 + 1
		return strconv.FormatUint(count, 10) + word[:1] + first[len(register):], disasm.NoReg
	}
	if strings.ContainsAny(word[:1], "vzqdshb") {
		return word[:1] + suffix, arm64.V0 + disasm.Reg(number)
	}
	return word[:1] + suffix, disasm.NoReg
}

// keepsPartOfVector reports whether an Advanced SIMD instruction that adds nothing to its result still reads it.
func keepsPartOfVector(name, key string) bool {
	first, _, _ := strings.Cut(key, ",")
	setsOneElement := strings.HasSuffix(first, "]")
	fillsUpperHalf := hasSuffix(name, "n2") && !hasPrefix(name, "trn")
	masksInPlace := (name == "orr" || name == "bic") && strings.Contains(key, ",i")
	return setsOneElement || fillsUpperHalf || masksInPlace || hasPrefix(name, "bsl", "bit", "bif", "sli", "sri", "tbx", "aese", "aesd", "sha")
}

func writesARM64Flags(name string) bool {
	switch name {
	case "adds", "subs", "ands", "bics", "negs", "adcs", "sbcs", "ngcs", "cmp", "cmn", "tst", "ccmp", "ccmn", "fcmp", "fcmpe", "fccmp", "fccmpe":
		return true
	}
	return false
}

func arm64VectorBits(name, key string) (bits int, scalable bool) {
	has := func(parts ...string) bool {
		for _, part := range parts {
			if strings.Contains(key, part) {
				return true
			}
		}
		return false
	}
	switch {
	case has("z."):
		return 128, true
	case hasPrefix(name, "bsl", "bit", "bif"): // Scalar code uses these to copy a sign.
	case has(".16b", ".8h", ".4s", ".2d", " q,"):
		return 128, false
	case has(".8b", ".4h", ".2s"):
		return 64, false
	}
	return 0, false
}
