package debuginfod

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

// sourceCacheName flattens a path as elfutils 0.188 does, unless that is too long for a name.
func sourceCacheName(file string) string {
	const longestName = 240
	name := "source" + strings.NewReplacer("/", "##", "#", "#_").Replace(file)
	if len(name) > longestName {
		return fmt.Sprintf("source-%x%.16s", sha256.Sum256([]byte(file)), path.Ext(file))
	}
	return name
}

// timeoutMarker is the file that remembers a time-out, of a server or of one URL, so that only one run waits for it.
func (c *Client) timeoutMarker(address string) string {
	return filepath.Join(c.settings.Cache, fmt.Sprintf("hotlens-timeout-%.8x", sha256.Sum256([]byte(address))))
}

// uncheckedName is the path in the cache of a file whose signature should have been checked. See Settings.Signed.
func uncheckedName(cached string) string {
	return filepath.Join(filepath.Dir(cached), "unchecked-"+filepath.Base(cached))
}

// remember notes a miss as elfutils does, with an empty file.
func remember(path string) {
	// A cache that cannot be written only costs asking again.
	_ = os.Remove(path)
	if file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL, 0o600); err == nil {
		_ = file.Close()
	}
}

// isRemembered reports whether a miss was noted within the time that the cache's cache_miss_s gives.
func (c *Client) isRemembered(path string) bool {
	info, err := os.Stat(path)
	if err != nil || info.Size() > 0 {
		return false
	}
	text, _ := os.ReadFile(filepath.Join(c.settings.Cache, "cache_miss_s")) // it is optional
	seconds, err := strconv.Atoi(strings.TrimSpace(string(text)))
	if err != nil {
		seconds = 600
	}
	return time.Since(info.ModTime()).Seconds() < float64(seconds)
}
