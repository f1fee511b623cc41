package infer

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/hotlens/hotlens/internal/datatype"
)

func layoutOf(t *datatype.Type) []string {
	lines := []string{fmt.Sprintf("%s size %d align %d", t.Name, t.Size, t.Align)}
	for _, m := range t.Members {
		line := fmt.Sprintf("%d+%d %s: %s", m.Offset, m.Size, m.Name, m.TypeName)
		if m.BitSize > 0 {
			line += fmt.Sprintf(" bits %d+%d", m.BitOffset, m.BitSize)
		}
		lines = append(lines, line+[...]string{"", " anonymous", " base", " vtable", " variant", " tag"}[m.Role])
	}
	return lines
}

func checkLayout(t *testing.T, analyzer *Analyzer, name, want string) {
	t.Helper()
	types := analyzer.TypesNamed(name)
	if len(types) != 1 {
		t.Fatalf("%d types are named %s", len(types), name)
	}
	if diff := cmp.Diff(strings.Split(strings.ReplaceAll(want, "\t", ""), "\n"), layoutOf(types[0])); diff != "" {
		t.Error(diff)
	}
}

const layoutInC = `struct layout size 128 align 64
	0+1 flag: char
	8+48 names: const char *[2][3]
	56+1 low: unsigned int bits 0+3
	56+2 high: unsigned int bits 3+10
	60+4 : union (anonymous) anonymous
	64+8 counter: _Atomic long
	72+8 compare: int (*)(const void *, int)
	80+0 tail: char[]`

func TestLayoutOfC(t *testing.T) {
	analyzer := newAnalyzer(open(t, "testdata/model.elf"))
	checkLayout(t, analyzer, "struct layout", layoutInC)
	checkLayout(t, analyzer, "packed", "struct packed size 5 align 1\n0+1 tag: char\n1+4 value: int")
}

func TestLayoutIsTheSameInEveryDialect(t *testing.T) {
	for _, command := range []string{"clang-19 -g", "gcc -gdwarf-2"} {
		want := layoutInC
		if strings.Contains(command, "dwarf-2") {
			want = strings.Replace(want, "_Atomic ", "", 1)
		}
		checkLayout(t, newAnalyzer(open(t, compile(t, command+" -shared -fPIC", "model.c"))), "layout", want)
	}
}

func TestLayoutOfOtherLanguages(t *testing.T) {
	for _, c := range []struct{ command, source, name, want string }{
		{"g++ -g", "classes.cc", "Bird", `zoo::Bird size 72 align 8
			0+24 zoo::Animal: zoo::Animal base
			0+0 zoo::Marker: zoo::Marker base
			24+16 zoo::Listed: zoo::Listed base
			40+24 decoy2: char[24]
			64+4 span: float`},
		{"clang++-19 -g", "classes.cc", "zoo::Animal", `zoo::Animal size 24 align 8
			0+8 _vptr: (vtable) * vtable
			8+8 decoy0: long
			16+4 legs: int`},
		{"rustc -g", "owned.rs", "Order", `owned::Order size 24 align 8
			0+8 (discriminant): u64 tag
			0+24 Wait: owned::Order::Wait variant
			0+24 Sail: owned::Order::Sail variant
			0+24 Load: owned::Order::Load variant
			0+24 Tow: owned::Order::Tow variant`},
		{"env GOOS=linux GOARCH=amd64 go build", "managed.go", "main.Shelf", `main.Shelf size 48 align 8
			0+8 decoy: int
			8+24 books: []main.Book
			32+16 owner: main.Reader`},
	} {
		t.Run(c.command, func(t *testing.T) {
			t.Parallel()
			checkLayout(t, newAnalyzer(open(t, compile(t, c.command, "idioms/"+c.source))), c.name, c.want)
		})
	}
}

// accessesOf returns a function's accesses, but for its stack operations.
func accessesOf(t *testing.T, p *elfProgram, analyzer *Analyzer, function string) []datatype.Access {
	t.Helper()
	all := slices.Clone(analyzer.Function(p.address(t, function)).Accesses)
	return slices.DeleteFunc(all, func(a datatype.Access) bool { return a.Outcome == datatype.StackOperation })
}

func TestTypesAcrossUnits(t *testing.T) {
	p := open(t, "testdata/model.elf")
	analyzer := newAnalyzer(p)
	typeIn := func(function string) *datatype.Type { return accessesOf(t, p, analyzer, function)[0].Type }
	if first, second := typeIn("first_common"), typeIn("second_common"); first != second || first.Name != "common" {
		t.Errorf("one type in two units is %+v and %+v", first, second)
	}
	if first, second := typeIn("first_twin"), typeIn("second_twin"); first == second || first.Name != second.Name || len(analyzer.TypesNamed("twin")) != 2 {
		t.Errorf("two types of one name are %+v and %+v", first, second)
	}
	if got := accessesOf(t, p, analyzer, "declared_only")[0]; got.Type != typeIn("defined") || got.Field != "secret" {
		t.Errorf("a type that another unit defines: %s", describeAccess(&got))
	}
}

// gcc describes the streams in full if it is asked to.
func TestBuiltInStreamsAreLaidOutAsTheCompilerSays(t *testing.T) {
	for _, compiler := range []string{"g++ -g", "aarch64-linux-gnu-g++ -g"} {
		builtIn, described := newAnalyzer(open(t, compile(t, compiler, "streams.cc"))), newAnalyzer(open(t, compile(t, compiler+" -femit-class-debug-always", "streams.cc")))
		ios := described.TypesNamed("std::ios")[0]
		var compare func(got, want *datatype.Type)
		compare = func(got, want *datatype.Type) {
			for _, m := range got.Members {
				i := slices.IndexFunc(want.Members, func(w datatype.Member) bool { return w.Name == m.Name && w.Offset == m.Offset })
				switch {
				case i >= 0 && !strings.HasPrefix(m.Type.Name, "std::__cxx11::basic_string<"):
					compare(m.Type, want.Members[i].Type)
				case i >= 0 || m.Offset < 16 && want.Name == "std::ctype<char>": // those are in its base class
				case m.Name == ios.Name && m.Offset == want.Size-ios.Size: // the virtual base
					compare(m.Type, ios)
				default:
					t.Errorf("%s: %s has no %s at %d", compiler, want.Name, m.Name, m.Offset)
				}
			}
		}
		for _, name := range []string{"stringstream", "istringstream", "ostringstream", "fstream", "ifstream", "ofstream", "Classes"} {
			got, want := builtIn.TypesNamed(name), described.TypesNamed(name)
			if len(got) != 1 || len(want) != 1 || got[0].Size != want[0].Size || len(got[0].Members) == 0 {
				t.Fatalf("%s: %s is %+v, and should be %+v", compiler, name, got, want)
			}
			compare(got[0], want[0])
		}
	}
}
