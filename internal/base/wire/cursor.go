// Package wire reads untrusted bytes: a cursor that checks every bound, and whose first error sticks.
package wire

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math/bits"
	"unsafe"
)

// Order is a byte order. Unlike binary.ByteOrder it is no interface, so reads inline.
type Order bool

// The two byte orders.
const (
	LittleEndian Order = false
	BigEndian    Order = true
)

// U16 reads the first two bytes of b.
func (o Order) U16(b []byte) uint16 {
	v := binary.LittleEndian.Uint16(b)
	if o == BigEndian {
		return bits.ReverseBytes16(v)
	}
	return v
}

// U32 reads the first four bytes of b.
func (o Order) U32(b []byte) uint32 {
	v := binary.LittleEndian.Uint32(b)
	if o == BigEndian {
		return bits.ReverseBytes32(v)
	}
	return v
}

// U64 reads the first eight bytes of b.
func (o Order) U64(b []byte) uint64 {
	v := binary.LittleEndian.Uint64(b)
	if o == BigEndian {
		return bits.ReverseBytes64(v)
	}
	return v
}

// Cursor reads values one after another. Its first error sticks: later reads
// return zero, so a parser reads straight down and checks Err once.
// Slices and strings that it returns share the underlying data.
type Cursor struct {
	data     []byte
	pos      int
	order    Order
	failed   bool
	failedAt int
	cause    error // nil when the data simply ran out
}

// NewCursor returns a cursor at the start of data.
func NewCursor(data []byte, order Order) Cursor { return Cursor{data: data, order: order} }

// Order returns the cursor's byte order.
func (c *Cursor) Order() Order { return c.order }

// Offset returns the position of the next read.
func (c *Cursor) Offset() int { return c.pos }

// Remaining returns the number of unread bytes, which is zero after an error.
func (c *Cursor) Remaining() int { return len(c.data) - c.pos }

// Failed reports whether there is an error, without building it.
func (c *Cursor) Failed() bool { return c.failed }

// Err returns the first error, with the offset at which it happened.
func (c *Cursor) Err() error {
	switch {
	case !c.failed:
		return nil
	case c.cause == nil:
		return fmt.Errorf("data ends too soon at offset %#x", c.failedAt)
	}
	return fmt.Errorf("%w at offset %#x", c.cause, c.failedAt)
}

// Fail records a parser's own error, unless there is one already.
func (c *Cursor) Fail(cause error) {
	if !c.failed {
		c.failed, c.failedAt, c.cause = true, c.pos, cause
	}
	c.pos = len(c.data)
}

// MoveTo continues at an offset from the start of the data.
func (c *Cursor) MoveTo(offset uint64) {
	if c.failed || offset > uint64(len(c.data)) {
		c.Fail(nil)
		return
	}
	c.pos = int(offset)
}

// Skip passes over n bytes.
func (c *Cursor) Skip(n uint64) {
	if n > uint64(c.Remaining()) {
		c.Fail(nil)
		return
	}
	c.pos += int(n)
}

// Bytes returns the next n bytes, or nil if there are fewer.
func (c *Cursor) Bytes(n uint64) []byte {
	if n > uint64(c.Remaining()) {
		c.Fail(nil)
		return nil
	}
	start := c.pos
	c.pos += int(n)
	return c.data[start:c.pos:c.pos]
}

// Rest returns all unread bytes and moves to the end.
func (c *Cursor) Rest() []byte { return c.Bytes(uint64(c.Remaining())) }

// Count returns n if that many items of at least itemSize bytes can still
// follow, and otherwise fails and returns 0. Use it before any allocation.
func (c *Cursor) Count(n uint64, itemSize int) int {
	if high, size := bits.Mul64(n, uint64(itemSize)); high != 0 || size > uint64(c.Remaining()) {
		c.Fail(nil)
		return 0
	}
	return int(n)
}

// U8 reads one byte.
func (c *Cursor) U8() uint8 {
	if uint(c.pos) >= uint(len(c.data)) {
		c.Fail(nil)
		return 0
	}
	c.pos++
	return c.data[c.pos-1]
}

// U16 reads two bytes.
func (c *Cursor) U16() uint16 {
	if c.Remaining() < 2 {
		c.Fail(nil)
		return 0
	}
	c.pos += 2
	return c.order.U16(c.data[c.pos-2:])
}

// U32 reads four bytes.
func (c *Cursor) U32() uint32 {
	if c.Remaining() < 4 {
		c.Fail(nil)
		return 0
	}
	c.pos += 4
	return c.order.U32(c.data[c.pos-4:])
}

// U64 reads eight bytes.
func (c *Cursor) U64() uint64 {
	if c.Remaining() < 8 {
		c.Fail(nil)
		return 0
	}
	c.pos += 8
	return c.order.U64(c.data[c.pos-8:])
}

// Uint reads an unsigned integer of size bytes, from 0 to 8.
func (c *Cursor) Uint(size int) uint64 {
	switch {
	case size == 8:
		return c.U64()
	case size == 4:
		return uint64(c.U32())
	case size < 0 || size > 8:
		c.Fail(fmt.Errorf("integer of %d bytes", size))
		return 0
	}
	var value uint64
	for i, b := range c.Bytes(uint64(size)) {
		if c.order == BigEndian {
			value = value<<8 | uint64(b)
		} else {
			value |= uint64(b) << (8 * i)
		}
	}
	return value
}

// ULEB reads an unsigned LEB128 number. Bits beyond 64 are dropped.
func (c *Cursor) ULEB() uint64 {
	if pos := c.pos; uint(pos) < uint(len(c.data)) && c.data[pos] < 0x80 {
		c.pos++
		return uint64(c.data[pos])
	}
	value, _ := c.leb()
	return value
}

// SLEB reads a signed LEB128 number. Bits beyond 64 are dropped.
func (c *Cursor) SLEB() int64 {
	value, width := c.leb()
	if width == 0 || width >= 64 {
		return int64(value)
	}
	return int64(value<<(64-width)) >> (64 - width)
}

func (c *Cursor) leb() (value uint64, width uint) {
	for i, b := range c.data[c.pos:] {
		value |= uint64(b&0x7f) << width
		width += 7
		if b < 0x80 {
			c.pos += i + 1
			return value, width
		}
	}
	c.Fail(nil)
	return 0, 0
}

// CString reads a string and the zero byte that ends it.
func (c *Cursor) CString() string {
	length := bytes.IndexByte(c.data[c.pos:], 0)
	if length < 0 {
		c.Fail(nil)
		return ""
	}
	c.pos += length + 1
	return View(c.data[c.pos-length-1 : c.pos-1])
}

// StringAt returns the zero-terminated string at an offset of a string table,
// without copying it, or "" if the offset is outside the table.
func StringAt(table []byte, offset uint64) string {
	if offset >= uint64(len(table)) {
		return ""
	}
	text := table[offset:]
	if length := bytes.IndexByte(text, 0); length >= 0 {
		text = text[:length]
	}
	return View(text)
}

// View returns b as a string without copying it. The bytes must never change,
// and must stay mapped for as long as the string is in use.
func View(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }
