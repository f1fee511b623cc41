package record

import "testing"

func TestCPUIDIsInPerfsForm(t *testing.T) {
	for want, m := range map[string]machine{
		"GenuineIntel,6,106,6": {"proc/cpuinfo": "vendor_id\t: GenuineIntel\ncpu family\t: 6\nmodel\t\t: 106\nmodel name\t: Xeon\nstepping\t: 6\n"},
		"0x00000000410fd0c0":   {"sys/devices/system/cpu/cpu0/regs/identification/midr_el1": "0x00000000410fd0c0\n"},
		"":                     {},
	} {
		if got := m.system().cpuID(); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
