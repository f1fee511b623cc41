package endtoend

import (
	"fmt"
	"slices"
	"testing"

	"github.com/hotlens/hotlens/internal/format/perfdata"
	"github.com/hotlens/hotlens/internal/format/perfdata/perftest"
	"github.com/hotlens/hotlens/internal/ui/structured"
)

func field(row structured.Row) string { return row.Field }

// The loads of chase's loop, as objdump prints them.
const (
	loadsValue = `^add 0x8\(%rdi\)`
	loadsNext  = `^mov \(%rdi\)`
)

func TestImpreciseSamplesAreChargedToTheAccessBeforeThem(t *testing.T) {
	for _, c := range []struct {
		event perftest.Event
		skid  string
		want  map[string]uint64
	}{
		{perftest.Clock(0), "auto", map[string]uint64{"value": 1, "next": 2}},
		{perftest.Cycles(0), "on", map[string]uint64{"value": 1, "next": 2}},
		{perftest.Cycles(0), "auto", map[string]uint64{"next": 1, "(no memory access)": 2}},
		{perftest.Clock(0), "off", map[string]uint64{"next": 1, "(no memory access)": 2}},
	} {
		f := load(t, "types", c.event)
		f.Stack(1, f.after("chase", loadsValue))
		f.Stack(2, f.after("chase", loadsNext))
		event := decode[structured.Report](t, "report", f.write(), "-s", "field", "--skid", c.skid).Events[0]
		equal(t, c.event.Name+" with --skid "+c.skid, selfBy(event.Rows, field), c.want)
		equal(t, "the output says so", event.Skid, c.want["value"] > 0)
	}
}

func TestSkidMovesDataCostButNeverCodeCost(t *testing.T) {
	f := load(t, "types", perftest.Clock(0))
	f.Stack(2, f.after("chase", loadsNext))
	got := map[uint64]string{}
	for _, i := range annotate(t, f.write(), "--code-with-type", "chase")[0].Instructions {
		if i.Data != nil && i.Data.Field != "" {
			got[hex(t, i.Address)] = fmt.Sprintf("%d, %s +%d %s %d", i.Self.Samples, i.Data.Type, *i.Data.Offset, i.Data.Field, i.Data.Samples)
		} else if i.Self.Samples > 0 {
			got[hex(t, i.Address)] = fmt.Sprint(i.Self.Samples)
		}
	}
	equal(t, "instructions", got, map[uint64]string{
		f.at("chase", loadsValue): "0, struct node +8 value 0", f.at("chase", loadsNext): "0, struct node +0 next 2", f.after("chase", loadsNext): "2",
	})
}

func TestSkidAcrossCalls(t *testing.T) {
	const call = `^call \*0x10`
	// A branch record names the caller even at a function's entry. A chain of frame pointers would skip it.
	recorded := perftest.Clock(perfdata.SampleBranchStack)
	recorded.BranchSampleType = perfdata.BranchCallStack
	for name, c := range map[string]struct {
		event perftest.Event
		entry string
	}{"lbr": {recorded, "visit"}, "fp": {perftest.Clock(perfdata.SampleCallchain), "(unknown)"}, "none": {perftest.Clock(0), "(unknown)"}} {
		f := load(t, "types", c.event)
		entry := f.at("visited", ".")
		f.Sample(perftest.Sample{IP: entry, Chain: []uint64{perfdata.ContextUser, entry, f.after("dispatch", call)}, Branches: [][3]uint64{{f.at("dispatch", call), entry}}})
		f.Stack(2, f.after("dispatch", call)) // after a call comes the callee's ret, never the call
		equal(t, name, selfBy(rows(t, f.write(), "field"), field), map[string]uint64{c.entry: 1, "(stack operation)": 2})
	}
}

func TestLayoutHasHolesReadsWritesSitesAndMemoryData(t *testing.T) {
	f := load(t, "types", perftest.Cycles(perfdata.SampleWeight|perfdata.SampleDataSource))
	const l1, ram = 1 << 33, 13 << 33
	for _, s := range []perftest.Sample{
		{IP: f.at("chase", loadsNext), Weight: 300, DataSource: ram}, {IP: f.at("chase", loadsNext), Weight: 200, DataSource: ram},
		{IP: f.at("chase", loadsNext), Weight: 4, DataSource: l1}, {IP: f.at("dispatch", "^movsw")}, {IP: f.at("produce", "^add")},
		{IP: f.at("chase", "^test")}, {IP: f.at("chase", "^ret")},
	} {
		f.Sample(s)
	}
	data := f.write()
	result := decode[structured.Types](t, "annotate", data, "--data-type")
	node, counters := result.Types[0], result.Types[1]
	var members []string
	for _, m := range node.Members {
		members = append(members, fmt.Sprint(m.Name, " ", m.Offset, " ", m.Size, " ", m.Samples))
	}
	equal(t, "members", members, []string{"next 0 8 3", "value 8 8 0", "visit 16 8 0", "span 24 8 1", "live 32 1 0", "kind 32 1 0", "name 33 0 0"})
	next, high := node.Members[0], node.Members[3].Members[1]
	equal(t, "nested", fmt.Sprint(high.Field, " ", high.Offset, " ", high.Samples), "span[].high 26 1")
	equal(t, "padding", node.Padding, 7)
	equal(t, "memory", fmt.Sprint(next.MeanLatency, next.Levels), "168 map[L1:{1 1000} RAM:{2 2000}]")
	equal(t, "site", fmt.Sprint(next.Sites[0].Sym, next.Sites[0].Line, next.Sites[0].ReadSamples), fmt.Sprint("chase", 21, 3))
	equal(t, "writes", []uint64{counters.ReadSamples, counters.WriteSamples}, []uint64{0, 1})
	stats := result.Stats
	equal(t, "statistics", fmt.Sprint(stats.Total, stats.OK, stats.OKSamples, stats.NoAccessSamples, stats.ByMnemonic["mov"].OK), "4 4 6 1 1")

	matches(t, hotlens(t, "annotate", "-i", data, "--data-type=node"), `Annotate type: 'struct node' in .*types \(4 samples\):`, `168 RAM 67% +0 +0x8 +struct node \*  next;`, `7-byte padding`)
	equal(t, "a typedef with no samples", decode[structured.Types](t, "annotate", data, "--data-type=unsampled_t").Types[0].Members[0].Name, "never")
	_, stderr, _ := attempt("annotate", "-i", data, "--data-type=nod")
	matches(t, stderr, `no data type is named "nod"; did you mean node\?`)
}

func adviceOf(t *testing.T, data string) (advice []structured.Advice) {
	for _, laidOut := range decode[structured.Types](t, "annotate", data, "--data-type").Types {
		advice = append(advice, laidOut.Advice...)
	}
	return advice
}

func TestFalseSharingNeedsDifferentWritersOnOneLine(t *testing.T) {
	for name, c := range map[string]struct {
		writes map[string][]int32
		want   []string
	}{
		"apart by thread":    {map[string][]int32{"produce": {1}, "consume": {2}}, []string{"produced", "consumed"}},
		"one thread":         {map[string][]int32{"produce": {1}, "consume": {1}}, nil},
		"an object each":     {map[string][]int32{"produce": {1, 2}, "consume": {1, 2}}, nil},
		"on different lines": {map[string][]int32{"produce": {1}, "distant": {2}}, nil},
	} {
		f := load(t, "types")
		for function, threads := range c.writes {
			for _, tid := range slices.Repeat(threads, 30) {
				f.Sample(perftest.Sample{IP: f.at(function, "^add"), TID: tid})
			}
		}
		var got []string
		for _, advice := range adviceOf(t, f.write()) {
			got = append(got, advice.Fields...)
		}
		equal(t, name, got, c.want)
	}
}

func TestNoReorderingWhereItCannotHelpOrIsNotUnderstood(t *testing.T) {
	f := load(t, "types")
	for _, function := range []string{"use_compact", "use_wire"} {
		f.Stack(50, f.at(function, "^mov"))
		f.Stack(50, f.at(function, "^imul"))
	}
	equal(t, "advice", adviceOf(t, f.write()), nil)
}

func TestBinaryWithoutDWARFSaysWhatWouldHelp(t *testing.T) {
	f := mapInto(t, perftest.New(perftest.Cycles(0)), "nodebug", "bfd", 0x5555_0000_0000)
	f.Stack(10, f.at("first", "^mov"))
	result := decode[structured.Types](t, "annotate", f.write(), "--data-type")
	equal(t, "reasons", result.Stats.ByReason, map[string]int{"no_debug_info": 1})
	matches(t, fmt.Sprint(result.Warnings), `nodebug has no debug information.*-g`)
}
