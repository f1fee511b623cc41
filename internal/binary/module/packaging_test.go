package module_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/hotlens/hotlens/internal/base/addr"
	"github.com/hotlens/hotlens/internal/format/dwarf"
	"github.com/hotlens/hotlens/internal/format/perfdata"
	"github.com/hotlens/hotlens/internal/format/perfdata/perftest"
	"github.com/hotlens/hotlens/internal/testenv"
)

func TestEveryPackagingGivesNamesFramesAndTypes(t *testing.T) {
	const split = "objcopy --only-keep-debug shop shop.dbg; strip shop; "
	const twins = "cp shop twin; "
	for _, c := range []struct{ name, tool, flags, repackage string }{
		{"zdebug", "", "", "objcopy --compress-debug-sections=zlib-gnu shop"},
		{"zstd", "", "", "objcopy --compress-debug-sections=zstd shop"},
		{"debuglink with the binary's name", "", "", split + "put shop.dbg .debug/shop; objcopy --add-gnu-debuglink=.debug/shop shop"},
		{"debuglink by checksum", "", "-Wl,--build-id=none", split + "objcopy --add-gnu-debuglink=shop.dbg shop; put shop.dbg .debug/shop.dbg; shop -g -O0 -Wl,--build-id=none -o shop.dbg"},
		{"debug file under another name", "", "", split + "put shop.dbg far/a/b/whatever"},
		{"dwz, relative", "dwz", "-gdwarf-4", twins + "mkdir shared; dwz -m shared/common -r shop twin"},
		{"dwz 5, moved", "dwz", "", twins + "dwz -5 -m common -M /nowhere/common shop twin; put common far/x/renamed; rm common"},
		{"dwz behind a debuglink", "dwz", "", twins + "dwz -m $PWD/common shop twin; " + split + "objcopy --add-gnu-debuglink=shop.dbg shop"},
		{"dwo with type units", "", "-gsplit-dwarf -fdebug-types-section", ""},
		{"dwo 4 with type units", "", "-gsplit-dwarf -gdwarf-4 -fdebug-types-section", ""},
		{"dwo moved, a stale one in its place", "", "-gsplit-dwarf", "put shop.dwo far/obj/shop.dwo; mv shop kept; shop -g -O0 -gsplit-dwarf -o shop; mv kept shop"},
		{"dwp 4", "dwp", "-gsplit-dwarf -gdwarf-4", "dwp -e shop; rm *.dwo"},
		{"dwp 5, moved", "llvm-dwp-19", "-gsplit-dwarf", "mkdir far/p; llvm-dwp-19 shop.dwo -o far/p/shop.dwp; rm *.dwo"},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			s := compiledScene(t, strings.Fields(c.tool)...)
			s.sh("mkdir far; shop -g %s -o shop", c.flags)
			s.sampleAll("shop", "total", !strings.Contains(c.flags, "none"))
			s.sh("%s", c.repackage)
			s.options.SearchPaths = []string{s.path("far")}
			o := s.open()
			s.wantShop(o, true)
			s.wantEqual("problems", fmt.Sprint(o.modules[0].DWARF().Problems()), "[]")
		})
	}
}

func TestMissingSplitFileIsReported(t *testing.T) {
	t.Parallel()
	s := compiledScene(t)
	s.sh("shop -g -gsplit-dwarf -o shop; rm *.dwo")
	s.sampleAll("shop", "total", true)
	if problems := s.open().modules[0].DWARF().Problems(); len(problems) != 1 || !errors.As(problems[0], new(*dwarf.MissingSplitError)) {
		t.Errorf("the problems are %v", problems)
	}
}

func TestStrippedCodeKeepsItsBounds(t *testing.T) {
	t.Parallel()
	s := compiledScene(t, "xz")
	s.sh("shop -o shop; objcopy --only-keep-debug shop mini; xz mini")
	s.sampleAll("shop", "total", true)
	start := s.symbol("shop", "total").Value
	s.sh("strip shop")
	o := s.open()
	s.wantEqual("from .eh_frame", slices.Compact(o.symbols()), []string{fmt.Sprintf("sub_%x", start)})
	s.wantEqual("stripped", o.modules[0].IsStripped(), true)

	s.sh("cp shop bare; objcopy --add-section .gnu_debugdata=mini.xz bare new; mv new shop")
	o = s.open()
	s.wantEqual("from MiniDebugInfo", slices.Compact(o.symbols()), []string{"total"})
	s.wantEqual("stripped", o.modules[0].IsStripped(), false)
}

// The DWARF of the same build, before stripping, is the oracle.
func TestStrippedGoHasNamesLinesAndInlinedCalls(t *testing.T) {
	for _, mode := range []string{"exe", "pie"} {
		t.Run(mode, func(t *testing.T) {
			t.Parallel()
			s := compiledScene(t)
			testenv.Tool(t, "go")
			s.sh("CGO_ENABLED=0 go build -buildmode=%s -o sums src/sums.go", mode)
			s.sampleAll("sums", "main.sum", false)
			s.sampleAll("sums", "runtime.gcDrain", false)
			whole := s.openWith(s.options)
			s.sh("objcopy --strip-all sums bare; mv bare sums")
			bare := s.open()
			s.wantEqual("debug information", bare.modules[0].DebugInfoAt(), "")
			s.wantEqual("symbols", bare.symbols(), whole.symbols())
			frames := func(p spot) string { return p.Frames }
			if !slices.Contains(bare.distinct(frames), "main.square sums.go:4 < main.norm sums.go:6 < main.sum sums.go:11") {
				t.Errorf("no nested inlined call among %q", bare.distinct(frames))
			}
			for i := range whole.spots {
				if got, want := bare.spots[i].Frames, whole.spots[i].Frames; got != want {
					t.Fatalf("sample %d is in %s, want %s", i, got, want)
				}
			}
		})
	}
}

// Go has only .debug_frame, and so has C without unwind tables, where it goes to the debug file.
func TestDebugFrameAloneGivesWholeStacks(t *testing.T) {
	t.Parallel()
	s := compiledScene(t)
	s.sh("shop -g -fno-asynchronous-unwind-tables -fomit-frame-pointer -o shop")
	bias, total, main := s.MapBinary(t, absentPID, s.path("shop"), loadBase), s.symbol("shop", "total"), s.symbol("shop", "main")
	code := s.sh("objdump -d --no-show-raw-insn shop | grep -A1 'call.*<total>' | tail -1")
	var afterCall uint64
	if _, err := fmt.Sscanf(strings.TrimSpace(code), "%x:", &afterCall); err != nil || afterCall-main.Value >= main.Size {
		t.Fatalf("objdump gives %q: %v", code, err)
	}
	s.sh("objcopy --only-keep-debug shop shop.dbg; strip shop; objcopy --add-gnu-debuglink=shop.dbg shop")
	const sp, ip = 7, 8
	event := &s.Events[0]
	event.SampleType |= perfdata.SampleRegsUser | perfdata.SampleStackUser
	event.UserRegisters, event.UserStackSize = 1<<sp|1<<ip, 256
	// Nothing calls main here: a return address of zero ends a stack.
	stack := append(s.Encode(nil, bias+afterCall), make([]byte, 248)...)
	s.Sample(perftest.Sample{PID: absentPID, IP: bias + total.Value, ABI: 2, Registers: []uint64{0x7ffc0000, bias + total.Value}, Stack: stack})
	s.wantEqual("callers", s.open().spots[0].Callers, []string{"main"})
}

// An address must cost only its own unit, or a large program takes minutes for a few samples.
func TestOnlySampledUnitsAreOpened(t *testing.T) {
	t.Parallel()
	s := compiledScene(t)
	s.sh("echo 'int idle(void) { return 1; }' > idle.c; gcc -g -gsplit-dwarf -c idle.c; shop -g -gsplit-dwarf idle.o -o shop; rm idle.dwo")
	bias := s.MapBinary(t, absentPID, s.path("shop"), loadBase)
	s.Sample(perftest.Sample{PID: absentPID, IP: bias + s.symbol("shop", "_start").Value})
	m := s.openWith(s.options).modules[0]
	if frames := m.Frames(nil, addr.ELF(s.symbol("shop", "total").Value)); len(frames) == 0 || len(m.DWARF().Problems()) > 0 {
		t.Errorf("frames %v; problems %v", frames, m.DWARF().Problems())
	}
}

func TestThousandRunsOfOneBuildShareAModule(t *testing.T) {
	t.Parallel()
	s := compiledScene(t)
	s.sh("shop -g -o shop")
	total, id := s.symbol("shop", "total").Value, s.buildID("shop")
	for run := range int32(1000) {
		// Only the first copy still exists, as after a build that ran its tools in scratch folders.
		path, base := s.path("shop"), loadBase+uint64(run)<<20
		if run > 0 {
			path = s.path(fmt.Sprintf("run%d/shop", run))
		}
		s.BuildIDs[path] = id
		s.Exec(absentPID+run, "shop")
		s.Map(absentPID+run, base, 1<<16, 0, path)
		s.Sample(perftest.Sample{PID: absentPID + run, IP: base + total})
	}
	o := s.openWith(s.options)
	s.wantEqual("modules", len(slices.Compact(o.modules)), 1)
	s.wantEqual("symbols", slices.Compact(o.symbols()), []string{"total"})
}
