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

// List fails as Run does.
func List() ([]Listed, []string, error) {
	_, err := Run(nil)
	return nil, nil, err
}
