package infer

import (
	"bufio"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/hotlens/hotlens/internal/base/addr"
	"github.com/hotlens/hotlens/internal/datatype"
	"github.com/hotlens/hotlens/internal/testenv"
)

// rustc and Go do not say what an instruction accesses, so their truth comes from a run. Valgrind
// lists the address of every access, and the program prints where each field of its objects lies:
// first the address of its function finished, and then a line "address size path" for each.

// span is some bytes of the running program's memory.
type span struct{ address, size uint64 }

// TestAccuracyOfRuns compares the field named for each access with the one that it really touched.
func TestAccuracyOfRuns(t *testing.T) {
	if *fullAccuracy == "" && os.Getenv("HOTLENS_CI") == "" || runtime.GOOS != "linux" {
		t.Skip("it traces programs for a minute; give -accuracy, or set HOTLENS_CI=1")
	}
	for _, c := range []struct {
		source, build, finished string
		floor
	}{
		{"market.rs", "rustc --edition 2021 -O -g", "finished", floor{95, 2}},
		{"library.go", "go build", "main.finished", floor{99, 0.2}},
		{"heldout.go", "go build", "main.finished", floor{98.5, 0.5}},
	} {
		t.Run(c.source, func(t *testing.T) {
			t.Parallel()
			dir := workFolder(t, c.source)
			binary := filepath.Join(dir, "program")
			places, err := os.ReadFile(filepath.Join(dir, "fields"))
			if err != nil {
				build := strings.Fields(c.build)
				build = append(build, "-o", binary, c.source)
				if build[0] == "go" {
					build = append(build, "fields.go")
				}
				testenv.Run(t, "testdata/accuracy/traced", build[0], build[1:]...)
				// Valgrind gives up on some DWARF, and Go's preemption would flood a slow run with signals.
				testenv.Run(t, dir, "strip", "-o", "stripped", "program")
				places = []byte(testenv.Run(t, dir, "env", "GODEBUG=asyncpreemptoff=1", "GOMAXPROCS=1",
					testenv.Tool(t, "valgrind"), "--tool=lackey", "--trace-mem=yes", "--basic-counts=no", "--log-file=trace", "./stripped"))
				save(t, filepath.Join(dir, "fields"), places)
			}
			truth := tracedFields(t, filepath.Join(dir, "trace"), string(places), open(t, binary), c.finished)
			counted := compareWithTruth(t, binary, truth, agreesWithRun)
			counted.check(t, c.floor)
		})
	}
}

// tracedFields returns the path of the field that each instruction accessed whole. It leaves out
// instructions that touched fields of different names, as those of memmove do.
func tracedFields(t *testing.T, trace, places string, p *elfProgram, finished string) map[addr.ELF]string {
	end, fields := readPlaces(t, places)
	bias := end - uint64(p.address(t, finished))
	file, err := os.Open(trace)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	truth := map[addr.ELF]string{}
	var instruction uint64
	for lines := bufio.NewScanner(file); instruction != end && lines.Scan(); {
		// A line is "I  address,size" for an instruction, or " L", " S" or " M" and the same for what it accesses.
		line := lines.Text()
		digits, count, _ := strings.Cut(line[min(3, len(line)):], ",")
		address, _ := strconv.ParseUint(digits, 16, 64) // Valgrind's own lines give 0
		size, _ := strconv.ParseUint(count, 10, 64)
		if strings.HasPrefix(line, "I") {
			instruction = address
		} else if path, ok := fields[span{address, size}]; ok {
			at := addr.ELF(instruction - bias)
			if before, seen := truth[at]; seen {
				path = commonEnd(before, path)
			}
			truth[at] = path
		}
	}
	described := p.DWARF()
	maps.DeleteFunc(truth, func(at addr.ELF, path string) bool { return path == "" || !described.FunctionAt(at).Valid() })
	return truth
}

func readPlaces(t *testing.T, places string) (finished uint64, fields map[span]string) {
	first, rest, _ := strings.Cut(places, "\n")
	finished, err := strconv.ParseUint(first, 16, 64)
	if err != nil {
		t.Fatal(err)
	}
	fields = map[span]string{}
	for line := range strings.Lines(rest) {
		var s span
		var path string
		if _, err := fmt.Sscanf(line, "%x %d %s", &s.address, &s.size, &path); err != nil {
			t.Fatal(err)
		}
		if s.size <= pointerSize && len(path) > len(fields[s]) { // an inner struct can be reached by a pointer of its own
			fields[s] = path
		}
	}
	return finished, fields
}

// commonEnd returns the members with which two paths both end.
func commonEnd(a, b string) string {
	x, y := strings.Split(a, "."), strings.Split(b, ".")
	n := 0
	for n < min(len(x), len(y)) && x[len(x)-1-n] == y[len(y)-1-n] {
		n++
	}
	return strings.Join(x[len(x)-n:], ".")
}

// agreesWithRun reports whether the answer's path ends in the true one, or the true one in it.
func agreesWithRun(access *datatype.Access, path string) bool {
	if strings.ContainsAny(access.Field, "|+") {
		return agreesWithGCC(access, path)
	}
	named := strings.ReplaceAll(access.Field, "[]", "")
	return named != "" && slices.Contains([]string{named, path}, commonEnd(named, path))
}
