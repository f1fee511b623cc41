package perfdata

import (
	"errors"
	"io"
	"maps"
	"math"
	"slices"
)

// pipe is a sink that is only ever written at its end.
type pipe struct{ io.Writer }

func (p pipe) WriteAt(data []byte, _ int64) (int, error) { return p.Write(data) }
func (p pipe) Truncate(int64) error                      { return errors.ErrUnsupported }

// NewPipeWriter is NewWriter for a stream, where the description comes before the records.
func NewPipeWriter(out io.Writer, events []*Request, level int, observer Observer, about *Description) (*Writer, error) {
	const (
		largestBody = math.MaxUint16 - recordHeaderSize
		// In a pipe, perf 6 takes this feature for the end of the list, and fails on any higher.
		endOfFeatures = 32
	)
	w, err := newWriter(pipe{out}, events, level, observer)
	if err != nil {
		return nil, err
	}
	start := pack([]byte(magicLittle), uint64(pipeHeaderSize))
	for _, event := range events {
		body := pack(event.Encode(), event.IDs)
		if len(body) > largestBody {
			return nil, errors.New("a pipe cannot describe the counters of so many threads and CPUs")
		}
		start = appendRecord(start, recordAttr, 0, body)
	}
	features := w.features(about)
	for _, feature := range slices.Sorted(maps.Keys(features)) {
		body := slices.Concat(features[feature], make([]byte, -len(features[feature])&7))
		if feature == featureTracingData {
			start = append(appendRecord(start, recordTracingData, 0, pack(nil, uint64(len(body)))), body...)
		} else if feature < endOfFeatures && 8+len(body) <= largestBody {
			start = appendRecord(start, recordFeature, 0, pack(nil, uint64(feature), body))
		}
	}
	start = appendRecord(start, recordFeature, 0, pack(nil, uint64(endOfFeatures)))
	w.ends[0] = int64(len(start))
	_, err = out.Write(start)
	return w, err
}
