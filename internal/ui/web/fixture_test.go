package web

import (
	"bytes"
	"debug/elf"
	"fmt"
	"io/fs"
	"net/url"
	"path"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/hotlens/hotlens/internal/binary/module"
	"github.com/hotlens/hotlens/internal/demo"
	"github.com/hotlens/hotlens/internal/explorer"
	"github.com/hotlens/hotlens/internal/format/perfdata"
	"github.com/hotlens/hotlens/internal/format/perfdata/perftest"
	"github.com/hotlens/hotlens/internal/testenv"
)

const (
	demoFolder = "../../demo/testdata"
	demoBinary = demoFolder + "/orders"
)

func must[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

func open(t testing.TB, options explorer.Options) *explorer.Explorer {
	t.Helper()
	recording := must(explorer.Open(t.Context(), options))(t)
	t.Cleanup(func() { _ = recording.Close() })
	return recording
}

func newSite(t testing.TB, recording *explorer.Explorer, options Options) *Site {
	t.Helper()
	site, _, err := New(t.Context(), recording, options)
	if err != nil {
		t.Fatal(err)
	}
	return site
}

func withoutInlined() (options Options) {
	options.Filter.NoInline = true
	return options
}

// byBaseName finds a file whatever folder it is asked for in.
type byBaseName struct{ files fstest.MapFS }

func (b byBaseName) Open(name string) (fs.File, error) { return b.files.Open(path.Base(name)) }

// openDemo opens the demo, after replacing pairs of texts of equal length in its recording, binary and source.
func openDemo(t testing.TB, replacements ...string) *explorer.Explorer {
	t.Helper()
	replace := func(data []byte) []byte {
		for i := 0; i < len(replacements); i += 2 {
			data = bytes.ReplaceAll(data, []byte(replacements[i]), []byte(replacements[i+1]))
		}
		return data
	}
	files := fstest.MapFS{}
	for _, name := range []string{"orders", "orders.c"} {
		files[name] = &fstest.MapFile{Data: replace(must(fs.ReadFile(demo.Files(), name))(t))}
	}
	return open(t, explorer.Options{Path: demo.Name, Input: demo.Recording(), Files: module.Options{Sealed: byBaseName{files}}})
}

// builder makes a recording of a binary, in which stacks are given by the names of functions.
type builder struct {
	*perftest.Recording
	symbols map[string]elf.Symbol
}

func newBuilder(t testing.TB, binary string, events ...perftest.Event) *builder {
	t.Helper()
	return newBuilderOf(t, binary, append([]perftest.Event{perftest.Cycles(perfdata.SampleCallchain)}, events...)...)
}

func newBuilderOf(t testing.TB, binary string, events ...perftest.Event) *builder {
	t.Helper()
	s := &builder{perftest.New(events...), map[string]elf.Symbol{}}
	file := must(elf.Open(binary))(t)
	defer file.Close()
	for _, symbol := range must(file.Symbols())(t) {
		s.symbols[symbol.Name] = symbol
	}
	s.Exec(perftest.PID, "first")
	s.MapBinary(t, perftest.PID, binary, 0)
	return s
}

// instructionsOf returns the addresses of a function's instructions, from objdump.
func instructionsOf(t testing.TB, binary, function string) (addresses []uint64) {
	t.Helper()
	for line := range strings.Lines(testenv.Run(t, "", "objdump", "--disassemble="+function, "--no-show-raw-insn", binary)) {
		var address uint64
		if _, err := fmt.Sscanf(line, " %x:\t", &address); err == nil {
			addresses = append(addresses, address)
		}
	}
	return addresses
}

// name lets stacks pass through a place within a function.
func (s *builder) name(name, function string, offset uint64) {
	s.symbols[name] = elf.Symbol{Value: s.symbols[function].Value + offset}
}

// add appends samples at the first instruction of each function, outermost first.
func (s *builder) add(count int, sample perftest.Sample, stack ...string) {
	sample.IP = s.symbols[stack[len(stack)-1]].Value
	sample.Chain = []uint64{perfdata.ContextUser, sample.IP}
	for i := len(stack) - 2; i >= 0; i-- {
		sample.Chain = append(sample.Chain, s.symbols[stack[i]].Value+1)
	}
	for range count {
		s.Sample(sample)
	}
}

func (s *builder) open(t testing.TB) *explorer.Explorer {
	t.Helper()
	return open(t, explorer.Options{Path: "built.data", Input: bytes.NewReader(s.File()), Files: module.Options{SourcePaths: []string{demoFolder}}})
}

// twoPhases has 100 samples of fill in one thread, and then some of revenue in another. A second event has only main.
func twoPhases(t testing.TB, inRevenue int) *explorer.Explorer {
	t.Helper()
	s := newBuilder(t, demoBinary, perftest.Clock(perfdata.SampleCallchain))
	s.Fork(perftest.PID, 7, perftest.PID)
	s.Comm(perftest.PID, 7, "<i>second</i>")
	s.add(100, perftest.Sample{}, "main", "fill")
	s.add(inRevenue, perftest.Sample{TID: 7}, "main", "revenue")
	s.add(1, perftest.Sample{Event: 1}, "main")
	return s.open(t)
}

func answerTo[T any](t testing.TB, site *Site, question, parameters string) T {
	t.Helper()
	return must(site.answer(t.Context(), question, must(url.ParseQuery(parameters))(t)))(t).(T)
}

func idNamed(t testing.TB, site *Site, name string) string {
	t.Helper()
	for _, row := range answerTo[functionsAnswer](t, site, "functions", "order=total").Rows {
		if row.Name == name {
			return row.ID
		}
	}
	t.Fatalf("no function is named %s", name)
	return ""
}
