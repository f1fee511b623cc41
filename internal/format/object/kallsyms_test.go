package object_test

import (
	"bytes"
	"fmt"
	"strings"
	"testing"
	"testing/iotest"

	"pgregory.net/rapid"

	"github.com/hotlens/hotlens/internal/base/addr"
	"github.com/hotlens/hotlens/internal/format/object"
)

func TestKallsymsNamesAnAddressByTheLastSymbolBeforeIt(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		base := rapid.Uint64Range(1, 1<<64-1<<16).Draw(t, "base")
		var text strings.Builder
		var last [40]string
		for i := range rapid.IntRange(1, 12).Draw(t, "symbols") {
			at := rapid.IntRange(0, len(last)-1).Draw(t, "at")
			last[at] = fmt.Sprint("f", i)
			fmt.Fprintf(&text, rapid.SampledFrom([]string{"%016x", "%x", "%X", "%#x"}).Draw(t, "form")+" t f%d\n", base+uint64(at), i)
			fmt.Fprintf(&text, "%x d data\n%x t other\t[driver]\n", base+uint64(at), base+uint64(at))
		}
		table, want := object.ParseKallsyms([]byte(text.String())).Code()[""], ""
		for at, name := range last {
			if name != "" {
				want = name
			}
			if got := pathAt(table, addr.ELF(base)+addr.ELF(at)); got != want {
				t.Fatalf("+%d is %q, want %q in\n%s", at, got, want, &text)
			}
		}
	})
}

func TestKallsymsSkipsALineWithAnyOtherByteAmongItsDigits(t *testing.T) {
	for b := range 256 {
		for at := 1; at < 15; at++ {
			line := []byte("ffffffff81000000 t f")
			line[at] = byte(b)
			isDigit := strings.IndexByte("0123456789abcdefABCDEF", byte(b)) >= 0
			if table := object.ParseKallsyms(line).Code()[""]; b != '\n' && (table != nil) != isDigit {
				t.Fatalf("%q gives %+v", line, table)
			}
		}
	}
}

func TestKallsymsJoinsColdParts(t *testing.T) {
	list := object.ParseKallsyms([]byte("10 t __alias\n10 T read\n20 t twice\n30 t twice\n40 t __alias.cold\n50 t twice.cold\n"))
	if alias, twice := pathAt(list.Code()[""], 0x41), pathAt(list.Code()[""], 0x51); alias != "read>__alias.cold" || twice != "twice.cold" {
		t.Errorf("got %s and %s", alias, twice)
	}
}

func FuzzKallsyms(f *testing.F) {
	f.Add([]byte("ffffffff81000000 T _text\r\nffffffff81000010 t f\nffffffff81000008 t f.cold\nffffffffc0000000 t g\t[driver]\n"))
	f.Fuzz(func(t *testing.T, text []byte) {
		for _, table := range object.ParseKallsyms(text).Code() {
			for id, symbol := range table.Symbols {
				if int(table.Lookup(symbol.Start)) != id || int(table.Lookup(symbol.End-1)) != id || len(table.Ranges(symbol.Function)) == 0 {
					t.Fatalf("%+v is not found", symbol)
				}
			}
		}
	})
}

func TestAStreamedKallsymsIsReadOnlyWhenNeededAndThenWhole(t *testing.T) {
	const count, base = 30_000, 0xffffffff81000000
	var text bytes.Buffer
	for i := range 500 { // as on x86-64 before Linux 6.15
		fmt.Fprintf(&text, "%016x A per_cpu_%d\n", 8*i, i)
	}
	fmt.Fprintf(&text, "%x T _text\n%[1]x T _stext\n", uint64(base))
	nameOf := func(i uint64) string { return fmt.Sprint("f", i, strings.Repeat("x", int(i%300))) }
	for i := range uint64(count) {
		fmt.Fprintf(&text, "%x t %s\n", base+16*i, nameOf(i))
	}
	text.WriteString("ffffffffc0000000 t last\t[driver]")

	source := bytes.NewReader(text.Bytes())
	list := object.ReadKallsyms(iotest.HalfReader(source))
	if read := text.Len() - source.Len(); list.Anchors["_stext"] != base || !list.HasFunctions || read > text.Len()/100 {
		t.Errorf("%d of %d bytes gave the anchors %v", read, text.Len(), list.Anchors)
	}
	table := list.Code()[""]
	for i := range uint64(count) {
		if got := table.Symbols[table.Lookup(addr.ELF(base+16*i+3))].Name; got != nameOf(i) {
			t.Fatalf("function %d is named %s", i, got)
		}
	}
	if list.Code()["driver"] == nil || !bytes.Equal(list.Text(), text.Bytes()) {
		t.Error("the list is not whole")
	}
}
