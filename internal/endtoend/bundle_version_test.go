package endtoend

import (
	"testing"

	"github.com/hotlens/hotlens/internal/binary/module"
	"github.com/hotlens/hotlens/internal/binary/unwind"
)

// Bundles store these constants by value. The numbers are those of docs/sharing.md.
func TestTheNumbersInBundlesNeverChange(t *testing.T) {
	equal(t, "kinds of module", []module.Kind{
		module.Unknown, module.Binary, module.VDSO, module.JIT, module.Kernel, module.KernelModule, module.Generated, module.Marker, module.JITDump, module.Given,
	}, []module.Kind{0, 1, 2, 3, 4, 5, 6, 7, 8, 9})
	equal(t, "kinds of problem", []module.ProblemKind{module.Missing, module.WrongBuild, module.Unreadable, module.Changed, module.Reused}, []module.ProblemKind{0, 1, 2, 3, 4})
	equal(t, "ends of stacks", []unwind.End{unwind.Cut, unwind.MissingBinary, unwind.NoUnwindInfo, unwind.BadFrame}, []unwind.End{1, 2, 3, 4})
}

// The file came from `hotlens export --demo --format bundle`, and must never be made
// again: it stands for the bundles that users already have. The counts are perf report's.
func TestABundleOfVersion1StillOpens(t *testing.T) {
	const bundle = "testdata/version1.hotlens"
	equal(t, "samples", selfBy(rows(t, bundle, "sym"), sym), map[string]uint64{"revenue": 2029, "audit": 136, "fill": 24})
	matches(t, hotlens(t, "export", "-i", bundle, "--format", "folded"), `(?m)^orders;_start;main;revenue;line_total;discounted \d+$`)
	matches(t, hotlens(t, "annotate", "-i", bundle, "revenue", "--code-with-type"), `total \+= line_total\(&orders\[i\]\);`, `# data-type: struct order \+0 \(open\)`)
	matches(t, hotlens(t, "info", "-v", "-i", bundle), `cpu-clock:u`, `dwarf,256`, `21483f3016cac71dcdcf148435b10399a70ba11d`)
}
