package plain_test

import (
	"math/rand/v2"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/hotlens/hotlens/internal/ui/plain"
)

func TestEscapes(t *testing.T) {
	for _, c := range [][2]string{
		{plain.String("säved::f<π>"), "säved::f<π>"},
		{plain.String("a\nb\x1b[2J\x7f"), `a\x0ab\x1b[2J\x7f`},
		{plain.String("caf\xe9 \x9b \u009b"), `café \x9b \x9b`},
		{plain.String("a\u202eb"), `a\u202eb`},
		{string(plain.AppendSource([]byte("> "), "\tä\tb")), ">     ä   b"},
		{plain.Cell("=1+1"), "'=1+1"},
		{plain.Cell("  @x"), "'  @x"},
		{plain.Cell("\t=x"), `\x09=x`},
		{plain.Cell("a=b"), "a=b"},
	} {
		if c[0] != c[1] {
			t.Errorf("got %q, want %q", c[0], c[1])
		}
	}
}

func TestAnyBytesBecomePrintableUTF8(t *testing.T) {
	random := rand.NewChaCha8([32]byte{})
	raw := make([]byte, 24)
	for range 5000 {
		_, _ = random.Read(raw)
		if text := plain.String(string(raw)); !utf8.ValidString(text) || strings.ContainsFunc(text, unicode.IsControl) {
			t.Fatalf("%q gives %q", raw, text)
		}
	}
}

// Text is checked eight bytes at a time, so each byte is tried at each place in texts of each length.
func TestOneBadByteIsFoundAnywhere(t *testing.T) {
	for length := 1; length <= 25; length++ {
		for at := range length {
			for b := range 256 {
				text := []byte(strings.Repeat("~ ", 13)[:length])
				text[at] = byte(b)
				if isKept, isPrintable := plain.String(string(text)) == string(text), ' ' <= b && b <= '~'; isKept != isPrintable {
					t.Fatalf("%q became %q", text, plain.String(string(text)))
				}
			}
		}
	}
}
