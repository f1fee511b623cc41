package web

import (
	"errors"
	"fmt"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/hotlens/hotlens/internal/analysis/listing"
	"github.com/hotlens/hotlens/internal/analysis/report"
	"github.com/hotlens/hotlens/internal/base/mmap"
	"github.com/hotlens/hotlens/internal/explorer"
	"github.com/hotlens/hotlens/internal/format/perfdata/perftest"
	"github.com/hotlens/hotlens/internal/query"
)

func TestFunctionsEqualTheReport(t *testing.T) {
	recording := openDemo(t)
	start := must(recording.Contents(t.Context(), query.Filter{}))(t).Start
	for parameters, filter := range map[string]query.Filter{
		"":                  {},
		"time=0-500000000":  {Times: []query.TimeRange{{From: start, To: start + 500e6}}},
		"symbols, as flags": {CodeFilter: query.CodeFilter{Symbols: []string{"main", "fill"}}},
	} {
		options := Options{}
		if filter.Symbols != nil {
			options.Filter, parameters = filter, ""
		}
		result, _, err := recording.Report(t.Context(), filter, report.Options{Keys: report.Keys{report.Symbol}, Children: true})
		if err != nil {
			t.Fatal(err)
		}
		answer := answerTo[functionsAnswer](t, newSite(t, recording, options), "functions", "order=total&"+parameters)
		got, want := map[string][2]cost{}, map[string][2]cost{}
		for _, row := range answer.Rows {
			got[row.ID] = [2]cost{row.Self, row.Total}
		}
		for _, row := range result.Tables[0].Rows {
			want[idOf(row.Symbol)] = [2]cost{costOf(row.Self[0]), costOf(row.Children[0])}
		}
		if diff := cmp.Diff(want, got); diff != "" || len(got) < 2 || answer.Base != costOf(result.Tables[0].Events[0].Total) {
			t.Errorf("under %+v, of %v (-report +page):\n%s", filter, answer.Base, diff)
		}
	}
}

// paths adds up a tree by the names on the way to each node.
func paths(tree treeAnswer) map[string]uint64 {
	totals := map[string]uint64{}
	var walk func(path string, n *node)
	walk = func(path string, n *node) {
		for _, child := range n.Children {
			below := path + "/" + tree.Frames[child.Frame].Name
			totals[below] = child.Total[1]
			walk(below, child)
		}
	}
	walk("", tree.Trail[len(tree.Trail)-1])
	return totals
}

func TestTreesHoldEveryStackOnce(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		s, want, through := newBuilder(t, demoBinary), map[string]map[string]uint64{}, uint64(0)
		charge := func(parameters string, stack []string, period uint64) {
			if want[parameters] == nil {
				want[parameters] = map[string]uint64{}
			}
			for depth := range stack {
				want[parameters]["/"+strings.Join(stack[:depth+1], "/")] += period
			}
		}
		reversed := func(stack []string) []string {
			stack = slices.Clone(stack)
			slices.Reverse(stack)
			return stack
		}
		stacks := rapid.SliceOfN(rapid.SliceOfN(rapid.SampledFrom([]string{"main", "fill", "revenue"}), 1, 6), 0, 12).Draw(r, "stacks")
		for _, stack := range append(stacks, []string{"fill"}) {
			period := rapid.Uint64Range(1, 9).Draw(r, "period")
			s.add(1, perftest.Sample{Period: period}, stack...)
			charge("", stack, period)
			charge("up=1", reversed(stack), period)
			if outermost := slices.Index(stack, "fill"); outermost >= 0 {
				charge("fn=FILL", stack[outermost:], period)
				outward := reversed(stack)
				charge("fn=FILL&up=1", outward[slices.Index(outward, "fill"):], period)
				through += period
			}
		}
		site := newSite(t, s.open(t), withoutInlined())
		for _, parameters := range slices.Sorted(maps.Keys(want)) {
			tree := answerTo[treeAnswer](t, site, "tree", strings.Replace(parameters, "FILL", idNamed(t, site, "fill"), 1))
			if diff := cmp.Diff(want[parameters], paths(tree)); diff != "" {
				r.Errorf("the tree for %q (-want +got):\n%s", parameters, diff)
			}
		}
		if got := answerTo[matchesAnswer](t, site, "matches", "search=FIL").Matched; got[1] != through {
			r.Errorf("the search matches %d, not %d", got[1], through)
		}
	})
}

func TestPrunedTreesSayWhatTheyOmit(t *testing.T) {
	site := newSite(t, twoPhases(t, 300), withoutInlined())
	main := answerTo[treeAnswer](t, site, "tree", "nodes=2").Trail[0].Children[0]
	if len(main.Children) != 1 || main.Children[0].Total[0] != 300 || main.Omitted != 1 || main.OmittedCost[0] != 100 {
		t.Errorf("main is %+v; want revenue kept and fill omitted", main)
	}
	if wide := answerTo[treeAnswer](t, site, "tree", "nodes=0&up=1&wide=1").Trail[0]; len(wide.Children) != 2 || wide.Children[0].Omitted != 1 {
		t.Errorf("a wide tree is %+v; want both leaves, without their callers", wide)
	}
	zoomed := answerTo[treeAnswer](t, site, "tree", "nodes=2&path="+idNamed(t, site, "main")+".0-gone")
	if diff := cmp.Diff(map[string]uint64{"/revenue": 300_000, "/fill": 100_000}, paths(zoomed)); diff != "" || len(zoomed.Trail) != 2 {
		t.Errorf("zoomed to main (-want +got):\n%s", diff)
	}
}

func TestThePageOnlyNarrowsTheTimesOfTheCommandLine(t *testing.T) {
	recording := twoPhases(t, 300)
	start := must(recording.Contents(t.Context(), query.Filter{}))(t).Start
	site := newSite(t, recording, Options{Filter: query.Filter{Times: []query.TimeRange{{From: start, To: start + 149_000}}}})
	for parameters, want := range map[string]uint64{"": 150, "time=140000-900000": 10, "time=200000-900000": 0, "tid=7": 50, "comm=first": 100, "pid=1": 0} {
		if got := answerTo[functionsAnswer](t, site, "functions", parameters).Shown[0]; got != want {
			t.Errorf("%q shows %d samples, not %d", parameters, got, want)
		}
	}
}

func TestLinesEqualThoseOfAnnotate(t *testing.T) {
	recording := openDemo(t)
	site := newSite(t, recording, Options{})
	for _, name := range []string{"main", "revenue", "line_total"} {
		listed, _, err := recording.Code(t.Context(), query.Filter{}, explorer.CodeRequest{Options: listing.Options{Symbol: name, Source: true}})
		if err != nil {
			t.Fatal(err)
		}
		want := map[int][3]cost{}
		for _, line := range listed.Lines {
			want[line.Number] = [3]cost{costOf(line.Self.At(0)), costOf(line.Inlined.At(0)), costOf(line.Children.At(0))}
		}
		code := answerTo[*codeAnswer](t, site, "code", "fn="+idNamed(t, site, name))
		for _, at := range code.Sites {
			if got := [3]cost{at.Self, at.Inlined, at.Total}; got != want[at.Line] {
				t.Errorf("line %d of %s has %v, and %v in annotate", at.Line, name, got, want[at.Line])
			}
		}
		if top := code.Frames[code.Scopes[0].Frame].Name; top != name || len(code.Sites) < 2 {
			t.Errorf("the source of %s starts in %s, and has %d lines", name, top, len(code.Sites))
		}
	}
}

func TestPackedInstructionsEqualThoseOfAnnotate(t *testing.T) {
	type row struct {
		Address, Text, Field         string
		Self, Total, Blamed, Charged cost
		Callees                      int
	}
	recording := openDemo(t)
	site := newSite(t, recording, Options{})
	for _, name := range []string{"main", "revenue", "line_total"} {
		listed, _, err := recording.Code(t.Context(), query.Filter{}, explorer.CodeRequest{Options: listing.Options{Symbol: name, Source: true, Types: true}})
		if err != nil {
			t.Fatal(err)
		}
		want := each(listed.Instructions, func(in listing.Instruction) row {
			r := row{addressText(in.Address), in.Text, "", costOf(in.Self.At(0)), costOf(in.Children.At(0)), costOf(in.Blamed.At(0)), costOf(in.DataCost().At(0)), 0}
			if in.Notes != nil {
				if r.Callees = len(in.Callees); in.Data != nil {
					r.Field = in.Data.Field
				}
			}
			return r
		})
		var got []row
		all := answerTo[*codeAnswer](t, site, "code", "fn="+idNamed(t, site, name)).Instructions
		for i, address := range all.Addresses {
			field := all.DistinctNotes[all.Notes[i]].Data.Field
			got = append(got, row{address, all.Texts[i], field, all.Self.at(i), all.Total.at(i), all.Blamed.at(i), all.Charged.at(i), len(all.Callees[i])})
		}
		if diff := cmp.Diff(want, got); diff != "" || len(got) == 0 {
			t.Errorf("%s has %d instructions (-annotate +page):\n%s", name, len(got), diff)
		}
	}
}

func TestAFieldsTreeHasItsCost(t *testing.T) {
	site := newSite(t, openDemo(t), Options{})
	id := answerTo[typesAnswer](t, site, "types", "").Rows[0].ID
	// Another run knows the id too.
	for _, m := range answerTo[layoutAnswer](t, newSite(t, openDemo(t), Options{}), "type", "type="+id).Members {
		tree := answerTo[treeAnswer](t, site, "tree", fmt.Sprintf("data=%s&member=%s", id, m.Path))
		if got := tree.Trail[0].Total; got != m.Cost || !strings.HasSuffix(tree.Touching, m.Name) {
			t.Errorf("the tree of %s has %v, but %q has %v", tree.Touching, got, m.Name, m.Cost)
		}
	}
}

func TestExcerpts(t *testing.T) {
	lines := make([]string, 100)
	for i := range lines {
		lines[i] = fmt.Sprint(i + 1)
	}
	want := []excerpt{{1, lines[:23]}, {96, lines[95:]}}
	if diff := cmp.Diff(want, excerptsOf(lines, []int{99, 0, 20, 2, 2, 500})); diff != "" {
		t.Error(diff)
	}
}

func FuzzQuestions(f *testing.F) {
	site := newSite(f, openDemo(f), Options{Runs: explorer.Runs{Before: []*explorer.Explorer{openDemo(f)}}})
	typeID := answerTo[typesAnswer](f, site, "types", "").Rows[0].ID
	for _, seed := range []string{
		"fn=" + idNamed(f, site, "line_total") + "&copy=99", "fn=99-0", "fn=0-ffffffffffffffff", "fn=-", "fn=0-u", "time=5-1", "zoom=7-7&tracks=0",
		"zoom=0-4611686018427387903", "data=" + typeID + "&member=0.0.0", "data=" + typeID + "&member=-1", "type=" + typeID + "&tid=1", "nodes=0&path=..",
		"event=none", "pid=x", "by=dso", "by=field", "name=main", "name=",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		parameters, _ := url.ParseQuery(text)
		for question := range site.questions() {
			if answer, err := site.answer(t.Context(), question, parameters); answer == nil && (err == nil || err.Error() == "") {
				t.Errorf("%s?%s has neither an answer nor a reason", question, text)
			}
		}
	})
}

func TestNoAnswerIsGivenOnceABinaryWasTruncated(t *testing.T) {
	binary, contents := filepath.Join(t.TempDir(), "orders"), must(os.ReadFile(demoBinary))(t)
	write := func(data []byte) {
		if err := os.WriteFile(binary, data, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	write(contents)
	s := newBuilder(t, binary)
	s.add(1, perftest.Sample{}, "main", "revenue")
	site := newSite(t, s.open(t), withoutInlined())
	parameters := url.Values{"fn": {idNamed(t, site, "revenue")}}
	// The second time, the file is whole again, but what was read of it is not.
	for _, data := range [][]byte{nil, contents} {
		write(data)
		if _, err := site.answer(t.Context(), "code", parameters); !errors.Is(err, mmap.ErrFault) {
			t.Errorf("with %d bytes, the answer is %v", len(data), err)
		}
	}
}

func TestNamesAreShownAndChosenAsOnATerminal(t *testing.T) {
	s := newBuilder(t, demoBinary)
	s.Comm(perftest.PID, perftest.PID, "caf\xe9\n")
	s.add(3, perftest.Sample{}, "main")
	site := newSite(t, s.open(t), Options{})
	name := answerTo[timelineAnswer](t, site, "timeline", "").Tracks[0].Name
	if shown := answerTo[functionsAnswer](t, site, "functions", "comm="+url.QueryEscape(name)).Shown[0]; name != `café\x0a` || shown != 3 {
		t.Errorf("the thread is named %q, which chooses %d samples", name, shown)
	}
	idNamed(t, newSite(t, openDemo(t, "revenue", "\x1b\n\u202eab"), Options{}), `\x1b\x0a\u202eab`)
}
