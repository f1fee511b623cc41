package endtoend

import (
	"slices"
	"testing"

	"github.com/hotlens/hotlens/internal/format/perfdata/perftest"
	"github.com/hotlens/hotlens/internal/ui/structured"
)

func TestBlameMovesCostButLosesNone(t *testing.T) {
	eachFilter(t, func(t *testing.T, c modelCase) {
		for _, function := range annotate(t, c.data, c.with("--skid", "off")...) {
			for _, i := range function.Instructions {
				equal(t, "with no skid, "+i.Address, i.BlamedSamples, i.Self.Samples)
			}
		}
		for _, function := range annotate(t, c.data, c.with("--skid", "on")...) {
			var ofInstructions, ofLines uint64
			for _, i := range function.Instructions {
				ofInstructions += i.BlamedPeriod
			}
			for _, line := range function.Lines {
				ofLines += line.BlamedPeriod
			}
			equal(t, function.Name, []uint64{ofInstructions, ofLines}, []uint64{function.Self.Period, function.Self.Period})
		}
	})
}

func blamedBy(functions []structured.Function) map[string]uint64 {
	blamed := map[string]uint64{}
	for _, i := range functions[0].Instructions {
		if i.BlamedSamples > 0 {
			blamed[i.Address] = i.BlamedSamples
		}
	}
	return blamed
}

// The sample that an inlined function's last instruction causes lands outside that function.
func TestAnInlinedFunctionIsBlamedForWhatLandsAfterIt(t *testing.T) {
	eachBuild(t, func(t *testing.T, f *fixture) {
		for _, i := range f.all("heavy", ".") {
			f.Stack(1, f.bias+i.end)
		}
		data := f.write()
		inHost, inlined := blamedBy(annotate(t, data, "--skid", "on", "heavy")), annotate(t, data, "--skid", "on", "mix")
		want := map[string]uint64{}
		for _, i := range inlined[0].Instructions {
			if inHost[i.Address] > 0 {
				want[i.Address] = inHost[i.Address]
			}
		}
		got := blamedBy(inlined)
		for address := range got { // Its copies in other functions have only strays.
			if inHost[address] == 0 {
				delete(got, address)
			}
		}
		equal(t, "blame", got, want)
		equal(t, "some", len(want) > 0, true)
	})
}

func TestOnlyImpreciseSamplesAreMoved(t *testing.T) {
	f := load(t, "bfd", perftest.Clock(0))
	code := f.all("heavy", ".")
	f.Stack(3, f.bias+code[0].end)
	instructions := annotate(t, f.write(), "heavy")[0].Instructions
	equal(t, "blame", []uint64{instructions[0].BlamedSamples, instructions[1].BlamedSamples, instructions[1].Self.Samples}, []uint64{3, 0, 3})
	equal(t, "hot", slices.ContainsFunc(annotate(t, f.write(), "--hot", "heavy")[0].Instructions, func(i structured.Instruction) bool { return i.Self.Samples == 3 }), true)
}
