package catalog

// RecentHits keeps the results of searches, since a function's accesses are matched against the
// same few types again and again. It is large. Its zero value is ready for use, by one goroutine.
type RecentHits [1 << recentHitBits]struct {
	shape *Shape
	probe Probe
	hit   Hit
	steps int
}

const recentHitBits = 9

// Locate is l.Locate. Its result is valid until the next call.
func (r *RecentHits) Locate(l *Locator, s *Shape, p *Probe) *Hit {
	const goldenRatio = 0x9e3779b97f4a7c15
	key := s.Entry.Offset() ^ uint64(p.Offset)<<24 ^ uint64(p.Size)<<40 ^ uint64(p.Stride)<<48 ^ uint64(p.Class)<<60
	known := &r[key*goldenRatio>>(64-recentHitBits)]
	if known.shape != s || known.probe != *p {
		known.hit = l.Locate(s, *p)
		known.shape, known.probe, known.steps = s, *p, l.steps
	}
	l.steps = known.steps
	return &known.hit
}
