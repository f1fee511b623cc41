package infer

import (
	"testing"

	"github.com/hotlens/hotlens/internal/machine/disasm"
)

func TestWhatAnArgumentPointsTo(t *testing.T) {
	for _, command := range []string{"gcc -g -O0", "gcc -g -O2", "clang-19 -g -O2", "aarch64-linux-gnu-gcc -g -O2"} {
		p := open(t, compile(t, command, "locks.c"))
		analyzer := newAnalyzer(p)
		for _, function := range []string{"in_heap", "in_global"} {
			at := p.address(t, function)
			call := p.Arch().Decode(p.Read(at, 16), at)
			for call.Flow != disasm.FlowCall {
				call = p.Arch().Decode(p.Read(call.End(), 16), call.End())
			}
			got := analyzer.Argument(call.End()-1, 0)
			if got == nil || got.Type.Name != "struct cache" || got.Offset != 40 || got.Path[0].Member().Name != "lock" {
				t.Errorf("%s, %s: %+v", command, function, got)
			}
			if analyzer.Argument(at, 0) != nil {
				t.Errorf("%s, %s: the first instruction is no call", command, function)
			}
		}
		shared := p.address(t, "shared")
		if got, start, ok := analyzer.Global(shared + 40); !ok || got.Name != "struct cache" || start != shared {
			t.Errorf("%s: the global is %v at %#x", command, got, start)
		}
	}
}
