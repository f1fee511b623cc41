package debuginfod

import (
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/hotlens/hotlens/internal/base/progress"
	"github.com/hotlens/hotlens/internal/format/object"
)

// Settings say where to ask, where to keep files, and how patient to be.
type Settings struct {
	Servers []string
	// Signed lists the servers whose files elfutils takes only with a valid IMA signature. Those are not
	// checked here, so such files get names of their own in the cache, and other programs never take them for checked.
	Signed  []string
	Cache   string
	Headers http.Header
	// Timeout is how long a server may take for each 100 kB, and MaxTime for a
	// whole file. MaxSize is in bytes. Zero means no limit.
	Timeout, MaxTime time.Duration
	MaxSize          int64
	Retries          int // after a server's error or a broken download
	Progress         progress.Func
}

const (
	// elfutils waits 90 s, which in an interactive tool looks like a hang.
	defaultTimeout = 30 * time.Second
	defaultRetries = 2
	// defaultMaxSize keeps a server that never stops sending from filling the disk.
	defaultMaxSize = 16 << 30
)

// FromEnvironment reads elfutils' variables. With no Servers, nothing may be asked.
func FromEnvironment() Settings {
	var s Settings
	s.Servers, s.Signed = parseServers(os.Getenv("DEBUGINFOD_URLS"))
	if len(s.Servers) == 0 {
		return s
	}
	number := func(name string, otherwise int64) int64 {
		if value, err := strconv.ParseInt(strings.TrimSpace(os.Getenv(name)), 10, 64); err == nil {
			return max(value, 0)
		}
		return otherwise
	}
	seconds := func(name string, otherwise time.Duration) time.Duration {
		return time.Duration(min(number(name, int64(otherwise/time.Second)), 1<<30)) * time.Second
	}
	s.Cache, s.Headers = cacheFolder(), readHeaders(os.Getenv("DEBUGINFOD_HEADERS_FILE"))
	s.Timeout, s.MaxTime = seconds("DEBUGINFOD_TIMEOUT", defaultTimeout), seconds("DEBUGINFOD_MAXTIME", 0)
	s.MaxSize, s.Retries = number("DEBUGINFOD_MAXSIZE", defaultMaxSize), int(min(number("DEBUGINFOD_RETRY_LIMIT", defaultRetries), 100))
	return s
}

// parseServers reads a list of URLs, in which a word such as ima:enforcing sets a policy for those after it.
func parseServers(list string) (servers, signed []string) {
	wantsSignature := false
	for word := range strings.FieldsSeq(list) {
		if policy, ok := strings.CutPrefix(word, "ima:"); ok {
			wantsSignature = policy == "enforcing"
			continue
		}
		if slices.Contains(servers, word) {
			continue
		}
		servers = append(servers, word)
		if wantsSignature {
			signed = append(signed, word)
		}
	}
	return servers, signed
}

func cacheFolder() string {
	if folder := os.Getenv("DEBUGINFOD_CACHE_PATH"); folder != "" {
		return folder
	}
	home := os.Getenv("HOME")
	if legacy := filepath.Join(home, ".debuginfod_client_cache"); home != "" {
		if _, err := os.Stat(legacy); err == nil {
			return legacy
		}
	}
	if folder := os.Getenv("XDG_CACHE_HOME"); folder != "" {
		return filepath.Join(folder, "debuginfod_client")
	}
	return filepath.Join("/", home, ".cache", "debuginfod_client")
}

func readHeaders(path string) http.Header {
	text, _ := os.ReadFile(path) // elfutils too goes on without them
	headers := http.Header{}
	for line := range object.Lines(text) {
		if name, value, ok := strings.Cut(line, ":"); ok {
			headers.Add(strings.TrimSpace(name), strings.TrimSpace(value))
		}
	}
	return headers
}
