package unwind

import (
	"debug/elf"
	"encoding/binary"
	"slices"
	"testing"

	"github.com/hotlens/hotlens/internal/base/addr"
	"github.com/hotlens/hotlens/internal/format/cfi"
	"github.com/hotlens/hotlens/internal/format/cfi/cfitest"
)

// testModule is one executable mapping. Offsets count from its start.
type testModule struct {
	start     uint64
	address   addr.ELF
	code      []byte
	table     *cfi.Table
	isMissing bool
	names     map[addr.ELF]string // of functions of functionSize, by start
	entry     addr.ELF
}

func (m *testModule) FunctionName(a addr.ELF) string { return m.names[a-a%functionSize] }

func (m *testModule) Entry() (addr.ELF, bool) { return m.entry, m.entry != 0 }

func (m *testModule) CallFrames() *cfi.Table { return m.table }

func (m *testModule) Address(offset addr.Offset) (addr.ELF, bool) {
	return m.address + addr.ELF(offset), !m.isMissing
}

func (m *testModule) Code(a addr.ELF, n int) []byte {
	if at := uint64(a - m.address); at < uint64(len(m.code)) && n <= len(m.code[at:]) {
		return m.code[at:][:n]
	}
	return nil
}

type testSpace []*testModule

func (s testSpace) Module(id uint32) Module { return s[id] }

func (s testSpace) Locate(pc addr.Runtime) (uint32, addr.Offset, bool) {
	for id, m := range s {
		if offset := uint64(pc) - m.start; offset < uint64(len(m.code)) {
			return uint32(id), addr.Offset(offset), true
		}
	}
	return 0, 0, false
}

func addresses(frames []Frame) (pcs []addr.Runtime) {
	for _, f := range frames {
		pcs = append(pcs, f.PC)
	}
	return pcs
}

const (
	textStart    = 0x400000
	missingStart = 0x900000 // a binary that was not found
	stackStart   = 0x7ff00000
	functionSize = 64
)

// process is a sample built by hand. Its code is loaded at its link address.
type process struct {
	layout
	regs    Registers
	stack   []byte
	text    *testModule
	section cfitest.Section
	cie     int
	ra      int    // the DWARF number of the return address
	root    uint64 // a return address in the outermost function
	next    uint64 // where the next function goes
}

func newProcess(arch architecture) *process {
	p := &process{layout: arch.layout(), regs: Registers{arch: arch}, next: textStart + functionSize}
	size := int(p.wordSize)
	p.section.AddressSize = size
	if p.lr == none {
		p.ra = int(p.pc)
		p.cie = p.section.CIE("", p.pc, cfitest.DefCFA(int(p.sp), size), cfitest.Saved(p.ra, -size))
	} else {
		p.ra = int(p.lr)
		p.cie = p.section.CIE("", p.lr, cfitest.DefCFA(int(p.sp), 0))
	}
	machine := map[architecture]elf.Machine{amd64: elf.EM_X86_64, arm64: elf.EM_AARCH64, i386: elf.EM_386, arm: elf.EM_ARM}[arch]
	p.text = &testModule{start: textStart, address: textStart, code: make([]byte, 1<<13), table: p.section.Table(machine)}
	p.root = p.afterCall(p.function(cfitest.Undefined(byte(p.ra))))
	p.regs.set(p.sp, stackStart)
	p.regs.set(p.fp, 1)
	return p
}

// bare adds a function that has no call frame information. It ends in traps.
func (p *process) bare(code string) uint64 {
	start := p.next
	p.next += functionSize
	p.write(start, string(slices.Repeat([]byte{0xcc}, functionSize)))
	p.write(start, code)
	return start
}

func (p *process) function(rules ...[]byte) uint64 {
	start := p.bare("")
	p.section.FDE(p.cie, addr.ELF(start), functionSize, rules...)
	return start
}

func (p *process) write(at uint64, code string) { copy(p.text.code[at-textStart:], code) }

// afterCall puts an indirect call in a function and returns the address after it.
func (p *process) afterCall(function uint64) uint64 {
	if p.regs.arch == arm64 {
		p.write(function+28, words(0xd63f0000))
	} else {
		p.write(function+30, "\xff\xd0")
	}
	return function + 32
}

// store writes words at an offset from the stack pointer.
func (p *process) store(offset int, values ...uint64) {
	for _, value := range values {
		end := offset + int(p.wordSize)
		p.stack = append(p.stack, make([]byte, max(0, end-len(p.stack)))...)
		copy(p.stack[offset:end], binary.LittleEndian.AppendUint64(nil, value))
		offset = end
	}
}

func (p *process) space() testSpace {
	return testSpace{p.text, {start: missingStart, code: make([]byte, 256), isMissing: true}}
}

// expect samples the process at the first address, with a cold and a warm cache.
func (p *process) expect(t *testing.T, wantEnd End, want ...uint64) (frames []Frame) {
	t.Helper()
	p.regs.set(p.pc, want[0])
	var w Walker
	for range 2 {
		var end End
		frames, end = w.Walk(nil, &p.regs, p.stack, p.space())
		if end != wantEnd || !slices.EqualFunc(frames, want, func(f Frame, pc uint64) bool { return uint64(f.PC) == pc }) {
			t.Fatalf("got %x (%v), want %x (%v)", addresses(frames), end, want, wantEnd)
		}
	}
	return frames
}

// words returns the bytes of arm64 instructions.
func words(instructions ...uint32) string {
	var code []byte
	for _, i := range instructions {
		code = binary.LittleEndian.AppendUint32(code, i)
	}
	return string(code)
}
