package cfi

import (
	"debug/elf"
	"errors"
	"math"
	"strings"

	"github.com/hotlens/hotlens/internal/base/addr"
	"github.com/hotlens/hotlens/internal/base/wire"
)

var errMalformed = errors.New("malformed call frame information")

// section is .eh_frame or .debug_frame.
type section struct {
	data        []byte
	address     addr.ELF
	machine     elf.Machine
	order       wire.Order
	addressSize int
	isEH        bool
}

// record is the part that both kinds of entry share.
type record struct {
	body      wire.Cursor // offsets count from the start of the section
	end       uint64
	isCIE     bool
	cieOffset uint64
}

// cie is a common information entry: what several functions share.
type cie struct {
	instructions   wire.Cursor
	codeAlignment  uint64
	dataAlignment  int64
	returnRegister int
	pointers       pointerFormat
	segmentSize    uint8
	hasData        bool // each FDE has augmentation data
	isSignal       bool
	isGo           bool
}

// fde is a frame description entry: the rules for one range of code.
type fde struct {
	addr.Range
	cie
	body    wire.Cursor
	section *section
}

// record reads the entry at an offset. It fails at the zero terminator.
func (s *section) record(offset uint64) (record, bool) {
	c := wire.NewCursor(s.data, s.order)
	c.MoveTo(offset)
	length, idSize := uint64(c.U32()), 4
	if length == math.MaxUint32 {
		length = c.U64()
		if !s.isEH { // in .eh_frame the id has four bytes whatever the length has
			idSize = 8
		}
	}
	start := uint64(c.Offset())
	c.Skip(length)
	if c.Failed() || length < uint64(idSize) || c.Offset() > math.MaxInt32 {
		return record{}, false
	}
	r := record{body: wire.NewCursor(s.data[:c.Offset()], s.order), end: start + length}
	r.body.MoveTo(start)
	id := r.body.Uint(idSize)
	if s.isEH {
		r.isCIE, r.cieOffset = id == 0, start-id
	} else {
		r.isCIE, r.cieOffset = id == allOnes(idSize), id
	}
	return r, true
}

// maxCIESize bounds the work that is repeated for each FDE. Real CIEs have
// under a hundred bytes.
const maxCIESize = 1024

func (s *section) cie(offset uint64) (cie, bool) {
	r, ok := s.record(offset)
	if !ok || !r.isCIE || r.body.Remaining() > maxCIESize {
		return cie{}, false
	}
	c := &r.body
	e := cie{pointers: pointerFormat{size: s.addressSize, section: s.address}}
	version := c.U8()
	augmentation, hasEHData := strings.CutPrefix(c.CString(), "eh")
	if hasEHData { // gcc 2
		c.Skip(uint64(s.addressSize))
	}
	if version == 4 {
		e.pointers.size, e.segmentSize = int(c.U8()), c.U8()
	}
	e.codeAlignment, e.dataAlignment = c.ULEB(), c.SLEB()
	var returnRegister uint64
	switch version {
	case 1:
		returnRegister = uint64(c.U8())
	case 3, 4:
		returnRegister = c.ULEB()
	default:
		return cie{}, false
	}
	e.returnRegister = int(min(returnRegister, math.MaxInt16))
	e.readAugmentation(c, augmentation)
	e.instructions = *c
	e.isGo = !s.isEH && version == 3 && e.dataAlignment == -4 && startsLikeGo(c.Rest())
	return e, !c.Failed() && (e.pointers.size == 4 || e.pointers.size == 8)
}

// startsLikeGo knows Go's linker by the instruction after def_cfa, for which
// assemblers write a shorter form or nothing.
func startsLikeGo(instructions []byte) bool {
	return len(instructions) > 3 && instructions[0] == cfaDefCFA &&
		(instructions[3] == cfaOffsetExtended || instructions[3] == cfaSameValue)
}

func (e *cie) readAugmentation(c *wire.Cursor, letters string) {
	letters, e.hasData = strings.CutPrefix(letters, "z")
	var end uint64
	if e.hasData {
		size := c.Count(c.ULEB(), 1)
		end = uint64(c.Offset() + size)
	}
scan:
	for _, letter := range []byte(letters) {
		switch letter {
		case 'R':
			e.pointers.encoding = c.U8()
		case 'P': // the personality routine
			personality := e.pointers
			personality.encoding = c.U8()
			if personality.encoding != encodingOmit {
				personality.number(c)
			}
		case 'L': // the encoding of the exception table's address
			c.U8()
		case 'S':
			e.isSignal = true
		case 'B', 'G': // arm64: signed with the B key; tagged stack memory
		default:
			if !e.hasData { // no length tells where the instructions start
				c.Fail(errMalformed)
			}
			break scan
		}
	}
	if e.hasData {
		c.MoveTo(end)
	}
}

// fde reads the entry at an offset. It fails for one whose code was discarded.
func (s *section) fde(offset uint64) (fde, bool) { return s.fdeAfter(offset, &lastCIE{}) }

// lastCIE spares a pass over many FDEs reading the few CIEs that they share again and again.
type lastCIE struct {
	cie     cie
	offset  uint64
	isValid bool
}

func (s *section) fdeAfter(offset uint64, last *lastCIE) (fde, bool) {
	r, ok := s.record(offset)
	if !ok || r.isCIE {
		return fde{}, false
	}
	if !last.isValid || last.offset != r.cieOffset {
		last.offset = r.cieOffset
		if last.cie, last.isValid = s.cie(r.cieOffset); !last.isValid {
			return fde{}, false
		}
	}
	f := fde{section: s, cie: last.cie, body: r.body}
	c := &f.body
	c.Skip(uint64(f.segmentSize))
	f.Start = f.pointers.address(c)
	f.End = f.Start + addr.ELF(f.pointers.number(c))
	if f.hasData {
		c.Skip(c.ULEB())
	}
	// Linkers give discarded functions the address 0, -1 or -2.
	isDiscarded := f.Start == 0 || uint64(f.Start) >= allOnes(f.pointers.size)-1
	if c.Failed() || isDiscarded || f.End <= f.Start {
		return fde{}, false
	}
	return f, true
}

// allOnes returns the largest unsigned number of four or eight bytes.
func allOnes(size int) uint64 {
	if size == 4 {
		return math.MaxUint32
	}
	return math.MaxUint64
}
