package cfi_test

import (
	"debug/elf"
	"encoding/binary"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/hotlens/hotlens/internal/base/addr"
	"github.com/hotlens/hotlens/internal/base/wire"
	"github.com/hotlens/hotlens/internal/format/cfi"
	"github.com/hotlens/hotlens/internal/format/cfi/cfitest"
)

func span(start, end addr.ELF) addr.Range { return addr.Range{Start: start, End: end} }

// function returns a table with one function, at 0x1000, whose CIE has the CFA
// at r7+8 and r16 below it.
func function(machine elf.Machine, instructions ...[]byte) *cfi.Table {
	s := cfitest.Section{AddressSize: 8}
	s.FDE(s.CIE("", 16, cfitest.DefCFA(7, 8), cfitest.Saved(16, -8)), 0x1000, 0x20000, instructions...)
	return s.Table(machine)
}

func TestRegisterRules(t *testing.T) {
	for name, c := range map[string]struct {
		code  string
		kind  cfi.RuleKind
		value int32
	}{
		"from the CIE":             {"\x00\x2e\x10", cfi.AtOffset, -8},
		"offset":                   {"\x90\x04", cfi.AtOffset, -16},
		"offset_extended":          {"\x05\x10\x06", cfi.AtOffset, -24},
		"offset_extended_sf":       {"\x11\x10\x7e", cfi.AtOffset, 8},
		"negative_offset_extended": {"\x2f\x10\x04", cfi.AtOffset, 16},
		"val_offset":               {"\x14\x10\x02", cfi.IsOffset, -8},
		"val_offset_sf":            {"\x15\x10\x7f", cfi.IsOffset, 4},
		"undefined":                {"\x07\x10", cfi.Undefined, 0},
		"same_value":               {"\x08\x10", cfi.SameValue, 0},
		"register":                 {"\x09\x10\x05", cfi.InRegister, 5},
		"restore":                  {"\x07\x10\xd0", cfi.AtOffset, -8},
		"restore_extended":         {"\x07\x10\x06\x10", cfi.AtOffset, -8},
		"a vector register":        {"\x05\x48\x06\x06\x48", cfi.AtOffset, -8},
		"nested states":            {"\x0a\x90\x04\x0a\x90\x06\x0a\x07\x10\x0b\x0b", cfi.AtOffset, -16},
	} {
		row, ok := function(elf.EM_X86_64, []byte(c.code)).Row(0x1000)
		if want := (cfi.Rule{Kind: c.kind, Value: c.value}); !ok || row.Registers[16] != want {
			t.Errorf("%s: got %v, %v; want %v", name, row.Registers[16], ok, want)
		}
	}
}

func TestFrameAddressRules(t *testing.T) {
	table := function(elf.EM_X86_64,
		[]byte("\x41\x0e\x10"),                                 // advance 1; def_cfa_offset
		[]byte("\x02\x01\x86\x04"),                             // advance 1; only a register changes
		[]byte("\x03\x00\x01\x0d\x06"),                         // advance 0x100; def_cfa_register
		[]byte("\x04\x00\x00\x01\x00\x0a\x12\x07\x7e"),         // advance 0x10000; remember; def_cfa_sf
		[]byte("\x41\x0b"),                                     // advance 1; restore the state
		[]byte("\x01\x00\x20\x01\x00\x00\x00\x00\x00\x13\x78"), // set_loc; def_cfa_offset_sf
		cfitest.Advance(1), cfitest.CFAExpression(0x30))
	want := []struct {
		addr.Range
		register int
		offset   int64
	}{
		{span(0x1000, 0x1001), 7, 8}, {span(0x1001, 0x1102), 7, 16}, {span(0x1102, 0x11102), 6, 16},
		{span(0x11102, 0x11103), 7, 8}, {span(0x11103, 0x12000), 6, 16}, {span(0x12000, 0x12001), 6, 32},
	}
	for _, r := range want {
		for pc := r.Start; pc < r.End; pc++ {
			if register, offset, ok := cfaAt(table, pc); !ok || register != r.register || offset != r.offset {
				t.Fatalf("CFA(%#x) = %d, %d, %v; want %d, %d", pc, register, offset, ok, r.register, r.offset)
			}
		}
	}
	for _, pc := range []addr.ELF{0xfff, 0x12001, 0x21000} {
		if _, _, ok := cfaAt(table, pc); ok {
			t.Errorf("CFA(%#x) has an answer", pc)
		}
	}
}

func TestOnlyARM64SignsReturnAddresses(t *testing.T) {
	for machine, want := range map[elf.Machine]bool{elf.EM_AARCH64: true, elf.EM_X86_64: false} {
		if _, got := function(machine, []byte("\x44\x2d\x44")).Row(0x1004); got != want {
			t.Errorf("%v: a row after negate_ra_state: %v", machine, got)
		}
	}
}

func TestDamagedInstructionsGiveNoRow(t *testing.T) {
	for name, code := range map[string][]byte{
		"unknown opcode":      {0x3f},
		"cut operand":         {0x0c, 0x07},
		"nothing remembered":  {0x0b},
		"too much remembered": slices.Repeat([]byte{0x0a}, 1000),
		"going backwards":     {0x01, 1, 0, 0, 0, 0, 0, 0, 0},
		"long expression":     {0x0f, 0x7f},
		"huge offset":         {0x90, 0xff, 0xff, 0xff, 0xff, 0x7f},
	} {
		if row, ok := function(elf.EM_X86_64, code).Row(0x1000); ok {
			t.Errorf("%s: got %+v", name, row)
		}
	}
}

// ehFrame returns a section, to be loaded at 0x2000, with one CIE and one FDE.
func ehFrame(order binary.AppendByteOrder, long bool, cie, fde string) []byte {
	var data []byte
	for i, body := range []string{cie + "\x0c\x07\x08", fde + "\x0e\x20"} {
		if long {
			data = order.AppendUint64(append(data, "\xff\xff\xff\xff"...), uint64(4+len(body)))
		} else {
			data = order.AppendUint32(data, uint32(4+len(body)))
		}
		data = append(order.AppendUint32(data, uint32(i*len(data))), body...)
	}
	return append(data, "\x00\x00\x00\x00what follows the section"...)
}

func TestEncodings(t *testing.T) {
	const zR, absolute = "\x01zR\x00\x01\x78\x10\x01", "\x00\x10\x00\x00\x00\x00\x00\x00\x10\x00\x00\x00\x00\x00\x00\x00"
	for name, c := range map[string]struct {
		cie, fde  string
		long, big bool
	}{
		"no augmentation": {cie: "\x01\x00\x01\x78\x10", fde: absolute},
		"gcc 2":           {cie: "\x01eh\x0012345678\x01\x78\x10", fde: absolute},
		"version 3":       {cie: "\x03\x00\x01\x78\x90\x00", fde: absolute},
		"version 4":       {cie: "\x04\x00\x04\x00\x01\x78\x10", fde: "\x00\x10\x00\x00\x10\x00\x00\x00"},
		"64-bit lengths":  {cie: "\x01\x00\x01\x78\x10", fde: absolute, long: true},
		"big-endian":      {cie: zR + "\x03", fde: "\x00\x00\x10\x00\x00\x00\x00\x10\x00", big: true},
		"uleb":            {cie: zR + "\x01", fde: "\x80\x20\x10\x00"},
		"udata2":          {cie: zR + "\x02", fde: "\x00\x10\x10\x00\x00"},
		"udata8":          {cie: zR + "\x04", fde: absolute + "\x00"},
		"aligned":         {cie: zR + "\x50", fde: "____" + absolute + "\x00"},
		// The field is at 0x201c.
		"pcrel sleb":     {cie: zR + "\x19", fde: string(cfitest.SLEB(-0x101c)) + "\x10\x00"},
		"pcrel sdata2":   {cie: zR + "\x1a", fde: "\xe4\xef\x10\x00\x00"},
		"pcrel sdata4":   {cie: zR + "\x1b", fde: "\xe4\xef\xff\xff\x10\x00\x00\x00\x00"},
		"every letter":   {cie: "\x01zPLSBGR\x00\x01\x78\x10\x07\x9b1234\x1b\x02", fde: "\x00\x10\x10\x00\x041234"},
		"unknown letter": {cie: "\x01zRX\x00\x01\x78\x10\x03\x02??", fde: "\x00\x10\x10\x00\x00"},
	} {
		var order binary.AppendByteOrder = binary.LittleEndian
		if c.big {
			order = binary.BigEndian
		}
		table := cfi.New(cfi.Source{
			Order: wire.Order(c.big), AddressSize: 8, EHFrame: ehFrame(order, c.long, c.cie, c.fde), EHFrameAddr: 0x2000,
			DebugFrame: func() []byte { t.Errorf("%s: .debug_frame was read", name); return nil },
		})
		row, ok := table.Row(0x100f)
		if !ok || row.Function != span(0x1000, 0x1010) || row.CFA.Offset != 32 || row.IsSignal != (name == "every letter") {
			t.Errorf("%s: got %v, range %x, CFA %+v", name, ok, row.Function, row.CFA)
		}
	}
}

func TestRandomFunctionsAreFoundAmongDiscardedOnes(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	s := cfitest.Section{AddressSize: 8}
	cie := s.CIE("", 16, cfitest.DefCFA(7, 8))
	want := make([]addr.Range, 200)
	for _, i := range random.Perm(len(want)) {
		start, size := addr.ELF(0x100*(i+1)), 1+random.IntN(0xff)
		want[i] = span(start, start+addr.ELF(size))
		s.FDE(cie, start, size, cfitest.DefCFA(7, i))
		s.FDE(cie, start, 0)
		s.FDE(cie, -addr.ELF(random.IntN(3)), 1+random.IntN(0x1000))
	}
	table := s.Table(elf.EM_X86_64)
	if got := table.Functions(); !slices.Equal(got, want) {
		t.Errorf("got %x, want %x", got, want)
	}
	for i, f := range want {
		_, offset, ok := cfaAt(table, f.End-1)
		if _, past := table.Function(f.End); !ok || offset != int64(i) || past {
			t.Errorf("function %d: offset %d, found %v, found past its end %v", i, offset, ok, past)
		}
	}
}

// machine has 100*n in register n, and twice the address at each address.
type machine struct{}

func (machine) Register(n int) (uint64, bool) { return uint64(100 * n), n < 17 }

func (machine) Memory(address uint64, size int) (uint64, bool) {
	return 2 * address & (1<<(8*size) - 1), address != 0
}

func TestExpressions(t *testing.T) {
	const fails = -999
	for code, want := range map[string]int64{
		"\x77\x08\x80\x00\x3f\x1a\x3b\x2a\x33\x24\x22": 708, // the PLT
		"\x76\x78\x06": 1184, "\x92\x02\x01\x94\x01": 402 % 256, "\x53\x90\x02\x1c": 100,
		"\x08\xff": 255, "\x09\xff": -1, "\x0b\xfe\xff": -2, "\x0c\x00\x00\x00\x80": 1 << 31, "\x10\x80\x01": 128, "\x11\x7b\x19": 5,
		"\x33\x12\x1e": 9, "\x31\x32\x13": 1, "\x31\x32\x14": 1, "\x31\x32\x33\x15\x02": 1, "\x31\x33\x16\x1c": 2,
		"\x31\x32\x33\x17": 2, "\x31\x32\x33\x17\x13\x13": 3, "\x37\x1f\x32\x1b": -3, "\x37\x34\x1d": 3, "\x30\x20": -1,
		"\x33\x35\x21": 7, "\x33\x35\x27": 6, "\x38\x32\x25": 2, "\x38\x1f\x32\x26": -2, "\x31\x23\x09\x96": 10,
		"\x31\x1f\x30\x2d": 1, "\x31\x31\x2c": 1, "\x31\x31\x2b": 0, "\x31\x31\x29": 1, "\x31\x31\x2e": 0,
		"\x35\x31\x28\x01\x00\x36": 5, "\x35\x30\x28\x01\x00\x36": 6, "\x35\x2f\x01\x00\x36": 5,
		"": fails, "\x22": fails, "\x31\x30\x1b": fails, "\x2f\xfd\xff": fails, "\x30\x2f\xfc\xff": fails,
		"\x30\x06": fails, "\x8f\x00": fails, "\x31\x94\x09": fails, "\x31\x31\xe0": fails, "\x31\x2f\x00\x80": fails,
	} {
		row, _ := function(elf.EM_X86_64, cfitest.CFAExpression([]byte(code)...)).Row(0x1000)
		if got, ok := row.FrameAddress(machine{}); ok != (want != fails) || ok && int64(got) != want {
			t.Errorf("% x: got %d, %v; want %d", code, int64(got), ok, want)
		}
	}
	row, _ := function(elf.EM_X86_64, cfitest.SavedAt(3, 0x38, 0x1c)).Row(0x1000)
	if got, ok := row.Evaluate(row.Registers[3], 50, machine{}); !ok || got != 42 {
		t.Errorf("a register's expression does not start from the CFA: got %d, %v", got, ok)
	}
}

func FuzzTable(f *testing.F) {
	s := cfitest.Section{AddressSize: 8}
	s.FDE(s.CIE("", 16, cfitest.DefCFA(7, 8)), 0x1000, 64, []byte("\x41\x0a\x41\x0b"), cfitest.CFAExpression(0x76, 0x78, 0x06), cfitest.SavedAt(6, 0x76, 0))
	eh := ehFrame(binary.LittleEndian, false, "\x01zR\x00\x01\x78\x10\x01\x1b", "\xe4\xef\xff\xff\x10\x00\x00\x00\x00")
	f.Add(eh, []byte("\x01\x1b\x03\x3b\xfc\xef\xff\xff\x01\x00\x00\x00\x00\xe0\xff\xff\x14\xf0\xff\xff"), []byte{}, uint8(8))
	f.Add([]byte{}, []byte{}, s.Data, uint8(8))
	f.Fuzz(func(t *testing.T, eh, header, debug []byte, size uint8) {
		table := cfi.New(cfi.Source{
			Machine: elf.EM_AARCH64, AddressSize: int(size & 0xf), Order: size > 0x7f,
			EHFrame: eh, EHFrameAddr: 0x2000, EHFrameHdr: header, EHFrameHdrAddr: 0x3000,
			DebugFrame: func() []byte { return debug },
		})
		for _, function := range table.Functions() {
			for pc, rows := function.Start, 0; pc < function.End && rows < 64; rows++ {
				row, ok := table.Row(pc)
				if !ok {
					break
				}
				if !row.Range.Contains(pc) || row.Range.End > row.Function.End {
					t.Fatalf("row %x is for %#x in %x", row.Range, pc, row.Function)
				}
				pc = row.Range.End
				cfa, _ := row.FrameAddress(machine{})
				for _, rule := range row.Registers {
					if rule.Kind >= cfi.AtExpression {
						row.Evaluate(rule, cfa, machine{})
					}
				}
			}
			cfaAt(table, function.End-1)
		}
	})
}

func cfaAt(table *cfi.Table, pc addr.ELF) (register int, offset int64, ok bool) {
	row, ok := table.Row(pc)
	return row.CFA.Register, row.CFA.Offset, ok && !row.CFA.IsExpression
}
