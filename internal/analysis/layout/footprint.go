package layout

import "github.com/hotlens/hotlens/internal/profile"

// footprint is the memory in which the samples of a type were seen.
type footprint struct {
	samples uint64 // those that have a data address
	lines   map[cacheLine]bool
}

type cacheLine struct {
	pid    int32
	number uint64
}

// fittingLines is half of the smallest first-level cache in use, 32 KiB in lines of 64 bytes.
const fittingLines = 256

// staysInCache reports whether real addresses show so few objects of a type that they never leave the
// first-level cache, where their layout does not matter.
func (b *builder) staysInCache(t *Type) bool {
	// With this many samples for each line, hardly any line that is in use has gone unseen.
	const samplesForEachLine = 4
	f := b.footprints()[typeKey{t.Module, t.Type}]
	return f != nil && f.samples >= leastSamples && len(f.lines) <= fittingLines && f.samples >= samplesForEachLine*uint64(len(f.lines))
}

func (b *builder) measureFootprints() map[typeKey]*footprint {
	if !b.CanHaveAddresses() {
		return nil
	}
	addresses, err := b.DataAddresses()
	if err != nil {
		return nil // the view has ended, or the recording has changed, and the caller hears of that
	}
	footprints := map[typeKey]*footprint{}
	b.EachOf(b.MainEvent(), func(row int, cost profile.Cost) {
		touch := &b.touches.All[b.touches.Of(row)]
		key := typeKey{touch.Module, touch.Type()}
		if key.typ == nil || !addresses[row].Use.Has(profile.Accessed) {
			return
		}
		f := footprints[key]
		if f == nil {
			f = &footprint{lines: map[cacheLine]bool{}}
			footprints[key] = f
		}
		if f.samples += cost.Samples; len(f.lines) <= fittingLines {
			f.lines[cacheLine{b.Threads[b.Samples.Thread[row]].PID, uint64(addresses[row].Address) / uint64(b.Result.CacheLine)}] = true
		}
	})
	return footprints
}
