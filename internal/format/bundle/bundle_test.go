package bundle

import (
	"archive/zip"
	"bytes"
	"errors"
	"io/fs"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"
)

func smallManifest() Manifest {
	return Manifest{Events: make([]Event, 2), Threads: []Thread{{1, 2, "cut \xe2\x82"}}, Modules: make([]Module, 1), LabelSets: make([][]Label, 1)}
}

func written(t rapid.TB, frames []Frame, samples []Sample) []byte {
	var out bytes.Buffer
	w := NewWriter(&out)
	for i := range samples {
		_ = w.Sample(&samples[i]) // the first error sticks
	}
	_ = w.File("a", []byte("contents"))
	if err := w.Close(new(smallManifest()), frames, []Stack{{}, {0, 0}, {1, 0}}); err != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

func TestWhatIsWrittenIsRead(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		frames := []Frame{rapid.Make[Frame]().Draw(t, "frame")}
		frames[0].Module = 0
		samples := rapid.SliceOfN(rapid.Make[Sample](), 0, 5).Draw(t, "samples")
		for i := range samples {
			s := &samples[i]
			s.Labels %= 2
			s.Data.Region, s.Data.Use, s.Scheduling = 0, s.Data.Use|1, s.Scheduling|1
			s.Event, s.Sampler, s.Thread, s.Stack, s.Branches = s.Event%2, s.Sampler%2, 0, 1+s.Stack%2, bytes.Repeat(s.Branches, 24)
			s.BranchEnds = make([]uint32, 2*len(s.Branches)/24*min(1, len(s.BranchEnds)))
		}
		b, err := Read(t.Context(), "test", written(t, frames, samples))
		if err != nil {
			t.Fatal(err)
		}
		var got []Sample
		_ = b.EachSample(t.Context(), func(s *Sample) error { got = append(got, *s); return nil })
		file, _ := fs.ReadFile(b.Files, "a")
		if diff := cmp.Diff([]any{frames, samples, smallManifest().Threads, "contents"}, []any{b.Frames, got, b.Threads, string(file)}, cmpopts.EquateEmpty()); diff != "" {
			t.Fatal(diff)
		}
	})
}

func TestASwollenManifestIsRefusedBeforeItIsDecoded(t *testing.T) {
	var out bytes.Buffer
	manifest := smallManifest()
	manifest.Processes = slices.Repeat([][]int{{}}, 2*valueAllowance)
	if err := NewWriter(&out).Close(&manifest, nil, nil); err != nil {
		t.Fatal(err)
	}
	if _, err := Read(t.Context(), "test", out.Bytes()); err == nil || !strings.Contains(err.Error(), "lists more than") {
		t.Errorf("got %v", err)
	}
}

func TestLargeFilesAreAlikeForAnyWorkersAndAnyReader(t *testing.T) {
	var contents []byte
	for i := 0; len(contents) < 5*pieceSize+7; i++ {
		contents = strconv.AppendInt(contents, int64(i*i), 10)
	}
	pack := func(workers int) []byte {
		defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(workers))
		var out bytes.Buffer
		w := NewWriter(&out)
		if err := errors.Join(w.File("a", contents), w.File("empty", nil), w.Close(new(smallManifest()), nil, nil)); err != nil {
			t.Fatal(err)
		}
		return out.Bytes()
	}
	packed := pack(1)
	if !bytes.Equal(packed, pack(3)) {
		t.Error("three workers pack it differently from one")
	}
	b, err := Read(t.Context(), "test", packed)
	if err != nil {
		t.Fatal(err)
	}
	// Without its ReadFile, the folder is read by archive/zip.
	for _, files := range []fs.FS{b.Files, struct{ fs.FS }{b.Files}} {
		for name, want := range map[string][]byte{"a": contents, "empty": nil} {
			if got, err := fs.ReadFile(files, name); err != nil || !bytes.Equal(got, want) {
				t.Errorf("%T reads %d of the %d bytes of %s: %v", files, len(got), len(want), name, err)
			}
		}
	}
	b.Files.(members).byName[filesFolder+"a"].CRC32++
	if _, err := fs.ReadFile(b.Files, "a"); !errors.Is(err, zip.ErrChecksum) {
		t.Errorf("with another checksum, the error is %v", err)
	}
}

// follow uses every index, as a reader of an open bundle may.
func follow(t *testing.T, b *Bundle) {
	if err := b.EachSample(t.Context(), func(s *Sample) error {
		_, _, _ = b.Events[b.Events[s.Event].Leader], b.Events[s.Sampler], b.Threads[s.Thread]
		for id := s.Stack; id != 0; id = b.Stacks[id].Parent {
			_ = b.Modules[b.Frames[b.Stacks[id].Frame].Module]
		}
		return nil
	}); err != nil {
		t.Fatal(err)
	}
}

func FuzzRead(f *testing.F) {
	f.Add(written(f, make([]Frame, 1), []Sample{{Stack: 2}}))
	f.Fuzz(func(t *testing.T, data []byte) {
		if b, err := Read(t.Context(), "fuzzed", data); err == nil {
			follow(t, b)
			_, _ = fs.ReadFile(b.Files, "a")
		}
	})
}

func FuzzEntries(f *testing.F) {
	f.Add([]byte{1, 16, 32}, []byte{1, 0, 1, 0}, []byte{flagSampler | flagPayload, 1, 0, 0, 5, 5, 2, 0, 1, 'x'})
	f.Fuzz(func(t *testing.T, frames, stacks, samples []byte) {
		b := &Bundle{Manifest: smallManifest()}
		if b.SampleCount = 1; b.readFrames(frames) == nil && b.readStacks(stacks) == nil && b.readSamples(t.Context(), samples) == nil {
			follow(t, b)
		}
	})
}
