package object

import (
	"cmp"
	"debug/elf"
	"errors"
	"slices"
	"sort"
	"sync"

	"github.com/hotlens/hotlens/internal/base/addr"
	"github.com/hotlens/hotlens/internal/base/wire"
)

// JITDump is a JIT compiler's log of the code that it made. It points into the
// file's bytes, and is safe for concurrent use.
type JITDump struct {
	Machine elf.Machine
	// Monotonic says that its times are those of CLOCK_MONOTONIC, and not of a CPU's counter.
	Monotonic  bool
	Functions  []*JITFunction // by Address
	Placements []JITPlacement // in time order
}

// JITFunction is one piece of compiled code.
type JITFunction struct {
	Name string
	// Address is Loaded, unless other code takes that place; it is then one that no process has.
	Address addr.ELF
	Loaded  addr.Runtime
	Code    []byte
	// Reused says that other code lay at its addresses at another time.
	Reused bool

	lines func() []jitLine // nil if it has none
}

// JITPlacement says that from a time on, a function lay at an address.
type JITPlacement struct {
	Time     uint64
	Start    addr.Runtime
	Function *JITFunction
}

type jitLine struct {
	offset uint64
	file   string
	number int
}

const (
	jitMagic          = 0x4a695444
	jitHeaderSize     = 40
	jitRecordPrefix   = 16 // a record's kind, size and time
	jitArchTimestamps = 1  // the flag for times from a CPU's counter

	// Functions that share an address get spare ones from here up, each on pages of its own.
	firstSpareAddress = 1 << 60
	jitAlignment      = 4096
)

// The kinds of record.
const (
	jitLoad      = 0
	jitMove      = 1
	jitDebugInfo = 2
)

// ParseJITDump reads a jit-PID.dump file. One that ends within a record, as when
// its process was killed, gives all that came before.
func ParseJITDump(data []byte) (*JITDump, error) {
	if len(data) < jitHeaderSize {
		return nil, errors.New("it is too short for a jitdump")
	}
	order := wire.Order(wire.BigEndian.U32(data) == jitMagic)
	c := wire.NewCursor(data, order)
	magic, _, headerSize, machine := c.U32(), c.U32(), c.U32(), c.U32()
	c.Skip(16) // padding, the process and the time
	d := &JITDump{Machine: elf.Machine(machine), Monotonic: c.U64()&jitArchTimestamps == 0}
	c.MoveTo(uint64(headerSize))
	if magic != jitMagic || headerSize < jitHeaderSize || c.Failed() {
		return nil, errors.New("it does not start as a jitdump does")
	}
	lineTables, byIndex := map[uint64][]byte{}, map[uint64]*JITFunction{}
	mayBeShifted := true // lines are read later, when all functions have had their say
	for c.Remaining() >= jitRecordPrefix {
		kind, size, time := c.U32(), c.U32(), c.U64()
		body := wire.NewCursor(c.Bytes(uint64(size)-jitRecordPrefix), order)
		if c.Failed() {
			break
		}
		switch kind {
		case jitDebugInfo: // it comes before the code that it describes
			address := body.U64()
			lineTables[address] = body.Rest()
		case jitLoad:
			body.Skip(16) // the process, the thread, and the address once more
			address, size, index := body.U64(), body.U64(), body.U64()
			f := &JITFunction{Name: body.CString(), Loaded: addr.Runtime(address), Code: body.Bytes(size)}
			if body.Failed() || size == 0 || address >= firstSpareAddress/2 {
				continue
			}
			if table, ok := lineTables[address]; ok {
				mayBeShifted = mayBeShifted && !startsBeforeShift(table, order, address)
				f.lines = sync.OnceValue(func() []jitLine { return settleLines(readJITLines(table, order, address), f.Name, size, mayBeShifted) })
				delete(lineTables, address)
			}
			byIndex[index] = f
			d.Functions = append(d.Functions, f)
			d.Placements = append(d.Placements, JITPlacement{time, f.Loaded, f})
		case jitMove:
			body.Skip(24) // the process, the thread, the address once more, and the old one
			address, _, f := body.U64(), body.U64(), byIndex[body.U64()]
			if f != nil && !body.Failed() && address < firstSpareAddress/2 {
				d.Placements = append(d.Placements, JITPlacement{time, addr.Runtime(address), f})
			}
		}
	}
	slices.SortStableFunc(d.Placements, func(a, b JITPlacement) int { return cmp.Compare(a.Time, b.Time) })
	d.markReuse()
	d.assignAddresses()
	return d, nil
}

// End returns the address after the code.
func (p *JITPlacement) End() addr.Runtime { return p.Start + addr.Runtime(len(p.Function.Code)) }

func (d *JITDump) markReuse() {
	byStart := slices.Clone(d.Placements)
	slices.SortFunc(byStart, func(a, b JITPlacement) int { return cmp.Compare(a.Start, b.Start) })
	var furthest *JITPlacement
	for i := range byStart {
		p := &byStart[i]
		if furthest != nil && p.Start < furthest.End() && p.Function != furthest.Function {
			p.Function.Reused, furthest.Function.Reused = true, true
		}
		if furthest == nil || p.End() > furthest.End() {
			furthest = p
		}
	}
}

func (d *JITDump) assignAddresses() {
	spare := uint64(firstSpareAddress)
	for _, f := range d.Functions {
		f.Address = addr.ELF(f.Loaded)
		if f.Reused {
			// The place within a page stays, since arm64's adrp depends on it.
			f.Address = addr.ELF(spare + uint64(f.Loaded)%jitAlignment)
			spare = alignUp(uint64(f.Address)+uint64(len(f.Code)), jitAlignment)
		}
	}
	slices.SortFunc(d.Functions, func(a, b *JITFunction) int { return cmp.Compare(a.Address, b.Address) })
}

func readJITLines(table []byte, order wire.Order, start uint64) []jitLine {
	const leastEntrySize, sameFile = 17, "\xff"
	c := wire.NewCursor(table, order)
	lines := make([]jitLine, c.Count(c.U64(), leastEntrySize))
	for i := range lines {
		line := &lines[i]
		line.offset = c.U64() - start
		line.number = int(c.U32())
		c.Skip(4) // the discriminator
		line.file = c.CString()
		if line.file == sameFile && i > 0 {
			line.file = lines[i-1].file
		}
	}
	if c.Failed() {
		return nil
	}
	return lines
}

// FunctionAt returns the function that holds an address, or nil.
func (d *JITDump) FunctionAt(a addr.ELF) *JITFunction {
	i := sort.Search(len(d.Functions), func(i int) bool { return d.Functions[i].Address > a }) - 1
	if i < 0 || a-d.Functions[i].Address >= addr.ELF(len(d.Functions[i].Code)) {
		return nil
	}
	return d.Functions[i]
}

// Symbols returns a symbol for each function.
func (d *JITDump) Symbols() []Candidate {
	symbols := make([]Candidate, len(d.Functions))
	for i, f := range d.Functions {
		symbols[i] = Candidate{Name: AsUTF8(f.Name), Start: f.Address, Size: uint64(len(f.Code)), Type: elf.STT_FUNC}
	}
	return symbols
}

// Bytes returns up to n bytes of code at an address.
func (d *JITDump) Bytes(a addr.ELF, n int) []byte {
	f := d.FunctionAt(a)
	if f == nil {
		return nil
	}
	code := f.Code[a-f.Address:]
	return code[:min(n, len(code))]
}

// Positions appends the source line of an address, if the compiler gave one.
func (d *JITDump) Positions(dst []Position, a addr.ELF) []Position {
	return d.FunctionAt(a).Positions(dst, a)
}
