#include "textflag.h"

// func prefetchRange(start *byte, size int)
TEXT ·prefetchRange(SB), NOSPLIT, $0-16
	MOVD start+0(FP), R0
	MOVD size+8(FP), R1

next:
	PRFM (R0), PLDL1KEEP
	ADD  $64, R0
	SUBS $64, R1
	BGT  next
	RET

// func prefetchItems(table unsafe.Pointer, itemSize uintptr, indexes *uint32, count int)
TEXT ·prefetchItems(SB), NOSPLIT, $0-32
	MOVD table+0(FP), R0
	MOVD itemSize+8(FP), R1
	MOVD indexes+16(FP), R2
	MOVD count+24(FP), R3

next:
	MOVWU.P 4(R2), R4
	MUL     R1, R4
	ADD     R0, R4
	PRFM    (R4), PLDL1KEEP
	SUBS    $1, R3
	BNE     next
	RET
