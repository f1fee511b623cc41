package x86

// form is an entry of an opcode table.
//
// name is the mnemonic, or "AT&T/Intel" where the two differ. Capitals stand
// for a suffix: S is the size of a memory operand and R that of the operation,
// both in AT&T syntax only; W is w for 16 bits; P is the predicate that the
// immediate selects; X is x, y or z for the vector length of a memory operand.
//
// args has two letters for each operand, in Intel's order and mostly in the
// notation of Intel's opcode maps. The first says where the operand is:
//
//	E general register or memory    G general register in ModRM.reg   M memory
//	W vector register or memory     V vector register in ModRM.reg    H in VEX.vvvv
//	L vector register in a byte     Z general register in the opcode  A accumulator
//	I immediate    J branch offset  O absolute address                C cl, D port dx
//	X at rsi       Y at rdi         B at rbx                          S segment register
//	T st           F st(i)          K control, N debug register       1 the number one
//
// The second gives its size: b, w, d, f, q, t, o for 1, 2, 4, 6, 8, 10, 16
// bytes; v for the operand size; z for at most 4; y for at least 4; s for a
// stack slot; x for the vector length; - for none. Is is a byte widened to the
// operand size, Ip and Iq are Iz and Is for a push, Em is a register of the
// operand size or a word in memory, Sf and Sg are fs and gs, and 0x is xmm0.
type form struct {
	name, args string
	does       class
	variants   []form // chosen as does says
}

// class says what an instruction does with its operands, or how a form selects among its variants.
type class uint8

const (
	invalid class = iota // in the tables: left to x86asm

	byReg    // ModRM.reg
	byRM     // ModRM.rm
	byMod    // memory, register
	byPrefix // none, 66, f3, f2
	byRepeat // none or f2, f3
	byWide   // without and with REX.W
	bySize   // 16, 32, 64 bits

	sets    // writes the first operand and reads the others
	updates // reads all, and writes the first
	reads   // reads all
	nop
	landingPad
	prefetch
	move
	zeroExtend
	signExtend
	address
	add
	sub
	and
	or
	xor
	increment
	decrement
	shiftLeft
	multiply
	compare
	test
	selects
	exchange
	exchangeAdd
	compareExchange
	compareExchangePair
	widenAccumulator
	signIntoRDX
	wideMultiply
	divide
	twoResults
	gather
	push
	pop
	enter
	leave
	call
	jump
	branch
	loop
	returns
	trap
	stringMove
	stringCompare
	stringStore
	stringLoad
	threadPointer
	setsRAX
	setsRCX
	setsXMM0
	setsRAXRDX
	setsRAXToRDX
	systemCall
	setsVectors
	setsAll
)
