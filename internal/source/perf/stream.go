package perf

import (
	"cmp"
	"context"
	"slices"

	"github.com/hotlens/hotlens/internal/format/perfdata"
	"github.com/hotlens/hotlens/internal/profile"
	"github.com/hotlens/hotlens/internal/source"
)

// entry finds a sample or a wait again, once they are sorted.
type entry struct {
	time   uint64
	sample perfdata.Ref
	wait   int32 // an index into waits.all, or notAWait
}

const notAWait = -1

// Stream implements source.Source. Samples of equal time keep the order of the file, and waits follow them.
func (r *Recording) Stream(ctx context.Context) (source.Stream, error) {
	entries, damaged := r.listEntries(ctx)
	if err := ctx.Err(); err != nil {
		return source.Stream{}, err
	}
	slices.SortFunc(entries, func(a, b entry) int {
		if a.time != b.time {
			return cmp.Compare(a.time, b.time)
		}
		return cmp.Or(cmp.Compare(a.wait, b.wait), a.sample.Compare(b.sample))
	})
	var stream source.Stream
	for _, e := range entries {
		if IsRealTime(e.time) {
			stream.Start, stream.End = cmp.Or(stream.Start, e.time), e.time
		}
	}
	stream.End = max(stream.End, r.waits.end)
	stream.Each = func(visit func(*source.Sample) error) ([]string, error) {
		resolver := newResolver(r.history, r.machine)
		if err := r.visitEntries(ctx, entries, resolver, visit); err != nil {
			return nil, err
		}
		return r.warnings(damaged, resolver.notWalked), nil
	}
	return stream, nil
}

func (r *Recording) listEntries(ctx context.Context) (entries []entry, damaged int) {
	blocks := r.file.Blocks
	byBlock, damagedByBlock := make([][]entry, len(blocks)), make([]int, len(blocks))
	eachBlock(ctx, r.file, func(block int, reader *perfdata.Reader) {
		found := make([]entry, 0, blocks[block].Samples)
		var s perfdata.Sample
		for reader.Next(&s) {
			found = append(found, entry{s.Time, s.Ref, notAWait})
		}
		byBlock[block], damagedByBlock[block] = found, reader.Damaged
	})
	for _, count := range damagedByBlock {
		damaged += count
	}
	waits := make([]entry, len(r.waits.all))
	for i, w := range r.waits.all {
		waits[i] = entry{time: w.start, wait: int32(i)}
	}
	return slices.Concat(append(byBlock, waits)...), damaged
}

func (r *Recording) visitEntries(ctx context.Context, entries []entry, resolver *resolver, visit func(*source.Sample) error) error {
	unread := make([]int, len(r.file.Blocks)) // a block's memory is given back when this reaches 0
	for _, e := range entries {
		if block := r.blockOf(e); block != noBlock {
			unread[block]++
		}
	}
	var raw perfdata.Sample
	var sample source.Sample
	finder := r.newAddressFinder()
	dataAddress := func() profile.DataAddress { return finder.find(&raw) }
	for chunk := range slices.Chunk(entries, source.SamplesPerCheck) {
		if err := ctx.Err(); err != nil {
			return err
		}
		for _, e := range chunk {
			if !r.resolveEntry(e, resolver, &raw) {
				continue
			}
			r.convert(&raw, resolver, &sample)
			sample.Scheduling, sample.DataAddress = r.schedulingOf(e, &raw), dataAddress
			if err := visit(&sample); err != nil {
				return err
			}
			if block := r.blockOf(e); block != noBlock {
				unread[block]--
				if unread[block] == 0 {
					resolver.window.Release(block)
				}
			}
		}
	}
	return nil
}

func (r *Recording) blockOf(e entry) int {
	if e.wait != notAWait {
		return r.waits.all[e.wait].block()
	}
	return e.sample.Block()
}

func (r *Recording) schedulingOf(e entry, s *perfdata.Sample) profile.Scheduling {
	if e.wait != notAWait {
		return profile.Scheduling{Kind: r.waits.all[e.wait].kind}
	}
	return r.waits.tracepoints.wakeupOf(s)
}

// resolveEntry fails if the file has been rewritten since it was indexed.
func (r *Recording) resolveEntry(e entry, resolver *resolver, s *perfdata.Sample) bool {
	if e.wait != notAWait {
		return r.waits.resolve(&r.waits.all[e.wait], resolver, s)
	}
	if !resolver.window.SampleAt(e.sample, s) {
		return false
	}
	resolver.resolve(s)
	return true
}

func (r *Recording) convert(s *perfdata.Sample, resolved *resolver, to *source.Sample) {
	*to = source.Sample{
		Event:    profile.EventID(s.Event.Index),
		Sampler:  profile.EventID(s.Sampler.Index),
		Thread:   profile.Thread{PID: s.PID, TID: s.TID, Name: resolved.task.name},
		CPU:      s.CPU,
		Exact:    isExact(s),
		Time:     s.Time,
		Period:   s.Period,
		Count:    1,
		Frames:   resolved.repairedFrames(),
		Memory:   memoryOf(s),
		Branches: source.Branches{Data: s.Branches, Order: r.file.Order, Locator: resolved},
	}
	// Other raw data, such as a BPF program's output, is never shown and could be anything.
	if format := s.Sampler.Format; format != nil {
		to.Payload = source.Payload{Data: s.Raw, Order: r.file.Order, Format: format}
	}
}
