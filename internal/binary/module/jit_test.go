package module_test

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/hotlens/hotlens/internal/base/addr"
	"github.com/hotlens/hotlens/internal/binary/module"
	"github.com/hotlens/hotlens/internal/format/object"
	"github.com/hotlens/hotlens/internal/format/object/jittest"
	"github.com/hotlens/hotlens/internal/format/perfdata"
	"github.com/hotlens/hotlens/internal/format/perfdata/perftest"
	"github.com/hotlens/hotlens/internal/testenv"
)

const jitBase = 0x7f0000010000

var (
	perfMapName = fmt.Sprintf("perf-%d.map", absentPID)
	jitDumpName = fmt.Sprintf("jit-%d.dump", absentPID)
)

func (s *scene) sampleJIT(time uint64, offsets ...uint64) {
	s.Now = time
	for _, offset := range offsets {
		s.Sample(perftest.Sample{PID: absentPID, IP: jitBase + offset})
	}
}

func TestPerfMapBesideTheRecording(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	s.Map(absentPID, jitBase, 1<<16, 0, "//anon")
	s.sampleJIT(5000, 0x10, 0x110, 0x130, 0x900)
	s.wantProblem(s.open().spots[0].Problem, module.Missing, perfMapName)
	s.write("out/"+perfMapName, nil)
	s.wantProblem(s.open().spots[0].Problem, module.Unreadable, "is empty")

	for _, text := range []string{
		"7f0000010000 40 café one\n7f0000010100 40 old\n7f0000010100 20 new\n",
		"\ufeff0x7f0000010000 0x40 café one\r\n\r\n7f0000010100 40 old\r\nnoise\r\n7F0000010100 20 new",
		"\n7f0000010000 40 caf\xe9 one\n7f0000010100 40 old\n7f0000010100 20 new\n\n",
	} {
		s.write("out/"+perfMapName, []byte(text))
		o := s.open()
		s.wantEqual("symbols", o.symbols(), []string{"café one", "new", "old", ""})
		s.wantEqual("doubt where there is one name", o.spots[0].Doubt, (*module.Problem)(nil))
		s.wantProblem(o.spots[1].Doubt, module.Reused, "several names")
	}
}

func TestJITDumpGivesTheNameThatHeldAtTheTime(t *testing.T) {
	const monotonic, boottime = 1, 7
	for name, clock := range map[string]int32{"one clock": monotonic, "perf's own clock": 0, "a clock that counts sleep": boottime} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s, dump := newScene(t), jittest.New(binary.LittleEndian)
			if clock != 0 {
				s.Events[0].Flags |= perfdata.FlagUseClock
				s.Events[0].Clock = clock
			}
			var skew uint64
			if clock != monotonic {
				skew = 1 << 40
			}
			dump.Lines(jitBase, "/nowhere/first.lua", [2]uint64{0, 7}, [2]uint64{8, 9})
			dump.Load(skew+1000, jitBase, "first", bytes.Repeat([]byte{0x90}, 32))
			mover := dump.Load(skew+1500, jitBase+0x100, "mover", []byte{0xc3})
			dump.Load(skew+100_000, jitBase, "second", bytes.Repeat([]byte{0xcc}, 16))
			dump.Move(skew+100_000, mover, jitBase+0x100, jitBase+0x200, 1)
			s.Map(absentPID, 0x7e0000000000, 4096, 0, "/nowhere/"+jitDumpName)
			s.Map(absentPID, jitBase, 1<<16, 0, "//anon")
			s.sampleJIT(10_000, 0, 8, 0x100, 0x900)
			s.Now = 150_000
			s.Map(absentPID, jitBase, 1<<16, 0, "//anon") // its rights changed
			s.sampleJIT(200_000, 0, 0x200)
			s.wantProblem(s.open().spots[0].Problem, module.Missing, jitDumpName)

			s.write("out/"+jitDumpName, append(dump.Data, dump.Data[40:60]...)) // it ends within a record
			o := s.open()
			s.wantEqual("symbols", o.symbols(), []string{"first", "first", "mover", "", "second", "mover"})
			s.wantEqual("code", slices.Concat(o.spots[0].Code, o.spots[4].Code, o.spots[5].Code), []byte{0x90, 0xcc, 0xc3})
			s.wantEqual("lines", []string{o.spots[0].Frames, o.spots[1].Frames, o.spots[4].Frames}, []string{"first.lua:7", "first.lua:9", ""})
			s.wantEqual("module of other generated code", o.spots[3].Module, o.spots[0].Module)
			s.wantEqual("in doubt", []bool{o.spots[0].Doubt != nil, o.spots[2].Doubt != nil}, []bool{skew > 0, false})
		})
	}
}

func TestNodeDirectlyAndThroughPerfInject(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	testenv.Tool(t, "node")
	testenv.Tool(t, "perf")
	s.write("out/spin.js", []byte("function spin(n) {\n  let x = 1;\n  for (let i = 0; i < n; i++) x = (x * 33 + i) | 0;\n  return x;\n}\n"+
		"for (let i = 0; i < 40; i++) spin(1e6);\n"))
	s.only = func(m *module.Module) bool { return m.Kind == module.JITDump || m.IsInjected() }
	inSpin := func() (spots []string) {
		for _, found := range s.openWith(s.options).spots {
			if strings.Contains(found.Symbol, "*spin") {
				spots = append(spots, fmt.Sprintf("%s %x", found.Frames, found.Code))
			}
		}
		slices.Sort(spots)
		return spots
	}
	// In some runs, Node 20 writes freed memory for the file's name, and so no usable lines.
	// What becomes of freed memory depends on its size, so each attempt has a longer path.
	var direct []string
	for attempt := 0; attempt < 20 && (len(direct) == 0 || !strings.HasPrefix(direct[0], "spin.js:")); attempt++ {
		folder := "at" + strings.Repeat("_", 11*attempt)
		s.sh("cd out; mkdir %s; cp spin.js %[1]s", folder)
		if s.sh("cd out; perf record -q -N -k 1 -F 500 -e cpu-clock:u -o perf.data node --perf-prof %s/spin.js >/dev/null 2>&1 || echo refused", folder) != "" {
			testenv.Unavailable(t, "perf may not record here")
		}
		direct = inSpin()
	}
	if len(direct) < 5 || !strings.HasPrefix(direct[len(direct)/2], "spin.js:3 ") {
		t.Fatalf("the samples in spin are %q", direct)
	}
	s.sh("cd out; perf --buildid-dir ../cache inject --jit -i perf.data -o injected; mv injected perf.data")
	s.wantEqual("after perf inject", inSpin(), direct)
}

func TestLLVMsJITHasLines(t *testing.T) {
	t.Parallel()
	s := compiledScene(t, "clang-19", "lli-19")
	s.sh("clang-19 -g -O2 -DBUILD=0 -S -emit-llvm src/shop.c; JITDUMPDIR=$PWD lli-19 --jit-kind=mcjit shop.ll; mv .debug/jit/*/jit-*.dump dump")
	data, err := os.ReadFile(s.path("dump"))
	if err != nil {
		t.Fatal(err)
	}
	dump, err := object.ParseJITDump(data)
	if err != nil {
		t.Fatal(err)
	}
	total := dump.Functions[slices.IndexFunc(dump.Functions, func(f *object.JITFunction) bool { return f.Name == "total" })]
	var lines []int
	for offset := range addr.ELF(len(total.Code)) {
		for _, position := range total.Positions(nil, total.Address+offset) {
			lines = append(lines, position.Line)
		}
	}
	// In shop.c, total multiplies in line 12 and returns in line 20.
	if len(lines) != len(total.Code) || !slices.Contains(lines, 12) || lines[len(lines)-1] != 20 {
		t.Errorf("the %d bytes of total have the lines %v", len(total.Code), lines)
	}
}
