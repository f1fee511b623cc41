// The common cases of decodeSymbols, in two thirds of its time: the compiler
// has too few registers for that loop, and does not use BMI2's shifts.

#include "go_asm.h"
#include "textflag.h"

#define BITS     AX  // after REFILL all 64 are valid, so a lookup may follow 53 that are consumed
#define COUNT    BX  // only its low six bits mean anything
#define ENTRY    DX
#define IN       SI
#define OUT      DI
#define DECODER  R8
#define LAST_IN  R9  // leaves room for the two refills of a turn
#define LAST_OUT R10
#define LENGTH   R11
#define DISTANCE R12
#define FROM     R13

#define REFILL \
	SHLXQ COUNT, (IN), CX; \
	ORQ   CX, BITS;        \
	MOVL  COUNT, CX;       \
	NOTL  CX;              \
	ANDL  $56, CX;         \
	SHRL  $3, CX;          \
	ADDQ  CX, IN;          \
	ORL   $56, COUNT

#define LOOKUP(table, width) \
	MOVL BITS, CX;             \
	ANDL $((1<<width)-1), CX;  \
	MOVL table(DECODER)(CX*4), ENTRY

#define CONSUME \
	SHRXQ ENTRY, BITS, BITS; \
	SUBL  ENTRY, COUNT

// SUBTABLE replaces ENTRY by the one that it leads to, and consumes nothing.
#define SUBTABLE(table, width, size) \
	RORXL $8, ENTRY, FROM;  \
	ANDL  $15, FROM;        \
	RORXQ $width, BITS, CX; \
	BZHIL FROM, CX, CX;     \
	SHRL  $16, ENTRY;       \
	ADDL  ENTRY, CX;        \
	ANDL  $(size-1), CX;    \
	MOVL  table(DECODER)(CX*4), ENTRY

#define LITERAL \
	CONSUME;           \
	SHRL $16, ENTRY;   \
	MOVB ENTRY, (OUT); \
	INCQ OUT;          \
	LOOKUP(decoder_literals, const_literalBits)

// NUMBER consumes a length or a distance.
#define NUMBER(result) \
	BZHIQ ENTRY, BITS, result; \
	CONSUME;                   \
	RORXL $8, ENTRY, CX;       \
	ANDL  $15, CX;             \
	SHRXL CX, result, result;  \
	SHRL  $16, ENTRY;          \
	ADDL  ENTRY, result

// func hurryBMI2(d *decoder) (ok bool)
TEXT ·hurryBMI2(SB), NOSPLIT, $0-9
	MOVQ d+0(FP), DECODER
	MOVQ decoder_bits(DECODER), BITS
	MOVQ decoder_count(DECODER), COUNT
	MOVQ decoder_src(DECODER), IN
	MOVQ decoder_src+8(DECODER), LAST_IN
	LEAQ -16(IN)(LAST_IN*1), LAST_IN
	ADDQ decoder_in(DECODER), IN
	MOVQ decoder_dst(DECODER), OUT
	MOVQ decoder_size(DECODER), LAST_OUT
	ADDQ OUT, LAST_OUT
	ADDQ decoder_out(DECODER), OUT
	CMPQ IN, LAST_IN
	JGT  stop
	REFILL
	LOOKUP(decoder_literals, const_literalBits)
	PCALIGN $32

turn:
	CMPQ  IN, LAST_IN
	JGT   stop
	CMPQ  OUT, LAST_OUT
	JGT   stop
	TESTL $const_flagLiteral, ENTRY
	JZ    match
	LITERAL
	TESTL $const_flagLiteral, ENTRY
	JZ    refillAndMatch
	LITERAL
	TESTL $const_flagLiteral, ENTRY
	JZ    refillAndMatch
	LITERAL
	TESTL $const_flagLiteral, ENTRY
	JZ    refillAndMatch

lastLiteral:
	LITERAL
	REFILL
	JMP turn

refillAndMatch:
	REFILL

match:
	TESTL $(const_flagSubtable|const_flagEnd|const_flagInvalid), ENTRY
	JNZ   rareSymbol

length:
	NUMBER(LENGTH)
	LOOKUP(decoder_distances, const_distanceBits)
	TESTL $(const_flagSubtable|const_flagInvalid), ENTRY
	JNZ   rareDistance

distance:
	NUMBER(DISTANCE)
	LOOKUP(decoder_literals, const_literalBits) // before the copy, which hides its latency
	REFILL
	MOVQ OUT, FROM
	SUBQ DISTANCE, FROM
	CMPQ FROM, decoder_dst(DECODER)
	JLT  fail
	ADDQ OUT, LENGTH // now where the match ends
	LEAQ (OUT)(DISTANCE*1), CX
	CMPQ CX, LENGTH
	JLT  overlap

copyWords:
	MOVOU (FROM), X0
	MOVOU X0, (OUT)
	ADDQ  $16, FROM
	ADDQ  $16, OUT
	CMPQ  OUT, LENGTH
	JLT   copyWords
	MOVQ  LENGTH, OUT
	JMP   turn

overlap:
	CMPQ DISTANCE, $16
	JGE  copyWords

copyBytes:
	MOVBLZX (FROM), CX
	MOVB    CX, (OUT)
	INCQ    FROM
	INCQ    OUT
	CMPQ    OUT, LENGTH
	JLT     copyBytes
	JMP     turn

rareSymbol:
	TESTL $const_flagSubtable, ENTRY
	JZ    stop
	SUBTABLE(decoder_literals, const_literalBits, const_literalTableSize)
	TESTL $(const_flagEnd|const_flagInvalid), ENTRY
	JNZ   stop
	SHRQ  $const_literalBits, BITS
	SUBL  $const_literalBits, COUNT
	TESTL $const_flagLiteral, ENTRY
	JNZ   lastLiteral
	JMP   length

rareDistance:
	TESTL $const_flagSubtable, ENTRY
	JZ    fail
	SUBTABLE(decoder_distances, const_distanceBits, const_distanceTableSize)
	SHRQ  $const_distanceBits, BITS
	SUBL  $const_distanceBits, COUNT
	TESTL $const_flagInvalid, ENTRY
	JZ    distance

fail:
	MOVB $0, ok+8(FP)
	RET

stop:
	MOVQ BITS, decoder_bits(DECODER)
	ANDL $63, COUNT
	MOVQ COUNT, decoder_count(DECODER)
	SUBQ decoder_src(DECODER), IN
	MOVQ IN, decoder_in(DECODER)
	SUBQ decoder_dst(DECODER), OUT
	MOVQ OUT, decoder_out(DECODER)
	MOVB $1, ok+8(FP)
	RET
