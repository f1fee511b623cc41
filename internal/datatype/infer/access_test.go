package infer

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/hotlens/hotlens/internal/base/addr"
	"github.com/hotlens/hotlens/internal/base/parallel"
	"github.com/hotlens/hotlens/internal/datatype"
)

func TestWhatCountsAsAnAccess(t *testing.T) {
	p := open(t, "testdata/model.elf")
	analyzer := newAnalyzer(p)
	for function, want := range map[string]string{
		"only_an_address": "",
		"counted":         "popcnt struct node+24 bits dwarf",
		"called":          "call struct node+16 visit dwarf",
		"packed_value":    "mov struct packed+1 value dwarf",
		"guarded":         "mov canary, mov canary, movsbl char+0  flow, mov canary, sub canary",
		"untyped":         "mov no_type",
	} {
		var got []string
		for _, a := range accessesOf(t, p, analyzer, function) {
			text := strings.Fields(p.text(a.Address))[0] + " "
			switch a.Outcome {
			case datatype.Typed:
				text += fmt.Sprintf("%s+%d %s %v", a.Type.Name, a.Offset, a.Field, a.Evidence)
			case datatype.StackCanary:
				text += "canary"
			default:
				text += string(a.Reason)
			}
			got = append(got, text)
		}
		if strings.Join(got, ", ") != want {
			t.Errorf("%s: got %q, want %q", function, got, want)
		}
	}
}

func TestGuessesAreMarked(t *testing.T) {
	for _, binary := range []string{"testdata/plain-x86.elf", "testdata/plain-arm64.elf"} {
		p := open(t, binary)
		analyzer := newAnalyzer(p)
		for function, want := range map[string]datatype.Evidence{
			"counted_bits": datatype.EvidenceDWARF, "through_pointer_call": datatype.EvidenceFlow, "outer_without_variable": datatype.EvidenceInferred,
		} {
			accesses := accessesOf(t, p, analyzer, function)
			if last := accesses[len(accesses)-1]; last.Outcome != datatype.Typed || last.Evidence != want || strings.Contains(last.Explanation(), "%!") {
				t.Errorf("%s in %s: %s, want %v", function, binary, describeAccess(&last), want)
			}
		}
	}
}

func TestPathLeadsToTheField(t *testing.T) {
	p := open(t, "testdata/plain-x86.elf")
	access := accessesOf(t, p, newAnalyzer(p), "two_indexes")[0]
	var names []string
	for _, step := range access.Path {
		names = append(names, step.Member().Name)
	}
	if access.Type.Name != "struct board" || access.Offset != 10 || !slices.Equal(names, []string{"squares", "score"}) || !access.Read || access.Write || access.Size != 2 {
		t.Errorf("got %+v with path %q", access, names)
	}
}

func TestWithoutDebugInfo(t *testing.T) {
	p := open(t, "testdata/model.elf")
	p.sections = nil
	if got := accessesOf(t, p, newAnalyzer(p), "counted"); len(got) != 1 || got[0].Reason != datatype.NoDebugInfo {
		t.Errorf("got %+v", got)
	}
}

func TestInstructionBeforeASample(t *testing.T) {
	p := open(t, "testdata/model.elf")
	analyzer := newAnalyzer(p)
	for _, c := range []struct {
		function, sampled string // the first instruction whose text holds this
		skip              int    // instructions after that
		kind              PreviousKind
		charged           string
	}{
		{"chase", "(%rdi),%rdi", 1, PreviousHere, "(%rdi),%rdi"},
		{"chase", "(%rdi),%rdi", 0, PreviousInferred, "sub"},
		{"search", "cmp", 2, PreviousHere, "cmp"},
		{"joined", "nop", 0, PreviousInferred, "0x8(%rdi)"},
		{"counted", "", 0, PreviousCaller, ""},
		{"called", "call", 1, PreviousReturn, ""},
	} {
		f := analyzer.Function(p.address(t, c.function))
		i := 0
		for !strings.Contains(p.text(f.insts[i].address), c.sampled) {
			i++
		}
		got := f.Before(f.insts[i+c.skip].address)
		if got.Kind != c.kind || c.charged != "" && !strings.Contains(p.text(got.Address), c.charged) {
			t.Errorf("%+v: got %+v", c, got)
		}
	}
}

func TestSampledAnswersAsTheWholeFunctionDoes(t *testing.T) {
	for _, binary := range []string{"testdata/plain-x86.elf", "testdata/plain-arm64.elf"} {
		p := open(t, binary)
		analyzer, compared := newAnalyzer(p), 0
		for _, entry := range p.functions() {
			whole := analyzer.Function(entry)
			if whole == nil {
				continue
			}
			for _, inst := range whole.insts {
				at := []addr.ELF{inst.address}
				exact, late := analyzer.Sampled(entry, Samples{Exact: at}), analyzer.Sampled(entry, Samples{Late: at})
				before := whole.Before(at[0])
				if late.Before(at[0]) != before || !reflect.DeepEqual(late.AccessAt(before.Address), whole.AccessAt(before.Address)) ||
					!reflect.DeepEqual(exact.AccessAt(at[0]), whole.AccessAt(at[0])) {
					t.Errorf("%s: the answers differ at %#x", binary, at[0])
				}
				compared++
			}
		}
		if compared < 200 {
			t.Errorf("%s: compared only %d instructions", binary, compared)
		}
	}
}

// transcript analyses functions on all cores, in the given order, and lists the answers by address.
func transcript(p *elfProgram, entries []addr.ELF) []string {
	analyzer := newAnalyzer(p)
	parallel.Each(len(entries), func(_, i int) { analyzer.Function(entries[i]) })
	var lines []string
	for _, entry := range slices.Sorted(slices.Values(entries)) {
		if f := analyzer.Function(entry); f != nil {
			for i := range f.Accesses {
				f.Before(f.Accesses[i].Address)
				lines = append(lines, describeAccess(&f.Accesses[i]))
			}
		}
	}
	return lines
}

func TestOrderOfQuestionsDoesNotMatter(t *testing.T) {
	p := open(t, compile(t, "env GOOS=linux GOARCH=amd64 go build", "idioms/managed.go"))
	entries := p.functions()
	forward := transcript(p, entries)
	slices.Reverse(entries)
	if backward := transcript(p, entries); len(forward) < 10000 || !slices.Equal(forward, backward) {
		t.Errorf("%d answers, and %d in reverse order, are not the same", len(forward), len(backward))
	}
}

func BenchmarkAllFunctions(b *testing.B) {
	p := open(b, compile(b, "env GOOS=linux GOARCH=amd64 go build", "idioms/managed.go"))
	b.ReportAllocs()
	for b.Loop() {
		analyzer := newAnalyzer(p)
		for _, entry := range p.functions() {
			analyzer.Function(entry)
		}
	}
}
