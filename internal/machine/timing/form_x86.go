package timing

import (
	"slices"
	"strings"

	"github.com/hotlens/hotlens/internal/machine/disasm"
)

// describeX86 reads an instruction's text in Intel's syntax, which states the size of each operand.
func (f *Form) describeX86(in *disasm.Inst, text string) {
	text, _, _ = strings.Cut(text, "#")
	name, rest, _ := strings.Cut(text, " ")
	for isX86Prefix(name) && rest != "" {
		name, rest, _ = strings.Cut(strings.TrimLeft(rest, " "), " ")
	}
	var operands, kinds []string
	if rest = strings.TrimSpace(rest); rest != "" {
		operands = strings.Split(rest, ",")
	}
	for _, operand := range operands {
		kinds = append(kinds, x86OperandKind(operand))
	}
	bare := strings.TrimPrefix(name, "v")
	f.Key = strings.TrimSpace(name + " " + strings.Join(kinds, ","))
	switch last := len(operands) - 1; {
	case in.Op == disasm.OpNop && (name == "nop" || f.Key == "xchg r16,r16"):
		f.Key = "nop" // Padding of any length only takes its turn.
	case in.Mem.Is(disasm.MemAtomic):
		f.Key += " locked"
	case name == "lea" && isComplexAddress(&in.Mem):
		f.Key += " complex"
	case last > 0 && operands[last] == operands[last-1] && ignoresEqualOperands(bare):
		f.Key += " same"
		f.Reads = 0
	case overwritesVector(name):
		f.Reads &^= in.Writes
		if last > 0 && operands[0] == operands[1] {
			f.Reads |= in.Writes
		}
	}
	f.ReadsFlags = hasPrefix(name, "cmov", "set", "adc", "adox", "sbb", "rcl", "rcr")
	f.WritesFlags = writesX86Flags(name)
	f.Divides = name == "idiv" || hasPrefix(bare, "div", "sqrt", "fdiv", "fidiv", "fsqrt", "fprem")
	f.Float = hasPrefix(bare, "add", "sub", "mul", "div", "sqrt", "min", "max", "fm", "fnm", "hadd") && hasSuffix(name, "ss", "sd", "ps", "pd")
	f.SystemCall = name == "syscall"
	f.Unbounded = f.Unbounded || in.Mem.Is(disasm.MemString) && strings.HasPrefix(text, "rep")
	if in.Op != disasm.OpMove && in.Op != disasm.OpMoveImm {
		f.VectorBits = x86VectorBits(bare, kinds)
	}
}

func isX86Prefix(word string) bool {
	switch word {
	case "lock", "rep", "repz", "repnz", "notrack", "bnd", "data16", "addr32", "cs", "ds", "es", "ss", "fs", "gs", "xacquire", "xrelease":
		return true
	}
	return hasPrefix(word, "rex", "{")
}

func x86OperandKind(operand string) string {
	operand, _, _ = strings.Cut(operand, "{") // Masks and rounding modes hardly change the time.
	if size, address, ok := strings.Cut(operand, " "); ok {
		kind := "m" + x86MemoryBits(size)
		if strings.HasPrefix(address, "BCST") {
			kind += "bcst"
		}
		if i := strings.Index(address, "mm"); i > 0 { // the vector of indexes of a gather
			kind += address[i-1 : i]
		}
		return kind
	}
	switch {
	case operand == "" || isDigit(operand[0]):
		return "i"
	case strings.ContainsAny(operand, "[:"):
		return "m"
	case hasPrefix(operand, "xmm", "ymm", "zmm"):
		return operand[:3]
	case hasPrefix(operand, "mm", "st", "cr", "dr"):
		return operand[:2]
	case operand[0] == 'k':
		return "k"
	case len(operand) == 2 && operand[1] == 's':
		return "segment"
	case hasSuffix(operand, "l", "h", "b"):
		return "r8"
	case operand[0] == 'e' || hasSuffix(operand, "d"):
		return "r32"
	case operand[0] == 'r' && !hasSuffix(operand, "w"):
		return "r64"
	}
	return "r16"
}

func x86MemoryBits(size string) string {
	switch size {
	case "BYTE":
		return "8"
	case "WORD":
		return "16"
	case "DWORD":
		return "32"
	case "QWORD":
		return "64"
	case "TBYTE":
		return "80"
	case "XMMWORD", "OWORD":
		return "128"
	case "YMMWORD":
		return "256"
	case "ZMMWORD":
		return "512"
	}
	return ""
}

// isComplexAddress reports whether an address has a scale, or all three parts. Some cores take longer for those.
func isComplexAddress(m *disasm.Mem) bool {
	return m.Index != disasm.NoReg && (m.Scale > 1 || m.Base != disasm.NoReg && m.Disp != 0)
}

// ignoresEqualOperands knows the instructions that give a constant when both sources are one
// register. Cores recognise them, and do not wait for that register.
func ignoresEqualOperands(bare string) bool {
	return bare == "sub" || hasPrefix(bare, "xor", "pxor", "psub", "pcmpgt", "pcmpeq")
}

// overwritesVector knows the SSE instructions with two operands that do not read their first.
func overwritesVector(name string) bool {
	return hasPrefix(name, "sqrtp", "rsqrtp", "rcpp", "roundp", "pabs", "pshuflw", "pshufhw", "phminposuw", "aesimc", "aeskeygen")
}

func writesX86Flags(name string) bool {
	switch name {
	case "add", "adc", "adcx", "adox", "sub", "sbb", "and", "andn", "or", "xor", "cmp", "test", "inc", "dec", "neg",
		"shl", "shr", "sar", "rol", "ror", "rcl", "rcr", "shld", "shrd", "mul", "imul", "div", "idiv", "xadd", "cmpxchg",
		"bt", "bts", "btr", "btc", "bsf", "bsr", "lzcnt", "tzcnt", "popcnt", "blsr", "blsi", "blsmsk", "bzhi", "bextr":
		return true
	}
	return hasPrefix(strings.TrimPrefix(name, "v"), "comis", "ucomis", "testp", "kortest", "ktest") || hasSuffix(name, "ptest")
}

func x86VectorBits(bare string, kinds []string) int {
	isScalarFloat := hasSuffix(bare, "ss", "sd", "sh") && !hasPrefix(bare, "p", "broadcast") || strings.Contains(bare, "2si") || strings.Contains(bare, "2usi")
	movesOneElement := bare == "movd" || bare == "movq" || hasPrefix(bare, "pextr", "pinsr", "movhp", "movlp", "insertps", "extractps")
	// Scalar code also uses these, to change a sign, to choose a value, and to put two together.
	servesScalars := hasPrefix(bare, "andp", "andnp", "orp", "xorp", "blendvp", "unpck", "movddup", "movhlps", "movlhps", "punpcklqdq")
	switch {
	case isScalarFloat || movesOneElement:
	case slices.Contains(kinds, "zmm"):
		return 512
	case slices.Contains(kinds, "ymm"):
		return 256
	case slices.Contains(kinds, "xmm") && !servesScalars:
		return 128
	}
	return 0
}
