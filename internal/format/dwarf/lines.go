package dwarf

import (
	"slices"
	"sort"

	"github.com/hotlens/hotlens/internal/base/addr"
	"github.com/hotlens/hotlens/internal/base/parallel"
	"github.com/hotlens/hotlens/internal/base/wire"
)

// Line returns the innermost source line of an address, reading no entry but a
// unit's first. The line is 0 for code that the compiler gave to no line.
func (d *Data) Line(pc addr.ELF) (file string, line int, ok bool) {
	t := d.lineTableAt(pc)
	r, ok := t.rowAt(pc)
	if !ok {
		return "", 0, false
	}
	return t.path(uint64(r.file)), int(r.line), true
}

// FileChecksum returns the MD5 sum that the unit at pc records for a file, named as in a Frame.
func (d *Data) FileChecksum(pc addr.ELF, file string) ([16]byte, bool) {
	return d.lineTableAt(pc).checksum(file)
}

func (d *Data) lineTableAt(pc addr.ELF) *lineTable {
	if d.source.Compressed {
		if index := d.allLines.Get(d.readAllLines); index.tables != nil {
			if i := index.spans.find(pc); i >= 0 {
				return index.tables[i]
			}
			return nil
		}
	}
	d.lineSections.Do(func() { d.main.prefetch(secInfo, secLine, secAbbrev, secAranges, secLineStr) })
	if u := d.UnitAt(pc); u != nil {
		return u.lineTable()
	}
	return nil
}

// lineIndex finds line tables by address without .debug_info.
type lineIndex struct {
	tables []*lineTable // nil if some table needs its unit
	spans  spans
}

func (d *Data) readAllLines() lineIndex {
	d.main.prefetch(secLine, secLineStr)
	var offsets []uint64
	for c := d.main.cursor(secLine, 0); c.Remaining() > 0; {
		offsets = append(offsets, uint64(c.Offset()))
		end, _ := initialLength(&c)
		if version := c.U16(); version != 5 { // earlier ones leave their folder to the unit
			return lineIndex{}
		}
		c.MoveTo(end)
	}
	tables := make([]*lineTable, len(offsets))
	parallel.Each(len(offsets), func(_, i int) {
		tables[i] = d.main.readLineTable(offsets[i], nil)
		tables[i].sequences()
	})
	if slices.Contains(tables, nil) {
		return lineIndex{}
	}
	var claims []span
	for i, t := range tables {
		for _, sequence := range t.sequences() {
			claims = append(claims, span{sequence.Range, int32(i)})
		}
	}
	return lineIndex{tables, flatten(claims, firstWins)}
}

// row is a line of the table from addresses to source positions. DWARF stores that table as a
// program for a small machine, which yields one row after another. A row also holds all of the
// machine's state, so the program can be resumed from it. A sequence is the rows of one piece of code.
type row struct {
	address            uint64
	next               uint32 // offset of the next opcode from the start of the program
	file, line, column uint32
}

// rowsPerMark trades memory for time. Only some rows are kept, as marks, and a lookup runs the program from the mark before it.
const rowsPerMark = 16

type rowIndex struct {
	spans spans   // of sequences
	first []int32 // each sequence's first mark, and the number of marks
	marks []row
}

func (t *lineTable) sequences() spans {
	if t == nil {
		return nil
	}
	return t.rows.Get(t.indexRows).spans
}

func (t *lineTable) indexRows() rowIndex {
	m := t.machine(initialRow())
	index := rowIndex{first: []int32{0}, marks: make([]row, 0, m.cursor.Remaining()/(4*rowsPerMark)+1)}
	var claims []span
	for count := 0; m.step(); count++ {
		if !m.ended {
			if count%rowsPerMark == 0 {
				m.next = uint32(m.cursor.Offset() - t.program)
				index.marks = append(index.marks, m.row)
			}
			continue
		}
		first := index.first[len(claims)]
		coversCode := count > 0 && index.marks[first].address < m.address
		if coversCode && !m.discarded {
			claims = append(claims, span{addr.Range{Start: addr.ELF(index.marks[first].address), End: addr.ELF(m.address)}, int32(len(claims))})
			index.first = append(index.first, int32(len(index.marks)))
		} else {
			index.marks = index.marks[:first]
		}
		m.startSequence()
		count = -1
	}
	if m.cursor.Failed() {
		t.file.damaged(secLine, t.offset, m.cursor.Err())
	}
	index.spans = flatten(claims, firstWins)
	return index
}

// rowAt returns the last row at or before an address.
func (t *lineTable) rowAt(pc addr.ELF) (row, bool) {
	sequence := t.sequences().find(pc)
	if sequence < 0 {
		return row{}, false
	}
	index := t.rows.Get(t.indexRows)
	marks := index.marks[index.first[sequence]:index.first[sequence+1]]
	found := marks[sort.Search(len(marks)-1, func(i int) bool { return marks[i+1].address > uint64(pc) })]
	m := t.machine(found)
	for m.step() && !m.ended && m.address <= uint64(pc) {
		found = m.row
	}
	return found, true
}

type lineMachine struct {
	row
	table     *lineTable
	cursor    wire.Cursor
	ended     bool             // the row ends a sequence
	discarded bool             // the sequence was given a tombstone
	define    func(sourceFile) // if set, takes the files that the program itself names
}

func initialRow() row { return row{file: 1, line: 1} }

func (m *lineMachine) startSequence() {
	m.row = initialRow()
	m.ended = false
	m.discarded = false
}

func (t *lineTable) machine(from row) lineMachine {
	m := lineMachine{row: from, table: t, cursor: wire.NewCursor(t.data, t.file.data.source.Order)}
	m.cursor.MoveTo(uint64(t.program) + uint64(from.next))
	return m
}

// The DW_LNS and DW_LNE values that change what a row keeps.
const (
	lineExtended       = 0
	lineCopy           = 1
	lineAdvancePC      = 2
	lineAdvanceLine    = 3
	lineSetFile        = 4
	lineSetColumn      = 5
	lineNegateStmt     = 6
	lineConstAddPC     = 8
	lineFixedAdvancePC = 9

	lineEndSequence = 1
	lineSetAddress  = 2
	lineDefineFile  = 3
)

// step runs the program to its next row, and reports whether there is one.
func (m *lineMachine) step() bool {
	t, c := m.table, &m.cursor
	for c.Remaining() > 0 {
		opcode := c.U8()
		if opcode >= t.opcodeBase {
			special := opcode - t.opcodeBase
			m.address += uint64(special/t.lineRange) * uint64(t.minLength)
			m.line += uint32(int32(t.lineBase) + int32(special%t.lineRange))
			return true
		}
		switch opcode {
		case lineCopy:
			return true
		case lineAdvancePC:
			m.address += c.ULEB() * uint64(t.minLength)
		case lineAdvanceLine:
			m.line += uint32(c.SLEB())
		case lineSetFile:
			m.file = uint32(c.ULEB())
		case lineSetColumn:
			m.column = uint32(c.ULEB())
		case lineNegateStmt:
		case lineConstAddPC:
			m.address += uint64((255-t.opcodeBase)/t.lineRange) * uint64(t.minLength)
		case lineFixedAdvancePC:
			m.address += uint64(c.U16())
		case lineExtended:
			m.extended(c.Bytes(c.ULEB()))
			if m.ended {
				return true
			}
		default:
			for range t.operandCount[opcode-1] {
				c.ULEB()
			}
		}
	}
	return false
}

func (m *lineMachine) extended(operation []byte) {
	switch {
	case len(operation) == 0:
	case operation[0] == lineEndSequence:
		m.ended = true
	case operation[0] == lineDefineFile && m.define != nil:
		c := wire.NewCursor(operation[1:], m.cursor.Order())
		m.define(sourceFile{name: c.CString(), dir: c.ULEB()})
	case operation[0] == lineSetAddress && (len(operation) == 5 || len(operation) == 9):
		c := wire.NewCursor(operation[1:], m.cursor.Order())
		sized := encoding{addressSize: uint8(c.Remaining())}
		m.address = c.Uint(c.Remaining())
		m.discarded = m.discarded || sized.discarded(m.address)
	}
}
