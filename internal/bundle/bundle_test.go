package bundle

import (
	"bytes"
	"io/fs"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"
)

func smallManifest() Manifest {
	return Manifest{Events: make([]Event, 2), Threads: []Thread{{1, 2, "cut \xe2\x82"}}, Modules: make([]Module, 1)}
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
			s.Event, s.Sampler, s.Thread, s.Stack, s.Branches = s.Event%2, s.Sampler%2, 0, 1+s.Stack%2, bytes.Repeat(s.Branches, 24)
		}
		b, err := Read("test", written(t, frames, samples))
		if err != nil {
			t.Fatal(err)
		}
		var got []Sample
		_ = b.EachSample(func(s *Sample) error { got = append(got, *s); return nil })
		file, _ := fs.ReadFile(b.Files, "a")
		if diff := cmp.Diff([]any{frames, samples, smallManifest().Threads, "contents"}, []any{b.Frames, got, b.Threads, string(file)}, cmpopts.EquateEmpty()); diff != "" {
			t.Fatal(diff)
		}
	})
}

// follow uses every index, as a reader of an open bundle may.
func follow(t *testing.T, b *Bundle) {
	if err := b.EachSample(func(s *Sample) error {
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
		if b, err := Read("fuzzed", data); err == nil {
			follow(t, b)
			_, _ = fs.ReadFile(b.Files, "a")
		}
	})
}

func FuzzEntries(f *testing.F) {
	f.Add([]byte{1, 16, 32}, []byte{1, 0, 1, 0}, []byte{flagSampler | flagPayload, 1, 0, 0, 5, 5, 2, 0, 1, 'x'})
	f.Fuzz(func(t *testing.T, frames, stacks, samples []byte) {
		b := &Bundle{Manifest: smallManifest()}
		if b.SampleCount = 1; b.readFrames(frames) == nil && b.readStacks(stacks) == nil && b.readSamples(samples) == nil {
			follow(t, b)
		}
	})
}
