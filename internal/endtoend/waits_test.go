package endtoend

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/hotlens/hotlens/internal/analysis/explain"
	"github.com/hotlens/hotlens/internal/format/perfdata"
	"github.com/hotlens/hotlens/internal/format/perfdata/perftest"
	"github.com/hotlens/hotlens/internal/testenv"
	"github.com/hotlens/hotlens/internal/ui/structured"
)

// waiters are programs whose waits are known from how they were written.
const waiters = "../analysis/waits/testdata/waiters"

// asBundle returns a bundle of a recording.
func asBundle(t *testing.T, data string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "kept.hotlens")
	hotlens(t, "export", "-i", data, "--format", "bundle", "-o", path)
	return path
}

func TestPlantedWaitsHaveTheirKindLineLockAndWaker(t *testing.T) {
	for extension, compiler := range map[string]string{".c": "gcc -O2 -g -pthread", ".cc": "g++ -std=c++20 -O2 -g -pthread", ".rs": "rustc -O -g"} {
		t.Run(extension, func(t *testing.T) {
			binary, words := filepath.Join(t.TempDir(), "waiters"), strings.Fields(compiler)
			testenv.Run(t, "", words[0], append(words[1:], "-o", binary, waiters+extension)...)
			data := recordCommand(t, "--off-cpu", binary)
			summary := decode[structured.Waits](t, "waits", data)
			if lacks := regexp.MustCompile(`no stacks|no wakeups`); slices.ContainsFunc(summary.Warnings, lacks.MatchString) {
				t.Skip("this user may not record the scheduler: ", summary.Warnings)
			}
			checkPlantedWaits(t, waiters+extension, summary.Waits)
			equal(t, "the waits of a bundle", decode[structured.Waits](t, "waits", asBundle(t, data)).Waits, summary.Waits)
			page := strings.Join(strings.Fields(hotlens(t, "explain", "-i", data)), " ")
			matches(t, page, `^Trust: \d+ samples? of cpu-clock`, `(global|field|reader) waits .* for the lock .*, which holder holds in `)
		})
	}
}

func checkPlantedWaits(t *testing.T, sourcePath string, all []structured.WaitCause) {
	source, err := os.ReadFile(sourcePath)
	if err != nil {
		t.Fatal(err)
	}
	mark := regexp.MustCompile(`\S +// waits (\w+) (\w+) (\S+) (\S+)$`)
	for i, text := range strings.Split(string(source), "\n") {
		match := mark.FindStringSubmatch(text)
		if match == nil {
			continue
		}
		thread, kind, lock, waker := match[1], match[2], strings.Trim(match[3], "-"), strings.Trim(match[4], "-")
		at := slices.IndexFunc(all, func(w structured.WaitCause) bool {
			return w.Comm == thread && len(w.Stack) > 0 && w.Stack[0].Line == i+1 && w.Wait == kind
		})
		if at < 0 {
			t.Errorf("%s has no wait of kind %s at line %d: %+v", thread, kind, i+1, all)
			continue
		}
		got := all[at]
		if !strings.Contains(got.Lock, lock) || waker != "" && got.Wakers[0].Waker != waker || got.HeldUp != (kind == "lock") {
			t.Errorf("want %s, and got %+v", match[0], got)
		}
	}
}

const millisecond = 1_000_000

// scheduler builds what `perf record -e cpu-clock -e sched:sched_switch -e sched:sched_waking` writes. Its times are milliseconds.
type scheduler struct{ *fixture }

func newScheduler(t *testing.T) scheduler {
	tracepoint := func(id uint64) perftest.Event {
		return perftest.Event{Attr: perfdata.Attr{Type: perfdata.TypeTracepoint, Config: id, Period: 1, SampleType: perftest.UsualFields | perfdata.SampleRaw, Flags: perftest.Clock(0).Flags}}
	}
	r := perftest.New(perftest.Clock(perfdata.SampleCallchain), tracepoint(1), tracepoint(2))
	format := func(name string, id int, fields ...string) []byte {
		text := fmt.Sprintf("name: %s\nID: %d\nformat:\n", name, id)
		for i, field := range append([]string{"common_type", "common_pid"}, fields...) {
			text += fmt.Sprintf("\tfield:int %s;\toffset:%d;\tsize:4;\tsigned:1;\n", field, 4*i)
		}
		return r.Encode(nil, uint64(len(text)), []byte(text))
	}
	tracing := r.Encode(nil, []byte("\x17\x08\x44tracing0.6\x00\x00\x08"), uint32(4096), []byte("header_page\x00"), uint64(0), []byte("header_event\x00"), uint64(0),
		uint32(0), uint32(1), []byte("sched\x00"), uint32(2), format("sched_switch", 1, "prev_state", "next_pid"), format("sched_waking", 2, "pid"))
	tracing = append(tracing, make([]byte, -len(tracing)&7)...)
	const tracingData = 66
	r.Add(tracingData, 0, uint32(len(tracing)), uint32(0))
	r.Records = append(r.Records, tracing)
	r.Exec(perftest.PID, "lead")
	s := scheduler{mapInto(t, r, "bfd", "bfd", 0x5555_0000_0000)}
	r.Comm(perftest.PID, aide, "aide")
	return s
}

// The threads, the idle task, and the values of prev_state.
const (
	lead, aide, idleTask = perftest.PID, perftest.PID + 1, 0
	runnable, sleeping   = 0, 1
)

func (s scheduler) trace(event int, at uint64, cpu uint32, thread int32, fields ...int32) {
	s.Now = (1000 + at) * millisecond
	sample := perftest.Sample{Event: event, CPU: cpu, TID: thread, Raw: s.Encode(nil, int32(event), thread, fields)}
	if thread == idleTask {
		sample.PID, sample.TID = -1, -1 // a Sample takes 0 for the default, and any id below 1 is no thread
	}
	s.Sample(sample)
}

func (s scheduler) switches(at uint64, cpu uint32, from, state, to int32) {
	s.trace(1, at, cpu, from, state, to)
}

func (s scheduler) wakes(at uint64, cpu uint32, waker, woken int32) {
	s.trace(2, at, cpu, waker, woken)
}

// runs takes a sample in the middle of each millisecond.
func (s scheduler) runs(from, to uint64, cpu uint32, thread int32, function string) {
	for at := from; at < to; at++ {
		s.Now = (1000+at)*millisecond + millisecond/2
		s.Sample(perftest.Sample{CPU: cpu, TID: thread, IP: s.at(function, "."), Period: millisecond})
	}
}

func (s scheduler) save() string {
	path := filepath.Join(s.t.TempDir(), "perf.data")
	if err := os.WriteFile(path, s.Pipe(), 0o600); err != nil {
		s.t.Fatal(err)
	}
	return path
}

func TestWaitsFromTheSchedulersTracepoints(t *testing.T) {
	s := newScheduler(t)
	s.switches(0, 0, lead, runnable, idleTask)
	s.switches(0, 1, aide, sleeping, idleTask)
	s.switches(10, 0, idleTask, runnable, lead)
	s.runs(10, 70, 0, lead, "first")
	s.wakes(65, 0, lead, aide)
	s.switches(70, 1, idleTask, runnable, aide)
	s.runs(70, 110, 0, lead, "second")
	s.runs(70, 110, 1, aide, "second")
	s.switches(110, 1, aide, sleeping, idleTask) // and it still sleeps at the end
	s.runs(110, 120, 0, lead, "first")
	s.switches(120, 0, lead, sleeping, idleTask)
	data := s.save()

	summary := decode[structured.Waits](t, "waits", data)
	got := map[string][3]uint64{}
	for _, thread := range summary.Threads {
		got[thread.Comm] = [3]uint64{(thread.Running + millisecond/2) / millisecond, thread.Runnable / millisecond, thread.Idle / millisecond}
	}
	equal(t, "running, runnable and idle", got, map[string][3]uint64{"lead": {110, 10, 0}, "aide": {40, 5, 75}})

	timeBy := func(keys, event string, name func(structured.Row) string) map[string]uint64 {
		times := map[string]uint64{}
		for _, row := range rows(t, data, keys, "--event", event, "--no-children") {
			times[name(row)] += row.Self.Period / millisecond
		}
		return times
	}
	equal(t, "kinds and wakers", timeBy("wait,waker", "offcpu-time", func(row structured.Row) string { return row.Wait + " " + row.Waker }),
		map[string]uint64{"other lead": 70, "other [unknown]": 10, "preempted ": 10})
	equal(t, "wall time", timeBy("comm", "wall-time", func(row structured.Row) string { return *row.Comm }), map[string]uint64{"lead": 120, "aide": 120})
	equal(t, "CPU time", timeBy("sym", "cpu-clock", sym), map[string]uint64{"first": 70, "second": 80})
	equal(t, "latency", timeBy("sym", "latency", sym), map[string]uint64{"first": 70, "second": 40})
	_, stderr, _ := attempt("script", "-i", data, "--latency")
	matches(t, stderr, "use `hotlens report --event latency`")
	equal(t, "the serial part", causeOf(decode[structured.Explanation](t, "explain", data), explain.Serial).Function, "first")
}

// One deep stack makes the table of stacks larger than that of samples, and then equal stacks are not added up at first.
func TestTheSerialPartCountsEachSampleOnce(t *testing.T) {
	s := newScheduler(t)
	s.switches(0, 0, idleTask, runnable, lead)
	s.switches(0, 1, aide, sleeping, idleTask)
	s.runs(0, 60, 0, lead, "first")
	s.switches(60, 1, idleTask, runnable, aide)
	s.runs(60, 100, 0, lead, "second")
	s.runs(60, 99, 1, aide, "second")
	deep := append([]uint64{perfdata.ContextUser, s.at("second", ".")}, slices.Repeat([]uint64{s.after("caller", callOf("second"))}, 1000)...)
	s.Now = 1099*millisecond + millisecond/2 // with the last of the other thread
	s.Sample(perftest.Sample{CPU: 1, TID: aide, IP: deep[1], Chain: deep, Period: millisecond})
	s.switches(100, 1, aide, sleeping, idleTask)
	s.switches(100, 0, lead, sleeping, idleTask)
	equal(t, "the samples of the serial part", causeOf(decode[structured.Explanation](t, "explain", s.save()), explain.Serial).Samples, 60)
}

func TestOneProgramsSwitchesAloneGiveNoWaits(t *testing.T) {
	s := newScheduler(t)
	const stranger = 99
	for at := range uint64(10) {
		s.switches(at, 0, lead, sleeping, stranger)
	}
	_, stderr, _ := attempt("waits", "-i", s.save())
	matches(t, stderr, `no off-CPU time`, `--switch-events`, `only with -a`)
}

func TestSampledSwitchesGetAWarning(t *testing.T) {
	const contextSwitch, out = 14, 1 << 13
	for period, want := range map[uint64]bool{1: false, 100: true} {
		switches := perftest.Clock(perfdata.SampleCallchain)
		switches.Name, switches.Config, switches.Period = "context-switches", perfdata.SoftwareContextSwitches, period
		switches.Flags &^= perfdata.FlagFrequency
		r := perftest.New(perftest.Clock(0), switches)
		for i, misc := range []uint16{out, 0} {
			r.Now = uint64(1+i) * millisecond
			r.AddStamped(contextSwitch, misc, perftest.PID, perftest.PID)
		}
		_, stderr, _ := attempt("waits", "-i", r.Write(t))
		equal(t, "a warning in "+stderr, strings.Contains(stderr, "only some context switches were sampled"), want)
	}
}

func TestWholeStacksKeepWaitsAndWakersApart(t *testing.T) {
	binary := filepath.Join(t.TempDir(), "waiters")
	testenv.Run(t, "", "gcc", "-O2", "-g", "-pthread", "-o", binary, waiters+".c")
	data := recordCommand(t, "--off-cpu", binary)
	ask := func(args ...string) (causes []structured.WaitCause) {
		for _, cause := range decode[structured.Waits](t, "waits", data, args...).Waits {
			causes = append(causes, structured.WaitCause{Comm: cause.Comm, Wait: cause.Wait, Lock: cause.Lock, Wakers: cause.Wakers})
		}
		return causes
	}
	equal(t, "the causes", ask("--whole-waits"), ask())
}

// oneSleep records a thread that runs, sleeps and runs for 10 ms each.
func oneSleep(t *testing.T, from uint64) string {
	s := newScheduler(t)
	s.switches(from, 0, idleTask, runnable, lead)
	s.runs(from, from+10, 0, lead, "first")
	s.switches(from+10, 0, lead, sleeping, idleTask)
	s.switches(from+20, 0, idleTask, runnable, lead)
	s.runs(from+20, from+30, 0, lead, "first")
	return s.save()
}

func TestWaitsSayWhereTheirTimesDoNotHold(t *testing.T) {
	data := oneSleep(t, 0)
	sums := exported(t, "pprof", "-i", data)
	for _, inputs := range [][]string{{"-i", sums}, {"-i", sums, "-i", data}, {"-i", data, "-i", sums}} {
		_, stderr, status := attempt(append([]string{"waits"}, inputs...)...)
		matches(t, fmt.Sprint(status, stderr), `(?s)^1.*holds only sums of off-CPU time`)
	}
	warnings := func(args ...string) string {
		return fmt.Sprint(decode[structured.Waits](t, "waits", data, args...).Warnings)
	}
	matches(t, warnings("-i", oneSleep(t, 5)), `at the same times`)
	bundle := exported(t, "bundle", "-i", data, "-i", oneSleep(t, 5))
	equal(t, "such warnings of a bundle", strings.Count(fmt.Sprint(decode[structured.Waits](t, "waits", bundle).Warnings), "at the same times"), 1)
	matches(t, warnings("--cpu", "0"), `running time is that on all CPUs`)
}

func TestTheTimeBetweenMergedRecordingsIsNeitherRunningNorWaiting(t *testing.T) {
	first, second, third := oneSleep(t, 0), oneSleep(t, 5000), oneSleep(t, 9000)
	bundle := exported(t, "bundle", "-i", third, "-i", first)
	for _, inputs := range [][]string{{first, "-i", third, "-i", second}, {bundle, "-i", second}, {exported(t, "bundle", "-i", bundle, "-i", second)}} {
		waits := decode[structured.Waits](t, "waits", inputs[0], inputs[1:]...)
		if strings.Contains(fmt.Sprint(waits.Warnings), "running time") {
			t.Errorf("%v: %s", inputs, waits.Warnings)
		}
		// Each recording can lose the millisecond between two samples at its edge.
		const ms = 1_000_000
		thread := waits.Threads[0]
		if len(waits.Threads) != 1 || thread.Running < 57*ms || thread.Running > 60*ms || thread.Idle+thread.HeldUp != 30*ms {
			t.Errorf("%v: the threads are %+v", inputs, waits.Threads)
		}
	}
}

func TestTheMostActiveThreadsAreCountedWithinTheChosenTime(t *testing.T) {
	const third = aide + 1
	s := newScheduler(t)
	s.switches(0, 0, idleTask, runnable, lead)
	s.switches(0, 1, aide, sleeping, idleTask)
	s.switches(0, 2, third, sleeping, idleTask)
	s.runs(0, 60, 0, lead, "first")
	s.switches(60, 1, idleTask, runnable, aide)
	s.runs(60, 120, 0, lead, "second")
	s.runs(60, 120, 1, aide, "second")
	s.switches(110, 2, idleTask, runnable, third)
	s.runs(110, 120, 2, third, "second")
	data := s.save()
	evidence := func(args ...string) string {
		return causeOf(decode[structured.Explanation](t, "explain", data, args...), explain.Serial).Evidence
	}
	matches(t, evidence(), `up to 3 have`)
	matches(t, evidence("--time", "1.0,1.1"), `up to 2 have`)
}

func TestWakersOfEqualCostGoByName(t *testing.T) {
	const third = aide + 1
	for _, wakers := range [][]int32{{aide, third}, {third, aide}} {
		s := newScheduler(t)
		s.Comm(perftest.PID, third, "third")
		s.switches(0, 0, idleTask, runnable, lead)
		for i, waker := range wakers {
			from := 20 * uint64(i)
			s.runs(from, from+10, 0, lead, "first")
			s.switches(from+10, 0, lead, sleeping, idleTask)
			s.wakes(from+19, 1, waker, lead)
			s.switches(from+20, 0, idleTask, runnable, lead)
		}
		var names []string
		for _, waker := range decode[structured.Waits](t, "waits", s.save()).Waits[0].Wakers {
			names = append(names, waker.Waker)
		}
		equal(t, "the wakers", names, []string{"aide", "third"})
	}
}
