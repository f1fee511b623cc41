package infer

import (
	"encoding/binary"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/hotlens/hotlens/internal/base/addr"
	"github.com/hotlens/hotlens/internal/datatype"
	"github.com/hotlens/hotlens/internal/format/dwarf"
)

// patched replaces one section of a program.
type patched struct {
	dwarf.Sections
	name string
	data []byte
}

func (p patched) Section(name string) ([]byte, error) {
	if name == p.name {
		return p.data, nil
	}
	return p.Sections.Section(name)
}

func (p *elfProgram) copyOf(name string) []byte {
	data, _ := p.debug.Section(name)
	return slices.Clone(data)
}

func TestACyclicTypeLosesOnlyItsUsers(t *testing.T) {
	p := open(t, "testdata/model.elf")
	info := p.copyOf(".debug_info")
	for e := range p.DWARF().Units()[0].Root().Children {
		if e.Name() != "packed" {
			continue
		}
		for member := range e.Children { // Make each member an instance of the struct itself.
			var old [4]byte
			binary.LittleEndian.PutUint32(old[:], uint32(member.Value(dwarf.AttrType).Ref().Offset()))
			at := int(member.Offset())
			for [4]byte(info[at:]) != old {
				at++
			}
			binary.LittleEndian.PutUint32(info[at:], uint32(e.Offset()))
		}
	}
	p.sections = patched{p.debug, ".debug_info", info}
	analyzer := newAnalyzer(p)
	if got := accessesOf(t, p, analyzer, "packed_value")[0]; got.Reason != datatype.DamagedDWARF {
		t.Errorf("the cyclic type: %s", describeAccess(&got))
	}
	if got := accessesOf(t, p, analyzer, "counted")[0]; got.Field != "bits" {
		t.Errorf("another type: %s", describeAccess(&got))
	}
}

// withCode is a program whose functions all have the same given instructions.
type withCode struct {
	*elfProgram
	code []byte
}

func (p withCode) Read(a addr.ELF, n int) []byte {
	if _, ranges, ok := p.FunctionAt(a); ok && ranges[0].Start == a {
		return p.code[:min(n, len(p.code))]
	}
	return p.elfProgram.Read(a, n)
}

var fuzzedSections = [...]string{".debug_info", ".debug_abbrev", ".debug_loclists", ".debug_rnglists", ".text"}

func fuzzedPrograms(t testing.TB) []*elfProgram {
	return []*elfProgram{open(t, "testdata/plain-x86.elf"), open(t, "testdata/plain-arm64.elf"), open(t, "testdata/model.elf")}
}

// analyzeDamaged checks that whatever is answered is consistent.
func analyzeDamaged(t *testing.T, original *elfProgram, section string, data []byte) {
	p := *original
	p.sections = patched{p.debug, section, data}
	analyzer := newAnalyzer(&p)
	if section == ".text" {
		analyzer = newAnalyzer(withCode{&p, data})
	}
	analyzer.TypesNamed("task")
	for _, entry := range p.functions() {
		f := analyzer.Function(entry)
		for i := 0; f != nil && i < len(f.Accesses); i++ {
			a := &f.Accesses[i]
			f.Before(a.Address)
			if (a.Outcome == datatype.Typed) != (a.Type != nil) || (a.Outcome == datatype.Unresolved) != (a.Reason != "") || a.Offset < 0 || a.Explanation() == "" {
				t.Fatalf("inconsistent: %+v", a)
			}
		}
	}
}

func FuzzAnalysis(f *testing.F) {
	programs := fuzzedPrograms(f)
	for i, p := range programs {
		for j, name := range fuzzedSections {
			f.Add(uint8(i), uint8(j), p.copyOf(name))
		}
	}
	f.Fuzz(func(t *testing.T, program, section uint8, data []byte) {
		analyzeDamaged(t, programs[int(program)%len(programs)], fuzzedSections[int(section)%len(fuzzedSections)], data)
	})
}

func TestRandomDamageIsSurvived(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	for _, p := range fuzzedPrograms(t) {
		for _, name := range fuzzedSections {
			for range 40 {
				data := p.copyOf(name)
				for range min(len(data), 1+random.IntN(20)) {
					data[random.IntN(len(data))] = byte(random.Uint32())
				}
				if name == ".text" {
					data = data[random.IntN(len(data))&^3:]
				}
				analyzeDamaged(t, p, name, data)
			}
		}
	}
}
