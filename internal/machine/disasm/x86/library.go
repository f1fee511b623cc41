package x86

import (
	"strings"
	"sync"

	"golang.org/x/arch/x86/x86asm"
)

// fromLibrary decodes an opcode that the tables lack with x86asm. It takes
// only names, registers and sizes from there: x86asm loses the RIP base of VEX
// operands, and refuses a segment prefix before VEX.
func (d *decoded) fromLibrary() bool {
	if d.opcodeMap == 0 || d.opcodeMap > 3 || d.encoding == xop {
		return false
	}
	// The padding keeps x86asm within bounds on a truncated instruction.
	var buffer [2 * maxInstSize]byte
	added := d.essentialPrefixes(buffer[:0])
	copy(buffer[added:], d.code[d.prefixEnd:])
	inst, err := x86asm.Decode(buffer[:], 64)
	if err != nil && buffer[0] == 0xc4 && d.opcodeMap == 1 {
		buffer[2] &^= 0x80 // most of these opcodes ignore VEX.W, but x86asm wants it clear
		inst, err = x86asm.Decode(buffer[:], 64)
	}
	ops := libraryOps()
	if err != nil || inst.Op == 0 || int(inst.Op) >= len(ops) {
		return false
	}
	op := &ops[inst.Op]
	d.name, d.does = op.name, op.does
	end := d.prefixEnd + inst.Len - added
	if end > d.size {
		d.readModRM()
	}
	d.size = end
	for i, arg := range inst.Args {
		if arg == nil || d.count == len(d.operands) {
			break
		}
		if i == 1 && d.vector.mask != 0 && arg == x86asm.K0+x86asm.Reg(d.vector.mask) {
			continue
		}
		if !d.convert(&d.operands[d.count], arg, inst.MemBytes) {
			return false
		}
		d.count++
	}
	if d.count == 1 && d.vector.mask != 0 && d.does != prefetch {
		return false // a mask on an instruction that takes none
	}
	d.rexUsed = d.rex
	if d.encoding == evex {
		d.readEVEX(&inst, op, buffer)
	}
	return true
}

// essentialPrefixes appends the prefixes that select the opcode, and returns their number.
func (d *decoded) essentialPrefixes(dst []byte) int {
	if d.encoding != legacy {
		return 0
	}
	if d.dataAt != 0 {
		d.use(d.dataAt)
		dst = append(dst, 0x66)
	}
	if d.repeat != 0 {
		d.use(d.repeatAt)
		dst = append(dst, d.repeat)
	}
	return len(dst)
}

func (d *decoded) convert(o *operand, arg x86asm.Arg, memBytes int) bool {
	switch arg := arg.(type) {
	case x86asm.Reg:
		*o = libraryRegister(arg)
	case x86asm.Imm:
		*o, d.imm[0] = operand{immediate, 1, 0}, int64(arg)
	case x86asm.Mem:
		if !d.hasModRM || d.modRM >= 0xc0 {
			return false
		}
		*o = operand{inMemory, uint8(memBytes), 0}
		if d.encoding == evex && d.modRM>>6 == 1 {
			d.memory.disp = arg.Disp // scaled by a size that depends on the opcode
		}
		if index := libraryRegister(arg.Index); index.kind == vector {
			d.memory.index, d.memory.indexSize = int8(index.n), index.size
			o.size = 4 + d.rexBit(rexW)/2
		}
	default:
		return false
	}
	return o.kind != noOperand
}

func libraryRegister(r x86asm.Reg) operand {
	from := func(kind operandKind, size uint8, first x86asm.Reg) operand {
		return operand{kind, size, uint8(r - first)}
	}
	switch {
	case r >= x86asm.X0 && r < x86asm.Y0:
		return from(vector, 16, x86asm.X0)
	case r >= x86asm.Y0 && r < x86asm.Z0:
		return from(vector, 32, x86asm.Y0)
	case r >= x86asm.Z0 && r < x86asm.K0:
		return from(vector, 64, x86asm.Z0)
	case r >= x86asm.K0 && r <= x86asm.K7:
		return from(maskRegister, 8, x86asm.K0)
	case r >= x86asm.M0 && r <= x86asm.M7:
		return from(mmx, 8, x86asm.M0)
	case r >= x86asm.RAX && r <= x86asm.R15:
		return from(general, 8, x86asm.RAX)
	case r >= x86asm.EAX && r <= x86asm.R15L:
		return from(general, 4, x86asm.EAX)
	case r >= x86asm.AX && r <= x86asm.R15W:
		return from(general, 2, x86asm.AX)
	case r >= x86asm.SPB && r <= x86asm.R15B:
		return from(general, 1, x86asm.AH)
	case r >= x86asm.AH && r <= x86asm.BH:
		return from(highByte, 1, x86asm.AH)
	case r >= x86asm.AL && r <= x86asm.BL:
		return from(general, 1, x86asm.AL)
	}
	return operand{}
}

// readEVEX fills in the broadcast or the rounding, and checks the sizes of the registers.
func (d *decoded) readEVEX(inst *x86asm.Inst, op *libraryOp, code [2 * maxInstSize]byte) {
	switch {
	case inst.SAE && op.neverRounds:
		d.vector.rounding = "{sae}"
	case inst.SAE:
		d.vector.rounding = [4]string{"{rn-sae}", "{rd-sae}", "{ru-sae}", "{rz-sae}"}[inst.Rounding&3]
	case inst.Broadcast && inst.MemBytes > 0:
		// A conversion fills only part of the vector; the form without a broadcast says how much.
		code[3] &^= 0x10
		if whole, err := x86asm.Decode(code[:], 64); err == nil {
			d.vector.broadcast = uint8(whole.MemBytes / inst.MemBytes)
		}
	default:
		// For some conversions of 128 bits, x86asm takes a register from the form of 512.
		for i := range d.count {
			if o := &d.operands[i]; o.kind == vector {
				o.size = min(o.size, 16<<d.vector.length)
			}
		}
	}
}

// libraryOp is what the name of one of x86asm's opcodes says about it.
type libraryOp struct {
	name        string // see form
	does        class
	neverRounds bool // EVEX.b only suppresses exceptions
}

var libraryOps = sync.OnceValue(func() []libraryOp {
	ops := []libraryOp{{}}
	// x86asm's two lists of opcodes have a gap between them, and their end is not exported.
	for op := x86asm.Op(1); ; op++ {
		name := strings.ToLower(op.String())
		if op > x86asm.VZEROUPPER && strings.HasPrefix(name, "op(") {
			return ops
		}
		name = strings.TrimSuffix(name, "_xmm")
		ops = append(ops, libraryOp{nameTemplate(name), classOf(name), hasPrefix(name,
			"vmax", "vmin", "vcmp", "vcomi", "vucomi", "vcvtt", "vget", "vrndscale", "vreduce", "vrange",
			"vfixup", "vcvtps2pd", "vcvtss2sd", "vcvtph2ps", "vcvtps2ph", "vrcp28", "vrsqrt28", "vexp2")})
	}
})

func hasPrefix(s string, prefixes ...string) bool {
	for _, prefix := range prefixes {
		if strings.HasPrefix(s, prefix) {
			return true
		}
	}
	return false
}

// nameTemplate marks where a predicate or a size goes in a name.
func nameTemplate(name string) string {
	switch name {
	case "cmpps", "cmppd", "cmpss", "cmpsd", "vcmpps", "vcmppd", "vcmpss", "vcmpsd",
		"vpcmpb", "vpcmpw", "vpcmpd", "vpcmpq", "vpcmpub", "vpcmpuw", "vpcmpud", "vpcmpuq":
		return strings.Replace(name, "cmp", "cmpP", 1)
	case "pclmulqdq", "vpclmulqdq":
		return strings.Replace(name, "qdq", "Pdq", 1)
	case "vpcmpestri64", "vpcmpestrm64":
		return strings.TrimSuffix(name, "64") + "q"
	case "vpcmpistri64":
		return "vpcmpistri"
	case "crc32", "vcvtsi2sd", "vcvtsi2ss", "vcvtusi2sd", "vcvtusi2ss":
		return name + "S"
	case "vcvtpd2ps", "vcvtpd2dq", "vcvttpd2dq", "vcvtpd2udq", "vcvttpd2udq", "vcvtqq2ps", "vcvtuqq2ps",
		"vcvtneps2bf16", "vfpclassps", "vfpclasspd":
		return name + "X"
	}
	return name
}

func classOf(name string) class {
	bare := strings.TrimPrefix(name, "v")
	switch {
	case bare == "movd", bare == "movq", bare == "movss", bare == "movsd", bare == "lddqu",
		hasPrefix(bare, "movap", "movup", "movdqa", "movdqu", "movnt"):
		return move
	case hasPrefix(bare, "pxor", "xorp"):
		return xor
	case hasPrefix(bare, "comi", "ucomi", "ptest", "testp", "kortest", "ktest", "ldmxcsr", "maskmovdqu", "maskmovq") &&
		!hasPrefix(bare, "ptestm", "ptestnm"):
		return reads
	case hasPrefix(bare, "pcmpistri", "pcmpestri"):
		return setsRCX
	case hasPrefix(bare, "pcmpistrm", "pcmpestrm"):
		return setsXMM0
	case bare == "mulx":
		return twoResults
	case hasPrefix(bare, "gatherpf", "scatterpf"):
		return prefetch
	case hasPrefix(bare, "gather", "pgather"):
		return gather
	case hasPrefix(name, "vfm", "vfnm", "vpternlog", "vpermt2", "vpermi2", "vpdp", "vpmadd52", "vpshldv", "vpshrdv"):
		return updates
	case hasPrefix(name, "v", "k", "mov", "pmov", "pextr", "extract", "cvt", "pshufd", "andn", "bextr", "bls", "bzhi",
		"pdep", "pext", "rorx", "sarx", "shlx", "shrx"):
		return sets
	}
	return updates
}
