package timing

import (
	"encoding/hex"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/hotlens/hotlens/internal/machine/arch"
	"github.com/hotlens/hotlens/internal/machine/disasm/decoders"
	"github.com/hotlens/hotlens/internal/testenv"
)

func TestEveryModelLoads(t *testing.T) {
	for _, name := range Names(nil) {
		m, err := Load(strings.ToUpper(name))
		if err != nil {
			t.Fatal(err)
		}
		add := Form{Key: map[*arch.Arch]string{arch.AMD64: "imul r64,r64", arch.ARM64: "fadd d,d,d"}[m.Arch]}
		if cost := m.Cost(&add); m.Name != name || len(m.ByKey) != 2*len(m.keys) || m.IssueWidth < 2 || cost == nil || cost.Latency < 2 || cost.Latency > 5 {
			t.Errorf("%s: width %d, %+v", name, m.IssueWidth, cost)
		}
	}
	if _, err := Load("pentium"); err == nil || !strings.Contains(err.Error(), "znver3") {
		t.Errorf("an unknown name gives %v", err)
	}
}

func TestChoose(t *testing.T) {
	for _, c := range []struct {
		arch           *arch.Arch
		id, name, want string
		isFallback     bool
	}{
		{arch.AMD64, "GenuineIntel,6,106,6", "Intel(R) Xeon(R) Processor @ 2.60GHz", "icelake-server", false},
		{arch.AMD64, "GenuineIntel,6,85,7", "", "cascadelake", false},
		{arch.AMD64, "GenuineIntel,6,158", "", "skylake", false},
		{arch.AMD64, "AuthenticAMD,25,1,1", "", "znver3", false},
		{arch.AMD64, "AuthenticAMD,25,97,2", "", "znver4", false},
		{arch.AMD64, "", "AMD EPYC 7R32", "znver2", false},
		{arch.AMD64, "", "Intel(R) Xeon(R) Platinum 8488C", "sapphirerapids", false},
		{arch.AMD64, "", "INTEL(R) XEON(R) PLATINUM 8581C CPU @ 2.10GHz", "emeraldrapids", false},
		{arch.AMD64, "AuthenticAMD,21,2,0", "", "znver4", true},
		{arch.AMD64, "GenuineIntel,6,190,0", "Intel(R) N100", "icelake-server", true},
		{arch.AMD64, "", "", "icelake-server", true},
		{arch.ARM64, "0x00000000413fd0c1", "", "neoverse-n1", false},
		{arch.ARM64, "0x00000000410fd4f0", "", "neoverse-v2", false},
		{arch.ARM64, "0x00000000610f0220", "", "neoverse-n2", true},
		{arch.I386, "GenuineIntel,6,106,6", "", "", false},
	} {
		if got := Choose(c.arch, c.id, c.name); got.Name != c.want || (got.Fallback != "") != c.isFallback {
			t.Errorf("%s %s: %+v, want %s", c.id, c.name, got, c.want)
		}
	}
}

func TestBusiestIsTheTightestOfAllSets(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	const ports = 7
	for range 1000 {
		uses := make([]Use, 1+random.IntN(8))
		for i := range uses {
			uses[i] = Use{PortSet(random.IntN(1<<ports)&random.IntN(1<<ports) | 1<<random.IntN(ports)), float64(1 + random.IntN(4))}
		}
		want := 0.0
		for set := PortSet(1); set < 1<<ports; set++ {
			sum := 0.0
			for _, use := range uses {
				if use.Ports&^set == 0 {
					sum += use.Cycles
				}
			}
			want = max(want, sum/float64(set.Len()))
		}
		if _, got := Busiest(uses); got != want {
			t.Fatalf("%v: got %v, want %v", uses, got, want)
		}
	}
}

// The tables have one made-up instruction of each form. Real ones must have a form there, and take what llvm-mca says of them.
func TestRealCodeAgreesWithLLVM(t *testing.T) {
	for _, c := range []struct{ model, triple, folder string }{
		{"icelake-server", "x86_64-linux-gnu", "/usr/lib/x86_64-linux-gnu/"},
		{"neoverse-v1", "aarch64-linux-gnu", "/usr/aarch64-linux-gnu/lib/"},
	} {
		t.Run(c.model, func(t *testing.T) {
			t.Parallel()
			model, err := Load(c.model)
			if err != nil {
				t.Fatal(err)
			}
			decoder := decoders.For(model.Arch)
			var listing string
			for _, library := range []string{"libc.so.6", "libm.so.6"} {
				// Given a build id, llvm-objdump would read the debug file, which has no code.
				text := filepath.Join(t.TempDir(), "text")
				testenv.Run(t, "", "llvm-objcopy-19", "--only-section=.text", testenv.File(t, c.folder+library), text)
				listing += testenv.Run(t, "", "llvm-objdump-19", "-d", text)
			}
			var texts, missing []string
			var costs []*Cost
			seen := map[string]int{}
			for line := range strings.Lines(listing) {
				_, line, _ = strings.Cut(line, ":")
				digits, text, _ := strings.Cut(line, "\t")
				code, err := hex.DecodeString(strings.ReplaceAll(digits, " ", ""))
				if err != nil || len(code) == 0 || strings.HasPrefix(text, "lock") || strings.HasPrefix(text, "rep") {
					continue
				}
				if model.Arch == arch.ARM64 {
					slices.Reverse(code)
				}
				in := decoder.Decode(code, 0)
				form := FormOf(decoder, &in, code)
				const perForm = 3
				seen[form.Key]++
				if seen[form.Key] > perForm || !in.Valid {
					continue
				}
				if cost := model.Cost(&form); cost == nil {
					missing = append(missing, form.Key)
				} else if text, _, _ = strings.Cut(text, " <"); in.Target == 0 && !strings.HasPrefix(text, "adr") {
					texts, costs = append(texts, strings.TrimSpace(text)), append(costs, cost)
				}
			}
			var report struct {
				CodeRegions []struct {
					InstructionInfoView struct {
						InstructionList []struct {
							Latency, NumMicroOpcodes int
							RThroughput              float64
						}
					}
				}
			}
			output := testenv.RunInput(t, "", strings.Join(texts, "\n")+"\n", "llvm-mca-19", "-instruction-tables", "-json", "-mtriple="+c.triple, "-mcpu="+c.model)
			if err := json.Unmarshal([]byte(output), &report); err != nil {
				t.Fatal(err)
			}
			var wrong []string
			for i, want := range report.CodeRegions[0].InstructionInfoView.InstructionList {
				_, cycles := Busiest(costs[i].Uses)
				// LLVM's throughput looks at one group of ports at a time, so it may be lower.
				isFaster := len(costs[i].Uses) > 0 && cycles < want.RThroughput-0.01
				if costs[i].Latency != want.Latency || costs[i].MicroOps != want.NumMicroOpcodes || isFaster {
					wrong = append(wrong, fmt.Sprintf("%s: %+v, want %+v\n", texts[i], *costs[i], want))
				}
			}
			t.Logf("of %d instructions, %d differ and %d are missing", len(texts), len(wrong), len(missing))
			// LLVM has no times for system instructions, nor on this Arm core for atomics and memory tags.
			if len(texts) < 500 || len(wrong) > len(texts)*3/100 || len(missing) > len(texts)*5/100 {
				t.Errorf("wrong: %s\nmissing: %q", wrong, missing)
			}
		})
	}
}
