// Package cfi reads call frame information from .eh_frame, .debug_frame and Go's
// own table: for each instruction, where its frame is and where the caller's
// registers are.
//
// A section holds a frame description entry (FDE) for each function, and common information
// entries (CIE) with what several share. An FDE is a small program that builds a table with a
// row for each run of instructions. A row says how to compute the canonical frame address
// (CFA), which is the stack pointer before the call, and where registers are saved relative to it.
//
// A damaged entry counts as absent and does not hide the others.
package cfi

import (
	"debug/elf"
	"sync"

	"github.com/hotlens/hotlens/internal/base/addr"
	"github.com/hotlens/hotlens/internal/base/wire"
)

// Source is the call frame information of one binary. Any section may be
// absent. The bytes are borrowed for the life of the Table.
type Source struct {
	Machine     elf.Machine
	Order       wire.Order
	AddressSize int // 4 or 8 bytes

	// EHFrame may run past the end of the section, whose size is unknown when
	// it was found through PT_GNU_EH_FRAME.
	EHFrame        []byte
	EHFrameAddr    addr.ELF
	EHFrameHdr     []byte
	EHFrameHdrAddr addr.ELF

	// DebugFrame is called at most once, and only when .eh_frame has no answer,
	// since it may have to inflate a section or find a debug file.
	DebugFrame func() []byte

	// GoFrame, if set, is asked when neither section has an answer. It must be safe for concurrent use.
	GoFrame func(pc addr.ELF) (GoFrame, bool)
	// EachGoFrame is the same for all runs of the function at pc, in order.
	EachGoFrame func(pc addr.ELF, visit func(GoFrame))
}

// Table answers questions about a Source. It reads nothing before the first
// one, and is safe for concurrent use. A nil Table has no entries.
type Table struct {
	eh, debug   func() *index
	machine     elf.Machine
	goFrame     func(pc addr.ELF) (GoFrame, bool)
	eachGoFrame func(pc addr.ELF, visit func(GoFrame))
	loaded      *Table
}

// New returns the table of a binary.
func New(source Source) *Table {
	base := section{machine: source.Machine, order: source.Order, addressSize: source.AddressSize}
	t := &Table{
		machine:     source.Machine,
		goFrame:     source.GoFrame,
		eachGoFrame: source.EachGoFrame,
		eh: sync.OnceValue(func() *index {
			eh := base
			eh.data, eh.address = source.EHFrame, source.EHFrameAddr
			eh.isEH = true
			if x := indexFromHeader(&eh, source.EHFrameHdr, source.EHFrameHdrAddr); x != nil {
				return x
			}
			return indexByScan(&eh)
		}),
		debug: sync.OnceValue(func() *index {
			debug := base
			if source.DebugFrame != nil {
				debug.data = source.DebugFrame()
			}
			return indexByScan(&debug)
		}),
	}
	empty := &index{section: &base}
	t.loaded = &Table{machine: t.machine, goFrame: t.goFrame, eachGoFrame: t.eachGoFrame, eh: t.eh, debug: func() *index { return empty }}
	t.loaded.loaded = t.loaded
	return t
}

// Loaded returns the table of only what a running program has in memory. It leaves out
// .debug_frame, and so never inflates a section or looks for a debug file.
func (t *Table) Loaded() *Table {
	if t == nil {
		return nil
	}
	return t.loaded
}

func (t *Table) find(pc addr.ELF) (fde, bool) {
	if t == nil {
		return fde{}, false
	}
	if f, ok := t.eh().find(pc); ok {
		return f, true
	}
	return t.debug().find(pc)
}

// Function returns the range of the entry that covers pc: a function, or one
// part of a function that the compiler split.
func (t *Table) Function(pc addr.ELF) (addr.Range, bool) {
	if f, ok := t.find(pc); ok {
		return f.Range, true
	}
	row, ok := t.goRow(pc)
	return row.Function, ok
}

// Functions returns the sorted ranges of the entries in .eh_frame or, if it has
// none, in .debug_frame. The caller owns the slice.
func (t *Table) Functions() []addr.Range {
	if t == nil {
		return nil
	}
	if ranges := t.eh().ranges(); len(ranges) > 0 {
		return ranges
	}
	return t.debug().ranges()
}

// EachRow visits, in order, all rows of the function at pc. That costs little more than finding one of them.
// A row is valid only during the call, and its Function may end with it.
func (t *Table) EachRow(pc addr.ELF, visit func(*Row)) {
	f, ok := t.find(pc)
	if !ok {
		t.eachGoRow(pc, visit)
		return
	}
	var p program
	for p.start(f); p.next(); {
		visit(&p.row)
	}
}

// Row returns the rules in force at pc.
func (t *Table) Row(pc addr.ELF) (Row, bool) {
	f, ok := t.find(pc)
	if !ok {
		return t.goRow(pc)
	}
	var p program
	for p.start(f); p.next(); {
		if p.row.Range.Contains(pc) {
			return p.row, true
		}
	}
	return Row{}, false
}
