// Package inflate decompresses deflate data (RFC 1951) whose size is known.
//
// Compressed debug sections take most of the time of any question about source
// lines. Decoding straight into the result, with no window to copy through and no
// reader to call, is what makes this faster than a streaming decoder; see BenchmarkInflate.
package inflate

import (
	"encoding/binary"
	"errors"

	"github.com/hotlens/hotlens/internal/base/memory"
)

// The ways in which data can be wrong.
var (
	ErrDamaged = errors.New("its compressed data is damaged")
	ErrSize    = errors.New("its compressed data does not have the size that it claims")
)

const (
	maxMatch = 258
	// slack lets one turn of the inner loop write whole words past the end before it is checked.
	slack = maxMatch + 32
)

type decoder struct {
	src   []byte
	in    int    // the next byte to load, which passes len(src) once zeros are made up
	bits  uint64 // the next bits, lowest first
	count uint   // how many of them are accounted for by in

	dst  []byte // with slack
	out  int
	size int

	literals  [literalTableSize]uint32
	distances [distanceTableSize]uint32
}

// Bytes returns the size bytes that src holds.
func Bytes(src []byte, size int) ([]byte, error) {
	d := &decoder{src: src, dst: memory.Make[byte](size+slack, size+slack), size: size}
	for last := false; !last; {
		last = d.take(1) == 1
		var err error
		switch d.take(2) {
		case 0:
			err = d.storedBlock()
		case 1:
			err = d.codedBlock(fixedLengths())
		case 2:
			err = d.codedBlock(d.readLengths())
		default:
			err = ErrDamaged
		}
		if d.position() > len(src) {
			return nil, ErrDamaged
		} else if err != nil {
			return nil, err
		}
	}
	if d.out != size {
		return nil, ErrSize
	}
	return d.dst[:size:size], nil
}

// position returns the offset of the first byte that no bit has been taken from.
func (d *decoder) position() int { return d.in - int(d.count/8) }

// load returns the eight bytes at an offset, with zeros past the end.
func load(src []byte, at int) uint64 {
	if at+8 <= len(src) {
		return binary.LittleEndian.Uint64(src[at : at+8])
	}
	return loadLast(src, at)
}

//go:noinline
func loadLast(src []byte, at int) uint64 {
	var padded [8]byte
	copy(padded[:], src[min(at, len(src)):])
	return binary.LittleEndian.Uint64(padded[:])
}

// peek tops the bits up to at least 56.
func (d *decoder) peek() uint64 {
	d.bits |= load(d.src, d.in) << (d.count & 63)
	d.in, d.count = d.in+int((63-d.count)/8), d.count|56
	return d.bits
}

func (d *decoder) take(count uint) int {
	value := d.peek() & (1<<count - 1)
	d.bits, d.count = d.bits>>count, d.count-count
	return int(value)
}

func (d *decoder) storedBlock() error {
	d.take(d.count % 8)
	length, check := d.take(16), d.take(16)
	d.in, d.bits, d.count = d.position(), 0, 0
	switch {
	case length != check^0xffff || d.in+length > len(d.src):
		return ErrDamaged
	case d.out+length > d.size:
		return ErrSize
	}
	d.out, d.in = d.out+copy(d.dst[d.out:], d.src[d.in:d.in+length]), d.in+length
	return nil
}

func fixedLengths() (literals, distances []uint8) {
	lengths := make([]uint8, 0, 288+32)
	for _, run := range [...]struct{ end, length int }{{144, 8}, {256, 9}, {280, 7}, {288, 8}, {288 + 32, 5}} {
		for len(lengths) < run.end {
			lengths = append(lengths, uint8(run.length))
		}
	}
	return lengths[:288], lengths[288:]
}

// readLengths reads a dynamic block's header, and returns nil if it is damaged.
func (d *decoder) readLengths() (literals, distances []uint8) {
	literalCount, distanceCount := 257+d.take(5), 1+d.take(5)
	var precodeLengths [19]uint8
	for _, symbol := range []int{16, 17, 18, 0, 8, 7, 9, 6, 10, 5, 11, 4, 12, 3, 13, 2, 14, 1, 15}[:4+d.take(4)] {
		precodeLengths[symbol] = uint8(d.take(3))
	}
	var precode [1 << precodeBits]uint32
	if !buildTable(precode[:], precodeBits, precodeLengths[:], precodeMeaning) {
		return nil, nil
	}
	lengths := make([]uint8, 0, literalCount+distanceCount)
	for len(lengths) < cap(lengths) {
		entry := precode[d.peek()%uint64(len(precode))]
		d.take(uint(entry & 0xff))
		length, repeat := uint8(0), 1
		switch symbol := entry >> 16; {
		case entry&flagInvalid != 0 || symbol == 16 && len(lengths) == 0:
			return nil, nil
		case symbol < 16:
			length = uint8(symbol)
		case symbol == 16:
			length, repeat = lengths[len(lengths)-1], 3+d.take(2)
		case symbol == 17:
			repeat = 3 + d.take(3)
		default:
			repeat = 11 + d.take(7)
		}
		if repeat > cap(lengths)-len(lengths) {
			return nil, nil
		}
		for range repeat {
			lengths = append(lengths, length)
		}
	}
	return lengths[:literalCount], lengths[literalCount:]
}

func (d *decoder) codedBlock(literals, distances []uint8) error {
	if literals == nil || !buildTable(d.literals[:], literalBits, literals, literalMeaning) || !buildTable(d.distances[:], distanceBits, distances, distanceMeaning) {
		return ErrDamaged
	}
	if !d.hurry() {
		return ErrDamaged
	}
	return d.decodeSymbols()
}

// decodeSymbols is the inner loop, written out by hand so that its state stays in
// registers. A turn starts with 56 bits: enough for three literals, or for one match.
func (d *decoder) decodeSymbols() error {
	const literalMask, distanceMask = 1<<literalBits - 1, 1<<distanceBits - 1
	src, dst, in, out, bits, count := d.src, d.dst, d.in, d.out, d.bits, d.count
	for out <= len(dst)-slack {
		if in+8 <= len(src) {
			bits |= binary.LittleEndian.Uint64(src[in:in+8]) << (count & 63)
		} else {
			bits |= loadLast(src, in) << (count & 63)
		}
		in, count = in+int((63-count)/8), count|56

		entry := d.literals[bits&literalMask]
		if entry&flagLiteral != 0 {
			next := dst[out : out+3 : out+3]
			next[0], out, bits, count = byte(entry>>16), out+1, bits>>(entry&63), count-uint(uint8(entry))
			if entry = d.literals[bits&literalMask]; entry&flagLiteral != 0 {
				next[1], out, bits, count = byte(entry>>16), out+1, bits>>(entry&63), count-uint(uint8(entry))
				if entry = d.literals[bits&literalMask]; entry&flagLiteral != 0 {
					next[2], out, bits, count = byte(entry>>16), out+1, bits>>(entry&63), count-uint(uint8(entry))
				}
			}
			continue
		}
		if entry&(flagSubtable|flagEnd|flagInvalid) != 0 {
			if entry&flagSubtable != 0 {
				bits, count = bits>>literalBits, count-literalBits
				entry = d.literals[(uint64(entry>>16)+bits&(1<<(entry>>8&15)-1))%literalTableSize]
			}
			if entry&flagInvalid != 0 {
				return ErrDamaged
			}
			if entry&(flagLiteral|flagEnd) != 0 {
				if bits, count = bits>>(entry&63), count-uint(uint8(entry)); entry&flagEnd != 0 {
					d.in, d.out, d.bits, d.count = in, out, bits, count
					return nil
				}
				dst[out], out = byte(entry>>16), out+1
				continue
			}
		}
		length := int(entry>>16) + int(bits&(1<<(entry&63)-1)>>(entry>>8&15))
		bits, count = bits>>(entry&63), count-uint(uint8(entry))

		if entry = d.distances[bits&distanceMask]; entry&(flagSubtable|flagInvalid) != 0 {
			if entry&flagSubtable != 0 {
				bits, count = bits>>distanceBits, count-distanceBits
				entry = d.distances[(uint64(entry>>16)+bits&(1<<(entry>>8&15)-1))%distanceTableSize]
			}
			if entry&flagInvalid != 0 {
				return ErrDamaged
			}
		}
		distance := int(entry>>16) + int(bits&(1<<(entry&63)-1)>>(entry>>8&15))
		bits, count = bits>>(entry&63), count-uint(uint8(entry))

		from := out - distance
		switch {
		case from < 0:
			return ErrDamaged
		case distance >= 16:
			*(*[16]byte)(dst[out : out+16]) = [16]byte(dst[from : from+16])
			for done := 16; done < length; done += 16 {
				*(*[16]byte)(dst[out+done:]) = [16]byte(dst[from+done:])
			}
		case distance >= 8 || distance >= length:
			for done := 0; done < length; done += 8 {
				*(*[8]byte)(dst[out+done:]) = [8]byte(dst[from+done:])
			}
		default:
			for i := range length {
				dst[out+i] = dst[from+i]
			}
		}
		out += length
	}
	return ErrSize
}
