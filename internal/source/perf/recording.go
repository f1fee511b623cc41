// Package perf is the source that reads a perf.data recording.
//
// It first replays all mappings, forks and renames into a history that can be
// asked about any moment. Samples are then resolved in any order, on all cores,
// so nothing is sorted and no stack copy is held.
package perf

import (
	"context"
	"debug/elf"
	"fmt"
	"slices"
	"sync"

	"github.com/hotlens/hotlens/internal/binary/module"
	"github.com/hotlens/hotlens/internal/format/perfdata"
	"github.com/hotlens/hotlens/internal/source"
)

// Recording is a recording whose history is known, ready to give its samples.
type Recording struct {
	file        *perfdata.File
	description source.Description
	history     *history
	waits       waits
	machine     func() elf.Machine
	dataSpaces  func() *dataSpaces
}

// Replay adds a file's modules to a set, and works out its history and its waits.
// The file must stay open while the recording is used.
func Replay(ctx context.Context, file *perfdata.File, modules *module.Set) (*Recording, error) {
	r := &Recording{file: file, description: describe(file)}
	r.machine = sync.OnceValue(func() elf.Machine { return machineOf(file, modules) })
	r.dataSpaces = sync.OnceValue(func() *dataSpaces { return newDataSpaces(r.history) })
	var err error
	if r.history, err = newHistory(ctx, file, modules); err != nil {
		return nil, err
	}
	if slices.ContainsFunc(r.history.spaces, func(s *space) bool { return s.ancestors > maxAncestors }) {
		r.description.Header.ForkLimit = maxAncestors
	}
	if err := r.findWaits(ctx); err != nil {
		return nil, err
	}
	return r, nil
}

// machineOf also serves a recording that was cut: that does not name its architecture, but its binaries do.
func machineOf(file *perfdata.File, modules *module.Set) elf.Machine {
	machine := file.Header.Machine()
	for _, m := range modules.All() {
		if machine == elf.EM_NONE && m.Kind == module.Binary {
			machine = m.Machine()
		}
	}
	return machine
}

// Describe implements source.Source.
func (r *Recording) Describe() *source.Description { return &r.description }

// firstInventedTime is beyond any real time. perf gives its summed-up off-CPU samples times just below 2^64.
const firstInventedTime = 1 << 63

// IsRealTime reports whether a sample's time says when it was taken. It is 0 if it was not recorded.
func IsRealTime(time uint64) bool { return time != 0 && time <= firstInventedTime }

// isExact reports whether a sample's address is that of the instruction that caused its event.
func isExact(s *perfdata.Sample) bool { return s.ExactIP || s.Sampler.IsSynchronous() }

func (r *Recording) warnings(damaged, notWalked int) []string {
	var warnings []string
	if damaged > 0 {
		warnings = append(warnings, fmt.Sprintf("%s: %d damaged samples are left out; copy it again or record again", r.file.Name, damaged))
	}
	if notWalked > 0 {
		warnings = append(warnings, fmt.Sprintf("%d samples have no callers, because stack copies of this architecture (%q) cannot be unwound; record with --call-graph fp",
			notWalked, r.file.Header.Arch))
	}
	return warnings
}
