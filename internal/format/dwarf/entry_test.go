package dwarf

import (
	oracle "debug/dwarf"
	"errors"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/hotlens/hotlens/internal/base/addr"
	"github.com/hotlens/hotlens/internal/base/wire"
)

func TestEntriesMatchTheStandardLibrary(t *testing.T) {
	for _, binary := range []string{"testdata/gcc5.elf", "testdata/clang4-be32.elf"} {
		data, err := openELF(t, binary).DWARF()
		if err != nil {
			t.Fatal(err)
		}
		reader := data.Reader()
		for _, u := range New(sourceOf(t, binary)).Units() {
			compareEntry(t, reader, u.Root())
			for w := u.Root().Walk(); w.Next(); {
				compareEntry(t, reader, w.Entry)
			}
		}
	}
}

func compareEntry(t *testing.T, reader *oracle.Reader, got Entry) {
	want, err := reader.Next()
	for err == nil && want.Tag == 0 {
		want, err = reader.Next()
	}
	if err != nil || uint64(want.Offset) != got.Offset() || Tag(want.Tag) != got.Tag() {
		t.Fatalf("entry %#x has tag %#x, want %+v (%v)", got.Offset(), got.Tag(), want, err)
	}
	for _, field := range want.Field {
		v, same := got.Value(Attr(field.Attr)), true
		switch want := field.Val.(type) {
		case string:
			same = v.Text() == want
		case oracle.Offset:
			same = v.Ref().Offset() == uint64(want)
		case []byte:
			block, _ := v.Block()
			same = slices.Equal(block, want)
		case bool:
			same = v.Flag() == want
		case int64:
			same = int64(v.number) == want
		}
		if !same {
			t.Errorf("entry %#x: %v is %+v, want %v", got.Offset(), field.Attr, v.number, field.Val)
		}
	}
}

func TestFlattenGivesEachAddressToTheWinner(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 500 {
		claims := make([]span, random.IntN(12))
		for i := range claims {
			start := addr.ELF(random.IntN(50))
			claims[i] = span{addr.Range{Start: start, End: start + 1 + addr.ELF(random.IntN(15))}, int32(i)}
		}
		flat := flatten(slices.Clone(claims), lastWins)
		for pc := range addr.ELF(70) {
			want := -1
			for i, claim := range claims {
				if claim.Contains(pc) {
					want = i
				}
			}
			if got := flat.find(pc); got != want {
				t.Fatalf("%v at %d: got %d, want %d", claims, pc, got, want)
			}
		}
	}
}

func TestOneBadUnitLosesOnlyThatUnit(t *testing.T) {
	const binary = "testdata/gcc5.elf"
	for _, at := range []int{3, 4, 12} { // in the length, the version and the first entry
		sections := inMemory(t, binary)
		sections[".debug_info"][at] = 0x7f
		d := New(Source{Sections: sections})
		names := qualifiedNames(t, d, binary)
		var damage *DamageError
		if !slices.Contains(names, "second") || slices.Contains(names, "first") {
			t.Errorf("byte %d: names are %q", at, names)
		}
		if !errors.As(errors.Join(d.Problems()...), &damage) || damage.Section != ".debug_info" || damage.Offset != 0 {
			t.Errorf("byte %d: problems are %v", at, d.Problems())
		}
	}
}

// fuzzTarget is a committed binary of which one section at a time is replaced.
type fuzzTarget struct {
	sections  memorySections
	order     wire.Order
	addresses []addr.ELF
}

func fuzzTargets(t testing.TB) (targets []fuzzTarget) {
	for _, binary := range []string{"testdata/gcc5.elf", "testdata/clang4-be32.elf"} {
		targets = append(targets, fuzzTarget{inMemory(t, binary), sourceOf(t, binary).Order, codeAddresses(t, binary, 20)})
	}
	return targets
}

// query asks everything, also of the same sections posing as a package and a supplementary file.
func (target fuzzTarget) query(t *testing.T, name string, data []byte) {
	sections := maps.Clone(target.sections)
	sections[name] = data
	for _, name := range sectionNames {
		sections[name+".dwo"] = sections[name]
	}
	d := New(Source{Sections: sections, Order: target.order, Compressed: true, Supplementary: func() Sections { return sections }})
	for _, pc := range target.addresses {
		frames := d.Frames(nil, pc)
		if len(frames) > maxInlineDepth+1 {
			t.Errorf("%d frames", len(frames))
		}
		for _, frame := range frames {
			frame.QualifiedName()
			frame.Function.Entry().Declaration()
			d.FileChecksum(pc, frame.File)
		}
		d.Line(pc)
	}
	d.InlinedCopies(func(string, string) bool { return true })
	for _, u := range slices.Concat(d.Units(), d.splitFile(sections, "split").units().info) {
		u.Language()
		for w := u.Root().Walk(); w.Next(); {
			w.Entry.Value(AttrType).Ref().Entry().Definition()
			for _, expr := range w.Entry.Value(AttrLocation).Locations {
				_ = slices.Collect(expr.Ops)
			}
		}
	}
}

func FuzzSections(f *testing.F) {
	targets := fuzzTargets(f)
	for i, target := range targets {
		for id, name := range sectionNames {
			f.Add(uint8(i), uint8(id), target.sections[name])
		}
	}
	f.Fuzz(func(t *testing.T, target, id uint8, data []byte) {
		targets[int(target)%len(targets)].query(t, sectionNames[id%uint8(sectionCount)], data)
	})
}

func TestRandomDamageIsSurvived(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for _, target := range fuzzTargets(t) {
		for _, name := range sectionNames {
			for range min(100, len(target.sections[name])) {
				data := slices.Clone(target.sections[name])
				for range 1 + random.IntN(8) {
					data[random.IntN(len(data))] = byte(random.Uint32())
				}
				target.query(t, name, data)
			}
		}
	}
}
