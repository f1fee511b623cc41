package unwind

import (
	"strings"

	"github.com/hotlens/hotlens/internal/base/addr"
	"github.com/hotlens/hotlens/internal/format/cfi"
	"github.com/hotlens/hotlens/internal/machine/arch"
)

// Linkage says what the frame pointer holds at an address, and so what the
// next entry of the kernel's chain of frame pointers is worth.
type Linkage uint8

// The kinds of linkage.
const (
	// Opaque code cannot be examined: its binary is missing, or its architecture has no one layout of frame records.
	Opaque Linkage = iota
	// Linked code has made a frame record, so the next entry is its caller.
	Linked
	// Unlinked code has left the register as it found it. The next entry is the
	// caller of the nearest function that has a record, and that function is missing.
	Unlinked
	// Clobbered code may use the register for something else, so the next entry may be anything.
	Clobbered
	// Undescribed code has no call frame information, and may be any of those.
	Undescribed
)

// Point is an address in a module, for questions about chains of frame pointers.
// The answers read only what a running program has in memory, and no debug information.
type Point struct{ codePoint }

// PointAt returns the point at an offset.
func PointAt(m Module, a *arch.Arch, offset addr.Offset, isReturn bool) Point {
	key := codeKey{offset: offset, arch: architectureOf(a), isReturn: isReturn}
	return Point{pointIn(m, key)}
}

func (p Point) loadedRow() (cfi.Row, bool) {
	return p.binary.CallFrames().Loaded().Row(p.address - p.lookBack())
}

// Span is a run of instructions that have one linkage.
type Span struct {
	Start, End addr.Offset
	Linkage    Linkage
}

// AppendSpans appends those of the whole function at the point, in order. It appends
// none for code that has no call frame information: see BareLinkage.
func (p Point) AppendSpans(dst []Span) []Span {
	if p.isOpaque() {
		return dst
	}
	s := spanner{point: p.codePoint, spans: dst}
	p.binary.CallFrames().Loaded().EachRow(p.address-p.lookBack(), s.addRow)
	return s.spans
}

func (p Point) isOpaque() bool { return p.binary == nil || p.arch == unsupported || p.arch == arm }

// BareLinkage returns the linkage of a point that no span covers.
func (p Point) BareLinkage() Linkage {
	switch {
	case p.isOpaque():
		return Opaque
	case !p.isReturn && p.isStub():
		return Unlinked
	}
	return Undescribed
}

// IsSignalReturn reports whether the point is where a signal handler returns to. The entry
// after it in a chain is the caller of the interrupted function, which is itself missing.
func (p Point) IsSignalReturn() bool { return !p.isOpaque() && p.isReturn && p.isSignalTrampoline() }

// spanner turns the rows of a function into spans.
type spanner struct {
	point codePoint
	spans []Span
	// isAfterPush says that the last row was of x86 code that had pushed the frame pointer, and nothing else.
	isAfterPush bool
	// isOldGo says that the function is x86-64 code of Go up to 1.20, which restores the frame pointer by a load.
	isOldGo   bool
	hasLinked bool
}

func (s *spanner) add(start, end addr.ELF, linkage Linkage) {
	offsetOf := func(a addr.ELF) addr.Offset { return s.point.offset + addr.Offset(a-s.point.address) }
	if start < end {
		s.spans = append(s.spans, Span{offsetOf(start), offsetOf(end), linkage})
	}
}

// addLinked adds a row that has a frame record, to which the register does not point during some bytes at each end.
func (s *spanner) addLinked(r addr.Range, prologue, epilogue int) {
	from := min(r.Start+addr.ELF(prologue), r.End)
	to := max(r.End-addr.ELF(epilogue), from)
	s.add(r.Start, from, Unlinked)
	s.add(from, to, Linked)
	s.add(to, r.End, Unlinked)
	s.hasLinked = s.hasLinked || from < to
}

func (s *spanner) at(a addr.ELF) codePoint {
	p := s.point
	p.address = a
	return p
}

func (s *spanner) addRow(row *cfi.Row) {
	switch a := s.point.arch; {
	case a == arm64:
		s.addARM64Row(row)
	case a == amd64 && row.IsGo:
		s.addAMD64GoRow(row)
	case a == i386 && row.IsGo: // Go keeps no frame pointer there
		s.add(row.Range.Start, row.Range.End, Unlinked)
	case a == amd64, a == i386:
		s.addX86Row(row)
	}
}

func (s *spanner) addX86Row(row *cfi.Row) {
	l := s.point.arch.layout()
	cfa, saved, word := &row.CFA, row.Registers[l.fp], int64(l.wordSize)
	isRealigned := cfa.IsExpression && saved.Kind == cfi.AtExpression // as gcc does it
	// In an epilogue, gcc leaves the rule of a register that is already popped.
	isAllPopped := !cfa.IsExpression && cfa.Offset == word
	linkage := Clobbered
	switch {
	case row.IsSignal: // the kernel leaves the register as the interrupted code had it
		linkage = Unlinked
	case !cfa.IsExpression && cfa.Register == int(l.fp), isRealigned:
		linkage = Linked
		if s.isAfterPush { // that was a prologue
			s.spans[len(s.spans)-1].Linkage = Unlinked
		}
	case isUnchanged(saved), isAllPopped:
		linkage = Unlinked
	}
	s.isAfterPush = linkage == Clobbered && cfa.Offset == 2*word
	s.add(row.Range.Start, row.Range.End, linkage)
}

// addAMD64GoRow goes by the code, since Go's table knows only the size of a frame.
func (s *spanner) addAMD64GoRow(row *cfi.Row) {
	// Up to Go 1.20 a function makes its whole frame first, and then saves the register at the top of it.
	const (
		storeRBP, storeRBPFar = "\x48\x89\x6c\x24", "\x48\x89\xac\x24" // mov %rbp,N(%rsp), before a lea of the same size
		loadRBP, loadRBPFar   = "\x48\x8b\x6c\x24", "\x48\x8b\xac\x24" // mov N(%rsp),%rbp, before an add to %rsp
		moveSize, farMoveSize = 5, 8
	)
	if hasFrame := row.CFA.Offset > 8; !hasFrame {
		s.add(row.Range.Start, row.Range.End, Unlinked)
		return
	}
	prologue, epilogue := 0, 0
	if !s.hasLinked {
		switch code := s.at(row.Range.Start).code(0, len(storeRBP)); {
		case strings.HasPrefix(code, x86MovRSPRBP):
			prologue = len(x86MovRSPRBP)
			s.hasLinked = true // even if the row has nothing else
		case code == storeRBP:
			prologue, s.isOldGo = 2*moveSize, true
		case code == storeRBPFar:
			prologue, s.isOldGo = 2*farMoveSize, true
		}
	}
	if s.isOldGo {
		end := s.at(row.Range.End)
		for _, addSize := range [...]int{4, 7} {
			if end.hasCode(-addSize-moveSize, loadRBP) || end.hasCode(-addSize-farMoveSize, loadRBPFar) {
				epilogue = addSize
			}
		}
	}
	s.addLinked(row.Range, prologue, epilogue)
}

// addARM64Row looks for the instruction that sets x29, of which call frame information says nothing.
func (s *spanner) addARM64Row(row *cfi.Row) {
	// Go restores the frame pointer an instruction before it gives up its frame.
	const goLoadFP, goLoadFPLR instruction = 0xf85f83fd, 0xa97ffbfd // ldur x29, [sp, #-8]; ldp x29, x30, [sp, #-8]
	l := s.point.arch.layout()
	ra, fp := row.Registers[l.lr], row.Registers[l.fp]
	hasRecord := ra.Kind == cfi.AtOffset && (row.IsGo || fp.Kind == cfi.AtOffset && ra.Value == fp.Value+8)
	switch {
	case hasRecord:
		prologue, epilogue := 4*s.at(row.Range.Start).instructionsToFrameLink(), 0
		if last := s.at(row.Range.End).instruction(-2); row.IsGo && (last == goLoadFP || last == goLoadFPLR) {
			epilogue = 4
		}
		s.addLinked(row.Range, prologue, epilogue)
	case isUnchanged(fp):
		s.add(row.Range.Start, row.Range.End, Unlinked)
	default:
		s.add(row.Range.Start, row.Range.End, Clobbered)
	}
}

// FollowsCall reports whether the instruction before the point may be a call. It is true if the code is not at hand.
func (p Point) FollowsCall() bool {
	if p.binary == nil {
		return true
	}
	kind, _ := p.decodeCallBefore()
	return kind != callsNothing
}

// CallsMain reports whether the point is where the C library's call of main returns to.
func (p Point) CallsMain() bool { return p.binary != nil && p.callsMain() }

// NaturalEnd says how a stack ends if the point has no caller by design: Complete or GoScheduler.
func (p Point) NaturalEnd() (End, bool) {
	if p.binary == nil {
		return Complete, false
	}
	row, ok := p.loadedRow()
	switch {
	case p.isGoExit(), ok && row.Registers[row.ReturnRegister].Kind == cfi.Undefined:
		return Complete, true
	case !ok || !row.IsGo:
		return Complete, p.isStart()
	case p.isGoThreadStart(&row):
		return Complete, true
	}
	switch p.afterGoSwitch() {
	case outermost:
		return Complete, true
	case inGoScheduler:
		return GoScheduler, true
	}
	return Complete, false
}

// IsGo reports whether Go's compiler or assembler made the code.
func (p Point) IsGo() bool {
	if p.binary == nil {
		return false
	}
	row, ok := p.loadedRow()
	return ok && row.IsGo
}
