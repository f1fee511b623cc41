package record

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"golang.org/x/sys/unix"

	"github.com/hotlens/hotlens/internal/format/perfdata"
	"github.com/hotlens/hotlens/internal/machine/arch"
)

// machine is a made-up /proc and /sys. A path that starts with @ is of a PMU.
type machine map[string]string

func (m machine) system() system {
	files := fstest.MapFS{}
	all := machine{"sys/devices/system/cpu/online": "0-1,3\n", paranoidSetting: "2\n", "proc/sys/kernel/perf_event_max_sample_rate": "5000\n"}
	maps.Copy(all, m)
	for path, text := range all {
		files[strings.Replace(path, "@", pmuFolder+"/", 1)] = &fstest.MapFile{Data: []byte(text)}
	}
	return system{files}
}

func server() machine {
	return machine{
		"@cpu/type": "4", "@cpu/format/event": "config:0-7,32-35", "@cpu/format/umask": "config:8-15", "@cpu/format/inv": "config:23",
		"@cpu/format/ldlat": "config1:0-15", "@cpu/events/mem-loads": "event=0xcd,umask=0x1,ldlat=3",
		"sys/kernel/tracing/events/header_page":           "page",
		"sys/kernel/tracing/events/sched/sched_switch/id": "300", "sys/kernel/tracing/events/sched/sched_waking/id": "301",
	}
}

func hybrid() machine {
	return machine{
		"@cpu_core/type": "4", "@cpu_core/cpus": "0-1", "@cpu_atom/type": "10", "@cpu_atom/cpus": "2-3",
		"@cpu_core/events/slots": "config=0x400",
	}
}

// kernel decides which events are refused.
type kernel func(*perfdata.Request) error

func permissive(*perfdata.Request) error { return nil }

func refusing(err error, when func(*perfdata.Request) bool) kernel {
	return func(r *perfdata.Request) error {
		if when(r) {
			return err
		}
		return nil
	}
}

func unprivileged() kernel {
	return refusing(unix.EACCES, func(r *perfdata.Request) bool { return !r.Flags.Has(perfdata.FlagExcludeKernel) })
}

func withoutPMU() kernel {
	return refusing(unix.ENOENT, func(r *perfdata.Request) bool { return r.Type != perfdata.TypeSoftware })
}

func planOn(m machine, k kernel, events string, o Options) (counters []*counter, said string) {
	return planFor(arch.AMD64, m, k, events, o)
}

// planFor returns the counters and their description, or the error's text.
func planFor(a *arch.Arch, m machine, k kernel, events string, o Options) (counters []*counter, said string) {
	var err error
	o.Warn = func(warning string) { said += warning }
	p := &planner{Options: &o, system: m.system(), arch: a, try: func(r *perfdata.Request, _ int) error { return k(r) }}
	if p.cpus, err = p.system.chooseCPUs(o.CPUs); err == nil && events != "" {
		o.Events, err = ParseEvents(events)
	}
	if err == nil {
		counters, err = p.plan()
	}
	if err != nil {
		return nil, err.Error()
	}
	return counters, said + p.describe(counters)
}

func TestEventsAreEncodedAsTheKernelDefines(t *testing.T) {
	for _, test := range []struct {
		machine machine
		events  string
		want    []string // name, type, config, config1, CPUs
	}{
		{server(), "", []string{"cycles 0 0x0 0 [0 1 3]"}},
		{server(), "branch-misses,faults", []string{"branch-misses 0 0x5 0 [0 1 3]", "faults 1 0x2 0 [0 1 3]"}},
		{server(), "LLC-store-misses,dTLB-loads", []string{"LLC-store-misses 3 0x10102 0 [0 1 3]", "dTLB-loads 3 0x3 0 [0 1 3]"}},
		{server(), "r1a8:u", []string{"r1a8:u 4 0x1a8 0 [0 1 3]"}},
		{server(), "cpu/event=0x1c2,umask=4,inv,name=mine/", []string{"mine 4 0x1008004c2 0 [0 1 3]"}},
		{server(), "cpu/mem-loads,ldlat=30/P", []string{"cpu/mem-loads,ldlat=30/ppp 4 0x1cd 30 [0 1 3]"}},
		{server(), "mem-loads:p", []string{"mem-loads:p 4 0x1cd 3 [0 1 3]"}},
		{server(), "sched:*", []string{"sched:sched_switch 2 0x12c 0 [0 1 3]", "sched:sched_waking 2 0x12d 0 [0 1 3]"}},
		{hybrid(), "cpu-clock", []string{"cpu-clock 1 0x0 0 [0 1 3]"}},
		{hybrid(), "", []string{"cpu_atom/cycles/ 0 0xa00000000 0 [3]", "cpu_core/cycles/ 0 0x400000000 0 [0 1]", "dummy:u 1 0x9 0 [0 1 3]"}},
		{hybrid(), "{r3c,cs}", []string{"cpu_atom/r3c/ 10 0x3c 0 [3]", "cs 1 0x3 0 [3]", "cpu_core/r3c/ 4 0x3c 0 [0 1]", "cs 1 0x3 0 [0 1]", "dummy:u 1 0x9 0 [0 1 3]"}},
		{hybrid(), "slots", []string{"cpu_core/slots/ 4 0x400 0 [0 1]", "dummy:u 1 0x9 0 [0 1 3]"}},
	} {
		counters, said := planOn(test.machine, permissive, test.events, Options{})
		var got []string
		var tracked []int
		for _, c := range counters {
			got = append(got, fmt.Sprintf("%s %d %#x %d %v", c.Name, c.Type, c.Config, c.Config1, c.cpus))
			if c.Flags.Has(perfdata.FlagMmap2) {
				tracked = append(tracked, c.cpus...)
			}
		}
		if !slices.Equal(got, test.want) || !slices.Equal(tracked, []int{0, 1, 3}) {
			t.Errorf("%q: got %q with mappings from the CPUs %v (%s), want %q", test.events, got, tracked, said, test.want)
		}
	}
}

func TestChoicesAndRefusalsAreExplained(t *testing.T) {
	imprecise := refusing(unix.EOPNOTSUPP, func(r *perfdata.Request) bool { return r.Precision() > 1 })
	guestless := refusing(unix.EINVAL, func(r *perfdata.Request) bool { return r.Flags.Has(perfdata.FlagExcludeGuest) })
	closed := refusing(unix.EACCES, func(*perfdata.Request) bool { return true })
	for _, test := range []struct {
		machine machine
		kernel  kernel
		events  string
		options Options
		want    string
	}{
		{server(), permissive, "", Options{}, "cycles at 999 Hz, with DWARF stacks of up to 32768 bytes"},
		{server(), imprecise, "", Options{CallGraph: CallGraph{Method: NoStacks}}, "cycles:p at 4000 Hz, with no stacks"},
		{server(), imprecise, "cycles:pp", Options{}, "use :P"},
		{server(), guestless, "", Options{}, "cycles at"},
		{nil, withoutPMU(), "", Options{Period: 5}, "cpu-clock every 5"},
		{nil, withoutPMU(), "cycles", Options{}, "use -e cpu-clock"},
		{nil, permissive, "cs", Options{Frequency: 9000}, "5000 Hz is the most that kernel.perf_event_max_sample_rate allows"},
		{nil, permissive, "cs", Options{CallGraph: CallGraph{Method: BranchRecords}}, "needs a hardware event"},
		{server(), permissive, "sched:sched_switch", Options{OffCPU: true}, "sched:sched_switch, wakers, off-CPU time"},
		{server(), unprivileged(), "", Options{}, "cycles:u at"},
		{server(), permissive, "cpu-clock", Options{Switches: true}, "cpu-clock at 999 Hz, off-CPU time"},
		{server(), unprivileged(), "", Options{OffCPU: true}, "no kinds of wait, locks or wakers: they need root or `sudo sysctl kernel.perf_event_paranoid=1`, now 2"},
		{server(), unprivileged(), "cycles:k", Options{}, "perf_event_paranoid=1"},
		{nil, closed, "", Options{SystemWide: true}, "perf_event_paranoid=0"},
		{machine{paranoidSetting: "3"}, closed, "", Options{}, "perf_event_paranoid=2`, now 3"},
		{nil, closed, "", Options{}, "seccomp"},
		{nil, permissive, "", Options{CPUs: []int{2}}, "CPU 2 is not online"},
		{hybrid(), permissive, "slots", Options{CPUs: []int{3}}, "none of the chosen CPUs"},
		{nil, permissive, "cylces", Options{}, "did you mean cycles"},
		{nil, permissive, "sched:sched_switch", Options{}, "mount -t tracefs"},
		{server(), permissive, "sched:none", Options{}, "no tracepoint sched:none"},
		{server(), permissive, "cpu/umask=256/", Options{}, "only 8 bits"},
		{server(), permissive, "cpu/colour=1/", Options{}, "event, inv, ldlat, umask"},
	} {
		if _, said := planOn(test.machine, test.kernel, test.events, test.options); !strings.Contains(said, test.want) {
			t.Errorf("%q is not in: %s", test.want, said)
		}
	}
}

func TestTheKernelAndItsModulesAreMapped(t *testing.T) {
	s := machine{
		"proc/kallsyms":                           "0000000000000000 A fixed_percpu_data\nffffffff81000100 T _stext\nffffffff81000000 T _text\nffffffff81000200 t context\nffffffff82000000 T _etext\n",
		"proc/modules":                            "own 4096 0 - Live 0xffffffffc0004000 (OE)\nsnd_pcm 32768 1 own, Live 0xffffffffc0000000\nhidden 4096 0 - Live 0x0000000000000000\n",
		"lib/modules/6.1/modules.dep":             "kernel/snd-pcm.ko.xz: kernel/snd.ko.xz\n",
		"sys/module/own/notes/.note.gnu.build-id": "\x04\x00\x00\x00\x04\x00\x00\x00\x03\x00\x00\x00GNU\x00abcd",
	}.system()
	var got []string
	for _, m := range append(s.kernelModules("6.1"), s.kernelText()) {
		got = append(got, fmt.Sprintf("%s %x+%x %s", m.Name, uint64(m.Start), m.Length, m.BuildID))
	}
	want := []string{"/lib/modules/6.1/kernel/snd-pcm.ko.xz ffffffffc0000000+4000 ", "[own] ffffffffc0004000+1000 abcd", "[kernel.kallsyms]_text ffffffff81000000+1000000 "}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func FuzzEvents(f *testing.F) {
	f.Add("{cpu/mem-loads,ldlat=30,name=x/P,r1a8:u}:S,sched:*,cs/period=1/,slots")
	f.Fuzz(func(t *testing.T, events string) {
		for _, m := range []machine{server(), hybrid()} {
			if counters, said := planOn(m, permissive, events, Options{}); said == "" {
				t.Errorf("nothing is said of %d counters", len(counters))
			}
		}
	})
}
