package dwarf

import "github.com/hotlens/hotlens/internal/base/addr"

// FirstUnitRows calls visit for each row of the first unit's line program. It serves `perf inject --jit`,
// whose rows need correcting, and which alone still names files with DW_LNE_define_file.
func (d *Data) FirstUnitRows(visit func(pc addr.ELF, file string, line int)) {
	if len(d.Units()) == 0 {
		return
	}
	t := d.Units()[0].lineTable()
	if t == nil {
		return
	}
	var defined []string
	m := t.machine(initialRow())
	m.define = func(f sourceFile) { defined = append(defined, t.join(f)) }
	for m.step() {
		file := t.path(uint64(m.file))
		if number := int(m.file) - len(t.files); number >= 0 && number < len(defined) {
			file = defined[number]
		}
		if m.ended {
			m.startSequence()
		} else if file != "" {
			visit(addr.ELF(m.address), file, int(m.line))
		}
	}
}
