package diff

import "strings"

// gone stands for a line that has no counterpart.
const gone = -1

// aligner matches the lines of two versions of a text.
type aligner struct {
	old, now []string
	to, from []int // indexes into the other version, or gone
}

// align returns the index in now of each line of old, or gone. As in Heckel's
// algorithm, a line that each version has once is an anchor wherever it has moved
// to, and takes its equal neighbours along. Spacing is ignored. What lies between
// two matches is aligned in the same way, and failing that counts as edited in place.
func align(old, now []string) []int {
	a := &aligner{old: squeezed(old), now: squeezed(now), to: allGone(len(old)), from: allGone(len(now))}
	whole := gap{0, len(old), 0, len(now)}
	a.anchor(whole)
	const rounds = 4 // each looks into the gaps that the last has left
	for range rounds {
		for _, g := range a.gaps() {
			a.anchor(g)
			a.trim(g)
		}
	}
	for _, g := range a.gaps() {
		a.pairEdited(g)
	}
	return a.to
}

func squeezed(lines []string) []string {
	result := make([]string, len(lines))
	for i, line := range lines {
		result[i] = strings.Join(strings.Fields(line), "")
	}
	return result
}

func allGone(n int) []int {
	indexes := make([]int, n)
	for i := range indexes {
		indexes[i] = gone
	}
	return indexes
}

// gap is old[oldStart:oldEnd] and now[newStart:newEnd].
type gap struct{ oldStart, oldEnd, newStart, newEnd int }

// join matches two lines if they exist, are free and are equal.
func (a *aligner) join(i, j int) bool {
	if i < 0 || j < 0 || i >= len(a.old) || j >= len(a.now) || a.to[i] != gone || a.from[j] != gone || a.old[i] != a.now[j] {
		return false
	}
	a.to[i], a.from[j] = j, i
	return true
}

func (a *aligner) anchor(g gap) {
	olds, news := uniqueLines(a.old, g.oldStart, g.oldEnd), uniqueLines(a.now, g.newStart, g.newEnd)
	var anchors []int
	for i := g.oldStart; i < g.oldEnd; i++ {
		if j, known := news[a.old[i]]; known && a.old[i] != "" && olds[a.old[i]] == i && a.join(i, j) {
			anchors = append(anchors, i)
		}
	}
	for _, step := range [...]int{1, -1} {
		for _, i := range anchors {
			for a.join(i+step, a.to[i]+step) {
				i += step
			}
		}
	}
}

// uniqueLines maps each text to its index, or to gone if it repeats.
func uniqueLines(lines []string, start, end int) map[string]int {
	indexes := make(map[string]int, end-start)
	for i := start; i < end; i++ {
		if _, repeats := indexes[lines[i]]; repeats {
			indexes[lines[i]] = gone
		} else {
			indexes[lines[i]] = i
		}
	}
	return indexes
}

// trim matches the equal lines at both ends of a gap.
func (a *aligner) trim(g gap) {
	for g.oldStart < g.oldEnd && g.newStart < g.newEnd && a.join(g.oldStart, g.newStart) {
		g.oldStart, g.newStart = g.oldStart+1, g.newStart+1
	}
	for g.oldStart < g.oldEnd && g.newStart < g.newEnd && a.join(g.oldEnd-1, g.newEnd-1) {
		g.oldEnd, g.newEnd = g.oldEnd-1, g.newEnd-1
	}
}

// gaps pairs each run of free old lines with the free new lines that follow the same match.
func (a *aligner) gaps() []gap {
	var gaps []gap
	for i := 0; i < len(a.old); i++ {
		if a.to[i] != gone {
			continue
		}
		g := gap{oldStart: i}
		if i > 0 {
			g.newStart = a.to[i-1] + 1
		}
		for i < len(a.old) && a.to[i] == gone {
			i++
		}
		g.oldEnd, g.newEnd = i, g.newStart
		for g.newEnd < len(a.now) && a.from[g.newEnd] == gone {
			g.newEnd++
		}
		gaps = append(gaps, g)
	}
	return gaps
}

// pairEdited matches each line of a gap with the likest one that keeps the order,
// or with the one in its place if as many lines came as went.
func (a *aligner) pairEdited(g gap) {
	const (
		leastLikeness = 0.5 // below that, more of the line is new than is left
		reach         = 64  // lines looked ahead, which keeps a rewritten file linear
	)
	inPlace := g.oldEnd-g.oldStart == g.newEnd-g.newStart
	for i, next := g.oldStart, g.newStart; i < g.oldEnd && next < g.newEnd; i++ {
		best, most := gone, leastLikeness
		for j := next; j < min(g.newEnd, next+reach); j++ {
			if like := likeness(a.old[i], a.now[j]); like > most {
				best, most = j, like
			}
		}
		inPlace = inPlace && (best == gone || best == next)
		if inPlace {
			best = next
		}
		if best != gone {
			a.to[i], a.from[best] = best, i
			next = best + 1
		}
	}
}

// likeness is the share of two lines that lies in their common start and end.
func likeness(a, b string) float64 {
	shorter, same := min(len(a), len(b)), 0
	for same < shorter && a[same] == b[same] {
		same++
	}
	for tail := 1; same < shorter && a[len(a)-tail] == b[len(b)-tail]; tail++ {
		same++
	}
	return 2 * float64(same) / float64(max(1, len(a)+len(b)))
}
