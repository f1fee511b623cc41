package explain

import (
	"fmt"
	"slices"

	"github.com/hotlens/hotlens/internal/analysis/sharing"
	"github.com/hotlens/hotlens/internal/profile"
)

// FalseSharing is time at accesses to a cache line in which another thread writes other bytes.
const FalseSharing Kind = "false_sharing"

func falseSharingKind() kind {
	return kind{name: FalseSharing, needsTime: true, find: findFalseSharing}
}

func findFalseSharing(q *inquiry) {
	if !q.CanShare() {
		return
	}
	evidence, err := sharing.Gather(q.View)
	if err != nil {
		return // the question has ended, which Build sees
	}
	q.verdicts = evidence.Verdicts()
	// Threads seldom overlap from start to end, so code counts if its line is falsely shared for a good part of its samples.
	const leastPart = 3
	shared := map[profile.StackID]uint64{}
	for _, h := range q.withVerdict(q.unclaimed(), sharing.False) {
		shared[h.stack] = h.cost.Period
	}
	all := q.unclaimed().where(func(h *hit) bool { return shared[h.stack] > 0 && leastPart*shared[h.stack] >= h.cost.Period })
	if !q.isMaterial(all.cost()) {
		return
	}
	lines := evidence.Lines(sharing.Options{Limit: leastPercent / 10.0}).Lines
	i := slices.IndexFunc(lines, func(line *sharing.Line) bool { return line.Verdict == sharing.False })
	if i < 0 {
		return
	}
	q.report(append(all, q.restOfLines(all, isAtSite)...), verdict{
		kind: FalseSharing, title: "False sharing of a cache line", command: []string{"c2c"}, culprits: all,
		evidence: fmt.Sprintf("Threads use %s at the same time. These are different bytes of one cache line, so each write takes the line from the other cores.",
			listed(dataOn(lines[i]))) + spread(all),
		advice: remedy{
			general: fmt.Sprintf("Give each thread's data a cache line of its own: align it to %d bytes, or work on a local copy.", q.CacheLine()),
			c:       fmt.Sprintf("Give each thread's data a cache line of its own with _Alignas(%d), or work on a local copy.", q.CacheLine()),
			cpp:     fmt.Sprintf("Give each thread's data a cache line of its own with alignas(%d), or work on a local copy.", q.CacheLine()),
			rust:    fmt.Sprintf("Give each thread's data a cache line of its own with #[repr(align(%d))], or work on a local copy.", q.CacheLine()),
			golang:  fmt.Sprintf("Pad each goroutine's data to %d bytes, or work on a local copy.", q.CacheLine()),
		},
	})
}

// withVerdict returns the part of some hits whose cache lines were shared in some way.
func (q *inquiry) withVerdict(all hits, verdict sharing.Verdict) hits {
	return q.partOf(all, func(sample int) bool { return q.verdicts[sample] == verdict })
}

// isPrivate reports whether real addresses show that threads run the same code on data of their own.
func (q *inquiry) isPrivate(all hits) bool {
	isEverShared := q.isMaterial(q.withVerdict(all, sharing.True).cost())
	return !isEverShared && q.withVerdict(all, sharing.Private).percentOf(all) >= majority
}

// dataOn names the first few different things on a line.
func dataOn(line *sharing.Line) (names []string) {
	const mostNamed = 3
	lastOffset := int64(-1)
	for _, a := range line.Accesses {
		if a.Verdict != sharing.False || a.Offset == lastOffset {
			continue
		}
		lastOffset = a.Offset
		name := a.Variable
		if name == "" {
			name = fmt.Sprintf("byte %d", a.Offset)
			if a.Name() != "" {
				name = a.Name() + " at " + name
			}
		}
		if len(names) == mostNamed {
			return append(names, "more")
		}
		names = append(names, name)
	}
	return names
}
