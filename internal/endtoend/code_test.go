package endtoend

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/hotlens/hotlens/internal/format/perfdata/perftest"
	"github.com/hotlens/hotlens/internal/ui/structured"
)

// eachBuild runs a test on the same program from every linker, PIE or not, and for arm64.
func eachBuild(t *testing.T, test func(t *testing.T, f *fixture)) {
	for _, name := range []string{"bfd", "gold", "lld", "mold", "noplt", "arm64"} {
		t.Run(name, func(t *testing.T) { test(t, load(t, name)) })
	}
}

func callOf(name string) string { return `^(call|bl) .*<` + regexp.QuoteMeta(name) + `>` }

func TestLabelsAreRowsFramesAndListingLines(t *testing.T) {
	eachBuild(t, func(t *testing.T, f *fixture) {
		start := f.after("_start", `^(call|bl) .*<(labelled|aka)>`)
		f.Stack(1, f.at("labelled", "."), start)
		f.Stack(2, f.at("global_func", "."), start)
		f.Stack(4, f.at("local_notype", "."), start)
		// This return address is the first of the next label, but the call belongs to the one before.
		f.Stack(8, f.at("first", "."), f.after("global_func", callOf("first")), start)
		data := f.write()

		report := rows(t, data, "sym")
		equal(t, "own samples", selfBy(report, sym), map[string]uint64{"labelled": 1, "global_func": 2, "local_notype": 4, "first": 8})
		inclusive := map[string]uint64{}
		for _, row := range report {
			inclusive[row.Sym] = row.Children.Samples
		}
		equal(t, "inclusive samples", inclusive, map[string]uint64{"_start": 15, "labelled": 15, "global_func": 10, "local_notype": 4, "first": 8})
		equal(t, "by function", selfBy(rows(t, data, "func"), func(r structured.Row) string { return r.Func }), map[string]uint64{"labelled": 7, "first": 8})
		equal(t, "stacks", folded(t, data), []string{
			"prog;_start;labelled 1", "prog;_start;labelled;global_func 2", "prog;_start;labelled;global_func;first 8", "prog;_start;labelled;local_notype 4",
		})

		// A label and an alias both open the whole function. Neither an alias nor $x is a label.
		for _, name := range []string{"labelled", "local_notype", "aka"} {
			function := annotate(t, data, name)[0]
			labels := map[string]uint64{}
			for _, i := range function.Instructions {
				if i.Label != "" {
					labels[i.Label] = f.bias + hex(t, i.Address)
				}
			}
			equal(t, "labels", labels, map[string]uint64{"global_func": f.at("global_func", "."), "local_notype": f.at("local_notype", ".")})
			equal(t, "function", fmt.Sprint(function.Name, function.Self.Samples, function.Children.Samples), fmt.Sprint("labelled", 7, 15))
		}
	})
}

func chainOf(i structured.Instruction) (chain []string) {
	for _, frame := range i.Frames {
		chain = append(chain, fmt.Sprintf("%s %s:%d", frame.Func, path.Base(frame.File), frame.Line))
	}
	return chain
}

func TestEveryInstructionHasObjdumpsTextAndLLVMsFrames(t *testing.T) {
	eachBuild(t, func(t *testing.T, f *fixture) {
		f.Stack(1, f.at("heavy", "."))
		f.Stack(1, f.at("huge", "."))
		want, frames, checked := map[uint64]string{}, f.frames(), 0
		for _, i := range f.instructions {
			want[i.address], _, _ = strings.Cut(i.text, " //")
		}
		for _, function := range annotate(t, f.write()) {
			for _, i := range function.Instructions {
				// objdump names the nearest symbol, where hotlens names only one that covers the address.
				if text := want[hex(t, i.Address)]; !strings.HasPrefix(text, "adrp") {
					equal(t, i.Address, strings.Join(strings.Fields(i.Text), " "), text)
				}
				equal(t, i.Address, chainOf(i), frames[hex(t, i.Address)])
				checked++
			}
		}
		if checked < 230 {
			t.Errorf("only %d instructions are listed", checked)
		}
	})
}

// inlinedSamples puts a different number of samples on each instruction that LLVM says is inlined.
func inlinedSamples(f *fixture) (byAddress map[uint64]uint64, chains map[uint64][]string) {
	byAddress, chains = map[uint64]uint64{}, f.frames()
	for n, i := range f.instructions {
		if len(chains[i.address]) > 1 {
			byAddress[i.address] = uint64(1 + n%5)
			f.Stack(1+n%5, f.bias+i.address, f.after("_start", callOf(i.symbol)))
		}
	}
	return byAddress, chains
}

func TestInlinedCostReachesInstructionsLinesAndCallSites(t *testing.T) {
	eachBuild(t, func(t *testing.T, f *fixture) {
		samples, chains := inlinedSamples(f)
		data := f.write()
		own, inlined, byCopy, byFunction := map[string]uint64{}, map[string]uint64{}, map[string]uint64{}, map[string]uint64{}
		for address, count := range samples {
			chain := chains[address]
			byCopy[chain[len(chain)-1]] += count
			byFunction[strings.Fields(chain[0])[0]] += count
			if strings.HasPrefix(chain[len(chain)-1], "heavy ") {
				own[strings.Fields(chain[0])[1]] += count
				for _, outer := range chain[1:] {
					inlined[strings.Fields(outer)[1]] += count
				}
			}
		}

		gotOwn, gotInlined := map[string]uint64{}, map[string]uint64{}
		for _, line := range annotate(t, data, "heavy")[0].Lines {
			place := fmt.Sprintf("%s:%d", path.Base(line.File), line.Line)
			if line.Self.Samples > 0 {
				gotOwn[place] = line.Self.Samples
			}
			if line.InlinedSamples > 0 {
				gotInlined[place] = line.InlinedSamples
			}
		}
		equal(t, "heavy's own lines, without huge's copies", gotOwn, own)
		equal(t, "heavy's calling lines", gotInlined, inlined)
		equal(t, "by function", selfBy(rows(t, data, "func"), func(r structured.Row) string { return r.Func }), byFunction)

		// By name, the listing is the copies' own ranges, and none of the 200 instructions between huge's two.
		mix, gotCopies, listed := annotate(t, data, "mix")[0], map[string]uint64{}, map[uint64]uint64{}
		for _, i := range mix.Instructions {
			listed[hex(t, i.Address)] = i.Self.Samples
		}
		equal(t, "mix's instructions", listed, samples)
		for _, c := range mix.Copies {
			gotCopies[fmt.Sprintf("%s %s:%d", c.Sym, path.Base(c.File), c.Line)] = c.Self.Samples
			alone := annotate(t, data, "mix", "--copy", fmt.Sprint(c.Copy))[0]
			equal(t, "a copy alone", alone.Self.Samples, c.Self.Samples)
		}
		equal(t, "copies", gotCopies, byCopy)
	})
}

func TestFramePointerStacksHaveInlinedFrames(t *testing.T) {
	eachBuild(t, func(t *testing.T, f *fixture) {
		chains := f.frames()
		at := slices.IndexFunc(f.instructions, func(i instruction) bool { return i.symbol == "heavy" && len(chains[i.address]) == 3 })
		f.Stack(3, f.bias+f.instructions[at].address, f.after("_start", callOf("heavy")))
		data := f.write()
		equal(t, "stacks", folded(t, data), []string{"prog;_start;heavy;mix;stir 3"})
		equal(t, "without inlines", folded(t, data, "--no-inline"), []string{"prog;_start;heavy 3"})
		matches(t, hotlens(t, "report", "-i", data), `100.00%\s+0.00%.*\[\.\] stir \(inlined\)`, `100.00%\s+100.00%.*\[\.\] heavy\n`)
		matches(t, hotlens(t, "script", "-i", data), `stir\+0x\w+ \(inlined\)\n.*mix\+0x\w+ \(inlined\)\n.* heavy\+0x\w+ \(/`)
	})
}

func TestEachCallHasItsCostTargetAndCallees(t *testing.T) {
	eachBuild(t, func(t *testing.T, f *fixture) {
		for i, name := range []string{"first", "second", "third"} {
			f.Stack(1<<i, f.at(name, "."), f.after("caller", callOf(name)))
		}
		f.Stack(8, f.at("rx", "."), f.after("caller", `^(call \*%|blr)`))
		function := annotate(t, f.write(), "caller")[0]
		var calls []string
		for _, i := range function.Instructions {
			if i.Target != nil {
				calls = append(calls, fmt.Sprint(strings.TrimSuffix(i.Target.Sym, "@plt"), " ", i.Children.Samples))
			} else if len(i.Callees) > 0 {
				calls = append(calls, fmt.Sprint("indirect ", i.Callees[0].Sym, " ", i.Callees[0].Samples))
			}
		}
		// rx is no mangled name, though it reads as one: "long long restrict".
		equal(t, "calls", calls, []string{"first 1", "second 2", "third 4", "indirect rx 8", "peer 0", "other_twin 0"})
		equal(t, "the line with three calls", function.Lines[slices.IndexFunc(function.Lines, func(l structured.Line) bool { return l.Line == 14 })].Children.Samples, 7)
	})
}

func TestRecursionCountsOnce(t *testing.T) {
	f := load(t, "bfd")
	again := f.after("recurse", callOf("recurse"))
	f.Stack(5, f.at("recurse", callOf("recurse")), again, again, again, f.after("_start", callOf("recurse")))
	data := f.write()
	for _, row := range rows(t, data, "sym") {
		equal(t, row.Sym, row.Children.Samples, 5)
	}
	function := annotate(t, data, "recurse")[0]
	call := function.Instructions[slices.IndexFunc(function.Instructions, func(i structured.Instruction) bool { return i.Target != nil })]
	equal(t, "function, call, callee", []uint64{function.Children.Samples, call.Children.Samples, call.Callees[0].Samples}, []uint64{5, 5, 5})
	for _, line := range function.Lines {
		if line.Children.Samples > 5 {
			t.Errorf("line %d has %d samples", line.Line, line.Children.Samples)
		}
	}
}

func TestNamesakesAndClonesStayApart(t *testing.T) {
	eachBuild(t, func(t *testing.T, f *fixture) {
		returns := f.all("twin", "^ret")
		f.Stack(1, f.bias+returns[0].address)
		f.Stack(2, f.bias+returns[1].address)
		f.Stack(4, f.at("cloned.constprop.0", "."))
		data := f.write()
		for _, key := range []string{"sym", "func"} {
			var got []string
			for _, row := range rows(t, data, key) {
				got = append(got, fmt.Sprint(row.Sym+row.Func, " ", row.Self.Samples))
			}
			equal(t, key, got, []string{map[string]string{"sym": "cloned.constprop.0 4", "func": "cloned 4"}[key], "twin 2", "twin 1"})
		}
		twins := annotate(t, data, "twin")
		equal(t, "annotate shows all, hottest first", []uint64{twins[0].Self.Samples, twins[1].Self.Samples}, []uint64{2, 1})
		equal(t, "a clone by its function's name", annotate(t, data, "cloned")[0].Name, "cloned.constprop.0")
	})
}

func TestColdPartIsListedWithItsFunction(t *testing.T) {
	eachBuild(t, func(t *testing.T, f *fixture) {
		f.Stack(1, f.at("with_cold", "."))
		f.Stack(2, f.at("with_cold.cold", "."))
		data := f.write()
		equal(t, "stacks", folded(t, data), []string{"prog;with_cold 1", "prog;with_cold;with_cold.cold 2"})
		for _, args := range [][]string{{}, {"with_cold"}, {"with_cold.cold"}} {
			functions := annotate(t, data, args...)
			part := functions[0].Instructions[slices.IndexFunc(functions[0].Instructions, func(i structured.Instruction) bool { return i.Part != "" })]
			equal(t, "listing", fmt.Sprint(len(functions), functions[0].Name, functions[0].Self.Samples, part.Part, part.Self.Samples), fmt.Sprint(1, "with_cold", 3, "with_cold.cold", 2))
			if !slices.ContainsFunc(functions[0].Instructions, func(i structured.Instruction) bool {
				return i.Jump != "" && hex(t, i.Jump) <= hex(t, part.Address)+8 && hex(t, i.Jump) >= hex(t, part.Address)
			}) {
				t.Error("no jump within the function leads to its cold part")
			}
		}
	})
}

func TestPLTStubsHaveNamesAndLeadIntoTheLibrary(t *testing.T) {
	for _, name := range []string{"bfd", "gold", "lld", "mold", "noplt"} {
		t.Run(name, func(t *testing.T) {
			f := load(t, name)
			library := mapInto(t, f.Recording, "libpeer.so", "libpeer.so", 0x7f00_0000_0000)
			final := &structured.Target{Address: fmt.Sprintf("%#x", library.all("peer", ".")[0].address), Sym: "peer", DSO: "libpeer.so"}
			want, call := final, f.all("caller", `^call .*(peer|\(%rip\))`)[0]
			f.Stack(1, f.bias+call.address)
			if name != "noplt" {
				stub := hex(t, strings.Fields(call.text)[1])
				want = &structured.Target{Address: fmt.Sprintf("%#x", stub), Sym: "peer@plt", DSO: name, Through: final}
				f.Stack(2, f.bias+stub)
				equal(t, "rows", selfBy(rows(t, f.write(), "sym"), sym), map[string]uint64{"caller": 1, "peer@plt": 2})
			}
			listed := annotate(t, f.write(), "caller")[0].Instructions
			equal(t, "target", listed[slices.IndexFunc(listed, func(i structured.Instruction) bool { return hex(t, i.Address) == call.address })].Target, want)
		})
	}
}

func TestInstructionsShowWithoutDebugInfoSourceOrSymbols(t *testing.T) {
	for name, function := range map[string]string{"bfd": "caller", "nodebug": "caller", "stripped": "sub_10f0"} {
		recording := perftest.New(perftest.Cycles(0))
		f := mapInto(t, recording, name, "bfd", 0x5555_0000_0000)
		f.Stack(100, f.at("caller", callOf("first")))
		stdout, stderr, _ := attempt("annotate", "-i", f.write())
		matches(t, stdout, "<"+function+">:", `100.00 : +10f4: +call +1090 <(first|sub_1090)>`, `call +1010 <peer@plt>`)
		matches(t, stderr, map[string]string{"bfd": "", "nodebug": "nodebug has no debug information.*-g", "stripped": "stripped is stripped"}[name])
	}
}

func TestSourceIsInterleavedAtTheRightLines(t *testing.T) {
	f := load(t, "bfd")
	inlinedSamples(f)
	matches(t, hotlens(t, "annotate", "-i", f.write(), "--source-path", "testdata", "heavy"),
		`main.c:31  x = mix\(x, n \* 5\);\n`, `\| mix mix.h:7  x = stir\(x\);\n.*\| \| stir mix.h:2  return \(x \^ x >> 7\) \* 31;\n`)
}

func TestOtherArchitecturesGetReportsAndAClearRefusal(t *testing.T) {
	f := load(t, "i386")
	f.Arch = "i686"
	f.Stack(1, f.at("heavy", "."))
	f.Stack(2, f.at("peer@plt", "."))
	f.Stack(4, f.at("global_func", "."))
	data := f.write()
	equal(t, "rows", selfBy(rows(t, data, "sym"), sym), map[string]uint64{"heavy": 1, "peer@plt": 2, "global_func": 4})
	for _, args := range [][]string{{}, {"heavy"}} {
		_, stderr, status := attempt(append([]string{"annotate", "-i", data}, args...)...)
		equal(t, "status", status, 1)
		matches(t, stderr, "i386 is code for 32-bit x86, and only x86-64 and arm64 can be annotated")
	}
	_, stderr, _ := attempt("annotate", "-i", data, "--symfs", t.TempDir())
	matches(t, stderr, "is code for 32-bit x86")
}

func TestCPlusPlusNames(t *testing.T) {
	f := load(t, "names")
	const one, two = "_ZN4shop4TillIlE3addEi", "_ZN4shop4TillIlE3addEii"
	f.Stack(1, f.at(one, "^lea"))
	f.Stack(2, f.at(two, "^lea"))
	data := f.write()
	equal(t, "mangled", selfBy(rows(t, data, "sym", "--no-demangle"), sym), map[string]uint64{one: 1, two: 2})
	equal(t, "stacks", folded(t, data), []string{"prog;shop::Till<long>::add;shop::Till<long>::ring 3"})
	// A C function that never ran is also called add, and must not hide the two that did.
	for typed, want := range map[string][]uint64{
		"shop::Till<long>::add": {2, 1}, "add": {2, 1, 0}, "Till<long>::add": {2, 1}, one: {1}, "shop::Till<long>::add(int, int)": {2}, "ring": {3},
	} {
		var got []uint64
		for _, function := range annotate(t, data, typed) {
			got = append(got, function.Self.Samples)
		}
		equal(t, typed, got, want)
	}
}

func TestPercentTypesAndGroupColumns(t *testing.T) {
	second := perftest.Cycles(0)
	second.Name = "instructions"
	f := load(t, "bfd", perftest.Cycles(0), second)
	f.Group = 2
	for _, s := range []perftest.Sample{
		{IP: f.at("first", "^add"), Period: 10}, {IP: f.at("first", "^ret"), Period: 15}, {IP: f.at("first", "^ret"), Period: 15},
		{IP: f.at("second", "."), Period: 60}, {Event: 1, IP: f.at("first", "^add"), Period: 7},
	} {
		f.Sample(s)
	}
	data := f.write()
	for flag, want := range map[string]string{
		"--percent-type=local-period": "25.00 +100.00", "--percent-type=global-period": "10.00 +100.00",
		"--percent-type=local-hits": "33.33 +100.00", "--percent-type=global-hits": "25.00 +100.00",
		"-n": "1 +1", "--show-total-period": "10 +7", "--no-group": "25.00",
	} {
		matches(t, hotlens(t, "annotate", "-i", data, flag, "first"), `(?m)^ +`+want+` : +\w+: +add `)
	}
	matches(t, hotlens(t, "annotate", "-i", data, "-M", "intel", "--asm-raw", "first"), `48 83 c0 01 +add +rax,0x1`)
	matches(t, hotlens(t, "report", "-i", data, "-s", "sym"), `events 'anon group \{ cycles:pp, instructions \}'`, `40.00% +100.00% +\[\.\] first`)
}

func TestHostileNamesStayText(t *testing.T) {
	f := load(t, "bfd")
	f.Comm(perftest.PID, perftest.PID, "=a;b\n\x1b[2J")
	f.Stack(1, f.at("first", "."))
	data := f.write()
	for _, args := range [][]string{{"report"}, {"script"}, {"info"}, {"report", "--format", "csv"}, {"export", "--format", "folded"}} {
		if output := hotlens(t, append(args, "-i", data)...); strings.Contains(output, "\x1b") || strings.Contains(output, "b\n") {
			t.Errorf("%v lets control characters through:\n%q", args, output)
		}
	}
	matches(t, hotlens(t, "report", "-i", data, "--format", "csv"), `(?m)^cycles:pp,'=a;b\\x0a\\x1b\[2J,bfd,first,`)
	equal(t, "stacks", folded(t, data), []string{`=a:b\x0a\x1b[2J;first 1`})
	equal(t, "JSON keeps the name", *rows(t, data, "comm")[0].Comm, "=a;b\n\x1b[2J")
}
