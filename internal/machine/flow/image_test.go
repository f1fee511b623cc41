package flow_test

import (
	"debug/elf"
	"encoding/binary"
	"flag"
	"strings"
	"testing"

	"github.com/hotlens/hotlens/internal/base/addr"
	"github.com/hotlens/hotlens/internal/machine/arch"
	"github.com/hotlens/hotlens/internal/machine/disasm"
	"github.com/hotlens/hotlens/internal/machine/disasm/decoders"
	"github.com/hotlens/hotlens/internal/machine/flow"
)

var binaries = flag.String("binaries", "", "ELF files to search for jump tables, separated by commas")

// image is a linked program with its relative relocations applied.
type image struct {
	*elf.File
	arch     disasm.Arch
	contents map[*elf.Section][]byte
	symbols  []elf.Symbol
	cold     map[string]elf.Symbol
}

func loadImage(t testing.TB, path string) *image {
	file, err := elf.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { file.Close() })
	m := &image{File: file, arch: decoders.For(arch.Of(file.Machine)), contents: map[*elf.Section][]byte{}, cold: map[string]elf.Symbol{}}
	for _, section := range m.Sections {
		if section.Flags&elf.SHF_ALLOC != 0 && section.Type != elf.SHT_NOBITS {
			m.contents[section], _ = section.Data()
		}
	}
	for r := m.contents[m.Section(".rela.dyn")]; len(r) >= 24; r = r[24:] {
		if kind := binary.LittleEndian.Uint64(r[8:]); kind == uint64(elf.R_X86_64_RELATIVE) || kind == uint64(elf.R_AARCH64_RELATIVE) {
			copy(m.read(addr.ELF(binary.LittleEndian.Uint64(r)), 8), r[16:24])
		}
	}
	m.symbols, _ = m.Symbols()
	for _, symbol := range m.symbols {
		if name, ok := strings.CutSuffix(symbol.Name, ".cold"); ok {
			m.cold[name] = symbol
		}
	}
	return m
}

func (m *image) read(a addr.ELF, n int) []byte {
	for section, data := range m.contents {
		if offset := uint64(a) - section.Addr; offset < uint64(len(data)) {
			return data[offset:min(int(offset)+n, len(data))]
		}
	}
	return nil
}

// graph builds the graph of a function together with its cold part.
func (m *image) graph(function elf.Symbol) *flow.Graph {
	parts := []elf.Symbol{m.cold[function.Name], function}
	if parts[0].Value > parts[1].Value {
		parts[0], parts[1] = parts[1], parts[0]
	}
	var insts []disasm.Inst
	for _, part := range parts {
		insts = disasm.DecodeRange(insts, m.arch, m.read(addr.ELF(part.Value), int(part.Size)), addr.ELF(part.Value), nil)
	}
	return flow.NewGraph(m.arch.Spec(), insts, addr.ELF(function.Value), m.read)
}
