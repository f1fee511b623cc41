package record

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/hotlens/hotlens/internal/format/perfdata"
	"github.com/hotlens/hotlens/internal/machine/arch"
)

// Simulated kernels. Each refuses what Linux's driver for that PMU refuses, with the same error.

// all is a kernel that refuses what any of its parts does.
func all(parts ...kernel) kernel {
	return func(r *perfdata.Request) error {
		for _, part := range parts {
			if err := part(r); err != nil {
				return err
			}
		}
		return nil
	}
}

func isOfPMU(r *perfdata.Request) bool {
	return r.Type != perfdata.TypeSoftware && r.Type != perfdata.TypeTracepoint
}

// intel has PEBS up to a precision, which is 0 in most virtual machines.
func intel(precision int) kernel {
	return refusing(unix.EOPNOTSUPP, func(r *perfdata.Request) bool { return isOfPMU(r) && r.Precision() > precision })
}

// amd passes precise cycles on to IBS, which cannot leave out any mode, and has no call stack in its branch records.
func amd() kernel {
	const excludes = perfdata.FlagExcludeUser | perfdata.FlagExcludeKernel | perfdata.FlagExcludeHypervisor | perfdata.FlagExcludeGuest
	return all(
		refusing(unix.EOPNOTSUPP, func(r *perfdata.Request) bool { return r.Precision() > 2 || r.BranchSampleType != 0 }),
		refusing(unix.ENOENT, func(r *perfdata.Request) bool { return r.Precision() > 0 && r.Config != 0 }),
		refusing(unix.EINVAL, func(r *perfdata.Request) bool { return r.Precision() > 0 && r.Flags.Has(excludes) }),
	)
}

// armPMU never looks at the precision. Software events cannot give VG.
func armPMU(hasSVE bool) kernel {
	wantsVG := func(r *perfdata.Request) bool { return r.UserRegisters>>46&1 != 0 }
	return all(
		refusing(unix.EINVAL, func(r *perfdata.Request) bool { return wantsVG(r) && !hasSVE }),
		refusing(unix.EOPNOTSUPP, func(r *perfdata.Request) bool { return wantsVG(r) && !isOfPMU(r) || r.BranchSampleType != 0 }),
	)
}

func apple() kernel {
	return all(armPMU(false), refusing(unix.EOPNOTSUPP, func(r *perfdata.Request) bool { return isOfPMU(r) && !r.Flags.Has(perfdata.FlagExcludeGuest) }))
}

// armBefore66 has PMUs that a generic event cannot name.
func armBefore66() kernel {
	return refusing(unix.ENOENT, func(r *perfdata.Request) bool { return r.Type == perfdata.TypeHardware && r.Config>>32 != 0 })
}

func before612() kernel {
	return refusing(unix.EINVAL, func(r *perfdata.Request) bool {
		return r.Flags.Has(perfdata.FlagInherit) && r.SampleType.Has(perfdata.SampleRead)
	})
}

func bigLittle() machine {
	return machine{"@armv8_a55/type": "8", "@armv8_a55/cpus": "0-1", "@armv8_a76/type": "9", "@armv8_a76/cpus": "2-3"}
}

func TestDefaultsChooseBetweenPrecisionAndStacks(t *testing.T) {
	const howToGetPrecision, noPrecision = "add --call-graph none", "no precise ones are to be had"
	for _, test := range []struct {
		name      string
		arch      *arch.Arch
		machine   machine
		kernel    kernel
		precision int // without stacks
	}{
		{"Intel", arch.AMD64, server(), intel(3), 3},
		{"Intel, unprivileged", arch.AMD64, server(), all(intel(3), unprivileged()), 3},
		{"Intel, virtual", arch.AMD64, server(), intel(0), 0},
		{"Intel, hybrid", arch.AMD64, hybrid(), intel(3), 3},
		{"AMD", arch.AMD64, server(), amd(), 2},
		{"AMD, unprivileged", arch.AMD64, server(), all(amd(), unprivileged()), 0},
		{"Arm", arch.ARM64, nil, armPMU(true), 0},
		{"Apple", arch.ARM64, bigLittle(), apple(), 0},
		{"big.LITTLE before 6.6", arch.ARM64, bigLittle(), all(armPMU(false), armBefore66()), 0},
	} {
		for _, method := range []Method{"", FramePointers, NoStacks} {
			counters, said := planFor(test.arch, test.machine, test.kernel, "", Options{CallGraph: CallGraph{Method: method}})
			precision, advice := 0, howToGetPrecision
			if test.precision == 0 {
				advice = noPrecision
			} else if method == NoStacks {
				precision, advice = test.precision, "leave out --call-graph none"
			}
			var sampled []int
			for _, c := range counters {
				if c.Type == perfdata.TypeHardware && c.Precision() == precision {
					sampled = append(sampled, c.cpus...)
				}
			}
			if slices.Sort(sampled); !slices.Equal(sampled, []int{0, 1, 3}) || !strings.Contains(said, advice) {
				t.Errorf("%s, %q: cycles of precision %d are sampled on the CPUs %v; it says: %s", test.name, method, precision, sampled, said)
			}
		}
	}
}

func TestAPreciseEventWithStacksGetsAWarning(t *testing.T) {
	if _, said := planOn(server(), intel(3), "cycles:P", Options{}); !strings.Contains(said, "leave out :p and :P") || !strings.Contains(said, "cycles:ppp") {
		t.Error(said)
	}
	if _, said := planOn(server(), intel(3), "cycles:P", Options{CallGraph: CallGraph{Method: NoStacks}}); strings.Contains(said, "leave out") {
		t.Error(said)
	}
	if _, said := planFor(arch.ARM64, nil, armPMU(false), "cycles:pp", Options{}); !strings.Contains(said, "will not be precise") {
		t.Error(said)
	}
}

func TestKindsOfCoreAreNamedOnlyWhereTheKernelCan(t *testing.T) {
	for want, k := range map[string]kernel{"800000000 900000000 9": permissive, "0 0 9": armBefore66()} {
		counters, said := planFor(arch.ARM64, bigLittle(), k, "", Options{})
		var configs []string
		for _, c := range counters {
			configs = append(configs, fmt.Sprintf("%x", c.Config))
		}
		if got := strings.Join(configs, " "); got != want {
			t.Errorf("the configs are %s, not %s: %s", got, want, said)
		}
	}
}

func TestTheVectorLengthIsRecordedWhereItCanBe(t *testing.T) {
	const general, withVG = 1<<33 - 1, 1<<46 | 1<<33 - 1
	for hasSVE, want := range map[bool][]uint64{true: {withVG, general}, false: {general, general}} {
		counters, said := planFor(arch.ARM64, nil, armPMU(hasSVE), "cycles,cpu-clock", Options{})
		if len(counters) != 2 || counters[0].UserRegisters != want[0] || counters[1].UserRegisters != want[1] {
			t.Errorf("with SVE %v: %s", hasSVE, said)
		}
	}
}

func TestAGroupReadIsInheritedOnlyWhereTheKernelCan(t *testing.T) {
	for want, k := range map[string]kernel{"cycles:S+ instructions:S+": permissive, "cycles:S instructions:S dummy:u+": before612()} {
		counters, said := planOn(server(), k, "{cycles,instructions}:S", Options{})
		var names []string
		for _, c := range counters {
			names = append(names, c.Name+map[bool]string{true: "+"}[c.Flags.Has(perfdata.FlagInherit)])
		}
		if got := strings.Join(names, " "); got != want || strings.Contains(said, "will not be sampled") != strings.Contains(want, "dummy") {
			t.Errorf("got %s, want %s: %s", got, want, said)
		}
	}
	// The remedies that the warning names.
	for events, o := range map[string]Options{"{cycles,instructions}:S": {SystemWide: true}, "{cycles,instructions}": {}} {
		if counters, said := planOn(server(), before612(), events, o); len(counters) != 2 || strings.Contains(said, "will not be sampled") {
			t.Error(said)
		}
	}
}

func TestTheCPUIsIdentifiedAsPerfDoes(t *testing.T) {
	for want, m := range map[string]machine{
		"GenuineIntel,6,106,6": {"proc/cpuinfo": "vendor_id\t: GenuineIntel\ncpu family\t: 6\nmodel\t\t: 106\nmodel name\t: Xeon\nstepping\t: 6\n"},
		"0x00000000410fd0c0":   {"sys/devices/system/cpu/cpu0/regs/identification/midr_el1": "0x00000000410fd0c0\n"},
	} {
		if got := m.system().describe(&Options{}).CPUID; got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
