package wire_test

import (
	"encoding/binary"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/hotlens/hotlens/internal/base/wire"
)

// The encodings are the examples of DWARF 5, section 7.6.
func TestSignedLEB(t *testing.T) {
	for encoded, want := range map[string]int64{"\x02": 2, "\x7e": -2, "\xff\x00": 127, "\x81\x7f": -127, "\x80\x01": 128, "\xff\x7e": -129} {
		if c := wire.NewCursor([]byte(encoded), wire.LittleEndian); c.SLEB() != want || c.Remaining() != 0 {
			t.Errorf("%x is not read as %d", encoded, want)
		}
	}
}

func TestReadsWhatEncodingBinaryWrites(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	for order, writer := range map[wire.Order]binary.AppendByteOrder{wire.LittleEndian: binary.LittleEndian, wire.BigEndian: binary.BigEndian} {
		for range 500 {
			v := random.Uint64() >> random.IntN(64)
			c := wire.NewCursor(binary.AppendUvarint(writer.AppendUint16(writer.AppendUint32(writer.AppendUint64(nil, v), uint32(v)), uint16(v)), v), order)
			if c.U64() != v || c.U32() != uint32(v) || c.Uint(2) != v&0xffff || c.ULEB() != v || c.Err() != nil {
				t.Fatalf("%#x does not come back", v)
			}
		}
	}
}

func TestFirstErrorSticks(t *testing.T) {
	c := wire.NewCursor([]byte{1, 2, 3, 4, 5}, wire.LittleEndian)
	c.U16()
	count := c.Count(1<<63, 2)
	c.MoveTo(0)
	if count != 0 || c.U8() != 0 || c.Err() == nil || !strings.Contains(c.Err().Error(), "offset 0x2") {
		t.Errorf("count %d, error %v", count, c.Err())
	}
}
