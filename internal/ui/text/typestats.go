package text

import (
	"strings"

	"github.com/hotlens/hotlens/internal/query"
)

func (t *typeWriter) writeTotals() {
	ok, bad := uint64(t.Stats.OK.Accesses), uint64(t.Stats.Bad.Accesses)
	t.printf("total %d, ok %d (%.1f%%), bad %d (%.1f%%)\n", ok+bad, ok, query.Percent(ok, ok+bad), bad, query.Percent(bad, ok+bad))
}

// writeWeighted follows perf's own lines, which count accesses, with the same by samples.
func (t *typeWriter) writeWeighted() {
	ok, bad := t.Stats.OK.Cost.Samples, t.Stats.Bad.Cost.Samples
	t.printf("\nWeighted by samples: %d on accesses, ok %d (%.1f%%), bad %d (%.1f%%); %d with no memory access\n",
		ok+bad, ok, query.Percent(ok, ok+bad), bad, query.Percent(bad, ok+bad), t.Stats.NoAccess.Samples)
}

func (t *typeWriter) writeTypeStats() {
	t.printf("Annotate data type stats:\n")
	t.writeTotals()
	for _, row := range t.Stats.ByReason {
		t.printf("%10d : %s\n", row.Bad.Accesses, row.Name)
	}
	t.writeWeighted()
	for _, row := range t.Stats.ByReason {
		t.printf("%10d : %s\n", row.Bad.Cost.Samples, row.Name)
	}
	t.printf("\n")
}

func (t *typeWriter) writeInstructionStats() {
	t.printf("Annotate Instruction stats\n")
	t.writeTotals()
	t.printf("\n  %-20s: %5s %5s  %13s %13s\n%s\n", "Name/opcode", "Good", "Bad", "Good samples", "Bad samples", strings.Repeat("-", 64))
	for _, row := range t.Stats.ByMnemonic {
		t.printf("  %-20s: %5d %5d  %13d %13d\n", row.Name, row.OK.Accesses, row.Bad.Accesses, row.OK.Cost.Samples, row.Bad.Cost.Samples)
	}
	t.writeWeighted()
	t.printf("\n")
}
