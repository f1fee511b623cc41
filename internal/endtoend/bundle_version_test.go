package endtoend

import "testing"

// The file came from `hotlens export --demo --format bundle`, and must never be made
// again: it stands for the bundles that users already have. The counts are perf report's.
func TestABundleOfVersion1StillOpens(t *testing.T) {
	const bundle = "testdata/version1.hotlens"
	equal(t, "samples", selfBy(rows(t, bundle, "sym"), sym), map[string]uint64{"revenue": 2029, "audit": 136, "fill": 24})
	matches(t, hotlens(t, "export", "-i", bundle, "--format", "folded"), `(?m)^orders;_start;main;revenue;line_total;discounted \d+$`)
	matches(t, hotlens(t, "annotate", "-i", bundle, "revenue", "--code-with-type"), `total \+= line_total\(&orders\[i\]\);`, `# data-type: struct order \+0 \(open\)`)
	matches(t, hotlens(t, "info", "-v", "-i", bundle), `cpu-clock:u`, `dwarf,256`, `21483f3016cac71dcdcf148435b10399a70ba11d`)
}
