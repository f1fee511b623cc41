package layout

import (
	"cmp"
	"slices"

	"github.com/hotlens/hotlens/internal/analysis/sharing"
	"github.com/hotlens/hotlens/internal/datatype"
)

// sharedLines returns the lines that real addresses show to be shared.
func (b *builder) sharedLines() []*sharing.Line {
	evidence, err := sharing.Gather(b.View)
	if err != nil {
		return nil // the view has ended, or the recording has changed, and the caller hears of that
	}
	// A line with less than this is not worth a change of layout, and naming each takes time.
	const leastPercent = 0.1
	return evidence.Lines(sharing.Options{Limit: leastPercent}).Lines
}

// observedSharing returns the advice that the falsely shared lines give about a type. Objects that show the same fields count once.
func observedSharing(lines []*sharing.Line, t *datatype.Type, lineSize int64) (found []Sharing) {
	for _, line := range lines {
		if line.Verdict != sharing.False || line.Cost.Samples < leastWrites {
			continue
		}
		advice := Sharing{IsObserved: true}
		starts := map[int64]bool{} // of objects, within the line
		for _, a := range line.Accesses {
			if a.Type != t || a.Verdict != sharing.False {
				continue
			}
			starts[a.Offset-a.FieldOffset] = true
			advice.CacheLine = a.FieldOffset / lineSize
			advice.add(a)
		}
		advice.IsBetweenObjects = len(starts) > 1
		isSame := func(other Sharing) bool {
			return other.IsBetweenObjects == advice.IsBetweenObjects && slices.EqualFunc(other.Fields, advice.Fields, func(x, y Written) bool { return x.Offset == y.Offset })
		}
		if len(advice.Fields) > 0 && !slices.ContainsFunc(found, isSame) {
			found = append(found, advice)
		}
	}
	return found
}

func (s *Sharing) add(a *sharing.Access) {
	at, known := slices.BinarySearchFunc(s.Fields, a.FieldOffset, func(w Written, offset int64) int { return cmp.Compare(w.Offset, offset) })
	if !known {
		s.Fields = slices.Insert(s.Fields, at, Written{Field: a.Field, Offset: a.FieldOffset})
	}
	field := &s.Fields[at]
	field.Samples += a.Cost.Samples
	for _, thread := range a.Threads {
		field.Threads = append(field.Threads, thread.TID)
	}
	slices.Sort(field.Threads)
	field.Threads = slices.Compact(field.Threads)
}
