#include "textflag.h"

// func prefetchRange(start *byte, size int)
TEXT ·prefetchRange(SB), NOSPLIT, $0-16
	MOVQ start+0(FP), AX
	MOVQ size+8(FP), CX

next:
	PREFETCHT0 (AX)
	ADDQ       $64, AX
	SUBQ       $64, CX
	JGT        next
	RET

// func prefetchItems(table unsafe.Pointer, itemSize uintptr, indexes *uint32, count int)
TEXT ·prefetchItems(SB), NOSPLIT, $0-32
	MOVQ table+0(FP), AX
	MOVQ itemSize+8(FP), BX
	MOVQ indexes+16(FP), SI
	MOVQ count+24(FP), CX

next:
	MOVL       (SI), DX
	IMULQ      BX, DX
	PREFETCHT0 (AX)(DX*1)
	ADDQ       $4, SI
	DECQ       CX
	JNE        next
	RET
