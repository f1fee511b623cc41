package endtoend

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"

	"github.com/hotlens/hotlens/internal/format/perfdata"
	"github.com/hotlens/hotlens/internal/format/perfdata/perftest"
	"github.com/hotlens/hotlens/internal/ui/structured"
)

func commAndDSO(row structured.Row) string { return *row.Comm + " " + row.DSO }

// lifeOfAProcess samples after each change, with a different count each time.
func lifeOfAProcess(event perftest.Event) (*perftest.Recording, map[string]uint64) {
	r, count := perftest.New(event), 0
	sample := func(pid, tid int32, ip uint64) {
		count++
		for range count {
			r.Sample(perftest.Sample{PID: pid, TID: tid, IP: ip})
		}
	}
	r.Exec(10, "shell")
	r.Map(10, 0x1000, 0x3000, 0, "/none/shell")
	sample(10, 10, 0x2000)
	r.Fork(11, 11, 10)
	r.Map(10, 0x2000, 0x1000, 0, "/none/plugin.so")
	sample(10, 10, 0x2000)
	sample(11, 11, 0x2000)
	r.Exec(11, "tool")
	sample(11, 11, 0x2000)
	r.Map(11, 0x2000, 0x1000, 0, "/none/tool")
	r.Fork(11, 12, 11)
	sample(11, 12, 0x2000)
	r.Comm(11, 12, "worker")
	sample(11, 12, 0x2000)
	r.Map(10, 0x8000, 0x1000, 0, "//anon")
	sample(10, 13, 0x8000)
	sample(10, 10, 0x3000)
	return r, map[string]uint64{
		"shell shell": 1 + 3 + 8, "shell plugin.so": 2, "tool [unknown]": 4, "tool tool": 5, "worker tool": 6, ":13 [JIT] tid 10": 7,
	}
}

func TestChangesApplyInTimeOrderWhateverTheFilesOrder(t *testing.T) {
	for seed := range uint64(20) {
		r, want := lifeOfAProcess(perftest.Clock(0))
		rand.New(rand.NewPCG(seed, 0)).Shuffle(len(r.Records), func(i, j int) { r.Records[i], r.Records[j] = r.Records[j], r.Records[i] })
		equal(t, fmt.Sprint("seed ", seed), selfBy(rows(t, r.Write(t), "comm,dso"), commAndDSO), want)
	}
}

func TestWithoutTimestampsTheFilesOrderHolds(t *testing.T) {
	event := perftest.Clock(0)
	event.SampleType &^= perfdata.SampleTime
	r, want := lifeOfAProcess(event)
	equal(t, "rows", selfBy(rows(t, r.Write(t), "comm,dso"), commAndDSO), want)
}

func TestMappingsAreNamedAsPerfNamesThem(t *testing.T) {
	r := perftest.New(perftest.Clock(0))
	for i, name := range []string{"/none/app (deleted)", "//anon", "[heap]", "[anon:dalvik-jit-code-cache]", "/memfd:jit-cache (deleted)", "[vsyscall]"} {
		r.Map(perftest.PID, uint64(i+1)<<16, 0x1000, 0, name)
		r.Stack(i+1, uint64(i+1)<<16)
	}
	data, dso := r.Write(t), func(row structured.Row) string { return row.DSO }
	want := map[string]uint64{"app (deleted)": 1, "[JIT] tid 4242": 2 + 3, "[anon:dalvik-jit-code-cache]": 4, "memfd:jit-cache (deleted)": 5, "[vsyscall]": 6}
	equal(t, "rows", selfBy(rows(t, data, "dso"), dso), want)
	bundle := filepath.Join(t.TempDir(), "bundle")
	hotlens(t, "export", "-i", data, "--format", "bundle", "-o", bundle)
	equal(t, "rows of its bundle", selfBy(rows(t, bundle, "dso"), dso), want)
	equal(t, "perf's own", perfCounts(t, data, "dso"), want)
}

func TestKernelNamesAndModes(t *testing.T) {
	const text, elsewhere = 0xffffffff81000000, 0xffffffff9a000000
	kallsyms := filepath.Join(t.TempDir(), "kallsyms")
	list := fmt.Sprintf("%x T _text\n%x t first_alias\n%x T schedule\n%x T idle\n", uint64(elsewhere), uint64(elsewhere+0x100), uint64(elsewhere+0x100), uint64(elsewhere+0x200))
	if err := os.WriteFile(kallsyms, []byte(list), 0o600); err != nil {
		t.Fatal(err)
	}
	f := load(t, "bfd")
	f.MapKernel(0xffffffffc0000000, 0x1000, 0, "/lib/modules/6/snd-pcm.ko.zst")
	f.MapKernel(text, 0x7effffff, text, "[kernel.kallsyms]_text") // over its module, as old versions of perf have it
	user := f.at("first", "^ret")
	for _, s := range []perftest.Sample{
		{IP: text + 0x110, Chain: []uint64{perfdata.ContextKernel, text + 0x110, text + 0x200, perfdata.ContextUser, user, f.after("caller", callOf("first"))}},
		{IP: 0xffffffffc0000010},
		{IP: user}, // the mode, not the address, picks the mappings
	} {
		s.Mode = perfdata.ModeKernel
		f.Sample(s)
	}
	f.Sample(perftest.Sample{IP: text + 0x110})
	data := f.write()
	equal(t, "stacks", folded(t, data, "--kallsyms", kallsyms), []string{"prog;[snd_pcm] 1", "prog;[unknown] 2", "prog;caller;first;schedule;schedule 1"})
	matches(t, hotlens(t, "report", "-i", data, "--kallsyms", kallsyms), `\[kernel.kallsyms\] +\[k\] schedule`)
}

func TestBranchRecordsAreTheUserStack(t *testing.T) {
	event := perftest.Cycles(perfdata.SampleCallchain | perfdata.SampleBranchStack)
	event.BranchSampleType = perfdata.BranchCallStack
	f := load(t, "bfd", event)
	ip := f.at("first", "^ret")
	f.Sample(perftest.Sample{IP: ip, Chain: []uint64{perfdata.ContextUser, ip, 0xbad}, Branches: [][3]uint64{
		{f.at("caller", callOf("first")), f.at("first", ".")}, {f.at("_start", callOf("caller")), f.at("caller", ".")},
	}})
	equal(t, "stacks", folded(t, f.write()), []string{"prog;_start;caller;first 1"})
}

// On arm64, a chain of frame pointers misses the caller of a function that made no frame.
func TestLinkRegisterMendsALeafsStack(t *testing.T) {
	const linkRegister = 30
	event := perftest.Cycles(perfdata.SampleRegsUser).ByFramePointers()
	event.UserRegisters = 1 << linkRegister
	f := load(t, "arm64", event)
	f.Arch = "aarch64"
	ip, returnsTo := f.at("first", "^add"), f.after("caller", callOf("first"))
	f.Sample(perftest.Sample{IP: ip, Chain: []uint64{perfdata.ContextUser, ip, f.after("_start", callOf("caller"))}, ABI: 2, Registers: []uint64{returnsTo}})
	equal(t, "stacks", folded(t, f.write()), []string{"prog;_start;caller;first 1"})
}

func TestScriptIsInTimeOrderAndInPerfsForm(t *testing.T) {
	f := load(t, "gold", perftest.Clock(0))
	f.Now = 12_000_345_678
	f.Sample(perftest.Sample{IP: f.at("second", "^add"), CPU: 3})
	f.Now = 11_500_000_000
	f.Sample(perftest.Sample{IP: 0x10, TID: 9})
	offset := f.at("second", "^add") - f.at("second", ".")
	matches(t, hotlens(t, "script", "-i", f.write()), fmt.Sprintf(
		`^ {14}:9       9 \[000\]    11.500000:       1000 cpu-clock:                10 \[unknown\] \(\[unknown\]\)\n`+
			` {12}prog    4242 \[003\]    12.000345:       1000 cpu-clock:  {11}%x second\+%#x \(/.*/gold\)\n$`, f.at("second", "^add"), offset))
	matches(t, hotlens(t, "script", "-i", f.write(), "--tid", "4242", "--ns", "-F", "pid,tid,time,ip,srcline"), `^   4242/4242       12.000345678:  +\w+\n  main.c:9\n$`)
}
