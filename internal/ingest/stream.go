package ingest

import (
	"cmp"
	"slices"

	"github.com/hotlens/hotlens/internal/base/parallel"
	"github.com/hotlens/hotlens/internal/format/perfdata"
	"github.com/hotlens/hotlens/internal/profile"
)

// Sample is a sample with all that the recording holds of it. It is valid only
// during the call that receives it.
type Sample struct {
	*perfdata.Sample
	Thread profile.Thread
	Frames []Frame // innermost first; never empty
}

// Stream gives the samples in time order.
type Stream struct {
	// Start and End are the times of the first and last sample.
	Start, End uint64

	recording *Recording
	order     []timedRef
	damaged   int
}

type timedRef struct {
	time uint64
	ref  perfdata.Ref
}

// Stream sorts the samples by time; those of equal time keep their order.
func (r *Recording) Stream() *Stream {
	blocks := r.file.Blocks
	perBlock, damaged := make([][]timedRef, len(blocks)), make([]int, len(blocks))
	parallel.Each(len(blocks), func(_, block int) {
		refs := make([]timedRef, 0, blocks[block].Samples)
		var s perfdata.Sample
		reader := r.file.Samples(block)
		for reader.Next(&s) {
			refs = append(refs, timedRef{s.Time, s.Ref})
		}
		perBlock[block], damaged[block] = refs, reader.Damaged
		blocks[block].Release()
	})
	stream := &Stream{recording: r, order: slices.Concat(perBlock...)}
	slices.SortFunc(stream.order, func(a, b timedRef) int {
		if a.time != b.time {
			return cmp.Compare(a.time, b.time)
		}
		return a.ref.Compare(b.ref)
	})
	for _, entry := range stream.order {
		if entry.time-1 < firstInventedTime {
			stream.Start, stream.End = cmp.Or(stream.Start, entry.time), entry.time
		}
	}
	stream.End = max(stream.End, r.file.WaitsEnd)
	for _, count := range damaged {
		stream.damaged += count
	}
	return stream
}

// Each calls visit for one sample after another until it fails, and returns warnings.
func (s *Stream) Each(visit func(*Sample) error) ([]string, error) {
	file := s.recording.file
	r := newResolver(s.recording.history, s.recording.machine)
	unread := make([]int, len(file.Blocks))
	for i := range unread {
		unread[i] = file.Blocks[i].Samples
	}
	sample := Sample{Sample: &perfdata.Sample{}}
	for _, entry := range s.order {
		if !file.SampleAt(entry.ref, sample.Sample) {
			continue
		}
		r.resolve(sample.Sample)
		sample.Thread, sample.Frames = profile.Thread{PID: sample.PID, TID: sample.TID, Name: r.task.name}, r.frames
		if err := visit(&sample); err != nil {
			return nil, err
		}
		block := entry.ref.Block()
		if unread[block]--; unread[block] == 0 {
			file.Blocks[block].Release()
		}
	}
	return s.recording.warnings(s.damaged, r.notWalked), nil
}
