package infer

import (
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/hotlens/hotlens/internal/base/addr"
	"github.com/hotlens/hotlens/internal/datatype"

	"github.com/google/go-cmp/cmp"

	"github.com/hotlens/hotlens/internal/testenv"
)

var (
	wantLine   = regexp.MustCompile(`// want (\S+):(.*)`)
	separators = strings.NewReplacer("+", "..", "|", "..")
)

// checkIdioms compares a binary with the "want" lines of its source.
func checkIdioms(t *testing.T, binary, source string, skip ...string) {
	text, err := os.ReadFile(filepath.Join("testdata", source))
	if err != nil {
		t.Fatal(err)
	}
	p := open(t, binary)
	analyzer := newAnalyzer(p)
	for _, line := range wantLine.FindAllStringSubmatch(string(text), -1) {
		var fields, listing []string
		for _, access := range analyzer.Function(p.address(t, line[1])).Accesses {
			fields = append(fields, "."+separators.Replace(access.Field)+".")
			alone := analyzer.Sampled(access.Address, Samples{Exact: []addr.ELF{access.Address}}).AccessAt(access.Address)
			if !reflect.DeepEqual(alone, &access) {
				t.Errorf("%s: asked alone, %s is %s", line[1], describeAccess(&access), describeAccess(alone))
			}
			if access.Outcome != datatype.StackOperation {
				listing = append(listing, p.text(access.Address)+"\t"+describeAccess(&access))
			}
		}
		faults := slices.DeleteFunc(strings.Fields(line[2]), func(want string) bool {
			return slices.Contains(skip, line[1]) || slices.ContainsFunc(fields, func(field string) bool { return strings.Contains(field, "."+want+".") })
		})
		if strings.Contains(strings.Join(fields, ""), "decoy") {
			faults = append(faults, "no decoy")
		}
		if len(faults) > 0 {
			t.Errorf("%s: want %s in\n%s", line[1], strings.Join(faults, ", "), strings.Join(listing, "\n"))
		}
	}
}

func TestIdiomsInCommittedBinaries(t *testing.T) {
	checkIdioms(t, "testdata/plain-x86.elf", "idioms/plain.c")
	checkIdioms(t, "testdata/plain-arm64.elf", "idioms/plain.c")
}

func TestIdioms(t *testing.T) {
	const armClang = "clang-19 --target=aarch64-linux-gnu -fuse-ld=lld"
	for _, c := range []struct {
		source, command string
		skip            []string // what this build's code or DWARF does not show
	}{
		{"plain.c", "gcc -g -O0", nil},
		{"plain.c", "gcc -g -O2 -march=x86-64-v3", nil},
		{"plain.c", "gcc -g -O3 -gdwarf-4 -no-pie -fno-pie", nil},
		{"plain.c", "gcc -g -Os -flto -rdynamic", []string{"on_the_stack"}},
		{"plain.c", "clang-19 -g -O0", nil},
		{"plain.c", "clang-19 -g -O2", nil},
		{"plain.c", "aarch64-linux-gnu-gcc -g -O3 -march=armv8.1-a", nil},
		{"plain.c", armClang + " -g -O2 -mno-outline-atomics", nil},
		{"reuse.c", "gcc -g -O2", nil},
		{"reuse.c", "gcc -g -O2 -flto -rdynamic", nil},
		{"reuse.c", "clang-19 -g -O2", []string{"cast_on_another_path"}},
		{"reuse.c", "aarch64-linux-gnu-gcc -g -O2", nil},
		{"classes.cc", "g++ -g -O2 -fdebug-types-section", nil},
		{"classes.cc", "clang++-19 -g -O2", nil},
		{"classes.cc", "aarch64-linux-gnu-g++ -g -O2", nil},
		{"passing.cc", "g++ -g -O0", nil},
		{"owned.rs", "rustc -g -O", nil},
		{"managed.go", "env GOOS=linux GOARCH=amd64 go build", nil},
		{"managed.go", "env GOOS=linux GOARCH=arm64 go build", nil},
	} {
		t.Run(c.source+" "+c.command, func(t *testing.T) {
			t.Parallel()
			source := "idioms/" + c.source
			checkIdioms(t, compile(t, c.command, source), source, c.skip...)
		})
	}
}

func TestPackagingChangesNoAnswer(t *testing.T) {
	answers := func(t *testing.T, binary string) []string {
		p := open(t, binary)
		return transcript(p, p.functions())
	}
	for _, c := range []struct{ source, compiler, packaging, then string }{
		{"plain.c", "gcc", "-gsplit-dwarf", ""},
		{"plain.c", "gcc", "-gsplit-dwarf -gdwarf-4", "dwp -e program"},
		{"plain.c", "gcc", "-gdwarf64 -fdebug-types-section", ""},
		{"plain.c", "clang-19", "-gsplit-dwarf", "llvm-dwp-19 -e program -o program.dwp"},
		{"plain.c", "gcc", "", "cp program twin; dwz -m program.common program twin"},
		{"classes.cc", "g++", "", "cp program twin; dwz -m program.common program twin"},
	} {
		t.Run(c.compiler+" "+c.packaging+" "+c.then, func(t *testing.T) {
			t.Parallel()
			binary := compile(t, c.compiler+" -O2 -g "+c.packaging, "idioms/"+c.source)
			plain := binary
			if c.packaging != "" {
				plain = compile(t, c.compiler+" -O2 -g", "idioms/"+c.source)
			}
			want := answers(t, plain)
			for step := range strings.SplitSeq(c.then, ";") {
				if words := strings.Fields(step); len(words) > 0 {
					testenv.Run(t, filepath.Dir(binary), words[0], words[1:]...)
				}
			}
			if diff := cmp.Diff(want, answers(t, binary)); diff != "" || len(want) < 50 {
				t.Errorf("of %d answers:\n%s", len(want), diff)
			}
		})
	}
}
