package dwarf

import (
	"compress/gzip"
	"crypto/md5"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/hotlens/hotlens/internal/base/addr"
	"github.com/hotlens/hotlens/internal/testenv"
)

func TestCommittedBinariesMatchLLVM(t *testing.T) {
	for _, name := range []string{"testdata/gcc5", "testdata/clang4-be32"} {
		for _, compressed := range []bool{false, true} {
			file, err := os.Open(name + ".json.gz")
			if err != nil {
				t.Fatal(err)
			}
			answers, err := gzip.NewReader(file)
			if err != nil {
				t.Fatal(err)
			}
			source := sourceOf(t, name+".elf")
			source.Compressed = compressed
			compareWithLLVM(t, New(source), answers)
			file.Close()
		}
	}
}

// build compiles the two C++ units into a folder of their own.
func build(t *testing.T, command string) string {
	dir := t.TempDir()
	words := strings.Fields(command + " -O2 -g -nostdlib -static -fno-exceptions -ffunction-sections -Wl,-e,entry,--gc-sections -o program")
	for _, name := range []string{"first.cc", "second.cc"} {
		source, _ := filepath.Abs(filepath.Join("testdata", name))
		words = append(words, source)
	}
	testenv.Run(t, dir, words[0], words[1:]...)
	return filepath.Join(dir, "program")
}

func TestPackagingsMatchLLVM(t *testing.T) {
	const clang = "clang++-19 -fuse-ld=lld"
	for _, c := range []struct{ compiler, packaging, then string }{
		{"g++", "-gdwarf-2", ""},
		{"g++", "-gdwarf-3", ""},
		{"g++ -fuse-ld=gold", "-gdwarf-4 -fdebug-types-section", ""},
		{"g++", "-gdwarf64 -fdebug-types-section", ""},
		{"g++ -flto", "", ""},
		{"g++ -m32", "", "objcopy -R .debug_aranges program"},
		{"g++", "-gsplit-dwarf -fdebug-types-section", ""},
		{"g++", "-gsplit-dwarf -gdwarf-4", ""},
		{"g++", "-gsplit-dwarf -gdwarf-4 -fdebug-types-section", "dwp -e program"},
		{"g++", "-gdwarf-4", "cp program twin; dwz -m common program twin"},
		{"g++", "", "cp program twin; dwz -5 -m common program twin"},
		{clang, "-gdwarf64", ""},
		{clang, "-mllvm -minimize-addr-in-v5=Form", ""},
		{clang + " -flto", "", ""},
		{clang + " --target=aarch64_be-linux-gnu", "", ""},
		{clang, "-gsplit-dwarf -gdwarf-4", ""},
		{clang, "-gsplit-dwarf -fdebug-types-section", "llvm-dwp-19 -e program -o program.dwp"},
	} {
		t.Run(c.compiler+" "+c.packaging+" "+c.then, func(t *testing.T) {
			t.Parallel()
			binary := build(t, c.compiler+" "+c.packaging)
			reference := binary
			if strings.Contains(c.packaging, "split") { // LLVM misreads some of gcc's split units.
				reference = build(t, c.compiler+" "+strings.Replace(c.packaging, "-gsplit-dwarf", "", 1))
			}
			answers := askLLVM(t, reference, codeAddresses(t, binary, 1000))
			for step := range strings.SplitSeq(c.then, ";") {
				if words := strings.Fields(step); len(words) > 0 {
					testenv.Run(t, filepath.Dir(binary), words[0], words[1:]...)
				}
			}
			d := New(sourceOf(t, binary))
			compareWithLLVM(t, d, answers)
			if names := qualifiedNames(t, d, binary); !slices.Contains(names, "geometry::Point::dot") {
				t.Errorf("no geometry::Point::dot in %q", names)
			}
			if got := firstParameterType(t, d, binary); got != "geometry::Point" {
				t.Errorf("the first parameter of shared points to %q", got)
			}
		})
	}
}

func qualifiedNames(t *testing.T, d *Data, binary string) (names []string) {
	for _, pc := range codeAddresses(t, binary, 1000) {
		for _, frame := range d.Frames(nil, pc) {
			names = append(names, frame.QualifiedName())
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// firstParameterType follows a parameter's type, and checks that it has a location on entry.
func firstParameterType(t *testing.T, d *Data, binary string) string {
	for _, pc := range codeAddresses(t, binary, 1000) {
		function := d.FunctionAt(pc)
		if function.Name() != "shared" {
			continue
		}
		for e := range function.Children {
			if e.Tag() != TagFormalParameter {
				continue
			}
			located := false
			for r, expr := range e.Value(AttrLocation).Locations {
				for op := range expr.Ops {
					located = located || r.Contains(pc) && (op.Code == OpReg || op.Code == OpFbreg)
				}
			}
			if !located {
				t.Errorf("%s has no location at %#x", e.Name(), pc)
			}
			for e.Inherited(AttrType).Valid() {
				e = e.Inherited(AttrType).Ref().Entry()
			}
			return e.Definition().QualifiedName()
		}
	}
	return ""
}

func TestRustAndGoMatchLLVM(t *testing.T) {
	for _, command := range []string{"rustc -O -g testdata/words.rs -o OUT", "env GOOS=linux go build -o OUT testdata/words.go"} {
		t.Run(command, func(t *testing.T) {
			t.Parallel()
			binary := filepath.Join(t.TempDir(), "program")
			words := strings.Fields(command)
			words[slices.Index(words, "OUT")] = binary
			testenv.Run(t, "", words[0], words[1:]...)
			compareWithLLVM(t, New(sourceOf(t, binary)), askLLVM(t, binary, codeAddresses(t, binary, 3000)))
		})
	}
}

func TestInlinedCopiesAreThoseOfFrames(t *testing.T) {
	const binary = "testdata/gcc5.elf"
	d := New(sourceOf(t, binary))
	want := map[addr.ELF]Frame{} // the caller, wherever dot runs
	for _, pc := range codeAddresses(t, binary, 10000) {
		frames := d.Frames(nil, pc)
		if i := slices.IndexFunc(frames, func(f Frame) bool { return f.Name == "dot" }); i >= 0 {
			want[pc] = frames[i+1]
		}
	}
	copies := d.InlinedCopies(func(name, _ string) bool { return name == "dot" })
	for pc, caller := range want {
		i := slices.IndexFunc(copies, func(c InlinedCopy) bool {
			return slices.ContainsFunc(c.Ranges, func(r addr.Range) bool { return r.Contains(pc) })
		})
		if i < 0 || copies[i].CallFile != caller.File || copies[i].CallLine != caller.Line {
			t.Errorf("no copy at %#x is called at %s:%d", pc, caller.File, caller.Line)
		}
	}
	if len(copies) < 3 {
		t.Errorf("only %d copies", len(copies))
	}
	for _, c := range copies {
		if !slices.ContainsFunc(d.Frames(nil, c.Ranges[0].Start), func(f Frame) bool { return f.Function == c.Function }) {
			t.Errorf("no frame shows the copy at %#x", c.Ranges[0].Start)
		}
		if file, line := c.Function.Entry().Declaration(); file != "/src/shapes.h" || line != 5 {
			t.Errorf("declared at %s:%d", file, line)
		}
	}
}

func TestMissingFilesAreReported(t *testing.T) {
	binary := build(t, "g++ -gsplit-dwarf")
	source := sourceOf(t, binary)
	source.Split = nil
	d := New(source)
	if frames := d.Frames(nil, codeAddresses(t, binary, 10)[0]); len(frames) != 1 || frames[0].Name != "" || frames[0].Line == 0 {
		t.Errorf("frames without the .dwo: %+v", frames)
	}
	var missing *MissingSplitError
	if !errors.As(errors.Join(d.Problems()...), &missing) || !strings.HasSuffix(missing.Name, ".dwo") {
		t.Errorf("problems: %v", d.Problems())
	}
}

func TestChecksumIsThatOfTheSource(t *testing.T) {
	binary := build(t, "clang++-19 -fuse-ld=lld")
	d := New(sourceOf(t, binary))
	pc := codeAddresses(t, binary, 10)[0]
	file, _, _ := d.Line(pc)
	text, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	if sum, ok := d.FileChecksum(pc, file); !ok || sum != md5.Sum(text) {
		t.Errorf("checksum of %s is %x, %v", file, sum, ok)
	}
}

func TestCompressedLinesNeedNoEntries(t *testing.T) {
	source := sourceOf(t, "testdata/gcc5.elf")
	source.Compressed = true
	if _, _, ok := New(source).Line(codeAddresses(t, "testdata/gcc5.elf", 10)[0]); !ok {
		t.Error("no line")
	}
	for name := range source.Sections.(*elfSections).asked.Range {
		if name != ".debug_line" && name != ".debug_line_str" {
			t.Errorf("asked for %s", name)
		}
	}
}

func TestFramesDoNotAllocate(t *testing.T) {
	d := New(sourceOf(t, "testdata/gcc5.elf"))
	addresses, frames := codeAddresses(t, "testdata/gcc5.elf", 100), make([]Frame, 0, 16)
	if n := testing.AllocsPerRun(3, func() {
		for _, pc := range addresses {
			frames = d.Frames(frames[:0], pc)
		}
	}); n != 0 {
		t.Errorf("%v allocations", n)
	}
}

// BenchmarkFrames opens $HOTLENS_BENCH_BINARY and looks up 1,000 addresses.
func BenchmarkFrames(b *testing.B) {
	binary := os.Getenv("HOTLENS_BENCH_BINARY")
	if binary == "" {
		binary = "testdata/gcc5.elf"
	}
	addresses := codeAddresses(b, binary, 1000)
	b.Run("hotlens", func(b *testing.B) {
		b.ReportAllocs()
		for b.Loop() {
			d := New(sourceOf(b, binary))
			var frames []Frame
			for _, pc := range addresses {
				frames = d.Frames(frames[:0], pc)
			}
		}
	})
	b.Run("llvm-symbolizer", func(b *testing.B) {
		for b.Loop() {
			askLLVM(b, binary, addresses)
		}
	})
}
