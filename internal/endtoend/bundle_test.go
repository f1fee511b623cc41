package endtoend

import (
	"archive/zip"
	"bytes"
	"io"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/hotlens/hotlens/internal/cli"
	"github.com/hotlens/hotlens/internal/format/perfdata"
	"github.com/hotlens/hotlens/internal/format/perfdata/perftest"
)

// fileRemedy matches the advice on a missing file, which is all that differs for a bundle.
var fileRemedy = regexp.MustCompile(`(export the bundle again|put the recorded build|build it with|.hotlens info. lists the binaries|hotlens (info|export) -i FILE)[^"\n]*`)

// results runs every kind of command. Input comes from a pipe, so that messages name it alike.
func results(t testing.TB, input []byte, flags ...string) map[string]string {
	t.Helper()
	all := map[string]string{}
	for _, command := range []string{
		"report -s comm,pid,cpu,sym,srcline --format json -g", "report -s type,typeoff", "report --time 25%-50% -n", "annotate --code-with-type --format json",
		"annotate --data-type --format json", "annotate", "info --format json", "export --format folded --weight period",
	} {
		var out bytes.Buffer
		cli.Main(slices.Concat(strings.Fields(command), flags, []string{"-i", "-"}), cli.Streams{In: bytes.NewReader(input), Out: &out, Err: &out})
		all[command] = fileRemedy.ReplaceAllString(out.String(), "")
	}
	return all
}

func bundleOf(t testing.TB, recording []byte, flags ...string) []byte {
	t.Helper()
	var out, errs bytes.Buffer
	if cli.Main(append([]string{"export", "--format", "bundle", "-i", "-"}, flags...), cli.Streams{In: bytes.NewReader(recording), Out: &out, Err: &errs}) != 0 {
		t.Fatal(&errs)
	}
	return out.Bytes()
}

func members(t testing.TB, bundle []byte) map[string][]byte {
	archive, err := zip.NewReader(bytes.NewReader(bundle), int64(len(bundle)))
	if err != nil {
		t.Fatal(err)
	}
	all := map[string][]byte{}
	for _, file := range archive.File {
		if all[file.Name], err = fs.ReadFile(archive, file.Name); err != nil {
			t.Fatal(err)
		}
	}
	return all
}

func zipped(t testing.TB, all map[string][]byte) []byte {
	const first = "hotlens-bundle"
	var out bytes.Buffer
	archive := zip.NewWriter(&out)
	for _, name := range append([]string{first}, slices.DeleteFunc(slices.Sorted(maps.Keys(all)), func(name string) bool { return name == first })...) {
		member, err := archive.CreateHeader(&zip.FileHeader{Name: name})
		if err == nil {
			_, err = member.Write(all[name])
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	if err := archive.Close(); err != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

const secret = "a password on the stack"

// eventful has cut stacks, a missing binary, lost and damaged samples, memory accesses, branches and waits.
func eventful(bigEndian bool) *perftest.Recording {
	const base, stackPointer, programCounter, register = 0x400000, 7, 8, 0x1122334455667788
	copied := perftest.Clock(perfdata.SampleCallchain | perfdata.SampleRegsUser | perfdata.SampleStackUser | perfdata.SampleRaw)
	copied.UserRegisters, copied.UserStackSize = 1|1<<stackPointer|1<<programCounter, 64
	r := perftest.New(copied, perftest.Cycles(perfdata.SampleAddr|perfdata.SampleWeight|perfdata.SampleDataSource|perfdata.SampleBranchStack))
	r.BigEndian = bigEndian
	r.Exec(perftest.PID, "pr\xffg")
	r.Map(perftest.PID, base, 0x2000, 0, "/prog")
	r.Map(perftest.PID, 0x900000, 0x1000, 0, "/missing")
	r.Add(13, 0, uint64(900))
	r.Add(9, 2)
	for ip := uint64(base + 0x1000); ip < base+0x1200; ip += 7 {
		stack := r.Encode(nil, uint64(base+0x1101), uint64(0x900010), secret)
		r.Sample(perftest.Sample{IP: ip, ABI: 2, Registers: []uint64{register, 0x7000, ip}, Stack: stack, Raw: []byte(secret)})
		r.Sample(perftest.Sample{IP: ip, ABI: 2, Registers: []uint64{register, 0x7000, ip}, Stack: stack[:8], CPU: 3})
		r.Sample(perftest.Sample{Event: 1, IP: ip, Address: ip * 8, Weight: ip % 300, DataSource: 0x68100142, Branches: [][3]uint64{{ip, base, 2}}})
		r.Sample(perftest.Sample{IP: 0x900020})
		r.AddStamped(14, 1<<13, perftest.PID, perftest.PID)
		r.AddStamped(14, 0, perftest.PID, perftest.PID)
	}
	return r
}

func TestABundleGivesTheSameResultsWithoutTheBinary(t *testing.T) {
	for binary, bigEndian := range map[string]bool{"types": false, "stripped": true} {
		root, recording := rootWith(t, fixtureBytes(t, binary)), eventful(bigEndian).File()
		want, bundle := results(t, recording, "--symfs", root), bundleOf(t, recording, "--symfs", root)
		matches(t, want["report -s comm,pid,cpu,sym,srcline --format json -g"], `cut stack`, `offcpu-time`, `damaged samples`, `were lost`, `/missing`)
		equal(t, "a second export", bundleOf(t, recording, "--symfs", root), bundle)
		if err := os.RemoveAll(root); err != nil {
			t.Fatal(err)
		}
		equal(t, "results", results(t, bundle), want)
		equal(t, "results of a bundle's bundle", results(t, bundleOf(t, bundle)), want)
	}
}

func TestABundleResolvesCallsIntoLibrariesThatHaveNoSamples(t *testing.T) {
	f := load(t, "bfd")
	mapInto(t, f.Recording, "libpeer.so", "libpeer.so", 0x7f00_0000_0000)
	f.Stack(1, f.at("caller", ""))
	want := results(t, f.File())
	matches(t, want["annotate --code-with-type --format json"], `libpeer.so`)
	equal(t, "results", results(t, bundleOf(t, f.File())), want)
}

func TestABundleHoldsNoStackCopyOrRegister(t *testing.T) {
	r := eventful(false)
	for name, data := range members(t, bundleOf(t, r.File(), "--symfs", rootWith(t, fixtureBytes(t, "types")))) {
		if bytes.Contains(data, []byte(secret)) || bytes.Contains(data, r.Encode(nil, uint64(0x1122334455667788))) {
			t.Errorf("%s holds what only the recording may", name)
		}
	}
}

func TestABundleReadsNothingOutsideItself(t *testing.T) {
	folder := t.TempDir()
	data := compiled(t, folder, "a.c", "long work(long n) { return n * 3; } // a comment\nint main(void) { return 0; }\n", "gcc", "-O2", "-g")
	matches(t, hotlens(t, "annotate", "-i", exported(t, "bundle", "-i", data)), `a comment`)
	bare := exported(t, "bundle", "-i", data, "--no-source")
	packed, err := os.ReadFile(bare)
	if err != nil {
		t.Fatal(err)
	}
	// The source and the binary are still where the bundle says that they were.
	shown, all := hotlens(t, "annotate", "-i", bare, "--source-path", folder), members(t, packed)
	if strings.Contains(shown, "a comment") || bytes.Contains(bytes.Join(slices.Collect(maps.Values(all)), nil), []byte("a comment")) {
		t.Errorf("the source shows, or is in the bundle:\n%s", shown)
	}
	all["files/index.json"] = []byte("{}")
	matches(t, results(t, zipped(t, all), "--search-path", filepath.Dir(hottestBinary(t, data)))["annotate"], `prog is not in the bundle`)
}

func TestAKernelImageIsBundledUnlessItsNamesAreGiven(t *testing.T) {
	const kernel, image = 0xffffffff81000000, "testdata/bin/types"
	f := load(t, "types")
	anchor := f.all("chase", "")[0].address
	f.MapKernel(kernel, 0x1000, kernel, "[kernel.kallsyms]chase")
	f.Sample(perftest.Sample{Mode: perfdata.ModeKernel, IP: kernel + f.all("produce", "")[0].address - anchor})
	list := writeFile(t, filepath.Join(t.TempDir(), "kallsyms"), "ffffffff81000000 T chase\nffffffff81000001 T produce\nffffffff81001000 T last\n")
	for flag, path := range map[string]string{"--vmlinux": image, "--kallsyms": list} {
		packed, warnings, _ := attempt("export", "--format", "bundle", "-i", f.write(), flag, path)
		holds := slices.ContainsFunc(slices.Collect(maps.Values(members(t, []byte(packed)))), func(data []byte) bool { return bytes.Equal(data, fixtureBytes(t, "types")) })
		equal(t, "the image and the warning with "+flag, []bool{holds, strings.Contains(warnings, "holds all of "+image)}, []bool{path == image, path == image})
		matches(t, results(t, []byte(packed))["export --format folded --weight period"], `prog;produce 1000`)
	}
}

func TestBadBundlesAreRefusedByName(t *testing.T) {
	good := bundleOf(t, eventful(false).File())
	with := func(name, text string) []byte {
		all := members(t, good)
		all[name] = []byte(text)
		return zipped(t, all)
	}
	var bomb bytes.Buffer
	archive := zip.NewWriter(&bomb)
	for _, header := range []zip.FileHeader{{Name: "hotlens-bundle"}, {Name: "samples", UncompressedSize64: 1 << 40}} {
		create := map[bool]func(*zip.FileHeader) (io.Writer, error){true: archive.CreateHeader, false: archive.CreateRaw}[header.UncompressedSize64 == 0]
		if member, err := create(&header); err != nil {
			t.Fatal(err)
		} else if _, err := io.WriteString(member, "1\n"); err != nil {
			t.Fatal(err)
		}
	}
	if err := archive.Close(); err != nil {
		t.Fatal(err)
	}
	for want, bad := range map[string][]byte{
		`is a bundle of version 3, and this hotlens reads up to version 2`: zipped(t, map[string][]byte{"hotlens-bundle": []byte("3\n")}),
		`damaged bundle: it is cut short`:                                  good[:len(good)/2],
		`damaged bundle: it would unpack to more than`:                     bomb.Bytes(),
		`damaged bundle: manifest.json: it has 0 events`:                   with("manifest.json", "{}"),
		`damaged bundle: stacks: a number is out of range`:                 with("stacks", "\x00\x00"),
		`damaged bundle: samples: there are 0, and the manifest says`:      with("samples", ""),
		`damaged bundle: index.json has a problem of unknown kind`:         with("files/index.json", `{"a": {"b": {"problem": {"kind": 9}}}}`),
	} {
		matches(t, results(t, bad)["annotate"], want)
	}
}

var bundleMembers = []string{"manifest.json", "frames", "stacks", "samples", "files/index.json"}

func seedBundle(t testing.TB) []byte {
	return bundleOf(t, eventful(false).File(), "--symfs", rootWith(t, fixtureBytes(t, "types")))
}

// FuzzBundle replaces one member, since checksums would stop nearly all changes to the archive itself.
func FuzzBundle(f *testing.F) {
	seed := seedBundle(f)
	all := members(f, seed)
	for i, name := range bundleMembers {
		f.Add(uint8(i), all[name])
	}
	f.Add(uint8(len(bundleMembers)), seed)
	root := f.TempDir()
	f.Fuzz(func(t *testing.T, member uint8, data []byte) {
		if int(member) < len(bundleMembers) {
			changed := maps.Clone(all)
			changed[bundleMembers[member]] = data
			data = zipped(t, changed)
		}
		survives(t, data, root)
	})
}

func TestDamagedBundlesGiveAResultOrAMessage(t *testing.T) {
	all, random, root := members(t, seedBundle(t)), rand.New(rand.NewPCG(3, 4)), t.TempDir()
	for range *damageRounds {
		name, changed := bundleMembers[random.IntN(len(bundleMembers))], maps.Clone(all)
		data := bytes.Clone(all[name])
		for range 1 + random.IntN(3) {
			// Digits for digits keep JSON well formed.
			at := random.IntN(len(data))
			if !strings.HasSuffix(name, ".json") {
				data[at] ^= 1 << random.IntN(7)
			} else if digit := bytes.IndexAny(data[at:], "0123456789"); digit >= 0 {
				data[at+digit] = byte('1' + random.IntN(9))
			}
		}
		changed[name] = data
		survives(t, zipped(t, changed), root)
	}
}
