package object_test

import (
	"encoding/binary"
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/hotlens/hotlens/internal/base/addr"
	"github.com/hotlens/hotlens/internal/format/object"
	"github.com/hotlens/hotlens/internal/format/object/jittest"
)

func TestPerfMapAgreesWithPaintingEachByte(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var text strings.Builder
		var last [80]string
		var writers [80]int
		for i := range rapid.IntRange(0, 12).Draw(t, "entries") {
			start, size := rapid.IntRange(1, 60).Draw(t, "start"), rapid.IntRange(0, 16).Draw(t, "size")
			fmt.Fprintf(&text, "%x %x f %d\n", start, size, i)
			for a := start; a < start+size; a++ {
				last[a], writers[a] = fmt.Sprint("f ", i), writers[a]+1
			}
		}
		parsed := object.ParsePerfMap([]byte(text.String()))
		table := object.NewTable(parsed.Symbols)
		for a, want := range last {
			got := ""
			if id := table.Lookup(addr.ELF(a)); id != object.NoSymbol {
				got = table.Symbols[id].Name
			}
			if reused := parsed.IsReused(addr.ELF(a)); got != want || reused != (writers[a] > 1) {
				t.Fatalf("%#x is %q, reused %v; want %q of %d", a, got, reused, want, writers[a])
			}
		}
	})
}

func FuzzPerfMap(f *testing.F) {
	f.Add([]byte("10 20 one\r\n0x18 0x4 two\nffffffffffffffff 2 wraps\n"))
	f.Fuzz(func(t *testing.T, text []byte) {
		parsed := object.ParsePerfMap(text)
		table := object.NewTable(parsed.Symbols)
		for _, symbol := range parsed.Symbols {
			parsed.IsReused(symbol.Start)
			if id := table.Lookup(symbol.Start); id == object.NoSymbol || table.Symbols[id].Name != symbol.Name {
				t.Fatalf("%+v is not found", symbol)
			}
		}
	})
}

func sampleDump(order binary.ByteOrder) []byte {
	dump := jittest.New(order)
	dump.Lines(0x1000, "a.js", [2]uint64{0x40, 3}, [2]uint64{0x42, 4})
	first := dump.Load(10, 0x1000, "JS:*f a.js:3:1", []byte{1, 2, 3, 4})
	dump.Lines(0x1002, "b.lua", [2]uint64{0, 8}, [2]uint64{1, 9})
	dump.Load(20, 0x1002, "g", []byte{5, 6})
	dump.Lines(0x2000, "c.js", [2]uint64{0x40, 1}, [2]uint64{1 << 50, 77})
	dump.Load(30, 0x2000, "JS:^damaged", []byte{7})
	dump.Move(40, first, 0x1000, 0x3000, 4)
	return dump.Data
}

func TestJITDumpInBothByteOrders(t *testing.T) {
	for _, order := range []binary.ByteOrder{binary.LittleEndian, binary.BigEndian} {
		dump, err := object.ParseJITDump(sampleDump(order))
		if err != nil {
			t.Fatal(err)
		}
		var got strings.Builder
		for _, p := range dump.Placements {
			last := p.Function.Address + addr.ELF(len(p.Function.Code)-1)
			fmt.Fprintf(&got, "%d %x %v %v %v; ", p.Time, p.Start, dump.Bytes(last, 9), dump.Positions(nil, last), p.Function.Reused)
		}
		const want = "10 1000 [4] [{ a.js 4}] true; 20 1002 [6] [{ b.lua 9}] true; 30 2000 [7] [] false; 40 3000 [4] [{ a.js 4}] true; "
		if got.String() != want {
			t.Errorf("%v:\n got %s\nwant %s", order, &got, want)
		}
	}
}

func FuzzJITDump(f *testing.F) {
	whole := sampleDump(binary.LittleEndian)
	for size := 0; size < len(whole); size += 13 {
		f.Add(whole[:size])
	}
	f.Add(sampleDump(binary.BigEndian))
	f.Fuzz(func(t *testing.T, data []byte) {
		dump, err := object.ParseJITDump(data)
		if err != nil {
			return
		}
		object.NewTable(dump.Symbols())
		for _, p := range dump.Placements {
			if dump.Positions(nil, p.Function.Address); dump.FunctionAt(p.Function.Address) != p.Function {
				t.Fatalf("%q shares its address", p.Function.Name)
			}
		}
	})
}

func TestLinesAreShiftedBackOnlyIfNoFunctionSpeaksAgainstIt(t *testing.T) {
	for otherStart, want := range map[uint64]int{0x40: 1, 0: 0} {
		dump := jittest.New(binary.LittleEndian)
		dump.Lines(0x1000, "a.c", [2]uint64{0x40, 3})
		dump.Load(10, 0x1000, "f", make([]byte, 0x100))
		dump.Lines(0x2000, "a.c", [2]uint64{otherStart, 9})
		dump.Load(20, 0x2000, "g", make([]byte, 0x100))
		parsed, err := object.ParseJITDump(dump.Data)
		if err != nil {
			t.Fatal(err)
		}
		if got := parsed.Positions(nil, 0x1000); len(got) != want {
			t.Errorf("when g's lines start at %#x, f's first byte has the lines %v", otherStart, got)
		}
	}
}
