package dwarf

import (
	"encoding/binary"
	"fmt"
	"slices"
	"testing"

	"github.com/hotlens/hotlens/internal/base/addr"
)

// One unit whose only attribute is DW_AT_stmt_list, of 0.
const (
	injectedAbbrevs = "\x01\x11\x00\x10\x06\x00\x00\x00"
	injectedInfo    = "\x0c\x00\x00\x00\x02\x00\x00\x00\x00\x00\x08\x01\x00\x00\x00\x00"
)

func withLength(body string) string {
	return string(binary.LittleEndian.AppendUint32(nil, uint32(len(body)))) + body
}

// injectedTable defines the file a.js, and puts line 7 at 0x44.
func injectedTable() []byte {
	return []byte(withLength("\x02\x00" + withLength("\x01\x01\xfb\x0e\x0a\x00\x01\x01\x01\x01\x00\x00\x00\x01\x00\x00") +
		"\x00\x09\x03a.js\x00\x00\x00\x00" + "\x02\x44\x03\x06\x01"))
}

func rowsOf(abbrevs, info, table []byte) (rows []string) {
	d := New(Source{Sections: memorySections{".debug_abbrev": abbrevs, ".debug_info": info, ".debug_line": table}})
	d.FirstUnitRows(func(pc addr.ELF, file string, line int) {
		rows = append(rows, fmt.Sprintf("%#x %s:%d", pc, file, line))
	})
	return rows
}

func TestRowsTakeFilesFromTheirProgram(t *testing.T) {
	if got := rowsOf([]byte(injectedAbbrevs), []byte(injectedInfo), injectedTable()); !slices.Equal(got, []string{"0x44 a.js:7"}) {
		t.Errorf("got %v", got)
	}
	endless := withLength("\x05\x00\x08\x00" + withLength("\x01\x01\x01\xfb\x0e\x01"+"\x00\xff\xff\xff\xff\xff\xff\xff\x7f"))
	if got := rowsOf([]byte(injectedAbbrevs), []byte(injectedInfo), []byte(endless)); got != nil {
		t.Errorf("a table that claims 2^56 folders gives %v", got)
	}
}

func FuzzRows(f *testing.F) {
	f.Add([]byte(injectedAbbrevs), []byte(injectedInfo), injectedTable())
	f.Fuzz(func(t *testing.T, abbrevs, info, table []byte) {
		if rows := rowsOf(abbrevs, info, table); len(rows) > len(table) {
			t.Errorf("%d rows from %d bytes", len(rows), len(table))
		}
	})
}
