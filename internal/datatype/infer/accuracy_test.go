package infer

import (
	"cmp"
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/hotlens/hotlens/internal/datatype"
	"github.com/hotlens/hotlens/internal/testenv"
)

var (
	fullAccuracy = flag.String("accuracy", "", "run the whole accuracy benchmark, keeping its builds and a list of the misses in this `folder`")
	coverageOf   = flag.String("coverage", "", "count the typed accesses in this `binary[:debug file]`")
	identifier   = regexp.MustCompile(`[A-Za-z_]\w*`)
)

const (
	armC   = "aarch64-linux-gnu-gcc -idirafter /usr/include"
	armCxx = "aarch64-linux-gnu-g++ -idirafter /usr/include"
)

type accuracyCase struct{ source, compiler, flags string }

func accuracyCases() []accuracyCase {
	var cases []accuracyCase
	sources, _ := filepath.Glob("testdata/accuracy/*.c*")
	held, _ := filepath.Glob("testdata/accuracy/heldout/*.c*")
	for _, source := range append(sources, held...) {
		source = strings.TrimPrefix(source, "testdata/accuracy/")
		native, arm := "gcc", armC
		if strings.HasSuffix(source, ".cc") {
			native, arm = "g++", armCxx
		}
		cases = append(cases, accuracyCase{source, native, "-O2"})
		if *fullAccuracy == "" {
			continue
		}
		for _, level := range []string{"-O0", "-O1", "-O3", "-Os"} {
			cases = append(cases, accuracyCase{source, native, level})
		}
		cases = append(cases, accuracyCase{source, arm, "-O2"})
	}
	return cases
}

// floors returns the least percentage of right answers, and the most of wrong ones. For the builds
// that the README speaks of, they are its claim. Other compilers make other code, and get some room.
func (c accuracyCase) floors(t *testing.T) (leastRight, mostWrong float64) {
	compiler := strings.Fields(c.compiler)[0]
	version := strings.TrimSpace(testenv.Run(t, "", compiler, "-dumpversion"))
	target := testenv.Run(t, "", compiler, "-dumpmachine")
	isClaimed := c.flags == "-O2" && version == "12" && strings.HasPrefix(target, "x86_64")
	switch isC := strings.HasSuffix(c.source, ".c"); {
	case isClaimed && isC:
		return 99.95, 0 // 100% to the one decimal that the docs give
	case isClaimed:
		return 98, 0.2
	case isC:
		return 95, 1
	}
	return 90, 1
}

// TestAccuracy compares the field named for each access with the one that gcc says is accessed.
func TestAccuracy(t *testing.T) {
	testenv.File(t, "/usr/include/stb/stb_vorbis.h")
	testenv.File(t, "/usr/include/rapidjson/document.h")
	for _, c := range accuracyCases() {
		name := c.source + "_" + strings.Split(c.compiler, "-")[0] + c.flags
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir := t.TempDir()
			if *fullAccuracy != "" {
				dir = filepath.Join(*fullAccuracy, name)
			}
			if _, err := os.Stat(filepath.Join(dir, "fields")); err != nil {
				if err := os.MkdirAll(dir, 0o755); err != nil {
					t.Fatal(err)
				}
				buildWithTruth(t, dir, c.compiler+" "+c.flags, filepath.Join("testdata", "accuracy", c.source))
			}
			total, right, wrong := measureAccuracy(t, dir)
			t.Logf("%-26s %5d accesses, %6.2f%% right, %4.2f%% wrong", name, total, right, wrong)
			if leastRight, mostWrong := c.floors(t); total < 500 || right < leastRight || wrong > mostWrong {
				t.Errorf("want at least %v%% right and at most %v%% wrong", leastRight, mostWrong)
			}
		})
	}
}

// measureAccuracy also writes the accesses that are not right to a file named misses.
func measureAccuracy(t *testing.T, dir string) (total int, rightPercent, wrongPercent float64) {
	truth, p := readTruth(t, dir), open(t, filepath.Join(dir, "program"))
	analyzer := New(p)
	var right, wrong float64
	var misses strings.Builder
	for _, at := range slices.Sorted(maps.Keys(truth)) {
		want, access := truth[at], analyzer.Function(at).AccessAt(at)
		if access == nil {
			continue // One pattern became several instructions.
		}
		total++
		verdict := "none"
		if slices.Contains(identifier.FindAllString(access.Field, -1), want[len(want)-1]) {
			right++
			continue
		} else if access.Field != "" {
			verdict = "wrong"
			wrong++
		}
		function, _, _ := p.FunctionAt(at)
		fmt.Fprintf(&misses, "%s\t%x\t%s\t%s\t%s\t%s\n", verdict, at, p.text(at), strings.Join(want, "."), describeAccess(access), function)
	}
	if err := os.WriteFile(filepath.Join(dir, "misses"), []byte(misses.String()), 0o644); err != nil {
		t.Fatal(err)
	}
	return total, 100 * right / float64(total), 100 * wrong / float64(total)
}

// TestCoverage reports how many accesses get a type in a binary for which there is no truth.
func TestCoverage(t *testing.T) {
	paths := strings.Split(cmp.Or(*coverageOf, "testdata/plain-x86.elf"), ":")
	p := openWithDebug(t, paths[0], paths[len(paths)-1])
	analyzer, counts, total, typed := New(p), map[string]int{}, 0, 0
	for _, entry := range p.functions() {
		if f := analyzer.Function(entry); f != nil {
			for _, access := range f.Accesses {
				switch {
				case access.Outcome == datatype.Typed:
					counts[access.Evidence.String()]++
					typed++
				case access.Outcome != datatype.Unresolved || access.Reason == datatype.Constant:
					continue
				default:
					counts[string(access.Reason)]++
				}
				total++
			}
		}
	}
	t.Logf("%d accesses, %.1f%% typed: %v", total, 100*float64(typed)/float64(total), counts)
	if typed < total*9/10 {
		t.Error("want at least 90% typed")
	}
}

func describeAccess(a *datatype.Access) string {
	switch a.Outcome {
	case datatype.Typed:
		return fmt.Sprintf("%.60s +%#x (%s) %v: %s", a.Type.Name, a.Offset, a.Field, a.Evidence, a.Explanation())
	case datatype.Unresolved:
		return string(a.Reason)
	}
	return a.Explanation()
}
