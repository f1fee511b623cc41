// Package pprof is the source that reads a pprof profile (profile.proto).
//
// Such a profile has several values for each stack, one of each sample type, and each type
// becomes an event. It usually names its own code, so that no binary is needed.
package pprof

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	proto "github.com/google/pprof/profile"

	"github.com/hotlens/hotlens/internal/binary/module"
	"github.com/hotlens/hotlens/internal/profile"
	"github.com/hotlens/hotlens/internal/source"
)

// Profile is a file that has been read.
type Profile struct {
	Header  profile.Header
	decoded *proto.Profile
}

// Read reads all of input, which must be unpacked. name is for messages.
func Read(ctx context.Context, name string, input io.Reader) (*Profile, error) {
	decoded, err := decode(name, input)
	if err != nil {
		return nil, err
	}
	header := profile.Header{Name: name, Format: profile.Pprof, Duration: time.Duration(max(0, decoded.DurationNanos))}
	if decoded.TimeNanos > 0 {
		header.Date = time.Unix(0, decoded.TimeNanos).Add(header.Duration)
	}
	return &Profile{header, decoded}, ctx.Err()
}

// Attach adds the profile's mappings to a set. It looks for their binaries at once, since
// what a location is depends on whether its binary is at hand.
func (p *Profile) Attach(ctx context.Context, modules *module.Set) (source.Source, error) {
	if err := module.CheckCount(p.Header.Name, len(p.decoded.Mapping)); err != nil {
		return nil, err
	}
	types := sampleTypesOf(p.decoded)
	events := make([]profile.Event, len(types))
	for i := range types {
		events[i] = types[i].event
	}
	summed := source.NewSummed(p.Header, events)
	const usualTypes = 4 // a file could claim thousands, with no value in any
	summed.Expect(len(p.decoded.Sample) * min(len(types), usualTypes))
	modules.NameRecording(p.Header.Name)
	stacks := newStackReader(p.decoded, modules, summed)
	indexes := stacks.prepare(p.decoded.Sample)
	for i, sample := range p.decoded.Sample {
		if i%source.SamplesPerCheck == 0 && ctx.Err() != nil {
			return nil, ctx.Err()
		}
		own := indexes[:len(sample.Location)]
		if err := addSample(summed, sample, types, func() profile.StackID { return stacks.read(own) }); err != nil {
			return nil, fmt.Errorf("%s: %w", p.Header.Name, err)
		}
		indexes = indexes[len(own):]
	}
	return summed, nil
}

func addSample(summed *source.Summed, sample *proto.Sample, types []sampleType, readStack func() profile.StackID) error {
	if slices.Min(sample.Value) < 0 {
		return errors.New("it has negative values, as the difference of two profiles has; give those two to `hotlens diff` instead")
	}
	if slices.Max(sample.Value) == 0 {
		return nil
	}
	thread, labels := labelsOf(sample)
	row := source.Row{Stack: readStack(), Thread: summed.Thread(thread), Labels: summed.Labels(labels)}
	for id := range types {
		row.Event, row.Cost = profile.EventID(id), types[id].costOf(sample)
		if row.Cost.Period == 0 {
			continue
		}
		if err := summed.Add(row); err != nil {
			return fmt.Errorf("%w; record it again", err)
		}
	}
	return nil
}

// labelsOf takes the labels that `hotlens export` writes for a thread as that thread.
// Several values of one key become one, joined by commas.
func labelsOf(sample *proto.Sample) (thread profile.Thread, labels []profile.Label) {
	thread = profile.NoThread()
	for key, values := range sample.Label {
		if key == "thread" && len(values) == 1 && len(sample.NumLabel["tid"]) == 1 {
			thread.Name = values[0]
		} else {
			labels = append(labels, profile.Label{Key: key, Value: strings.Join(values, ",")})
		}
	}
	for key, values := range sample.NumLabel {
		isID := len(values) == 1 && values[0] >= -1 && values[0] <= math.MaxInt32
		switch {
		case key == "pid" && isID:
			thread.PID = int32(values[0])
		case key == "tid" && isID:
			thread.TID = int32(values[0])
		case sample.Label[key] == nil:
			labels = append(labels, profile.Label{Key: key, Value: joinNumbers(values)})
		}
	}
	slices.SortFunc(labels, func(a, b profile.Label) int { return strings.Compare(a.Key, b.Key) })
	return thread, labels
}

func joinNumbers(values []int64) string {
	texts := make([]string, len(values))
	for i, value := range values {
		texts[i] = strconv.FormatInt(value, 10)
	}
	return strings.Join(texts, ",")
}
