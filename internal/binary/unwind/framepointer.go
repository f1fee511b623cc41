package unwind

// A frame record is the pair that a frame pointer points at: the caller's frame
// pointer, then the return address.

// stepByFramePointer leaves a frame that has no call frame information. The
// register may hold anything, so the record has to pass several tests.
func (w *Walker) stepByFramePointer(s codeKey, r *rule) End {
	failure := NoUnwindInfo
	if r.flags&isMissing != 0 {
		failure = MissingBinary
	}
	if w.regs.arch == arm || !w.regs.has(w.fp) { // 32-bit Arm has no one layout of records
		return failure
	}
	sp, fp, size := w.regs.values[w.sp], w.regs.values[w.fp], w.stack.wordSize
	isChained := sp == w.chainedSP
	if fp == 0 && (isChained || r.flags&isEntry != 0) {
		return Complete
	}
	if fp < sp || fp%size != 0 {
		return failure
	}
	callerFP, hasFP := w.stack.word(fp)
	ra, hasRA := w.stack.word(fp + size)
	if !hasFP || !hasRA {
		if (isChained || len(w.stack.data) == 0) && w.stack.whyNot(fp) == Cut {
			return Cut
		}
		return failure
	}
	if ra == 0 && callerFP == 0 && isChained {
		return Complete
	}
	ra, caller, mapped := w.locateCaller(ra, true)
	if !mapped || !w.ownsRecord(s, caller) {
		return failure
	}
	if r.flags&isMissing != 0 && w.seemsFrameless(s, caller) {
		return failure
	}
	w.regs.valid = 0
	w.regs.set(w.fp, callerFP)
	w.regs.set(w.sp, fp+2*size)
	w.regs.set(w.pc, ra)
	w.chainedSP = fp + 2*size
	w.spIsBound = w.regs.arch == arm64
	return stepped
}

// maxScannedWords bounds the search for a return address below a frame record.
const maxScannedWords = 128

// ownsRecord judges whether the frame record that returns to caller was made by
// the function at s. A function that makes none leaves the register pointing at
// an outer record, and following that would drop frames without a trace.
func (w *Walker) ownsRecord(s, caller codeKey) bool {
	r := w.ruleAt(caller)
	if r.call == callsNothing || r.call == callsDescribedCode {
		return false
	}
	// Look for a return address that explains this frame better.
	distance, isDirect := distanceFromCallee(s, caller, r)
	isRival := func(value uint64) bool {
		_, other, mapped := w.locateCaller(value, true)
		if !mapped || other == caller {
			return false
		}
		rival := w.ruleAt(other)
		if d, ok := distanceFromCallee(s, other, rival); ok {
			return isDirect && d < distance || !isDirect && d < maxLeafSize
		}
		// A function that keeps a frame pointer and called out of its binary.
		return !isDirect && rival.call == callsAnything && w.keepsRecord(rival)
	}
	if w.regs.has(w.lr) && isRival(w.regs.values[w.lr]) {
		return false
	}
	if w.spIsBound { // the words above the bound are partly the last frame's
		return true
	}
	sp, size := w.regs.values[w.sp], w.stack.wordSize
	for i := range min((w.regs.values[w.fp]-sp)/size, maxScannedWords) {
		if value, ok := w.stack.word(sp + i*size); ok && isRival(value) {
			return false
		}
	}
	return true
}

// seemsFrameless reports whether an interrupted function, whose code is not to
// be had, has a return address where a leaf without a frame would have it.
func (w *Walker) seemsFrameless(s, caller codeKey) bool {
	if s.isReturn {
		return false
	}
	if w.regs.has(w.lr) { // within the module, it may be left from the function's own last call
		_, other, mapped := w.locateCaller(w.regs.values[w.lr], true)
		return mapped && other != caller && other.module != s.module
	}
	top, _ := w.stack.word(w.regs.values[w.sp])
	_, other, mapped := w.locateCaller(top, true)
	return mapped && w.ruleAt(other).call != callsNothing
}

// maxLeafSize is how far, in bytes, an instruction may be from a call's target
// and be taken as part of the function called.
const maxLeafSize = 1024

// distanceFromCallee returns how far s lies past the target of the direct call
// that returns to caller.
func distanceFromCallee(s, caller codeKey, r *rule) (uint64, bool) {
	distance := int64(s.offset-caller.offset) - int64(r.callee)
	return uint64(distance), r.call == callsBareCode && s.module == caller.module && distance >= 0
}

// keepsRecord reports whether a rule's function has a frame record of its own.
func (w *Walker) keepsRecord(r *rule) bool {
	if w.regs.arch == arm64 { // gcc keeps the record but describes the frame from sp
		hasOffsets := r.method == fromSP || r.method == fromFP
		return hasOffsets && r.fpOffset != 0 && r.raOffset == r.fpOffset+8
	}
	return r.method == fromFP
}

// recoverSP makes the stack pointer exact if the rule needs it. An arm64 frame
// record may be anywhere in its frame, so it does not tell where the caller's
// frame starts; but the caller's rule tells where the caller's own record is.
func (w *Walker) recoverSP(r *rule) bool {
	bound, fp := w.regs.values[w.sp], w.regs.values[w.fp]
	var sp uint64
	switch r.method {
	case byFramePointer, outermost, onGoSystemStack, inGoScheduler:
		return true
	case fromFP:
		sp = bound
	case fromSP:
		if !w.keepsRecord(r) {
			return false
		}
		sp = fp - uint64(r.fpOffset) - uint64(r.cfaOffset)
	default:
		return false
	}
	w.regs.values[w.sp], w.spIsBound = sp, false
	return sp >= bound
}
