package endtoend

// The model_*_test.go files compare the command line with a model that is naive on purpose: it keeps
// every sample whole, and answers each question by one loop over them. What it knows about the code
// comes from objdump and llvm-symbolizer.

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/hotlens/hotlens/internal/format/perfdata"
	"github.com/hotlens/hotlens/internal/format/perfdata/perftest"
	"github.com/hotlens/hotlens/internal/ui/structured"
)

// modelPlace is an instruction that a sample landed on, or a call that it passed through.
type modelPlace struct {
	instruction
	function string      // the machine function; instruction.symbol may be a label or a cold part of it
	inlines  []modelLine // innermost first; the last is in the machine function itself
}

// modelLine is a source line, and the source function that it is in.
type modelLine struct{ function, fileAndLine string }

// frames returns the names that the place adds to a stack, outermost first.
func (p modelPlace) frames(withInlined bool) []string {
	names := slices.Compact([]string{p.function, p.symbol})
	for i := len(p.inlines) - 2; withInlined && i >= 0; i-- {
		names = append(names, p.inlines[i].function)
	}
	return names
}

type modelThread struct {
	pid, tid int32
	name     string
}

type modelSample struct {
	modelThread
	cpu          uint32
	time, period uint64
	stack        []modelPlace // outermost first
}

func (s modelSample) leaf() modelPlace { return s.stack[len(s.stack)-1] }

// frames returns the names in the whole stack, outermost first.
func (s modelSample) frames(withInlined bool) (names []string) {
	for _, place := range s.stack {
		names = append(names, place.frames(withInlined)...)
	}
	return names
}

// tally is cost by name.
type tally map[string]structured.Self

// charge counts a sample once for each distinct name.
func (costs tally) charge(s modelSample, names ...string) {
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		costs.add(name, structured.Self{Samples: 1, Period: s.period})
	}
}

func (costs tally) add(name string, cost structured.Self) {
	if cost.Samples > 0 {
		costs[name] = structured.Self{Samples: costs[name].Samples + cost.Samples, Period: costs[name].Period + cost.Period}
	}
}

// modelCode is the instructions of testdata/code/main.c, by machine function.
type modelCode map[string][]modelPlace

func readModelCode(f *fixture) modelCode {
	owners := map[string]string{"global_func": "labelled", "local_notype": "labelled", "with_cold.cold": "with_cold"}
	code, chains := modelCode{}, f.frames()
	for _, i := range f.instructions {
		isPadding := strings.Contains(i.text, "nop") || strings.HasPrefix(i.text, "xchg")
		// The model tells functions apart by name, and two are named twin.
		if isPadding || strings.Contains(i.symbol, "plt") || strings.Contains(i.symbol, "twin") {
			continue
		}
		place := modelPlace{instruction: i, function: i.symbol}
		if owner, ok := owners[i.symbol]; ok {
			place.function = owner
		}
		for _, link := range chains[i.address] {
			function, fileAndLine, _ := strings.Cut(link, " ")
			place.inlines = append(place.inlines, modelLine{function, fileAndLine})
		}
		code[place.function] = append(code[place.function], place)
	}
	return code
}

func pick[T any](random *rand.Rand, from []T) T { return from[random.IntN(len(from))] }

var modelCall = regexp.MustCompile(`^call (?:\*|\w+ <(.+)>)`)

// randomStack follows calls that the code really makes, so that there is nothing to repair in it.
func (code modelCode) randomStack(random *rand.Rand) (stack []modelPlace) {
	// The one indirect call is in caller, which can so call itself.
	indirectTargets := []string{"caller", "caller", "caller", "heavy", "huge", "recurse", "labelled", "rx"}
	for function := "_start"; ; {
		var calls []modelPlace
		var targets []string
		for _, place := range code[function] {
			match := modelCall.FindStringSubmatch(place.text)
			if match != nil && match[1] == "" {
				for range 3 {
					calls, targets = append(calls, place), append(targets, pick(random, indirectTargets))
				}
			} else if match != nil && code[match[1]] != nil {
				calls, targets = append(calls, place), append(targets, match[1])
			}
		}
		if len(calls) == 0 || random.IntN(5) == 0 {
			return append(stack, pick(random, code[function]))
		}
		chosen := random.IntN(len(calls))
		stack, function = append(stack, calls[chosen]), targets[chosen]
	}
}

// newModel writes a recording of random samples in two processes, and returns its path and what it holds.
func newModel(t *testing.T, seed uint64) (data string, samples []modelSample) {
	random, f := rand.New(rand.NewPCG(seed, 0)), load(t, "bfd")
	threads := []modelThread{{perftest.PID, perftest.PID, "prog"}, {perftest.PID, 4243, "worker"}, {perftest.PID, 4244, "worker"}, {77, 77, "child"}}
	for _, thread := range threads[1:] {
		f.Fork(thread.pid, thread.tid, perftest.PID)
		f.Comm(thread.pid, thread.tid, thread.name)
	}
	code := readModelCode(f)
	for len(samples) < 600 {
		s := modelSample{modelThread: pick(random, threads), cpu: random.Uint32N(4)}
		// A thread stays on its CPU for a while, and such runs are loaded in bulk.
		for range 1 + random.IntN(6) {
			s.time, s.period, s.stack = f.Now, 1+random.Uint64N(1000), code.randomStack(random)
			chain := []uint64{perfdata.ContextUser, f.bias + s.leaf().address}
			for _, call := range slices.Backward(s.stack[:len(s.stack)-1]) {
				chain = append(chain, f.bias+call.end)
			}
			f.Sample(perftest.Sample{PID: s.pid, TID: s.tid, CPU: s.cpu, Period: s.period, IP: chain[1], Chain: chain})
			samples = append(samples, s)
		}
	}
	return f.write(), samples
}

// modelCase is a recording under a filter.
type modelCase struct {
	data  string
	flags []string
	kept  []modelSample
	whole structured.Self // what percentages are of
}

// with returns the filter's flags and others.
func (c modelCase) with(flags ...string) []string { return slices.Concat(c.flags, flags) }

// eachFilter runs a test on a new random recording for each filter of time, CPU and thread.
func eachFilter(t *testing.T, test func(t *testing.T, c modelCase)) {
	everything := func(modelSample) bool { return true }
	// Samples are a microsecond apart, so that some lie on the very ends of these ranges.
	during := func(s modelSample, from, to uint64) bool { return from*1000 <= s.time && s.time <= to*1000 }
	for seed, filter := range []struct {
		flags []string
		// Samples out of scope do not exist. Those that are not shown still count towards the whole.
		inScope, shown func(modelSample) bool
	}{
		{nil, everything, everything},
		{[]string{"--time", "0.000100,0.000400"}, func(s modelSample) bool { return during(s, 100, 400) }, everything},
		{[]string{"--time", "0.000050,0.000200 0.000150,0.000300 0.000500,"}, func(s modelSample) bool { return during(s, 50, 300) || during(s, 500, 9999) }, everything},
		{[]string{"--cpu", "0,2-3"}, func(s modelSample) bool { return s.cpu != 1 }, everything},
		{[]string{"--comms", "worker,child"}, everything, func(s modelSample) bool { return s.name != "prog" }},
		{[]string{"--tid", "77,4244"}, everything, func(s modelSample) bool { return s.tid == 77 || s.tid == 4244 }},
		{[]string{"--pid", "4242", "--cpu", "1-2", "--time", ",0.000450"},
			func(s modelSample) bool { return (s.cpu == 1 || s.cpu == 2) && during(s, 0, 450) }, func(s modelSample) bool { return s.pid == 4242 }},
	} {
		t.Run(fmt.Sprint(filter.flags), func(t *testing.T) {
			data, samples := newModel(t, uint64(seed))
			c := modelCase{data: data, flags: filter.flags}
			for _, s := range samples {
				if !filter.inScope(s) {
					continue
				}
				c.whole.Samples++
				c.whole.Period += s.period
				if filter.shown(s) {
					c.kept = append(c.kept, s)
				}
			}
			if len(c.kept) < 50 {
				t.Fatalf("the filter keeps only %d samples", len(c.kept))
			}
			test(t, c)
		})
	}
}
