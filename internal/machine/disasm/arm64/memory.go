package arm64

import "github.com/hotlens/hotlens/internal/machine/disasm"

const tagGranule = 16 // bytes that share a memory tag

// transfer is what a load or store moves for each register.
type transfer struct {
	scale                          uint8 // log2 of the bytes in memory
	width                          uint8 // bytes of the register
	load, signed, vector, prefetch bool
}

func transferOf(w word, does class) transfer {
	size := uint8(w.bits(30, 2))
	t := transfer{scale: size, load: w.bit(22), vector: w.bit(26)}
	switch does {
	case scaledOffset, unscaledOffset, registerOffset, orderedOffset:
		if t.vector {
			t.scale += 4 * uint8(w.bits(23, 1))
		} else if w.bit(23) {
			t.load, t.signed, t.prefetch = true, true, size == 3
			t.width = 8 >> w.bits(22, 1)
		}
	case literal:
		t.load, t.scale = true, 2+size
		if !t.vector && size >= 2 {
			t.scale, t.width, t.signed, t.prefetch = 2, 8, true, size == 3
		}
	case pair:
		if t.scale = 2 + size; !t.vector {
			t.scale = 2 + size/2
		}
		if !t.vector && size == 1 && t.load {
			t.width, t.signed = 8, true
		} else if !t.vector && size == 1 { // stgp
			t.scale = 3
		}
	case ordered:
		t.load = t.load || w.bit(29)
	case compareSwap:
		if !w.bit(23) {
			t.scale += 2
		}
	case authenticatedLoad:
		t.load = true
	}
	if t.width == 0 {
		if t.width = 1 << t.scale; !t.vector {
			t.width = max(t.width, 4)
		}
	}
	return t
}

func (t transfer) suffix() string {
	switch {
	case t.vector:
		return ""
	case t.signed:
		return [4]string{"sb", "sh", "sw"}[t.scale]
	}
	return [4]string{"b", "h"}[t.scale]
}

// address returns the memory operand without the direction of the access.
func address(w word, does class) disasm.Mem {
	t := transferOf(w, does)
	m := disasm.Mem{Base: w.pointer(fieldN), Index: disasm.NoReg, Size: 1 << t.scale}
	switch does {
	case scaledOffset:
		m.Disp = int64(w.bits(10, 12)) << t.scale
	case unscaledOffset, orderedOffset:
		setOffset(&m, w.signed(12, 9), w.bits(10, 2))
	case registerOffset:
		if m.Index = w.general(fieldM); m.Index != disasm.NoReg {
			m.Scale, m.Extend = 1<<(t.scale*uint8(w.bits(12, 1))), extensions[w.bits(13, 3)]
		}
	case pair:
		m.Size, m.Flags = 2*m.Size, disasm.MemPair
		if w.bits(30, 2) == 1 && !t.vector && !t.load {
			t.scale = 4
		}
		setOffset(&m, w.signed(15, 7)<<t.scale, w.bits(23, 2))
	case exclusive, compareSwap:
		if w.bit(21) && !w.bit(23) {
			m.Size, m.Flags = 2*m.Size, disasm.MemPair
		}
		m.Flags |= disasm.MemAtomic
	case atomic:
		m.Flags = disasm.MemAtomic
	case authenticatedLoad:
		setOffset(&m, (w.signed(22, 1)<<9|int64(w.bits(12, 9)))*8, w.bits(11, 1)*3)
	case tagAccess:
		m.Size = tagGranule << w.bits(23, 1)
		setOffset(&m, w.signed(12, 9)*tagGranule, w.bits(10, 2))
	case structures:
		_, m.Size = structureShape(w)
		if w.bit(23) {
			if m.Flags = disasm.MemPostIndex; w.number(fieldM) == 31 {
				m.Step = int16(m.Size)
			}
		}
	case sveImmediate, sveRegister, sveReplicate, sveGather:
		setSVEAddress(&m, w, does)
	}
	return m
}

// setOffset applies the two bits that choose among an offset, post-indexing and pre-indexing.
func setOffset(m *disasm.Mem, offset int64, mode uint32) {
	switch mode {
	case 1:
		m.Step, m.Flags = int16(offset), m.Flags|disasm.MemPostIndex
	case 3:
		m.Disp, m.Step, m.Flags = offset, int16(offset), m.Flags|disasm.MemPreIndex
	default:
		m.Disp = offset
	}
}

// structureShape returns the registers and the bytes that ld1 to st4 move.
func structureShape(w word) (registers uint32, size uint16) {
	if !w.bit(24) {
		registers = [16]uint32{0: 4, 2: 4, 4: 3, 6: 3, 7: 1, 8: 2, 10: 2}[w.bits(12, 4)]
		return registers, uint16(registers * 8 << w.bits(30, 1))
	}
	registers = w.bits(13, 1)<<1 | w.bits(21, 1) + 1
	scale := w.bits(14, 2)
	switch scale {
	case 2:
		scale += w.bits(10, 1)
	case 3:
		scale = w.bits(10, 2)
	}
	return registers, uint16(registers << scale)
}

// sveLoadScale gives log2 of the element size in memory for the dtype of a contiguous load.
var sveLoadScale = [16]uint8{0, 0, 0, 0, 2, 1, 1, 1, 1, 1, 2, 2, 0, 0, 0, 3}

// sveRegisters returns the length of the register list of a contiguous load or store.
func sveRegisters(w word) uint32 {
	op, store := w.bits(13, 3), w.bit(30)
	if !store && op >= 6 || store && (op == 3 || op == 7 && w.bit(20)) {
		return w.bits(21, 2) + 1
	}
	return 1
}

func setSVEAddress(m *disasm.Mem, w word, does class) {
	scale := uint8(w.bits(23, 2))
	switch m.Size = 0; does {
	case sveImmediate:
		m.Flags, m.Disp = disasm.MemScalable, w.signed(16, 4)*int64(sveRegisters(w))
		if !w.bit(15) { // ldr and str
			m.Disp = w.signed(16, 6)<<3 | int64(w.bits(10, 3))
		}
	case sveRegister:
		if !w.bit(30) && sveRegisters(w) == 1 {
			scale = sveLoadScale[w.bits(21, 4)]
		}
		m.Index, m.Scale = w.general(fieldM), 1<<scale
	case sveReplicate:
		scale = sveLoadScale[w.bits(23, 2)<<2|w.bits(13, 2)]
		m.Size, m.Disp = 1<<scale, int64(w.bits(16, 6))<<scale
	default:
		m.Size, m.Flags = 1<<scale, disasm.MemVectorIndex
		store := w.bit(29)
		wide := !store && w.bit(15) || store && w.bit(13)
		if wide && w.bit(22) == store {
			m.Base, m.Disp = w.vector(fieldN), int64(w.bits(16, 5))<<scale
			return
		}
		m.Index, m.Scale = w.vector(fieldM), 1<<(scale*uint8(w.bits(21, 1)))
		if !wide {
			m.Extend = disasm.Extension(4, store && w.bit(14) || !store && w.bit(22))
		}
	}
}

func direction(load bool) disasm.MemFlags {
	if load {
		return disasm.MemRead
	}
	return disasm.MemWrite
}

// describeAccess handles every class that has a memory operand. named holds the registers in the text.
func describeAccess(in *disasm.Inst, w word, does class, named disasm.RegSet) {
	in.Mem = address(w, does)
	m := &in.Mem
	switch does {
	case literal:
		m.Base, m.Disp, m.Flags = disasm.NoReg, int64(target(w, does, in.Addr)), disasm.MemPCRelative
		describeTransfer(in, w, does)
	case compareSwap, atomic:
		describeAtomic(in, w, does)
	case tagAccess:
		in.Reads = named
		if w.bits(10, 2) == 0 && w.bit(22) {
			in.Writes = named
		} else if w.bit(22) {
			m.Flags |= disasm.MemWrite // stzg and stz2g clear the data; the others touch only tags
		}
	case zeroBlock:
		*m = disasm.Mem{Base: w.general(fieldD), Index: disasm.NoReg, Flags: disasm.MemWrite}
	case memoryCopy:
		*m = disasm.Mem{Base: w.general(fieldD), Index: disasm.NoReg, Flags: disasm.MemWrite}
		in.Reads, in.Writes = named, named
	case structures:
		registers, _ := structureShape(w)
		describeList(in, w, registers, w.bit(22))
		if w.bit(23) {
			in.Reads |= w.general(fieldM).Set()
		}
	case sveImmediate, sveRegister:
		describeList(in, w, sveRegisters(w), !w.bit(30))
	case sveReplicate, sveGather:
		describeList(in, w, 1, !w.bit(29))
	default:
		describeTransfer(in, w, does)
	}
	if m.Index == disasm.NoReg {
		m.Scale = 0
	}
	in.Reads |= m.Base.Set() | m.Index.Set()
	if m.Is(disasm.MemPreIndex | disasm.MemPostIndex) {
		in.Writes |= m.Base.Set()
	}
}

func describeList(in *disasm.Inst, w word, registers uint32, load bool) {
	var list disasm.RegSet
	for i := range registers {
		list |= (V0 + disasm.Reg((w.number(fieldD)+i)%32)).Set()
	}
	if in.Mem.Flags |= direction(load); load {
		in.Writes = list
	} else {
		in.Reads = list
	}
}

func describeTransfer(in *disasm.Inst, w word, does class) {
	t := transferOf(w, does)
	in.Mem.Flags |= direction(t.load)
	if t.prefetch {
		in.Mem.Flags |= disasm.MemPrefetch
		in.Mem.Size = 1
		return
	}
	first, second := w.general(fieldD), w.general(fieldA)
	if t.vector {
		first, second = w.vector(fieldD), w.vector(fieldA)
	}
	isPair := in.Mem.Is(disasm.MemPair)
	if !isPair {
		second = disasm.NoReg
	}
	if t.load {
		in.Op, in.Dst, in.Dst2, in.Width = disasm.OpLoad, first, second, t.width
		in.Writes = first.Set() | second.Set()
		if 1<<t.scale < t.width {
			in.Extend = disasm.Extension(1<<t.scale, t.signed)
		}
		if isPair {
			in.Op = disasm.OpLoadPair
		}
		return
	}
	in.Op, in.Src, in.Src2, in.Width = disasm.OpStore, first, second, 1<<t.scale
	in.Reads, in.HasImm = first.Set()|second.Set(), first == disasm.NoReg && !isPair
	if isPair {
		in.Op = disasm.OpStorePair
	}
	if does == exclusive {
		in.Writes = w.general(fieldM).Set()
	}
}

func describeAtomic(in *disasm.Inst, w word, does class) {
	in.Mem.Flags |= disasm.MemRead | disasm.MemWrite
	old, operand := w.general(fieldD), w.general(fieldM)
	if does == compareSwap {
		old, operand = operand, old
		in.Reads = old.Set()
	}
	in.Reads |= operand.Set()
	in.Writes = old.Set()
	if in.Mem.Is(disasm.MemPair) {
		in.Reads |= in.Reads << 1 &^ SP.Set()
		in.Writes |= in.Writes << 1 &^ SP.Set()
		return
	}
	in.Op, in.Dst, in.Src, in.Width = disasm.OpExchange, old, operand, uint8(in.Mem.Size)
}
