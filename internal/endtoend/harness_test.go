package endtoend

import (
	"bytes"
	"encoding/json"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/hotlens/hotlens/internal/cli"
	"github.com/hotlens/hotlens/internal/format/perfdata"
	"github.com/hotlens/hotlens/internal/format/perfdata/perftest"
	"github.com/hotlens/hotlens/internal/ui/structured"
)

func TestMain(m *testing.M) {
	if err := os.Unsetenv("DEBUGINFOD_URLS"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

func attempt(args ...string) (stdout, stderr string, status int) {
	var out, errs bytes.Buffer
	status = cli.Main(args, cli.Streams{In: strings.NewReader(""), Out: &out, Err: &errs})
	return out.String(), errs.String(), status
}

func hotlens(t testing.TB, args ...string) string {
	t.Helper()
	stdout, stderr, status := attempt(args...)
	if status != 0 {
		t.Fatalf("hotlens %s: status %d: %s", strings.Join(args, " "), status, stderr)
	}
	return stdout
}

func decode[T any](t testing.TB, command, data string, args ...string) (document T) {
	t.Helper()
	if err := json.Unmarshal([]byte(hotlens(t, append([]string{command, "-i", data, "--format", "json"}, args...)...)), &document); err != nil {
		t.Fatal(err)
	}
	return document
}

func rows(t testing.TB, data, keys string, args ...string) []structured.Row {
	t.Helper()
	return decode[structured.Report](t, "report", data, append(args, "-s", keys)...).Events[0].Rows
}

// selfBy adds up the samples of rows by a name, and leaves out those with none.
func selfBy(rows []structured.Row, name func(structured.Row) string) map[string]uint64 {
	counts := map[string]uint64{}
	for _, row := range rows {
		if row.Self.Samples > 0 {
			counts[name(row)] += row.Self.Samples
		}
	}
	return counts
}

func sym(row structured.Row) string { return row.Sym }

func annotate(t testing.TB, data string, args ...string) []structured.Function {
	t.Helper()
	return decode[struct{ Functions []structured.Function }](t, "annotate", data, args...).Functions
}

func folded(t testing.TB, data string, args ...string) []string {
	t.Helper()
	return strings.Split(strings.TrimSpace(hotlens(t, append([]string{"export", "-i", data, "--format", "folded"}, args...)...)), "\n")
}

func equal[T any](t testing.TB, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func matches(t testing.TB, text string, patterns ...string) {
	t.Helper()
	for _, pattern := range patterns {
		if !regexp.MustCompile(pattern).MatchString(text) {
			t.Errorf("nothing matches %s in:\n%s", pattern, text)
		}
	}
}

func hex(t testing.TB, text string) uint64 {
	t.Helper()
	value, err := strconv.ParseUint(strings.TrimPrefix(text, "0x"), 16, 64)
	if err != nil {
		t.Fatal(err)
	}
	return value
}

// instruction is a line of a fixture's disassembly by objdump.
type instruction struct {
	symbol       string // the nearest before it
	address, end uint64
	text         string
}

// fixture is a binary of testdata/bin, mapped into a recording.
type fixture struct {
	*perftest.Recording
	t            testing.TB
	name         string
	bias         uint64
	instructions []instruction
}

func load(t testing.TB, name string, events ...perftest.Event) *fixture {
	t.Helper()
	if len(events) == 0 {
		events = []perftest.Event{perftest.Cycles(perfdata.SampleCallchain)}
	}
	recording := perftest.New(events...)
	recording.Exec(perftest.PID, "prog")
	return mapInto(t, recording, name, name, 0x5555_0000_0000)
}

// mapInto maps a binary whose code is described by the files of described.
func mapInto(t testing.TB, recording *perftest.Recording, name, described string, base uint64) *fixture {
	t.Helper()
	f := &fixture{Recording: recording, t: t, name: described, bias: recording.MapBinary(t, perftest.PID, "testdata/bin/"+name, base)}
	symbol := ""
	for line := range strings.Lines(f.read(".objdump")) {
		if _, heading, ok := strings.Cut(line, " <"); line[0] != ' ' && ok {
			// Where mold has made both names local, objdump prefers the alias.
			symbol = strings.Replace(strings.TrimSuffix(heading, ">:\n"), "aka", "labelled", 1)
			continue
		}
		digits, text, _ := strings.Cut(strings.TrimSpace(line), ":")
		address := hex(t, digits)
		if last := len(f.instructions) - 1; last >= 0 {
			f.instructions[last].end = address
		}
		f.instructions = append(f.instructions, instruction{symbol, address, address + 1, strings.Join(strings.Fields(text), " ")})
	}
	return f
}

func (f *fixture) read(suffix string) string {
	f.t.Helper()
	text, err := os.ReadFile("testdata/bin/" + f.name + suffix)
	if err != nil {
		f.t.Fatal(err)
	}
	return string(text)
}

// all returns the instructions under a symbol whose text matches a pattern.
func (f *fixture) all(symbol, pattern string) []instruction {
	f.t.Helper()
	var found []instruction
	wanted := regexp.MustCompile(pattern)
	for _, i := range f.instructions {
		if i.symbol == symbol && wanted.MatchString(i.text) {
			found = append(found, i)
		}
	}
	if len(found) == 0 {
		f.t.Fatalf("%s has no instruction like %s in %s", f.name, pattern, symbol)
	}
	return found
}

// at and after give the runtime addresses of the first such instruction and of the next one.
func (f *fixture) at(symbol, pattern string) uint64 {
	return f.bias + f.all(symbol, pattern)[0].address
}
func (f *fixture) after(symbol, pattern string) uint64 { return f.bias + f.all(symbol, pattern)[0].end }

func (f *fixture) write() string { return f.Write(f.t) }

// frames returns llvm-symbolizer's inline chain of each address, as "func file:line".
func (f *fixture) frames() map[uint64][]string {
	chains, address := map[uint64][]string{}, uint64(0)
	pattern := regexp.MustCompile(`(?m)^(?:(0x\w+):| \(inlined by\)) (\S+) at (\S+)`)
	for _, match := range pattern.FindAllStringSubmatch(f.read(".frames"), -1) {
		if match[1] != "" {
			address = hex(f.t, match[1])
		}
		chains[address] = append(chains[address], match[2]+" "+match[3])
	}
	return chains
}
