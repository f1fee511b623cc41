package disasm_test

import (
	"encoding/hex"
	"flag"
	"maps"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/hotlens/hotlens/internal/base/addr"
	"github.com/hotlens/hotlens/internal/machine/disasm"
	"github.com/hotlens/hotlens/internal/machine/disasm/arm64"
	"github.com/hotlens/hotlens/internal/machine/disasm/x86"
	"github.com/hotlens/hotlens/internal/testenv"
)

var binaries = flag.String("binaries", "", "more ELF files to compare with objdump, separated by commas")

// target is an architecture and a syntax, with the objdump that prints it.
type target struct {
	name    string
	arch    disasm.Arch
	syntax  disasm.Syntax
	objdump string
	options []string
}

var (
	att     = target{"att", x86.Arch{}, disasm.ATT, "x86_64-linux-gnu-objdump", nil}
	intel   = target{"intel", x86.Arch{}, disasm.Intel, "x86_64-linux-gnu-objdump", []string{"-M", "intel"}}
	aarch64 = target{"arm64", arm64.Arch{}, disasm.ATT, "aarch64-linux-gnu-objdump", nil}
)

// line is an instruction as objdump prints it.
type line struct {
	at   addr.ELF
	code []byte
	text string
}

func (to target) disassemble(t testing.TB, path string) []line {
	return to.parse(testenv.Run(t, "", to.objdump, append([]string{"-d", "-z", "--insn-width=16", path}, to.options...)...))
}

func (to target) parse(output string) []line {
	var lines []line
	for row := range strings.Lines(output) {
		fields := strings.SplitN(strings.TrimRight(row, " \n"), "\t", 3)
		if len(fields) < 3 {
			continue
		}
		at, _ := strconv.ParseUint(strings.Trim(fields[0], " :"), 16, 64)
		code, _ := hex.DecodeString(strings.ReplaceAll(fields[1], " ", ""))
		text := fields[2]
		if to.name == "arm64" {
			slices.Reverse(code)
			text, _, _ = strings.Cut(text, "//")
			mnemonic, operands, _ := strings.Cut(text, "\t")
			text = strings.TrimSpace(mnemonic + strings.Repeat(" ", max(8-len(mnemonic), 1)) + operands)
		}
		lines = append(lines, line{addr.ELF(at), code, text})
	}
	return lines
}

// notCode matches what objdump makes of data among the instructions.
var notCode = regexp.MustCompile(`\(bad\)|bad\}|^\.(byte|word|short|inst)|^(\S+ +)*rex[.WRXB]*$`)

// agreement is the outcome of a comparison with objdump.
type agreement struct{ total, sizes, mnemonics, texts int }

func (to target) compare(t *testing.T, lines []line) agreement {
	var result agreement
	var text []byte
	stream := concatenate(lines)
	examples, counts := map[string]string{}, map[string]int{}
	for _, l := range lines {
		in := to.arch.Decode(stream, l.at)
		text = to.arch.AppendText(text[:0], stream[:in.Size], l.at, to.syntax, func(dst []byte, _ addr.ELF) []byte {
			_, name, _ := strings.Cut(l.text, "<")
			return append(dst, strings.TrimSuffix(name, ">")...)
		})
		stream = stream[len(l.code):]
		same := string(text) == l.text
		if !same && notCode.MatchString(l.text) {
			continue
		}
		result.total++
		mnemonic, _, _ := strings.Cut(l.text, " ")
		if int(in.Size) == len(l.code) {
			result.sizes++
		}
		if strings.HasPrefix(string(text)+" ", mnemonic+" ") {
			result.mnemonics++
		}
		if same {
			result.texts++
		} else {
			counts[mnemonic]++
			examples[mnemonic] = hex.EncodeToString(l.code) + ": " + string(text) + "  WANT  " + l.text
		}
	}
	for _, mnemonic := range slices.Sorted(maps.Keys(examples)) {
		t.Logf("%d× %s", counts[mnemonic], examples[mnemonic])
	}
	t.Logf("%d instructions; %d sizes, %d mnemonics and %d texts differ",
		result.total, result.total-result.sizes, result.total-result.mnemonics, result.total-result.texts)
	return result
}

func TestAgainstObjdump(t *testing.T) {
	paths := []string{"/usr/lib/x86_64-linux-gnu/libm.so.6", "/usr/aarch64-linux-gnu/lib/libc.so.6"}
	if *binaries != "" {
		paths = strings.Split(*binaries, ",")
	}
	for _, path := range paths {
		for _, to := range targetsOf(t, testenv.File(t, path)) {
			t.Run(to.name+path, func(t *testing.T) {
				t.Parallel()
				got := to.compare(t, to.disassemble(t, path))
				if got.total == 0 || got.sizes*10000 < got.total*9999 || got.texts*1000 < got.total*999 {
					t.Errorf("%+v: want 99.99%% of sizes and 99.9%% of texts", got)
				}
			})
		}
	}
}

func concatenate(lines []line) []byte {
	var code []byte
	for _, l := range lines {
		code = append(code, l.code...)
	}
	return code
}

// recorded returns what testdata/encodings.sh kept of objdump's output.
func (to target) recorded(t testing.TB) []line {
	output, err := os.ReadFile("testdata/" + to.name + ".txt")
	if err != nil {
		t.Fatal(err)
	}
	return to.parse(string(output))
}

// The subtests run in parallel so that the race detector sees concurrent callers.
func TestRecordedEncodings(t *testing.T) {
	for _, to := range []target{att, intel, aarch64, aarch64} {
		t.Run(to.name, func(t *testing.T) {
			t.Parallel()
			got := to.compare(t, to.recorded(t))
			if got.total < 300 || got.sizes != got.total || got.texts != got.total {
				t.Errorf("%+v", got)
			}
		})
	}
}
