package module_test

import (
	"bufio"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/fstest"
	"time"

	"github.com/hotlens/hotlens/internal/binary/module"
	"github.com/hotlens/hotlens/internal/format/perfdata/perftest"
)

const rebuild = "rm app/shop; shop -g -O0 -o app/shop"

func TestRecordedBuildIsFoundWhereverItIsKept(t *testing.T) {
	t.Parallel()
	s := compiledScene(t)
	s.sh("mkdir app; shop -g -o app/shop; cp app/shop kept")
	s.sampleAll("app/shop", "total", true)
	s.sh(rebuild)
	o := s.open()
	s.wantProblem(o.spots[0].Problem, module.WrongBuild, "app/shop is another build")
	s.wantEqual("symbols of another build", slices.Compact(o.symbols()), []string{""})

	s.options.SymFS, s.options.SearchPaths = s.path("root"), []string{s.path("far")}
	for _, place := range []string{
		"cache/.build-id/" + s.idPath("kept") + "/elf", "root" + s.path("app/shop"), "far/shop", "far/deep/down/shop", "far/x/renamed",
		"far/.build-id/" + s.idPath("kept"), "out/shop", "out/.build-id/" + s.idPath("kept") + "/elf",
	} {
		s.sh("put app/shop far/a/shop; put kept %s", place) // another build lies on the way
		o := s.open()
		s.wantShop(o, true)
		s.wantEqual("found at", o.spots[0].FoundAt, s.path(place))
		s.sh("rm %s", place)
	}
}

func TestOnlyRegularFilesAreOpened(t *testing.T) {
	t.Parallel()
	s := compiledScene(t)
	s.sh("mkdir far; shop -g -o shop")
	s.sampleAll("shop", "total", true)
	s.sh("rm shop; mkfifo shop far/shop far/other; ln -s . far/loop")
	s.options.SearchPaths = []string{s.path("far")}
	s.wantProblem(s.open().spots[0].Problem, module.Missing, "was not found")
	s.sh("rm shop; echo text > shop")
	s.wantProblem(s.open().spots[0].Problem, module.Unreadable, "not an ELF file")
}

func TestWithoutBuildIDANewerFileIsDoubted(t *testing.T) {
	t.Parallel()
	s := compiledScene(t)
	s.sh("shop -g -o shop")
	s.sampleAll("shop", "total", false)
	s.wantEqual("doubt", s.open().spots[0].Doubt, (*module.Problem)(nil))
	s.age("out/perf.data", time.Hour)
	s.wantProblem(s.open().spots[0].Doubt, module.Changed, "has changed since the recording")
}

func TestWithoutBuildIDAFileMustFitTheRecording(t *testing.T) {
	t.Parallel()
	s := compiledScene(t)
	s.sh("mkdir out; shop -g -o out/shop")
	s.Map(absentPID, loadBase, 1<<20, 1<<20, "/nowhere/shop")
	s.Sample(perftest.Sample{PID: absentPID, IP: loadBase})
	s.wantProblem(s.open().spots[0].Problem, module.WrongBuild, "does not match")

	s = compiledScene(t)
	s.sh("mkdir -p usr/bin; shop -g -o usr/bin/shop")
	s.Map(absentPID, loadBase, 4096, 4096, "/usr/bin/shop")
	s.Sample(perftest.Sample{PID: absentPID, IP: loadBase})
	s.Arch, s.options.SymFS = "aarch64", s.dir
	s.wantProblem(s.open().spots[0].Problem, module.WrongBuild, "does not match")
}

func TestDeletedFileIsNotItsSuccessor(t *testing.T) {
	t.Parallel()
	for _, withBuildID := range []bool{false, true} {
		s := compiledScene(t)
		s.sh("mkdir out; shop -g -o out/shop")
		recorded := s.path("out/shop") + " (deleted)"
		if withBuildID {
			s.BuildIDs[recorded] = s.buildID("out/shop")
		}
		s.Map(absentPID, loadBase, 1<<16, 0, recorded)
		s.Sample(perftest.Sample{PID: absentPID, IP: loadBase + s.symbol("out/shop", "total").Value})
		if found := s.open().spots[0]; withBuildID {
			s.wantEqual("symbol", found.Module+" "+found.Symbol, "shop (deleted) total")
		} else {
			s.wantProblem(found.Problem, module.Missing, "was deleted")
		}
	}
}

// start runs a shell line that ends in `shop x`, and records the process as `perf record -p` would.
func (s *scene) start(line string, total uint64, afterwards string) {
	s.Helper()
	process := exec.CommandContext(s.Context(), "sh", "-ec", line)
	process.Dir = s.dir
	input, _ := process.StdinPipe()
	output, _ := process.StdoutPipe()
	if err := process.Start(); err != nil {
		s.Fatal(err)
	}
	s.Cleanup(func() { input.Close(); _ = process.Wait() })
	if _, err := bufio.NewReader(output).ReadByte(); err != nil {
		s.Skipf("%s does not run here: %v", line, err)
	}
	s.sh("%s", afterwards)
	pid := int32(process.Process.Pid)
	for line := range strings.Lines(s.sh("cat /proc/%d/maps", pid)) {
		var start, end, offset uint64
		if _, err := fmt.Sscanf(line, "%x-%x r-xp %x", &start, &end, &offset); err == nil && strings.Contains(line, "shop") {
			s.Map(pid, start, end-start, offset, strings.TrimSpace(strings.SplitN(line, " ", 6)[5]))
			s.Sample(perftest.Sample{PID: pid, IP: start - offset + total})
		}
	}
}

func TestRunningProcessGivesItsOwnFiles(t *testing.T) {
	for name, c := range map[string]struct{ line, afterwards string }{
		"replaced since it started": {"exec app/shop x", rebuild},
		"in a container": {
			`mv app/shop kept; cp /bin/true app/shop; exec unshare -rm sh -ec "mount -t tmpfs none app; cp kept app/shop; exec app/shop x"`, "",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := compiledScene(t)
			s.sh("mkdir app; shop -g -o app/shop")
			s.start(c.line, s.symbol("app/shop", "total").Value, c.afterwards)
			if found := s.openWith(s.options).spots[0]; found.Symbol != "total" || !strings.HasPrefix(found.FoundAt, "/proc/") {
				t.Errorf("the sample is at %+v", found)
			}
		})
	}
}

func TestDebugFileAloneGivesNamesAndLines(t *testing.T) {
	const objcopy = "objcopy --only-keep-debug shop far/shop.debug"
	for _, c := range []struct{ tool, flags, separate string }{
		{"ld", "", objcopy}, {"ld", "-no-pie", objcopy}, {"ld", "-Wl,-z,noseparate-code", objcopy}, {"mold", "-fuse-ld=mold", objcopy},
		{"eu-strip", "", "eu-strip -f far/shop.debug shop"},
	} {
		t.Run(c.tool+c.flags, func(t *testing.T) {
			t.Parallel()
			s := compiledScene(t, c.tool)
			s.sh("mkdir far; shop -g -Wl,--build-id %s -o shop", c.flags)
			s.sampleAll("shop", "total", true)
			s.sh("%s; rm shop", c.separate)
			s.options.SearchPaths = []string{s.path("far")}
			o := s.open()
			s.wantShop(o, false)
			s.wantEqual("code", o.spots[0].Code, []byte(nil))
		})
	}
}

func TestTextInHugePagesKeepsItsNames(t *testing.T) {
	t.Parallel()
	const huge = 2 << 20
	s := compiledScene(t)
	s.sh("shop -g -o shop")
	shop, total := s.path("shop"), s.symbol("shop", "total").Value
	type region struct {
		start, size uint64
		name        string
	}
	for i, regions := range [][]region{
		{{0, 0x1000, shop}, {0x1000, 0x1000, "//anon"}, {0x2000, 0x1000, shop}},           // the file on both sides
		{{0, 0x3000, shop}, {0, huge, "/anon_hugepage (deleted)"}},                        // replaced while recording
		{{16 * huge, 0x1000, "/bin/host"}, {0, 0x3000, shop}, {0, huge, "//anon"}},        // the same, in a library
		{{0, huge, "//anon"}, {huge, 0x1000, shop}},                                       // the file after it
		{{16 * huge, 0x1000, "/bin/host"}, {0, 0x3000, shop}, {0x1000, 0x1000, "//anon"}}, // a JIT where a library was
	} {
		pid := absentPID + int32(i)
		for _, r := range regions {
			s.Map(pid, loadBase+r.start, r.size, r.start, r.name)
		}
		s.Sample(perftest.Sample{PID: pid, IP: loadBase + total})
	}
	s.wantEqual("symbols", s.open().symbols(), []string{"total", "total", "total", "total", ""})
}

func TestDebuginfodGivesWhatIsMissing(t *testing.T) {
	s := compiledScene(t, "dwz")
	s.sh("shop -g -o shop; cp shop twin; dwz -m common -M /nowhere/common shop twin")
	s.sampleAll("shop", "total", true)
	build := fmt.Sprintf("served/buildid/%x", s.buildID("shop"))
	s.sh(`put common served/buildid/%[2]x/debuginfo; put src/shop.c %[1]s/source$PWD/src/shop.c
		objcopy --only-keep-debug shop %[1]s/debuginfo; strip -o %[1]s/executable shop; rm shop common src/shop.c`, build, s.buildID("common"))
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		http.ServeFile(w, r, s.path("served"+r.URL.Path))
	}))
	defer server.Close()
	t.Setenv("DEBUGINFOD_CACHE_PATH", s.path("fetched"))
	s.wantProblem(s.open().spots[0].Problem, module.Missing, "was not found")

	t.Setenv("DEBUGINFOD_URLS", server.URL)
	s.openWith(module.Options{Sealed: fstest.MapFS{}})
	s.wantEqual("requests of a sealed set", requests.Load(), int32(0))
	o := s.open()
	s.wantShop(o, true)
	s.wantEqual("source", o.spots[0].Source.Lines[3], "struct item {")
	s.wantEqual("requests", requests.Load(), int32(4))

	server.Close()
	if err := os.RemoveAll(s.path("fetched")); err != nil {
		t.Fatal(err)
	}
	s.wantProblem(s.open().spots[0].Problem, module.Missing, "cannot be reached")
}

func TestSealedSetNeverLooksOutside(t *testing.T) {
	t.Parallel()
	s := compiledScene(t)
	s.sh("shop -g -o shop")
	s.sampleAll("shop", "total", true)
	for _, index := range []string{"", "{}", "null", "damaged"} {
		files := fstest.MapFS{"index.json": {Data: []byte(index)}}
		if index == "" {
			clear(files)
		}
		o := s.openWith(module.Options{Sealed: files, SymFS: "/", SearchPaths: []string{s.dir}})
		s.wantProblem(o.spots[0].Problem, module.Missing, "shop")
	}
}

// Reading a string that points into an unmapped file would end the test with a fault.
func TestPathsProblemsAndSourceOutliveClose(t *testing.T) {
	t.Parallel()
	s := compiledScene(t)
	s.sh("seq 3000 | sed s,^,//, >> src/shop.c; shop -g -gsplit-dwarf -o shop; rm *.dwo")
	s.sampleAll("shop", "total", true)
	o := s.openWith(s.options)
	m, source := o.modules[0], o.spots[0].Source
	kept := []any{m.FoundAt(), m.DebugInfoAt(), source.Path, source.Lines, m.DWARF().Problems()}
	before := fmt.Sprint(kept...)
	o.set.Close()
	s.wantEqual("after Close", fmt.Sprint(kept...), before)
	s.wantEqual("the split file is reported", strings.Contains(before, ".dwo"), true)
}
