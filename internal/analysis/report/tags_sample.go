package report

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"time"

	"github.com/hotlens/hotlens/internal/profile"
	"github.com/hotlens/hotlens/internal/query"
)

// defaultTimeQuantum is perf's.
const defaultTimeQuantum = 100 * time.Millisecond

func openTime(v *query.View, _ Key, options *Options) (tagColumn, error) {
	if !v.Events[v.MainEvent()].HasTimes {
		return tagColumn{}, errors.New("the key time needs samples with times, and these have none; record with -T")
	}
	quantum := uint64(cmp.Or(options.TimeQuantum, defaultTimeQuantum))
	return tagColumn{
		code: func(sample int) uint64 { return v.Samples.Time[sample] / quantum * quantum },
		describe: func(start uint64) Tag {
			const second, microsecond = uint64(time.Second), uint64(time.Microsecond)
			if quantum%microsecond != 0 {
				return Tag{Text: fmt.Sprintf("%d.%09d", start/second, start%second), Number: start}
			}
			return Tag{Text: fmt.Sprintf("%d.%06d", start/second, start%second/microsecond), Number: start}
		},
	}, nil
}

// DefaultParent is perf's pattern for the key parent, widened to the names that kernels now give system calls and faults.
const DefaultParent = `^sys_|^do_page_fault|^__(x64|arm64)_sys_|^exc_page_fault`

// openParent tags a sample with the innermost of its frames that matches.
func openParent(v *query.View, _ Key, options *Options) (tagColumn, error) {
	pattern := options.Parent
	if pattern == nil {
		pattern = regexp.MustCompile(DefaultParent)
	}
	var names query.Interner[string]
	other := names.ID("[other]")
	frames, nameOfFrame := v.Frames(), map[*query.Frame]int32{}
	match := func(location profile.LocationID) int32 {
		for _, frame := range slices.Backward(frames.At(location)) {
			if _, known := nameOfFrame[frame]; !known {
				nameOfFrame[frame] = other
				if frame.Kind != query.Unnamed && pattern.MatchString(frame.Name()) {
					nameOfFrame[frame] = names.ID(frame.Name())
				}
			}
			if name := nameOfFrame[frame]; name != other {
				return name
			}
		}
		return other
	}
	parents := make([]int32, len(v.Stacks))
	for id := 1; id < len(v.Stacks); id++ {
		if parents[id] = match(v.Stacks[id].Location); parents[id] == other {
			parents[id] = parents[v.Stacks[id].Parent]
		}
	}
	return tagColumn{
		code:     func(sample int) uint64 { return uint64(parents[v.Samples.Stack[sample]]) },
		describe: func(name uint64) Tag { return Tag{Text: names.Values[name]} },
	}, nil
}
