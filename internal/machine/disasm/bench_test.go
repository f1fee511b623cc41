package disasm_test

import (
	"testing"

	"golang.org/x/arch/x86/x86asm"

	"github.com/hotlens/hotlens/internal/machine/disasm"
	"github.com/hotlens/hotlens/internal/machine/flow"
	"github.com/hotlens/hotlens/internal/testenv"
)

func BenchmarkLibc(b *testing.B) {
	for _, path := range []string{"/usr/lib/x86_64-linux-gnu/libc.so.6", "/usr/aarch64-linux-gnu/lib/libc.so.6"} {
		code, _ := openELF(b, testenv.File(b, path)).Section(".text").Data()
		to := targetsOf(b, path)[0]
		insts := disasm.DecodeRange(nil, to.arch, code, 0, nil)
		run := func(name string, pass func()) {
			b.Run(to.name+"/"+name, func(b *testing.B) {
				for b.Loop() {
					pass()
				}
				b.ReportMetric(float64(b.Elapsed())/float64(b.N*len(insts)), "ns/inst")
			})
		}
		run("decode", func() { insts = disasm.DecodeRange(insts[:0], to.arch, code, 0, nil) })
		run("graph", func() { flow.NewGraph(to.arch.Spec(), insts, 0, nil) })
		run("text", func() {
			var text []byte
			for i := range insts {
				text = to.arch.AppendText(text[:0], code[insts[i].Addr:insts[i].End()], insts[i].Addr, to.syntax, nil)
			}
		})
		if to.name == att.name {
			run("x86asm", func() {
				for i := range insts {
					if inst, err := x86asm.Decode(code[insts[i].Addr:], 64); err == nil {
						x86asm.GNUSyntax(inst, 0, nil)
					}
				}
			})
		}
	}
}
