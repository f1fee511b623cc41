package decoders

import (
	"debug/elf"
	"strings"
	"testing"

	"github.com/hotlens/hotlens/internal/machine/arch"
)

// A new architecture must state its own rules: none has a default that could be another's.
func TestEveryArchitectureIsDescribedInFull(t *testing.T) {
	known := 0
	for machine := range elf.Machine(300) {
		a := arch.Of(machine)
		decoder := For(a)
		if a == nil {
			if decoder != nil {
				t.Errorf("%v has a decoder, but no description", machine)
			}
			continue
		}
		known++
		if a.Machine != machine || (decoder != nil) != (a.Code != nil) {
			t.Fatalf("%v is described as %+v", machine, *a)
		}
		if decoder == nil {
			continue
		}
		if decoder.Spec() != a || a.LongestInstruction == 0 || a.Vectors == 0 || a.ThreadLocals == 0 {
			t.Errorf("%v: %+v", a, *a.Code)
		}
		for _, abi := range []arch.ABI{a.C, a.Go} {
			if abi.Aggregates == 0 || abi.StackPointer != a.StackPointer || abi.FramePointer != a.FramePointer {
				t.Errorf("%v: %+v", a, abi)
			}
		}
	}
	if known != 4 {
		t.Errorf("%d architectures are known", known)
	}
}

// The names are those of the System V and AAPCS64 documents, and of Go's internal ABI specification.
func TestRegistersHaveTheirRoles(t *testing.T) {
	for a, want := range map[*arch.Arch]string{
		arch.AMD64: "rsp rbp r14 rdx rdi rsi rdx rcx r8 r9",
		arch.ARM64: "sp x29 x28 x26 x0 x1 x2 x3 x4 x5 x6 x7",
	} {
		var names []string
		for _, r := range append([]arch.Reg{a.StackPointer, a.FramePointer, a.GoRuntime.Goroutine, a.GoRuntime.Closure}, a.C.Arguments...) {
			names = append(names, For(a).RegisterName(r))
		}
		if got := strings.Join(names, " "); got != want {
			t.Errorf("%v: got %s, want %s", a, got, want)
		}
	}
}
