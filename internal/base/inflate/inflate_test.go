package inflate_test

import (
	"bytes"
	"compress/flate"
	"debug/elf"
	"errors"
	"io"
	"math/rand/v2"
	"os"
	"slices"
	"testing"

	streaming "github.com/klauspost/compress/flate"
	"golang.org/x/sys/cpu"

	"github.com/hotlens/hotlens/internal/base/inflate"
)

func deflate(t testing.TB, data []byte, level int) []byte {
	t.Helper()
	var packed bytes.Buffer
	writer, err := flate.NewWriter(&packed, level)
	if err != nil {
		t.Fatal(err)
	}
	for piece := range slices.Chunk(data, 30000) {
		_, _ = writer.Write(piece)
		_ = writer.Flush() // adds an empty stored block
	}
	_ = writer.Close()
	return packed.Bytes()
}

// sampleData has runs, near and far repeats, and bytes so unevenly common that some get the longest codes.
func sampleData(random *rand.Rand) []byte {
	var data []byte
	for size := random.IntN(1 << random.IntN(18)); len(data) < size; {
		if len(data) == 0 || random.IntN(4) > 0 {
			data = append(data, byte(random.ExpFloat64()*12))
			continue
		}
		from := len(data) - 1 - random.IntN(min(len(data), 1<<random.IntN(16)))
		for i := range random.IntN(1 << random.IntN(10)) {
			data = append(data, data[from+i])
		}
	}
	return data
}

func TestUndoesTheStandardLibrary(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 150 {
		data := sampleData(random)
		level := []int{flate.HuffmanOnly, flate.NoCompression, flate.BestSpeed, flate.DefaultCompression}[random.IntN(4)]
		packed := deflate(t, data, level)
		if got, err := inflate.Bytes(packed, len(data)); err != nil || !bytes.Equal(got, data) {
			t.Fatalf("%d bytes at level %d: error %v, or other bytes", len(data), level, err)
		}
		if _, err := inflate.Bytes(packed, len(data)+1); !errors.Is(err, inflate.ErrSize) {
			t.Fatalf("a size that is too large gives %v", err)
		}
		if _, err := inflate.Bytes(packed, len(data)/2); len(data) > 0 && !errors.Is(err, inflate.ErrSize) {
			t.Fatalf("a size that is too small gives %v", err)
		}
		if _, err := inflate.Bytes(packed[:random.IntN(len(packed))], len(data)); err == nil {
			t.Fatal("data that was cut gives no error")
		}
	}
}

func TestWithoutAssembly(t *testing.T) {
	defer func(had bool) { cpu.X86.HasBMI2 = had }(cpu.X86.HasBMI2)
	cpu.X86.HasBMI2 = false
	TestUndoesTheStandardLibrary(t)
}

func TestDamageHasOneOutcomeWithAndWithoutAssembly(t *testing.T) {
	has := cpu.X86.HasBMI2
	defer func() { cpu.X86.HasBMI2 = has }()
	random := rand.New(rand.NewPCG(3, 3))
	for range 100 {
		data := sampleData(random)
		packed := deflate(t, data, flate.DefaultCompression)
		for range 10 {
			damaged := slices.Clone(packed)
			damaged[random.IntN(len(damaged))] ^= 1 << random.IntN(8)
			cpu.X86.HasBMI2 = false
			want, wantErr := inflate.Bytes(damaged, len(data))
			cpu.X86.HasBMI2 = has
			if got, err := inflate.Bytes(damaged, len(data)); (err == nil) != (wantErr == nil) || !bytes.Equal(got, want) {
				t.Fatalf("error %v with assembly and %v without, or other bytes", err, wantErr)
			}
		}
	}
}

// FuzzBytes demands the standard library's result for all that it accepts.
func FuzzBytes(f *testing.F) {
	random := rand.New(rand.NewPCG(2, 2))
	for range 8 {
		data := sampleData(random)
		f.Add(deflate(f, data[:min(len(data), 2000)], flate.DefaultCompression))
	}
	f.Add([]byte("\x4b\x4c\x44\x00\x00")) // a block with the fixed code
	f.Fuzz(func(t *testing.T, packed []byte) {
		want, wantErr := io.ReadAll(flate.NewReader(bytes.NewReader(packed)))
		if got, err := inflate.Bytes(packed, len(want)); wantErr == nil && (err != nil || !bytes.Equal(got, want)) {
			t.Fatalf("error %v, or other bytes than compress/flate gives", err)
		}
	})
}

// BenchmarkInflate unpacks this test's own code beside the best streaming decoder.
func BenchmarkInflate(b *testing.B) {
	path, section := os.Args[0], ".text"
	if other := os.Getenv("HOTLENS_BENCH_DEBUG_FILE"); other != "" {
		path, section = other, ".debug_info"
	}
	file, err := elf.Open(path)
	if err != nil {
		b.Skip(err)
	}
	defer file.Close()
	data, err := file.Section(section).Data()
	if err != nil {
		b.Fatal(err)
	}
	packed := deflate(b, data, flate.DefaultCompression)
	for name, unpack := range map[string]func() error{
		"hotlens": func() error { _, err := inflate.Bytes(packed, len(data)); return err },
		"klauspost": func() error {
			_, err := io.ReadFull(streaming.NewReader(bytes.NewReader(packed)), make([]byte, len(data)))
			return err
		},
	} {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(data)))
			for b.Loop() {
				if err := unpack(); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
