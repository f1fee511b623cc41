package endtoend

import (
	"fmt"
	"slices"
	"testing"

	"github.com/hotlens/hotlens/internal/format/perfdata"
	"github.com/hotlens/hotlens/internal/format/perfdata/perftest"
	"github.com/hotlens/hotlens/internal/ui/structured"
)

// withRegisters makes an event record bp, sp, ip and a stack, as DWARF stacks do, and also di.
func withRegisters(event perftest.Event) perftest.Event {
	const di, bp, sp, ip = 5, 6, 7, 8
	event.SampleType |= perfdata.SampleCallchain | perfdata.SampleRegsUser | perfdata.SampleStackUser
	event.UserRegisters, event.UserStackSize = 1<<di|1<<bp|1<<sp|1<<ip, 8
	return event
}

func (f *fixture) sampleWithDI(ip, di uint64) {
	const abi64, stack = 2, 0x7ffc_0000_0000
	f.Sample(perftest.Sample{IP: ip, ABI: abi64, Registers: []uint64{di, 0, stack, ip}, Stack: make([]byte, 8)})
}

func dataSymbol(row structured.Row) string { return row.DataSymbol }

func TestAnAddressComesFromTheRegistersThatSurvive(t *testing.T) {
	f := load(t, "types", withRegisters(perftest.Clock(0)))
	f.sampleWithDI(f.after("chase", loadsValue), 0x7000_1000)
	f.sampleWithDI(f.after("chase", loadsNext), 0x7000_2000) // which is what it loaded, and not where from
	equal(t, "addresses", selfBy(rows(t, f.write(), "symbol_daddr"), dataSymbol), map[string]uint64{"0x0000000070001008": 1, "[unknown]": 1})
}

func TestThePreciseAddressOfCodeDoesNotFitTheLaterRegisters(t *testing.T) {
	f := load(t, "types", withRegisters(perftest.Cycles(0)))
	f.sampleWithDI(f.at("chase", loadsValue), 0x7000_1000)
	_, stderr, _ := attempt("report", "-i", f.write(), "-s", "symbol_daddr", "--stdio")
	matches(t, stderr, `needs data addresses`, `no :p`)
}

func TestTheProcessorsWordSettlesSharing(t *testing.T) {
	const isLoad, isStore, snoopNone, snoopModified = 2, 4, 2, 16
	f := load(t, "types", perftest.Cycles(perfdata.SampleAddr|perfdata.SampleDataSource))
	access := func(count int, thread int32, function string, address, op, snoop uint64) {
		for range count {
			f.Sample(perftest.Sample{IP: f.at(function, "^add"), TID: thread, Address: address, DataSource: dataSource{op: op, snoop: snoop}.pack()})
		}
	}
	// Each line changes hands only once, which by itself would not count as sharing.
	access(1, 1, "produce", 0x10000, isStore, snoopNone)
	access(6, 2, "consume", 0x10008, isLoad, snoopModified)
	access(1, 1, "produce", 0x20000, isStore, snoopNone)
	access(3, 2, "produce", 0x20000, isLoad, snoopModified)
	access(1, 2, "produce", 0x30000, isLoad, snoopModified)
	access(1, 1, "produce", 0x40000, isStore, snoopNone)
	access(50, 2, "consume", 0x40008, isLoad, snoopNone)
	data := f.write()
	for _, input := range []string{data, asBundle(t, data)} {
		var got []string
		for _, line := range decode[structured.SharedLines](t, "c2c", input).Lines {
			got = append(got, fmt.Sprintf("%s %s %.0f%%", line.Address, line.Sharing, line.Percent))
		}
		equal(t, "the lines", got, []string{"0x10000 false 60%", "0x20000 true 30%", "0x30000 unknown 10%"})
	}
}

func TestSharedMemoryOfOneNameIsToldApartByItsInode(t *testing.T) {
	const isLoad, isStore, snoopNone, snoopModified = 2, 4, 2, 16
	const recordMmap2, isData, readAndWrite, mapShared = 10, 1 << 13, 3, 1
	for secondInode, want := range map[uint64]string{7: "true", 8: "unknown"} {
		f := load(t, "types", perftest.Cycles(perfdata.SampleAddr|perfdata.SampleDataSource))
		for _, m := range []struct{ start, inode uint64 }{{0x10000, 7}, {0x20000, secondInode}} {
			f.AddStamped(recordMmap2, uint16(perfdata.ModeUser)|isData, perftest.PID, perftest.PID, int32(perftest.PID), int32(perftest.PID),
				m.start, uint64(4096), uint64(0), uint64(0), m.inode, uint64(0), uint32(readAndWrite), uint32(mapShared), "/memfd:buf (deleted)")
		}
		f.Sample(perftest.Sample{IP: f.at("produce", "^add"), TID: 1, Address: 0x10040, DataSource: dataSource{op: isStore, snoop: snoopNone}.pack()})
		f.Sample(perftest.Sample{IP: f.at("produce", "^add"), TID: 2, Address: 0x20040, DataSource: dataSource{op: isLoad, snoop: snoopModified}.pack()})
		for _, input := range []string{f.write(), asBundle(t, f.write())} {
			equal(t, fmt.Sprint("the sharing with inode ", secondInode), decode[structured.SharedLines](t, "c2c", input).Lines[0].Sharing, want)
		}
	}
}

func TestATimerTellsTrueSharingFromFalse(t *testing.T) {
	binary := buildPatients(t, ".c", patientBuilds()[".c"])
	for command, want := range map[[2]string][]string{
		{"scoring", "slow"}: {"false scores[0]", "false scores[1]"}, {"tally", "slow"}: {"true visits"}, {"scoring", "cured"}: nil,
	} {
		data := recordCommand(t, "", binary, command[0], command[1])
		lines := decode[structured.SharedLines](t, "c2c", data, "--percent-limit", "20").Lines
		var got []string
		for _, line := range lines {
			for _, access := range line.Accesses {
				got = append(got, line.Sharing+" "+access.Variable)
			}
		}
		equal(t, fmt.Sprint(command), slices.Compact(got), want)
		equal(t, "the lines of a bundle", decode[structured.SharedLines](t, "c2c", asBundle(t, data), "--percent-limit", "20").Lines, lines)
	}
}

func TestAPlainPointerIsNamedByItsVariable(t *testing.T) {
	data := recordCommand(t, "", buildPatients(t, ".c", patientBuilds()[".c"]), "sparse", "slow")
	equal(t, "the dearest variable", rows(t, data, "variable", "--symbols", "look_up")[0].Variable, "table")
}
