package module_test

import (
	"archive/zip"
	"bytes"
	"debug/elf"
	"fmt"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/hotlens/hotlens/internal/base/addr"
	"github.com/hotlens/hotlens/internal/binary/module"
	"github.com/hotlens/hotlens/internal/format/perfdata"
	"github.com/hotlens/hotlens/internal/format/perfdata/perftest"
)

const page = 4096

// sampleAs maps a file's code as if it lay at an offset of another path, and takes one sample in a function.
func (s *scene) sampleAs(pid int32, file, function, path string, at, inode uint64) {
	s.Helper()
	f, err := elf.Open(s.path(file))
	if err != nil {
		s.Fatal(err)
	}
	defer f.Close()
	code := f.Progs[slices.IndexFunc(f.Progs, func(p *elf.Prog) bool { return p.Type == elf.PT_LOAD && p.Flags&elf.PF_X != 0 })]
	start, end := code.Vaddr&^(page-1), (code.Vaddr+code.Memsz+page-1)&^(page-1)
	const mmap2, readExecute, private = 10, uint32(5), uint32(2)
	s.AddStamped(mmap2, uint16(perfdata.ModeUser), pid, pid, pid, pid, loadBase+start, end-start, at+code.Off&^(page-1),
		[3]uint64{0, inode, 0}, readExecute, private, path)
	s.Sample(perftest.Sample{PID: pid, IP: loadBase + s.symbol(file, function).Value})
}

func (s *scene) inode(file string) uint64 {
	s.Helper()
	info, err := os.Stat(s.path(file))
	if err != nil {
		s.Fatal(err)
	}
	return info.Sys().(*syscall.Stat_t).Ino
}

func (s *scene) read(file string) []byte {
	s.Helper()
	data, err := os.ReadFile(s.path(file))
	if err != nil {
		s.Fatal(err)
	}
	return data
}

func TestInodeTellsTheHostsFileFromAContainers(t *testing.T) {
	t.Parallel()
	for _, withBuildID := range []bool{true, false} {
		s := compiledScene(t)
		inside := "root" + s.path("shop")
		s.sh("shop -o shop; shop -O1 -Dtotal=inner -o other; put other %[1]s; put other copy/%[1]s", inside)
		if withBuildID {
			s.BuildIDs[s.path("shop")] = s.buildID("shop") // perf opens the path on the host
		}
		s.sampleAs(absentPID, "shop", "total", s.path("shop"), 0, s.inode("shop"))
		s.sampleAs(absentPID+1, inside, "inner", s.path("shop"), 0, s.inode(inside))
		o := s.open()
		s.wantEqual("doubt about the host's process", o.spots[0].Doubt, (*module.Problem)(nil))
		s.wantProblem(o.spots[1].Doubt, module.Changed, "inode")

		for _, options := range []module.Options{{SymFS: s.path("root")}, {SymFS: s.path("copy/root")}, {SearchPaths: []string{s.path("root")}}} {
			s.options = options
			found := s.open().spots[1]
			s.wantEqual("after following the remedy", []any{found.Symbol, found.Doubt}, []any{"inner", (*module.Problem)(nil)})
		}
	}
}

func TestBuildInstalledAgainIsNotDoubted(t *testing.T) {
	t.Parallel()
	s := compiledScene(t)
	s.sh("shop -o shop")
	s.BuildIDs[s.path("shop")] = s.buildID("shop")
	s.sampleAs(absentPID, "shop", "total", s.path("shop"), 0, s.inode("shop"))
	s.write("out/perf.data", s.File())
	s.age("out/perf.data", time.Minute)
	s.sh("cp -p shop new; mv new shop")
	found := s.open().spots[0]
	s.wantEqual("the sample", []any{found.Symbol, found.Doubt}, []any{"total", (*module.Problem)(nil)})
}

func TestLibrariesMappedFromAZip(t *testing.T) {
	t.Parallel()
	s := compiledScene(t)
	s.sh("shop -g -shared -fPIC -o total.so; shop -g -shared -fPIC -Dtotal=second -o second.so")
	var archive bytes.Buffer
	writer := zip.NewWriter(&archive)
	for i, function := range []string{"total", "second"} {
		// As zipalign does, pad the entry's header so that its data starts on a page.
		const headerSize = 30
		name, data := function+".so", s.read(function+".so")
		padding := make([]byte, -(archive.Len()+headerSize+len(name))&(page-1))
		size := uint64(len(data))
		entry, err := writer.CreateRaw(&zip.FileHeader{Name: name, Extra: padding, CompressedSize64: size, UncompressedSize64: size})
		if err != nil {
			t.Fatal(err)
		}
		_, _ = entry.Write(data)
		_ = writer.Flush()
		s.sampleAs(absentPID+int32(i), name, function, s.path("base.apk"), uint64(archive.Len()-len(data)), 0)
	}
	_ = writer.Close()
	s.write("base.apk", archive.Bytes())
	s.sh("rm *.so")
	o := s.open()
	s.wantEqual("symbols", o.symbols(), []string{"total", "second"})
	s.wantEqual("lines", o.spots[1].Frames != "" && o.spots[1].Doubt == nil, true)

	s.sh("mkdir far; mv base.apk far")
	s.wantProblem(s.open().spots[0].Problem, module.Missing, "base.apk was not found")
	s.options.SearchPaths = []string{s.path("far")}
	s.wantEqual("after following the remedy", s.open().symbols(), []string{"total", "second"})
}

func TestLibraryFromAMemfd(t *testing.T) {
	t.Parallel()
	s := compiledScene(t)
	s.sh("mkdir far; shop -shared -fPIC -o far/libplug.so")
	s.sampleAs(absentPID, "far/libplug.so", "total", "/memfd:module (deleted)", 0, 7)
	problem := s.open().spots[0].Problem
	s.wantProblem(problem, module.Missing, "file in memory")
	s.wantEqual("the remedy names the copy", strings.Contains(problem.Remedy, "`module`"), true)

	s.options.SearchPaths = []string{s.path("far")}
	found := s.open().spots[0]
	s.wantEqual("the only file that fits", found.Symbol, "total")
	s.wantProblem(found.Doubt, module.Changed, "only because")

	s.sh("shop -shared -fPIC -O0 -o far/another.so")
	s.wantProblem(s.open().spots[0].Problem, module.Missing, "file in memory")

	s.sh("mv far/libplug.so far/module")
	found = s.open().spots[0]
	s.wantEqual("after following the remedy", []any{found.Symbol, found.Doubt}, []any{"total", (*module.Problem)(nil)})
}

func TestPerfArchiveIsToBeUnpacked(t *testing.T) {
	t.Parallel()
	s := compiledScene(t, "tar")
	s.sh("shop -o shop")
	s.sampleAll("shop", "total", true)
	s.sh("put shop kept/.build-id/%s/elf; mkdir far; tar cf far/perf.data.tar.bz2 -C kept .build-id; rm -r shop kept", s.idPath("shop"))
	for _, place := range []string{"far", "far/perf.data.tar.bz2"} {
		s.options.SearchPaths = []string{s.path(place)}
		problem := s.open().spots[0].Problem
		s.wantEqual("the remedy", strings.HasPrefix(problem.Remedy, "unpack "+s.path("far/perf.data.tar.bz2")), true)
	}
	s.sh("tar xf far/perf.data.tar.bz2 -C far")
	s.options.SearchPaths = []string{s.path("far")}
	s.wantEqual("after following the remedy", s.open().spots[0].Symbol, "total")
}

func TestBinaryWithoutSectionHeaders(t *testing.T) {
	t.Parallel()
	for _, hashes := range []string{"gnu", "sysv"} {
		s := compiledScene(t, "llvm-objcopy-19")
		s.sh("shop -rdynamic -Wl,--hash-style=%s -o whole; llvm-objcopy-19 --strip-sections whole shop", hashes)
		for i, function := range []string{"main", "_start", "total"} {
			s.sampleAs(absentPID+int32(i), "whole", function, s.path("shop"), 0, 0)
		}
		o, total := s.open(), s.symbol("whole", "total")
		s.wantEqual("symbols", o.symbols(), []string{"main", "_start", fmt.Sprintf("sub_%x", total.Value)})
		code, _ := o.modules[0].CallFrames().Function(addr.ELF(total.Value))
		s.wantEqual("the unwind table's entry", code, addr.Range{Start: addr.ELF(total.Value), End: addr.ELF(total.Value + total.Size)})
	}
}

func TestGoWithoutSectionHeaders(t *testing.T) {
	t.Parallel()
	s := compiledScene(t, "go", "llvm-objcopy-19")
	s.sh("CGO_ENABLED=0 go build -o whole src/sums.go; llvm-objcopy-19 --strip-sections whole sums")
	set := module.NewSet(s.options, module.Origin{})
	defer set.Close()
	m, main := set.Add(module.IdentifyUser(s.path("sums"), absentPID)), addr.ELF(s.symbol("whole", "main.main").Value)
	name, _, _ := m.NameAt(main)
	_, hasRules := m.CallFrames().Row(main)
	s.wantEqual("the name, and whether there are unwind rules", []any{name, hasRules}, []any{"main.main", true})
}
