package listing

import (
	"github.com/hotlens/hotlens/internal/base/addr"
	"github.com/hotlens/hotlens/internal/base/wire"
	"github.com/hotlens/hotlens/internal/machine/disasm"
)

// texts gives the text of instructions. Two in three are short ones that were
// seen lately, such as `mov %rax,%rdi`, and those are not printed again.
type texts struct {
	arch   disasm.Arch
	syntax disasm.Syntax
	namer  disasm.Namer
	// namesAddress says that the last text has an address in it, and so is not that of the same bytes elsewhere.
	namesAddress bool

	recent [1 << recentTextBits]recentText
	room   []byte // only appended to, so no text is ever overwritten
}

const recentTextBits = 12

type recentText struct {
	key  uint64 // a one, and then the instruction's bytes
	text string
}

// turnTo prepares for the instructions of a function.
func (t *texts) turnTo(arch disasm.Arch, syntax disasm.Syntax, namer disasm.Namer) {
	if arch != t.arch || syntax != t.syntax {
		*t = texts{arch: arch, syntax: syntax}
	}
	t.namer = func(dst []byte, a addr.ELF) []byte {
		t.namesAddress = true
		return namer(dst, a)
	}
}

func (t *texts) of(code []byte, at addr.ELF) string {
	const longestInKey, goldenRatio = 7, 0x9e3779b97f4a7c15
	if len(code) > longestInKey {
		return t.print(code, at)
	}
	key := uint64(1)
	for _, b := range code {
		key = key<<8 | uint64(b)
	}
	recent := &t.recent[key*goldenRatio>>(64-recentTextBits)]
	if recent.key == key {
		return recent.text
	}
	text := t.print(code, at)
	if !t.namesAddress {
		*recent = recentText{key, text}
	}
	return text
}

func (t *texts) print(code []byte, at addr.ELF) string {
	const usualLongest, roomSize = 256, 16 << 10
	if cap(t.room) < usualLongest {
		t.room = make([]byte, 0, roomSize)
	}
	t.namesAddress = false
	text := t.arch.AppendText(t.room, code, at, t.syntax, t.namer)
	t.room = text[len(text):]
	return wire.View(text)
}
