package tui

import (
	"fmt"
	"strings"
	"testing"

	"github.com/hotlens/hotlens/internal/analysis/report"
	"github.com/hotlens/hotlens/internal/binary/module"
	"github.com/hotlens/hotlens/internal/format/perfdata"
	"github.com/hotlens/hotlens/internal/format/perfdata/perftest"
	"github.com/hotlens/hotlens/internal/query"
	"github.com/hotlens/hotlens/internal/ui/text"
)

func TestTableHasTheNumbersOfTheTextReport(t *testing.T) {
	recording, options := openDemo(t), usual()
	s := start(t, recording, options)
	options.Report.Graph, options.Report.ByChildren = nil, true
	result, _, err := recording.Report(t.Context(), options.Filter, options.Report)
	if err != nil {
		t.Fatal(err)
	}
	var printed strings.Builder
	if err := text.NewReportWriter(&printed, recording.Header(), text.ReportOptions{Columns: options.Columns, Quiet: true}).Table(result.Tables[0]); err != nil {
		t.Fatal(err)
	}
	for row := range strings.Lines(strings.TrimSpace(printed.String())) {
		s.selects(strings.Join(strings.Fields(strings.Replace(row, "[.]", "", 1)), " * ")).keys("down")
	}
}

func TestRowsOpenIntoCalls(t *testing.T) {
	s := start(t, openCalls(t), usual()).selects("75.00% 0.00% * caller")
	s.keys("enter").shows("callees", "40.00% * first_choice", "20.00% * second_choice", "15.00% * twin").lacks("callers")
	s.keys("down down down g").selects("20.00% 20.00% * second_choice")
	s.keys("right").shows("callers", "20.00% │ caller")
	s.keys("right right a").shows("› caller").keys("q left left").lacks("20.00% │ caller")
	s.keys("C").lacks("callees", "callers")
	s.keys("E").shows("40.00% │ caller", "15.00% │ caller")
}

func TestARecursiveFunctionHasItsDirectCallers(t *testing.T) {
	r := withFixtures(perftest.Clock(perfdata.SampleCallchain))
	r.Stack(3, nearBase+firstChoice, nearBase+secondChoice+1, nearBase+firstChoice+1, nearBase+afterChoice)
	r.Stack(1, nearBase+firstChoice, nearBase+afterChoice)
	start(t, openBuilt(t, r), usual()).find("first_choice").keys("enter").shows("75.00% * second_choice", "25.00% * caller")
}

func TestOwnCostHasItsOwnCallers(t *testing.T) {
	r := withFixtures(perftest.Clock(perfdata.SampleCallchain))
	r.Stack(3, nearBase+afterChoice, nearBase+secondTwin+1)
	r.Stack(1, nearBase+firstChoice, nearBase+afterChoice, nearBase+secondChoice+1)
	s := start(t, openBuilt(t, r), usual())
	s.keys("enter").shows("75.00% │ twin", "25.00% │ second_choice")
	s.keys("c enter").selects("75.00% * caller").shows("75.00% │ twin").lacks("second_choice")
}

func TestInlinedCodeIsNoCaller(t *testing.T) {
	s := start(t, openDemo(t), usual()).keys("c").selects("revenue")
	s.keys("enter down down").selects("92.69% * main")
}

func TestChainsAreNotIndentedAndLongListsFold(t *testing.T) {
	r := withFixtures(perftest.Clock(perfdata.SampleCallchain))
	r.Stack(80, nearBase+firstChoice, 0x101, 0x201, 0x301, 0x401)
	for i := range uint64(20) {
		r.Stack(1, nearBase+firstChoice, 0x1001+i)
	}
	s := start(t, openBuilt(t, r), usual()).keys("enter").shows("14 more", "80.00% │ ▸ 0x0000000000000101").lacks("│ 0x0000000000001007")
	s.keys("down down enter").shows("80.00% │ │ ▾ 0x0000000000000201", "80.00% │ │ ← 0x0000000000000301", "80.00% │ │ ← 0x0000000000000401")
	s.keys("enter down down down down down down down").selects("14 more").keys("enter").selects("1.00% │ 0x0000000000001007").lacks("more ")
}

func TestGraphFlags(t *testing.T) {
	options := usual()
	options.Report.Graph = &report.Graph{Relative: true, Threshold: 25}
	start(t, openCalls(t), options).keys("enter").shows("53.33% │ first_choice", "26.67% │ second_choice").lacks("│ twin")
	options.Report.Graph, options.GraphValue = &report.Graph{}, text.AsCount
	start(t, openCalls(t), options).keys("enter").shows("40 │ first_choice")
	options.Report.Graph = nil
	start(t, openCalls(t), options).keys("e").shows("-g none").keys("enter").shows("› caller")
}

func TestSearchHidesRows(t *testing.T) {
	s := start(t, openCalls(t), usual()).find("choice").shows("/choice", "first_choice", "second_choice").lacks("twin")
	s.keys("down esc").selects("second_choice").shows("twin")
	s.find("Choice").shows("No row has that text").keys("a enter t d g e E C left").shows("twin")
}

func TestEventsSwitch(t *testing.T) {
	s := start(t, openCalls(t), usual()).shows("cpu-clock * 100 samples")
	s.keys("tab").shows("cycles * 4 samples").selects("100.00% * second_choice")
	s.keys("a").shows("cycles * 4 samples").keys("e").shows("cpu-clock * 20 samples")
	s.keys("q shift+tab").selects("20.00% * second_choice")
}

func TestGroupsAreColumns(t *testing.T) {
	r := withFixtures(perftest.Clock(0), perftest.Cycles(0))
	r.Group = 2
	for _, sample := range []perftest.Sample{{IP: firstChoice}, {IP: secondChoice}, {Event: 1, IP: secondChoice}} {
		sample.IP += nearBase
		r.Sample(sample)
	}
	s := start(t, openBuilt(t, r), usual()).shows("cpu-clock * , cycles", "50.00% 100.00% * second_choice", "50.00% 0.00% * first_choice")
	s.keys("tab").lacks("cycles").keys("tab").lacks("cpu-clock", "first_choice")
}

func TestZooms(t *testing.T) {
	s := start(t, openCalls(t), usual())
	s.keys("t").shows("all 2 threads named near", "85.00% near (4242)", "9.00% near (4243)")
	s.keys("end enter").shows("› near (4243)", "9.00% 9.00% * twin").lacks("caller")
	s.keys("t").shows("caller", "huge").selects("9.00% * twin")
	s.find("0x").keys("d esc").shows("› libgone.so", "10.00%").lacks("caller").keys("esc").shows("caller")
	s.keys("k").shows("No sample lies in the kernel")
}

func TestOtherKeysAndLimit(t *testing.T) {
	s := start(t, openCalls(t), usual())
	s.keys("L 2 0 enter").shows("≥ 20%", "second_choice").lacks("twin")
	s.keys("L x enter").shows("from 0 to 100").keys("L enter").shows("twin")
	s.keys("s end up up enter").shows("90.00% 90.00% * near", "10.00% * libgone.so").keys("a").shows("not one function")
}

func TestWarningsShowUntilRead(t *testing.T) {
	s := start(t, openCalls(t), usual()).shows("1 warning", "! 10.0% of the cost has no names")
	s.keys("w").shows("libgone.so").keys("q").shows("1 warning").lacks("! 10.0%")
	s.find("0x").keys("a").shows("No symbol of libgone.so")
	s.keys("i").shows("› info").keys("end").shows("libgone.so")

	quiet := usual()
	quiet.Quiet = true
	start(t, openCalls(t), quiet).lacks("! 10.0%")
}

func TestEmptyRecording(t *testing.T) {
	s := start(t, openBuilt(t, withFixtures(perftest.Clock(0))), usual()).shows("No samples", "has no samples")
	s.keys("T").shows("No type to show: * no sample")
}

func TestLongNamesKeepWhatTellsMost(t *testing.T) {
	for name, want := range map[string]string{
		"short":                                 "short",
		"a_plain_function_with_a_long_name":     "a_plain_function_with_a…",
		"cmd/compile/internal/ssagen.Compile":   "…internal/ssagen.Compile",
		"std::vector<std::pair<int, int>>::pop": "std::vector<...>::pop",
	} {
		if got := fittedName(&query.Frame{Module: &module.Module{}, Linked: name}, 24).String(); got != want {
			t.Errorf("%s becomes %s, want %s", name, got, want)
		}
	}
}

func BenchmarkScrollTable(b *testing.B) {
	r := withFixtures(perftest.Clock(perfdata.SampleCallchain))
	for i := range uint64(100_000) {
		r.Stack(1, 0x1000+i)
	}
	s := start(b, openBuilt(b, r), usual())
	for _, keys := range []string{"pgdown", "/ 1 esc"} {
		b.Run(fmt.Sprintf("%q", keys), func(b *testing.B) {
			for b.Loop() {
				s.keys(keys)
			}
		})
	}
}

// Each of 400 threads has a stack of 400 bare addresses, which makes 160,000 rows and more.
func startLongTable(t *testing.T) *session {
	const code = 0x40_0000
	r := perftest.New(perftest.Clock(perfdata.SampleCallchain))
	r.Exec(perftest.PID, "prog")
	r.Map(perftest.PID, code, 1<<20, 0, "/gone/prog")
	chain := []uint64{perfdata.ContextUser}
	for frame := range uint64(400) {
		chain = append(chain, code+16*frame)
	}
	for thread := range int32(400) {
		r.Comm(perftest.PID, perftest.PID+thread, fmt.Sprintf("w%03d", thread))
		r.Sample(perftest.Sample{TID: perftest.PID + thread, IP: code, Chain: chain})
	}
	s := start(t, openBuilt(t, r), usual())
	if table := s.top().(*tableView); len(table.rows) >= table.table.RowCount() {
		t.Fatalf("the table opens with all its %d rows", len(table.rows))
	}
	return s
}

func TestALongTableEndsWithItsLastRow(t *testing.T) {
	// Of rows with one total, those with own cost come last.
	startLongTable(t).selects("0.25% 0.00% w000").keys("end").selects("0.25% 0.25% w399")
}

func TestASearchCoversAllOfALongTable(t *testing.T) {
	startLongTable(t).keys("/ 0 x 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 enter end").selects("0.25% 0.25% w399")
}
