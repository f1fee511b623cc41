// Package jittest writes jitdump files for tests. It follows the format's
// specification and shares no code with the reader.
package jittest

import (
	"debug/elf"
	"encoding/binary"
)

// Dump is a jitdump being written.
type Dump struct {
	Data  []byte
	order binary.ByteOrder
	loads uint64
}

// New starts a dump of x86-64 code.
func New(order binary.ByteOrder) *Dump {
	d := &Dump{order: order}
	d.Data = d.encode([]uint32{0x4a695444, 1, 40, uint32(elf.EM_X86_64), 0, 1}, []uint64{0, 0})
	return d
}

func (d *Dump) encode(values ...any) (data []byte) {
	for _, value := range values {
		var err error
		if data, err = binary.Append(data, d.order, value); err != nil {
			panic(err)
		}
	}
	return data
}

func (d *Dump) record(kind uint32, time uint64, values ...any) {
	body := d.encode(values...)
	d.Data = append(d.Data, d.encode(kind, uint32(16+len(body)), time, body)...)
}

// Load adds a function, and returns its index.
func (d *Dump) Load(time, address uint64, name string, code []byte) uint64 {
	d.loads++
	d.record(0, time, []uint64{0, address, address, uint64(len(code)), d.loads}, []byte(name+"\x00"), code)
	return d.loads
}

// Move says that a function now lies elsewhere.
func (d *Dump) Move(time, index, from, to, size uint64) {
	d.record(1, time, []uint64{0, to, from, to, size, index})
}

// Lines gives the next function at an address its lines, as pairs of offset and line.
func (d *Dump) Lines(address uint64, file string, rows ...[2]uint64) {
	body := d.encode(address, uint64(len(rows)))
	for _, row := range rows {
		body = append(body, d.encode(address+row[0], uint32(row[1]), uint32(0), []byte(file+"\x00"))...)
	}
	d.record(2, 0, body)
}
