package endtoend

import (
	"encoding/binary"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/hotlens/hotlens/internal/analysis/trust"
	"github.com/hotlens/hotlens/internal/base/wire"
	"github.com/hotlens/hotlens/internal/format/perfdata"
	"github.com/hotlens/hotlens/internal/format/perfdata/perftest"
	"github.com/hotlens/hotlens/internal/testenv"
)

// These tests play the kernel and the PMU at each instruction of a program that steps through itself. The true stack
// is that of the unwinder, which its own test compares at each of these instructions with the calls that were made.

type machineState struct {
	fp, sp, pc uint64
	registers  []uint64 // in perf's order: ax, bx, cx, dx, si, di, bp, sp, ip, and r8 to r15
	stack      []byte
}

const steppedRegisters = 0xff01ff

type steppedProgram struct {
	t      *testing.T
	maps   string
	states []machineState
}

func stepThrough(t *testing.T, build string) *steppedProgram {
	program := buildStacksProgram(t, build, "../binary/unwind/testdata/steps.c")
	folder := filepath.Dir(program)
	testenv.Run(t, folder, program)
	read := func(name string) []byte {
		data, err := os.ReadFile(filepath.Join(folder, name))
		if err != nil {
			t.Fatal(err)
		}
		return data
	}
	p := &steppedProgram{t: t, maps: string(read("maps"))}
	for c := wire.NewCursor(read("steps"), wire.LittleEndian); c.Remaining() > 0; {
		var r [17]uint64 // r8 to r15, di, si, bp, bx, dx, ax, cx, sp, ip
		for i := range r {
			r[i] = c.U64()
		}
		ordered := append([]uint64{r[13], r[11], r[14], r[12], r[9], r[8], r[10], r[15], r[16]}, r[:8]...)
		p.states = append(p.states, machineState{r[10], r[15], r[16], ordered, c.Bytes(c.U64())})
	}
	const inMain = 12 // the steps at each end that belong to main's inline assembly, which is not described
	p.states = p.states[inMain : len(p.states)-inMain]
	return p
}

// chain walks the frame pointers as the kernel does.
func (s *machineState) chain() []uint64 {
	chain := []uint64{perfdata.ContextUser, s.pc}
	for fp := s.fp; fp >= s.sp && fp-s.sp+16 <= uint64(len(s.stack)) && len(chain) <= 127; {
		record := s.stack[fp-s.sp:]
		chain, fp = append(chain, binary.LittleEndian.Uint64(record[8:])), binary.LittleEndian.Uint64(record)
	}
	return chain
}

// record samples each instruction, with the stack of an interrupt that comes some instructions later.
func (p *steppedProgram) record(event perftest.Event, skid int) string {
	event.UserRegisters, event.UserStackSize = steppedRegisters, 16<<10
	r := perftest.New(event)
	r.Exec(perftest.PID, "program")
	for line := range strings.Lines(p.maps) {
		var start, end, offset uint64
		var mode string
		name := strings.IndexByte(line, '/')
		if _, err := fmt.Sscanf(line, "%x-%x %s %x", &start, &end, &mode, &offset); err == nil && name >= 0 && mode[2] == 'x' {
			r.Map(perftest.PID, start, end-start, offset, strings.TrimSpace(line[name:]))
		}
	}
	for i, now := range p.states[:len(p.states)-skid] {
		later := &p.states[i+skid]
		registers := slices.Clone(later.registers)
		registers[8] = now.pc
		sample := perftest.Sample{IP: now.pc, Chain: later.chain()}
		if event.SampleType.Has(perfdata.SampleStackUser) {
			sample = perftest.Sample{IP: now.pc, ABI: 2, Registers: registers, Stack: later.stack}
		}
		r.Sample(sample)
	}
	return r.Write(p.t)
}

// stacksOf returns the functions of each sample from main inwards. It checks that loading gives the same stacks as streaming.
func stacksOf(t *testing.T, data string) (stacks [][]string) {
	counts := map[string]int{}
	for sample := range strings.SplitSeq(strings.TrimSpace(hotlens(t, "script", "-i", data, "--no-inline", "-F", "ip,sym")), "\n\n") {
		var stack []string
		for line := range strings.Lines(sample) {
			if _, name, ok := strings.Cut(strings.TrimSpace(line), " "); ok {
				stack = slices.Insert(stack, 0, name)
			}
		}
		counts["program;"+strings.Join(stack, ";")]++
		stacks = append(stacks, stack[max(0, slices.Index(stack, "main")):])
	}
	var streamed []string
	for stack, count := range counts {
		streamed = append(streamed, fmt.Sprint(stack, " ", count))
	}
	equal(t, "loaded and streamed stacks", slices.Sorted(slices.Values(folded(t, data, "--no-inline"))), slices.Sorted(slices.Values(streamed)))
	return stacks
}

// isHonest reports whether a stack is the true one, with marks in place of whatever it lacks.
func isHonest(got, truth []string) bool {
	switch {
	case len(got) == 0:
		return len(truth) == 0
	case strings.HasPrefix(got[0], "[cut stack"), strings.HasPrefix(got[0], "[unknown callers"):
		return isHonest(got[1:], truth) || len(truth) > 0 && isHonest(got, truth[1:])
	}
	return len(truth) > 0 && got[0] == truth[0] && isHonest(got[1:], truth[1:])
}

// judge returns the shares of stacks that are true, and that are neither true nor marked as they should be.
func judge(t *testing.T, got, truth [][]string) (right, wrong float64) {
	for i, stack := range got {
		if slices.Equal(stack, truth[i]) {
			right++
		} else if !isHonest(stack, truth[i]) {
			wrong++
		}
	}
	right, wrong = right/float64(len(got)), wrong/float64(len(got))
	t.Logf("of %d stacks, %.1f%% are true and %.1f%% wrong", len(got), 100*right, 100*wrong)
	return right, wrong
}

func TestStacksAtEveryInstruction(t *testing.T) {
	const copies = perfdata.SampleRegsUser | perfdata.SampleStackUser
	// Binding at the start leaves out the loader, whose thousands of instructions would drown the rest.
	for _, compiler := range []string{"gcc -O2", "gcc -O0", "clang-19 -O2 -fuse-ld=lld"} {
		t.Run(compiler, func(t *testing.T) {
			p := stepThrough(t, compiler+" -Wl,-z,now"+withFramePointers)
			truth := stacksOf(t, p.record(perftest.Clock(copies), 0))

			// The C library has no frame pointers on many systems, and most instructions are its own.
			if right, wrong := judge(t, stacksOf(t, p.record(perftest.Clock(0).ByFramePointers(), 0)), truth); right < 0.2 || wrong > 0 {
				t.Error("frame pointers give too few true stacks, or too many wrong ones")
			}
			for _, skid := range []int{1, 10} {
				// Recursion is where a stack can be wrong unnoticed: a frame more or less of one function fits equally well.
				if _, wrong := judge(t, stacksOf(t, p.record(perftest.Cycles(0).ByFramePointers(), skid)), truth); wrong > 0.01+0.01*float64(skid) {
					t.Errorf("with a skid of %d, too many chains are wrong", skid)
				}
				if right, wrong := judge(t, stacksOf(t, p.record(perftest.Cycles(copies), skid)), truth); right < 0.6 || wrong > 0.02+0.015*float64(skid) {
					t.Errorf("with a skid of %d, too many copies are wrong", skid)
				}
			}
		})
	}
}

func TestLateStacksAreBlamedOnPrecision(t *testing.T) {
	p := stepThrough(t, "gcc -O2 -Wl,-z,now")
	finding := stackFinding(t, p.record(perftest.Cycles(perfdata.SampleRegsUser|perfdata.SampleStackUser), 40))
	if finding.Kind != trust.LateStacks || finding.Command != "perf record -e cycles -- COMMAND" {
		t.Errorf("the finding is %+v", finding)
	}
}

func TestBranchRecordsThatDoNotReachTheStartAreMarked(t *testing.T) {
	event := perftest.Cycles(perfdata.SampleCallchain | perfdata.SampleBranchStack)
	event.BranchSampleType = perfdata.BranchCallStack
	f := load(t, "bfd", event)
	call := func(from, to string) [3]uint64 { return [3]uint64{f.at(from, callOf(to)), f.at(to, ".")} }
	ip := f.at("first", "^add")
	for _, branches := range [][][3]uint64{
		{call("caller", "first"), call("_start", "caller")},
		{call("caller", "first")},  // the outer call has been pushed out
		{call("_start", "caller")}, // a stale entry, as after a longjmp
	} {
		f.Sample(perftest.Sample{IP: ip, Chain: []uint64{perfdata.ContextUser, ip}, Branches: branches})
	}
	data := f.write()
	want := []string{"prog;[cut stack: branch records];caller;first 1", "prog;[cut stack: branch records];first 1", "prog;_start;caller;first 1"}
	equal(t, "stacks", slices.Sorted(slices.Values(folded(t, data))), want)
	equal(t, "the remedy", stackFinding(t, data).Command, "perf record --call-graph dwarf -- COMMAND")
}

// With no link register in the sample, the code alone restores the caller.
func TestAnARM64ChainIsRepairedFromTheCode(t *testing.T) {
	f := load(t, "arm64", perftest.Clock(0).ByFramePointers())
	f.Arch = "aarch64"
	f.Stack(1, f.at("first", "^add"), f.after("_start", callOf("caller")))
	equal(t, "stacks", folded(t, f.write()), []string{"prog;_start;caller;first 1"})
}
