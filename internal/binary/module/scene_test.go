package module_test

import (
	"debug/elf"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/hotlens/hotlens/internal/base/addr"
	"github.com/hotlens/hotlens/internal/binary/module"
	"github.com/hotlens/hotlens/internal/format/object"
	"github.com/hotlens/hotlens/internal/format/perfdata"
	"github.com/hotlens/hotlens/internal/format/perfdata/perftest"
	"github.com/hotlens/hotlens/internal/profile"
	"github.com/hotlens/hotlens/internal/query"
	"github.com/hotlens/hotlens/internal/source"
	"github.com/hotlens/hotlens/internal/source/perf"
	"github.com/hotlens/hotlens/internal/testenv"
)

// TestMain keeps the tests from any debuginfod server that the user has set.
func TestMain(m *testing.M) {
	os.Unsetenv("DEBUGINFOD_URLS")
	os.Exit(m.Run())
}

// scene is a folder in which a test builds and moves files, and a recording of them.
type scene struct {
	*testing.T
	*perftest.Recording
	dir     string
	options module.Options
	release string
	only    func(*module.Module) bool // the modules whose samples count; nil for all
}

// absentPID is above the kernel's limit, so no process has it.
const absentPID = 5_000_000

func newScene(t *testing.T) *scene {
	t.Helper()
	s := &scene{T: t, Recording: perftest.New(perftest.Cycles(0)), dir: t.TempDir()}
	s.options.BuildIDDir = s.path("cache")
	if err := os.CopyFS(s.path("src"), os.DirFS("testdata")); err != nil {
		t.Fatal(err)
	}
	return s
}

// compiledScene is for tests that build x86-64 Linux programs.
func compiledScene(t *testing.T, tools ...string) *scene {
	t.Helper()
	if runtime.GOOS != "linux" || runtime.GOARCH != "amd64" {
		t.Skip("the programs are built for x86-64 Linux")
	}
	for _, tool := range append(tools, "gcc", "objcopy") {
		testenv.Tool(t, tool)
	}
	return newScene(t)
}

func (s *scene) path(name string) string { return filepath.Join(s.dir, name) }

// sh runs a script in the scene's folder. `put FILE PATH` copies a file and makes the folders.
func (s *scene) sh(format string, args ...any) string {
	s.Helper()
	const prelude = `put() { mkdir -p "$(dirname "$2")"; cp -p "$1" "$2"; }; shop() { gcc -O2 -DBUILD=1 "$PWD/src/shop.c" "$@"; }; `
	return testenv.Run(s, s.dir, "sh", "-ec", prelude+fmt.Sprintf(format, args...))
}

func (s *scene) write(name string, data []byte) {
	s.Helper()
	if err := os.MkdirAll(filepath.Dir(s.path(name)), 0o700); err != nil {
		s.Fatal(err)
	}
	if err := os.WriteFile(s.path(name), data, 0o600); err != nil {
		s.Fatal(err)
	}
}

func (s *scene) age(name string, by time.Duration) {
	s.Helper()
	if err := os.Chtimes(s.path(name), time.Time{}, time.Now().Add(-by)); err != nil {
		s.Fatal(err)
	}
}

func (s *scene) symbol(file, name string) elf.Symbol {
	s.Helper()
	f, err := elf.Open(s.path(file))
	if err != nil {
		s.Fatal(err)
	}
	defer f.Close()
	symbols, _ := f.Symbols()
	i := slices.IndexFunc(symbols, func(symbol elf.Symbol) bool { return symbol.Name == name })
	if i < 0 {
		s.Fatalf("%s has no %s", file, name)
	}
	return symbols[i]
}

func (s *scene) buildID(file string) string {
	s.Helper()
	f, err := elf.Open(s.path(file))
	if err != nil {
		s.Fatal(err)
	}
	defer f.Close()
	note, _ := f.Section(".note.gnu.build-id").Data()
	return string(note[16:])
}

// idPath returns ab/cdef… for a file's build id.
func (s *scene) idPath(file string) string {
	id := s.buildID(file)
	return fmt.Sprintf("%x/%x", id[:1], id[1:])
}

const loadBase = 0x555555400000

// sampleAll maps a program, and takes a sample at every byte of one function.
func (s *scene) sampleAll(file, function string, withBuildID bool) {
	s.Helper()
	bias, symbol := s.MapBinary(s, absentPID, s.path(file), loadBase), s.symbol(file, function)
	if withBuildID {
		s.BuildIDs[s.path(file)] = s.buildID(file)
	}
	for i := range symbol.Size {
		s.Sample(perftest.Sample{PID: absentPID, IP: bias + symbol.Value + i})
	}
}

// spot is all that is known of where a sample landed.
type spot struct {
	Module, FoundAt, Symbol string
	Frames                  string // "worth shop.c:12 < total shop.c:19"
	Callers                 []string
	Field                   string
	Code                    []byte
	Source                  *module.Source
	Problem, Doubt          *module.Problem
}

type opened struct {
	set     *module.Set
	spots   []spot
	modules []*module.Module // of each sample
	needs   []module.Need
}

func (s *scene) openWith(options module.Options) *opened {
	s.Helper()
	path := s.path("out/perf.data")
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		s.write("out/perf.data/data", s.File())
	} else if err != nil {
		s.write("out/perf.data", s.File())
	}
	file, err := perfdata.Open(s.Context(), path, nil)
	if err != nil {
		s.Fatal(err)
	}
	o := &opened{set: module.NewSet(options, module.Origin{Folder: filepath.Dir(path), KernelRelease: s.release, Machine: file.Header.Machine()})}
	s.Cleanup(func() { file.Close(); o.set.Close() })
	recording, err := perf.Replay(s.Context(), file, o.set)
	if err != nil {
		s.Fatal(err)
	}
	loaded, err := recording.Load(s.Context(), source.LoadOptions{})
	if err != nil {
		s.Fatal(err)
	}
	for _, stack := range loaded.Samples.Stack {
		location := loaded.Locations[loaded.Stacks[stack].Location]
		if s.only != nil && !s.only(o.set.At(location.Module)) {
			continue
		}
		o.add(o.set.At(location.Module), location.Offset)
		for stack = loaded.Stacks[stack].Parent; stack != profile.NoStack; stack = loaded.Stacks[stack].Parent {
			place, found := query.PlaceOf(o.set, loaded.Locations[loaded.Stacks[stack].Location]), &o.spots[len(o.spots)-1]
			if place.Symbol != object.NoSymbol {
				found.Callers = append(found.Callers, place.Module.Symbols().Symbols[place.Symbol].Name)
			}
		}
	}
	return o
}

func (o *opened) add(m *module.Module, offset addr.Offset) {
	if !slices.Contains(o.modules, m) {
		o.needs = append(o.needs, module.Need{Module: m, Sources: map[string]addr.ELF{}})
	}
	need := &o.needs[slices.IndexFunc(o.needs, func(need module.Need) bool { return need.Module == m })]
	found := spot{Module: m.Name, FoundAt: m.FoundAt(), Problem: m.Problem(), Doubt: m.Doubt(offset)}
	if a, ok := m.Address(offset); ok {
		if id := m.Symbols().Lookup(a); id != object.NoSymbol {
			found.Symbol = m.Symbols().Symbols[id].Name
		}
		var frames []string
		for _, frame := range m.Frames(nil, a) {
			frames = append(frames, strings.TrimSpace(fmt.Sprintf("%s %s:%d", frame.Name, filepath.Base(frame.File), frame.Line)))
			found.Source, need.Sources[frame.File] = m.Source(frame.File, a), a
		}
		found.Frames, found.Code, found.Field, need.Addresses = strings.Join(frames, " < "), m.Code(a, 1), fieldAt(m, a), append(need.Addresses, a)
	}
	o.spots, o.modules = append(o.spots, found), append(o.modules, m)
}

func fieldAt(m *module.Module, a addr.ELF) string {
	if m.Name == "sums" {
		return "" // Go's runtime has many types, and each analyzer would read them again
	}
	if analyzer := m.NewAnalyzer(); analyzer != nil {
		if function := analyzer.Function(a); function != nil {
			if access := function.AccessAt(a); access != nil && access.Type != nil {
				return access.Type.Name + "." + access.Field
			}
		}
	}
	return ""
}

// open reads the recording, and checks that a sealed set gives the same answers with the files gone.
func (s *scene) open() *opened {
	s.Helper()
	o, sealed := s.openWith(s.options), fstest.MapFS{}
	for name, data := range o.set.Seal(o.needs) {
		sealed[name] = &fstest.MapFile{Data: slices.Clone(data)}
	}
	away := s.dir + ".away"
	if err := os.Rename(s.dir, away); err != nil {
		s.Fatal(err)
	}
	again := s.openWith(module.Options{Sealed: sealed})
	if err := os.RemoveAll(s.dir); err != nil {
		s.Fatal(err)
	}
	if err := os.Rename(away, s.dir); err != nil {
		s.Fatal(err)
	}
	if !reflect.DeepEqual(o.spots, again.spots) {
		s.Errorf("sealing changed the answers:\n%s", cmp.Diff(o.spots, again.spots))
	}
	return o
}

// distinct returns the sorted values that one property takes, without the empty one.
func (o *opened) distinct(property func(spot) string) []string {
	var values []string
	for _, found := range o.spots {
		if value := property(found); value != "" {
			values = append(values, value)
		}
	}
	slices.Sort(values)
	return slices.Compact(values)
}

func (o *opened) symbols() []string {
	names := make([]string, len(o.spots))
	for i := range names {
		names[i] = o.spots[i].Symbol
	}
	return names
}

func (s *scene) wantEqual(what string, got, want any) {
	s.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		s.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

// wantShop checks the names, inlined frames and types of total in shop.c.
func (s *scene) wantShop(o *opened, withCode bool) {
	s.Helper()
	s.wantEqual("symbols", slices.Compact(o.symbols()), []string{"total"})
	if frames := o.distinct(func(p spot) string { return p.Frames }); !slices.Contains(frames, "worth shop.c:12 < total shop.c:19") {
		s.Errorf("frames are %q; problem %+v", frames, o.spots[0].Problem)
	}
	if withCode {
		s.wantEqual("fields", o.distinct(func(p spot) string { return p.Field }), []string{"struct item.count", "struct item.next", "struct item.price"})
	}
}

func (s *scene) wantProblem(problem *module.Problem, kind module.ProblemKind, words string) {
	s.Helper()
	if problem == nil || problem.Kind != kind || !strings.Contains(problem.Cause, words) || problem.Remedy == "" {
		s.Errorf("the problem is %+v, want kind %d with %q and a remedy", problem, kind, words)
	}
}
