package record

import (
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/hotlens/hotlens/internal/format/object"
	"github.com/hotlens/hotlens/internal/format/perfdata"
)

// system is a machine as its /proc and /sys describe it.
type system struct{ fs.FS }

const pmuFolder = "sys/bus/event_source/devices"

// bytes returns a file, or nothing: most of them are optional.
func (s system) bytes(elements ...string) []byte {
	// Not through s itself: the fallback starts by reading one byte, and a sysctl gives only one read.
	data, _ := fs.ReadFile(s.FS, path.Join(elements...))
	return data
}

func (s system) text(elements ...string) string {
	return strings.TrimSpace(string(s.bytes(elements...)))
}

func (s system) number(elements ...string) (int, bool) {
	n, err := strconv.Atoi(s.text(elements...))
	return n, err == nil
}

func (s system) list(elements ...string) []string {
	entries, _ := fs.ReadDir(s, path.Join(elements...))
	names := make([]string, len(entries))
	for i, entry := range entries {
		names[i] = entry.Name()
	}
	return names
}

// field returns the value of the first line `key: value` of a file.
func (s system) field(file, key string) string {
	for line := range object.Lines(s.bytes(file)) {
		if name, value, _ := strings.Cut(line, ":"); strings.TrimSpace(name) == key {
			return strings.TrimSpace(value)
		}
	}
	return ""
}

func (s system) cpus(elements ...string) []int {
	cpus, _ := ParseRanges(s.text(elements...))
	return cpus
}

func (s system) onlineCPUs() []int { return s.cpus("sys/devices/system/cpu/online") }

// chooseCPUs returns the CPUs to record on: those wanted, or all that are online.
func (s system) chooseCPUs(wanted []int) ([]int, error) {
	online := s.onlineCPUs()
	if len(online) == 0 {
		return nil, fmt.Errorf("/sys/devices/system/cpu/online lists no CPU; mount sysfs on /sys")
	}
	for _, cpu := range wanted {
		if !slices.Contains(online, cpu) {
			return nil, fmt.Errorf("CPU %d is not online; give -C some of %s", cpu, s.text("sys/devices/system/cpu/online"))
		}
	}
	if len(wanted) > 0 {
		return wanted, nil
	}
	return online, nil
}

// corePMUs names the PMUs that each serve one kind of core. With two or more, the CPU is hybrid.
func (s system) corePMUs() []string {
	return slices.DeleteFunc(s.list(pmuFolder), func(pmu string) bool { return len(s.cpus(pmuFolder, pmu, "cpus")) == 0 })
}

// cpuID names the kind of CPU as perf does, or returns "".
func (s system) cpuID() string {
	if vendor := s.field("proc/cpuinfo", "vendor_id"); vendor != "" {
		return strings.Join([]string{vendor, s.field("proc/cpuinfo", "cpu family"), s.field("proc/cpuinfo", "model"), s.field("proc/cpuinfo", "stepping")}, ",")
	}
	return s.text("sys/devices/system/cpu/cpu0/regs/identification/midr_el1")
}

func (s system) describe(o *Options) *perfdata.Description {
	var host unix.Utsname
	_ = unix.Uname(&host) // it fails only on a bad pointer
	d := &perfdata.Description{PMUs: map[string]uint32{}, Header: perfdata.Header{
		Hostname: unix.ByteSliceToString(host.Nodename[:]), KernelRelease: unix.ByteSliceToString(host.Release[:]),
		Arch: unix.ByteSliceToString(host.Machine[:]), PerfVersion: "hotlens " + o.Version, CommandLine: o.CommandLine,
		CPUName: s.field("proc/cpuinfo", "model name"), CPUID: s.cpuID(), CPUs: len(s.onlineCPUs()),
	}}
	d.PossibleCPUs = 1 + slices.Max(slices.Concat([]int{0}, s.onlineCPUs(), s.cpus("sys/devices/system/cpu/present")))
	d.MemoryKiB, _ = strconv.ParseUint(strings.TrimSuffix(s.field("proc/meminfo", "MemTotal"), " kB"), 10, 64)
	d.CacheLineSize, _ = s.number("sys/devices/system/cpu/cpu0/cache/index0/coherency_line_size")
	for _, pmu := range s.list(pmuFolder) {
		if kind, ok := s.number(pmuFolder, pmu, "type"); ok {
			d.PMUs[pmu] = uint32(kind)
		}
	}
	return d
}
