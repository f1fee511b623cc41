package report

import (
	"fmt"
	"strconv"

	"github.com/hotlens/hotlens/internal/profile"
	"github.com/hotlens/hotlens/internal/query"
)

func needMemory(v *query.View, key Key) error {
	if v.Samples.Memory == nil {
		return fmt.Errorf("the key %s needs memory samples, and this recording has none; record with `perf mem record`", key)
	}
	return nil
}

// dataSourceKey returns a key that names one part of what the hardware said about an access.
func dataSourceKey(key Key, heading string, name func(profile.DataSource) string) tagKey {
	return tagKey{key: key, heading: heading, open: func(v *query.View, _ Key, _ *Options) (tagColumn, error) {
		return tagColumn{
			code:     func(sample int) uint64 { return uint64(v.Samples.Memory[sample].Source) },
			describe: func(code uint64) Tag { return Tag{Text: name(profile.DataSource(code))} },
		}, needMemory(v, key)
	}}
}

func openLatency(v *query.View, key Key, _ *Options) (tagColumn, error) {
	return tagColumn{code: func(sample int) uint64 { return v.Samples.Memory[sample].Latency }, describe: numberTag}, needMemory(v, key)
}

func numberTag(number uint64) Tag { return Tag{Text: strconv.FormatUint(number, 10), Number: number} }
