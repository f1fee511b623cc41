package record

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"strings"

	"github.com/hotlens/hotlens/internal/format/perfdata"
)

func (s system) traceEvents() (folder string, err error) {
	denied := false
	for _, folder = range [...]string{"sys/kernel/tracing/events", "sys/kernel/debug/tracing/events"} {
		if _, err = fs.ReadFile(s, path.Join(folder, "header_page")); err == nil {
			return folder, nil
		}
		denied = denied || errors.Is(err, fs.ErrPermission) && folder == "sys/kernel/tracing/events"
	}
	if denied {
		return "", errors.New("this user may not read /sys/kernel/tracing, which describes tracepoints; record as root, or run `sudo mount -o remount,mode=755 /sys/kernel/tracing`")
	}
	return "", errors.New("tracepoints need tracefs; run `sudo mount -t tracefs nodev /sys/kernel/tracing`")
}

func (s system) findTracepoints(e Event) ([]*counter, error) {
	if strings.HasPrefix(e.Name, "mem:") {
		return nil, fmt.Errorf("%s is a breakpoint, which needs `perf record`; hotlens reads what that writes", e.Name)
	}
	folder, err := s.traceEvents()
	if err != nil {
		return nil, fmt.Errorf("cannot look up %s: %w", e.Name, err)
	}
	var counters []*counter
	files, _ := fs.Glob(s, path.Join(folder, strings.Replace(e.Name, ":", "/", 1), "id")) // a bad pattern matches nothing
	for _, file := range files {
		if id, ok := s.number(file); ok {
			c := &counter{event: e}
			c.Type, c.Config = perfdata.TypeTracepoint, uint64(id)
			c.event.Name = strings.Replace(path.Dir(strings.TrimPrefix(file, folder+"/")), "/", ":", 1)
			counters = append(counters, c)
		}
	}
	if len(counters) == 0 {
		return nil, fmt.Errorf("there is no tracepoint %s that this user may read; /%s lists them", e.Name, folder)
	}
	return counters, nil
}

// tracing returns the formats of the counters that are tracepoints, or nil.
func (s system) tracing(counters []*counter) *perfdata.Tracing {
	formats, listed := map[string][][]byte{}, map[string]bool{}
	for _, c := range counters {
		if group, _, ok := strings.Cut(c.event.Name, ":"); ok && !listed[c.event.Name] {
			listed[c.event.Name] = true
			formats[group] = append(formats[group], s.traceFormat(c.event.Name))
		}
	}
	if len(formats) == 0 {
		return nil
	}
	folder, _ := s.traceEvents()
	return &perfdata.Tracing{
		PageSize: os.Getpagesize(), HeaderPage: s.bytes(folder, "header_page"), HeaderEvent: s.bytes(folder, "header_event"), Formats: formats,
	}
}

// traceFormat returns the layout of the payload of a tracepoint such as sched:sched_waking.
func (s system) traceFormat(name string) []byte {
	folder, _ := s.traceEvents()
	return s.bytes(folder, strings.Replace(name, ":", "/", 1), "format")
}
