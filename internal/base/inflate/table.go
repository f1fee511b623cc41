package inflate

import "math/bits"

// An entry decodes one Huffman code:
//
//	bits 0-7    bits to consume: the code, and the extra bits after it
//	bits 8-11   the length of the code alone, or the index width of a subtable
//	bits 12-15  flags
//	bits 16-31  a literal, the base of a length or distance, or where a subtable starts
const (
	flagLiteral  = 1 << 15
	flagSubtable = 1 << 14
	flagEnd      = 1 << 13
	flagInvalid  = 1 << 12

	maxCodeLength = 15
	literalBits   = 11 // of the first-level tables
	distanceBits  = 8
	precodeBits   = 7

	// Powers of two, so that masking an index proves it in range. They hold the
	// first level and the subtables of any complete code.
	literalTableSize  = 4096
	distanceTableSize = 1024

	endOfBlock = 256
)

// literalMeaning returns a literal or length symbol's entry without its code (RFC 1951, 3.2.5).
func literalMeaning(symbol uint32) uint32 {
	switch index := symbol - 257; {
	case symbol < endOfBlock:
		return symbol<<16 | flagLiteral
	case symbol == endOfBlock:
		return flagEnd
	case index < 8:
		return (3 + index) << 16
	case index < 28:
		extra := index/4 - 1
		return (3+(4+index%4)<<extra)<<16 | extra
	case index == 28:
		return maxMatch << 16
	}
	return flagInvalid
}

func distanceMeaning(symbol uint32) uint32 {
	switch {
	case symbol < 4:
		return (1 + symbol) << 16
	case symbol < 30:
		extra := symbol/2 - 1
		return (1+(2+symbol%2)<<extra)<<16 | extra
	}
	return flagInvalid
}

func precodeMeaning(symbol uint32) uint32 { return symbol << 16 }

// buildTable fills a table for the canonical code with these lengths. Bit patterns
// that no code uses decode as invalid. It fails if the lengths ask for too many codes.
func buildTable(table []uint32, rootBits uint, lengths []uint8, meaning func(symbol uint32) uint32) bool {
	var next [maxCodeLength + 2]uint32
	for _, length := range lengths {
		next[length+1]++
	}
	next[1] = 0
	complete := false
	for length := uint(1); length <= maxCodeLength; length++ {
		end := next[length] + next[length+1]
		if end > 1<<length {
			return false
		}
		complete, next[length+1] = end == 1<<length, end<<1
	}
	root := table[:1<<rootBits]
	if !complete {
		fill(root, 0, 0, flagInvalid)
	}

	// Codes arrive with their first bit lowest, so tables are indexed by their reverse.
	var codes [288]uint16
	var longest [1 << literalBits]uint8 // of the codes that share each first-level entry
	for symbol, length := range lengths {
		if length == 0 {
			continue
		}
		code := bits.Reverse16(uint16(next[length])) >> (16 - length)
		next[length]++
		if codes[symbol] = code; uint(length) <= rootBits {
			fill(root, uint(code), uint(length), meaning(uint32(symbol))+uint32(length)*0x101)
		} else {
			slot := &longest[int(code)&(len(root)-1)]
			*slot = max(*slot, length)
		}
	}
	used := len(root)
	for symbol, length := range lengths {
		if uint(length) <= rootBits {
			continue
		}
		prefix := int(codes[symbol]) & (len(root) - 1)
		if longest[prefix] != 0 {
			width := uint(longest[prefix]) - rootBits
			if used+1<<width > len(table) {
				return false
			}
			fill(table[used:used+1<<width], 0, 0, flagInvalid)
			root[prefix], longest[prefix] = uint32(used)<<16|flagSubtable|uint32(width)<<8|uint32(rootBits), 0
			used += 1 << width
		}
		start, width, rest := root[prefix]>>16, root[prefix]>>8&15, uint(length)-rootBits
		fill(table[start:start+1<<width], uint(codes[symbol])>>rootBits, rest, meaning(uint32(symbol))+uint32(rest)*0x101)
	}
	return true
}

// fill stores an entry at every index whose low bits are the code.
func fill(table []uint32, code, length uint, entry uint32) {
	for i := code; i < uint(len(table)); i += 1 << length {
		table[i] = entry
	}
}
