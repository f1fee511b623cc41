package input_test

import (
	"bytes"
	"compress/gzip"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"testing/iotest"

	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"github.com/hotlens/hotlens/internal/binary/module"
	"github.com/hotlens/hotlens/internal/profile"
	"github.com/hotlens/hotlens/internal/source"
	"github.com/hotlens/hotlens/internal/source/bundle"
	"github.com/hotlens/hotlens/internal/source/input"
)

// open gives the inputs no file of this machine.
func open(contents ...[]byte) (*input.Opened, error) {
	var inputs []input.Input
	for _, data := range contents {
		inputs = append(inputs, input.Input{Path: "test", Reader: iotest.HalfReader(bytes.NewReader(data))})
	}
	return input.Open(context.Background(), inputs, module.Options{Sealed: fstest.MapFS{}})
}

// costs maps "event outermost;…;innermost labels" to its cost. A frame with a file is name@file:line.
type costs map[string]profile.Cost

func (c costs) add(key string, cost profile.Cost) {
	cost.Add(c[key])
	c[key] = cost
}

func keyOf(modules *module.Set, event string, locations []profile.Location, labels []profile.Label) string {
	var names []string
	for _, location := range locations {
		m := modules.At(location.Module)
		address, named := m.Address(location.Instruction())
		frames := m.Frames(nil, address)
		switch {
		case !named:
			names = append(names, fmt.Sprintf("%s+%x", m.Name, uint64(location.Instruction())))
		case len(frames) == 0:
			names = append(names, m.Symbols().Symbols[m.Symbols().Lookup(address)].Name)
		}
		for _, f := range frames {
			names = append(names, strings.TrimSuffix(fmt.Sprintf("%s@%s:%d", f.Name, f.File, f.Line), "@:0"))
		}
	}
	slices.Reverse(names)
	return strings.TrimSuffix(fmt.Sprint(event, " ", strings.Join(names, ";"), " ", labels), " []")
}

// costsOf also requires that loading and streaming agree.
func costsOf(t rapid.TB, opened *input.Opened) costs {
	t.Helper()
	p, err := opened.Load(context.Background(), source.LoadOptions{})
	if err != nil {
		t.Fatal(err)
	}
	loaded, streamed := costs{}, costs{}
	for row := range p.Samples.Len() {
		var locations []profile.Location
		for id := p.Samples.Stack[row]; id != profile.NoStack; id = p.Stacks[id].Parent {
			locations = append(locations, p.Locations[p.Stacks[id].Location])
		}
		var labels []profile.Label
		if p.Samples.Labels != nil {
			labels = p.LabelSets[p.Samples.Labels[row]]
		}
		loaded.add(keyOf(opened.Modules, p.Events[p.Samples.Event[row]].Name, locations, labels), p.Samples.Cost(row))
	}
	stream, err := opened.Stream(context.Background())
	if err != nil {
		t.Fatal(err)
	}
	_, err = stream.Each(func(s *source.Sample) error {
		var locations []profile.Location
		for _, frame := range s.Frames {
			locations = append(locations, frame.Location)
		}
		streamed.add(keyOf(opened.Modules, p.Events[s.Event].Name, locations, s.Labels), profile.Cost{Samples: s.Count, Period: s.Period})
		return nil
	})
	if err != nil || !maps.Equal(loaded, streamed) {
		t.Fatalf("loaded %v, but streamed %v (%v)", loaded, streamed, err)
	}
	return loaded
}

func wantCosts(t rapid.TB, want costs, contents ...[]byte) {
	t.Helper()
	opened, err := open(contents...)
	if err != nil {
		t.Fatal(err)
	}
	defer opened.Close()
	if got := costsOf(t, opened); !maps.Equal(got, want) {
		t.Fatalf("\n got %v\nwant %v", got, want)
	}
}

func wantRefusal(t *testing.T, data []byte, want string) {
	t.Helper()
	if _, err := open(data); err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("%.40q: got %v, want an error with %q", data, err, want)
	}
}

func bundled(t rapid.TB, data []byte) []byte {
	opened, err := open(data)
	if err != nil {
		t.Fatal(err)
	}
	defer opened.Close()
	var out bytes.Buffer
	if err := bundle.Write(context.Background(), &out, opened, opened.Modules, bundle.Options{}); err != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

func gzipped(data []byte) []byte {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	_, _ = w.Write(data) // into memory
	_ = w.Close()
	return out.Bytes()
}

func counted(count uint64) profile.Cost { return profile.Cost{Samples: count, Period: count} }

const cleanStacks = "main;parse 12\nmain;std::map<int, int>::at(int const&) const 3\nmain;café 1\nmain;parse 8\n"

func TestFoldedStacksAsPeopleSaveThem(t *testing.T) {
	replaced := func(old, with string) []byte { return []byte(strings.ReplaceAll(cleanStacks, old, with)) }
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().Bytes(replaced("\n", "\r\n"))
	encoder, _ := zstd.NewWriter(nil)
	for name, data := range map[string][]byte{
		"clean": []byte(cleanStacks), "CRLF": replaced("\n", "\r\n"), "CR": replaced("\n", "\r"), "blank lines": replaced("\n", " \n\n  "),
		"no last line end": []byte(strings.TrimSpace(cleanStacks)), "BOM": []byte("\ufeff" + cleanStacks), "PowerShell": utf16,
		"comments": []byte("# run 7\n\n" + cleanStacks), "tabs": replaced("parse ", "parse\t"), "spaced": replaced(";", " ; "),
		"joined":   []byte("\ufeff" + strings.Replace(cleanStacks, "\n", "\n\ufeff", 1)),
		"decimals": replaced("\n", ".0\n"), "zero": []byte(cleanStacks + "main;idle 0\n"),
		"gzip": gzipped([]byte(cleanStacks)), "zstd": encoder.EncodeAll([]byte(cleanStacks), nil),
	} {
		t.Run(name, func(t *testing.T) {
			wantCosts(t, costs{
				"samples main;parse": counted(20), "samples main;café": counted(1), "samples main;std::map<int, int>::at(int const&) const": counted(3),
			}, data)
		})
	}
}

func TestBadFoldedStacksAreRefusedByLine(t *testing.T) {
	for text, want := range map[string]string{
		"main;a 1\nmain;b\n":                           `line 2: it ends in "main;b", and not in a count`,
		"My profile\nmain;a 1\n":                       "line 1: it ends in",
		"main;a 1\n\nmain;b 1.5\n":                     "line 3: the count 1.5 is not a whole number",
		"main;a 1,200\n":                               "the count 1,200 is not",
		"main;a 1.000\n":                               "the count 1.000 is not",
		"main;a -4\n":                                  "the count -4 is not",
		"main;a 99999999999999999999\n":                "too large",
		strings.Repeat("a 9000000000000000000\n", 2):   "add up to more than",
		strings.Repeat("a;", 70_000) + "a 1\n":         "more than 65535 frames",
		"goroutine profile: total 5\n1 @ 0x43\n":       "text form",
		"app 12 [000] 1.5: 1000 cycles:\n\t4a0 f ()\n": "not the output of perf script",
	} {
		wantRefusal(t, []byte(text), want)
	}
	packed := gzipped([]byte(strings.Repeat(cleanStacks, 50)))
	wantRefusal(t, packed[:len(packed)-4], "cut or damaged")
}

func TestFoldedStacksMergeAndBundleInAnyMix(t *testing.T) {
	stack := rapid.SliceOfN(rapid.SampledFrom([]string{"a", "b", "c d", "\xff"}), 1, 4)
	rapid.Check(t, func(t *rapid.T) {
		want, files := costs{}, make([][]byte, rapid.IntRange(1, 3).Draw(t, "files"))
		for i := range files {
			for _, frames := range rapid.SliceOfN(stack, 1, 5).Draw(t, "stacks") {
				count := rapid.Uint64Range(1, 1<<40).Draw(t, "count")
				files[i] = fmt.Appendf(files[i], "%s %d\n", strings.Join(frames, ";"), count)
				want.add("samples "+strings.Join(frames, ";"), counted(count))
			}
			if rapid.IntRange(0, 9).Draw(t, "bundled") == 9 {
				files[i] = bundled(t, files[i])
			}
		}
		wantCosts(t, want, files...)
	})
}

// Whatever opens must load and stream alike.
func FuzzImport(f *testing.F) {
	f.Add([]byte(cleanStacks))
	f.Add(encoded(cpuProfile()))
	f.Add(encoded(heapProfile()))
	f.Fuzz(func(t *testing.T, data []byte) {
		opened, err := open(data)
		if err != nil {
			return
		}
		defer opened.Close()
		if opened.Describe().Header.Format != profile.PerfData {
			costsOf(t, opened)
		}
	})
}
