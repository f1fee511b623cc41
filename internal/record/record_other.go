//go:build !linux

package record

import (
	"fmt"
	"runtime"
)

// Run fails: only Linux has perf_event_open.
func Run(*Options) (*Summary, error) {
	return nil, fmt.Errorf("recording needs Linux, and this is %s; record there, and open the result here", runtime.GOOS)
}
