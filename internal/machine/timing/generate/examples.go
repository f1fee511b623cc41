package main

import (
	"encoding/binary"
	"slices"
	"strings"

	"github.com/hotlens/hotlens/internal/machine/arch"
	"github.com/hotlens/hotlens/internal/machine/disasm"
	"github.com/hotlens/hotlens/internal/machine/disasm/decoders"
	"github.com/hotlens/hotlens/internal/machine/timing"
)

// example is an instruction of one form.
type example struct {
	// codes are the first, second, fourth, eighth... encoding that was found. LLVM is stricter than our decoder, and may refuse some.
	codes [][]byte
	found int

	text        string // in LLVM's syntax
	onRegisters string // the key of the same operation with a register in place of memory, if there is one
	accumulates bool   // into its own result, so that repeating it shows the accumulator's latency
}

// examples finds one instruction for each key, by trying encodings on our own decoder.
type examples struct {
	decoder disasm.Arch
	byKey   map[string]*example
}

func findExamples(a *arch.Arch) map[string]*example {
	e := examples{decoder: decoders.For(a), byKey: map[string]*example{}}
	switch a {
	case arch.AMD64:
		e.tryX86()
	case arch.ARM64:
		e.tryARM64()
	}
	return e.byKey
}

// try notes the instruction that starts code as an example of its form.
func (e *examples) try(code []byte) timing.Form {
	in := e.decoder.Decode(code, 0)
	form := timing.FormOf(e.decoder, &in, code[:in.Size])
	loadsOneRegisterTwice := in.Op == disasm.OpLoadPair && (in.Dst == in.Dst2 || in.Dst2 == in.Mem.Base)
	if form.Key == "" || loadsOneRegisterTwice {
		return form
	}
	ex := e.byKey[form.Key]
	if ex == nil {
		ex = &example{accumulates: in.Writes.Has(form.Accumulator)}
		e.byKey[form.Key] = ex
	}
	ex.found++
	if ex.found&(ex.found-1) == 0 {
		ex.codes = append(ex.codes, slices.Clone(code[:in.Size]))
	}
	return form
}

func (e *examples) tryX86() {
	// Each start is all the bytes before the opcode. Plain ones come first, so no example has a needless prefix.
	var starts [][]byte
	for _, prefix := range [][]byte{{}, {0x66}, {0xf3}, {0xf2}, {0xf0}, {0x66, 0xf0}, {0x66, 0xf3}, {0x66, 0xf2}} {
		for _, rex := range [][]byte{{}, {0x48}} {
			for _, escape := range [][]byte{{}, {0x0f}, {0x0f, 0x38}, {0x0f, 0x3a}} {
				starts = append(starts, slices.Concat(prefix, rex, escape))
			}
		}
	}
	var vex, evex [][]byte
	for opcodeMap := byte(1); opcodeMap <= 3; opcodeMap++ {
		for _, source := range []byte{0, 7} { // 0 also stands for none
			for wide := range byte(2) {
				for prefix := range byte(4) {
					last := wide<<7 | (15-source)<<3 | prefix
					vex = append(vex, []byte{0xc4, 0xe0 | opcodeMap, last}, []byte{0xc4, 0xe0 | opcodeMap, last | 4})
					for length := range byte(3) {
						const plain, masked, broadcast = 0x08, 0x09, 0x18
						for _, mode := range []byte{plain, masked, broadcast} {
							evex = append(evex, []byte{0x62, 0xf0 | opcodeMap, last | 4, length<<5 | mode})
						}
					}
				}
			}
		}
	}
	for _, start := range slices.Concat(starts, vex, evex) {
		for opcode := range 256 {
			if len(start) == 0 || start[0] != 0xc4 && start[0] != 0x62 {
				e.tryX86Legacy(start, byte(opcode))
			} else {
				e.tryX86Operands(append(slices.Clip(start), byte(opcode)))
			}
		}
	}
}

func (e *examples) tryX86Legacy(start []byte, opcode byte) {
	isPrefix := opcode&0xf0 == 0x40 || slices.Contains([]byte{0x0f, 0x26, 0x2e, 0x36, 0x3e, 0x62, 0x64, 0x65, 0x66, 0x67, 0x9b, 0xc4, 0xc5, 0xf0, 0xf2, 0xf3}, opcode)
	if isPrefix && !slices.Contains(start, 0x0f) {
		return
	}
	code := append(slices.Clip(start), opcode)
	e.tryX86Operands(code)
	for modRM := 0xc0; modRM <= 0xff; modRM++ { // Some opcodes go on in this byte.
		e.try(append(slices.Clip(code), byte(modRM), 2, 2, 2, 2, 2, 2, 2, 2))
	}
}

func (e *examples) tryX86Operands(opcode []byte) {
	try := func(operands ...byte) timing.Form {
		return e.try(slices.Concat(opcode, operands, []byte{2, 2, 2, 2, 2, 2, 2, 2}))
	}
	for reg := range byte(8) { // a register, or a part of the opcode
		onRegisters := try(0xc0 | reg<<3 | 6)
		const atRSI, indexed, rsiPlusRBXTimes4 = 6, 4, 0x9e
		for _, inMemory := range []timing.Form{try(reg<<3 | atRSI), try(reg<<3|indexed, rsiPlusRBXTimes4)} {
			if found := e.byKey[inMemory.Key]; found != nil && found.onRegisters == "" && inMemory.Mnemonic() == onRegisters.Mnemonic() && inMemory.Mnemonic() != "lea" {
				found.onRegisters = onRegisters.Key
			}
		}
		// The comparisons of vectors have a name for each value of their last byte.
		if name := onRegisters.Mnemonic(); reg == 0 && hasPredicate(name) {
			for predicate := range byte(32) {
				try(0xc6, predicate)
				try(atRSI, predicate)
			}
		}
	}
	try(0xff) // register 7, three times
}

func (e *examples) tryARM64() {
	// Bits 10 and up hold the opcode. The result is register 0 and the sources are 1 and 2, unless the opcode needs those bits.
	var code [4]byte
	const second = 2 << 16
	for _, low := range []uint32{1 << 5, 1<<5 | 31, 31 << 5, 1<<5 | 8, 1<<5 | 16, 1<<5 | 24, 30 << 5, 2 << 5, 0} {
		for high := range uint32(1 << 22) {
			word := high<<10 ^ second | low
			// Only a few forms, such as cmp, mov and ror, depend on the low bits.
			isTypical := word>>16&31 == 2 || word>>16&31 == 0 || word>>16&31 == 31 // in the field of the second source
			if low != 1<<5 && !isTypical {
				continue
			}
			binary.LittleEndian.PutUint32(code[:], word)
			e.try(code[:])
		}
	}
	for hint := range uint32(128) {
		binary.LittleEndian.PutUint32(code[:], 0xd503201f|hint<<5)
		e.try(code[:])
	}
	for vector := range uint32(2) { // mov is an orr of one register with itself.
		binary.LittleEndian.PutUint32(code[:], 0x0ea11c20|vector<<30)
		e.try(code[:])
	}
}

func hasPredicate(mnemonic string) bool {
	return strings.Contains(mnemonic, "cmp") || strings.Contains(mnemonic, "pclmul")
}
