package profile

import (
	"fmt"
	"strings"
	"testing"
)

func TestKindsOfCoreMakeOneLogicalEvent(t *testing.T) {
	for names, want := range map[string]string{
		"cpu_atom/cycles/P cpu_core/cycles/P dummy:u":                                     "[{cycles:P [0 1]} {dummy:u [2]}]",
		"cpu_core/cycles:ppp/ cpu_atom/cycles:ppp/":                                       "[{cycles:ppp [0 1]}]",
		"cpu_atom/cycles/ cpu_atom/instructions/ cpu_core/cycles/ cpu_core/instructions/": "[{cycles [0 2]} {instructions [1 3]}]",
		"armv8_cortex_a53/cycles/u armv8_cortex_a72/cycles/u armv9_cortex_x2/cycles/u":    "[{cycles:u [0 1 2]}]",
		"cpu_core/cycles/u cpu_atom/cycles/k":                                             "[{cpu_core/cycles/u [0]} {cpu_atom/cycles/k [1]}]",
		"cpu_core/cycles/ cpu_core/cycles/":                                               "[{cpu_core/cycles/ [0]} {cpu_core/cycles/ [1]}]",
		"uncore_imc_0/reads/ uncore_imc_1/reads/":                                         "[{uncore_imc_0/reads/ [0]} {uncore_imc_1/reads/ [1]}]",
	} {
		var events []Event
		for name := range strings.FieldsSeq(names) {
			events = append(events, Event{Name: name})
		}
		if got := fmt.Sprint(LogicalEvents(events)); got != want {
			t.Errorf("%s:\n got %s\nwant %s", names, got, want)
		}
	}
}
