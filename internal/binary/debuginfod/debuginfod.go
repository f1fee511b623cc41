// Package debuginfod fetches binaries, debug information and source files by build
// id. It shares its cache and its environment variables with elfutils, gdb and perf.
package debuginfod

import (
	"cmp"
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/hotlens/hotlens/internal/format/object"
)

// ErrNotFound says that no server has the file.
var ErrNotFound = errors.New("no debuginfod server has it")

// Client is safe for concurrent use, also beside other programs that use its cache.
type Client struct {
	settings Settings
	http     *http.Client
	// files serves file:// URLs. It is apart, so that no server can redirect to this machine's files.
	files *http.Client
	down  sync.Map // a server to why it is not asked again
	// unanswered counts each server's requests in a row that timed out without any answer.
	unanswered map[string]*atomic.Int32
}

// New returns a client, or nil if the settings name no server.
func New(settings Settings) *Client {
	if len(settings.Servers) == 0 {
		return nil
	}
	c := &Client{
		settings:   settings,
		http:       &http.Client{Transport: &http.Transport{Proxy: http.ProxyFromEnvironment}},
		files:      &http.Client{Transport: http.NewFileTransport(http.Dir("/"))},
		unanswered: map[string]*atomic.Int32{},
	}
	for _, server := range settings.Servers {
		c.unanswered[server] = new(atomic.Int32)
	}
	return c
}

// Close ends the client's connections.
func (c *Client) Close() error {
	c.http.CloseIdleConnections()
	return nil
}

// request is one file of one build.
type request struct {
	label    string // for progress
	resource string // the end of its URL
	cached   string // its path in the cache
	verify   func(path string) error
}

func (c *Client) request(id, label, resource, cacheName string, verify func(string) error) request {
	digits := hex.EncodeToString([]byte(id))
	return request{label, "/buildid/" + digits + "/" + resource, filepath.Join(c.settings.Cache, digits, cacheName), verify}
}

// Executable returns the path of a copy of the binary with a raw build id. Name is only shown.
func (c *Client) Executable(ctx context.Context, id, name string) (string, error) {
	return c.fetch(ctx, c.request(id, name, "executable", "executable", isBuild(id)))
}

// DebugInfo is Executable for a separate debug file, or one that dwz made.
func (c *Client) DebugInfo(ctx context.Context, id, name string) (string, error) {
	return c.fetch(ctx, c.request(id, "debug information for "+name, "debuginfo", "debuginfo", isBuild(id)))
}

// Source returns the path of a copy of a source file, given its absolute path in the
// debug information. It is kept only if verify accepts the file at the path that it gets.
func (c *Client) Source(ctx context.Context, id, file string, verify func(path string) error) (string, error) {
	if !path.IsAbs(file) {
		return "", ErrNotFound
	}
	file = path.Clean(file)
	return c.fetch(ctx, c.request(id, path.Base(file), "source"+escape(file), sourceCacheName(file), verify))
}

// escape also encodes the plus sign, which servers would read as a space.
func escape(file string) string {
	return strings.ReplaceAll((&url.URL{Path: file}).EscapedPath(), "+", "%2B")
}

func isBuild(id string) func(string) error {
	return func(path string) error {
		file, err := object.Open(path)
		if err != nil {
			return err
		}
		defer file.Close()
		if file.BuildID != id && file.SupplementaryID() != id {
			return errors.New("its build id differs")
		}
		return nil
	}
}

func (c *Client) fetch(ctx context.Context, r request) (string, error) {
	for _, cached := range [...]string{r.cached, uncheckedName(r.cached)} {
		if info, err := os.Stat(cached); err == nil && info.Size() > 0 && r.verify(cached) == nil {
			return cached, nil
		}
	}
	if c.isRemembered(r.cached) {
		return "", ErrNotFound
	}
	if err := os.MkdirAll(filepath.Dir(r.cached), 0o700); err != nil {
		return "", fmt.Errorf("the debuginfod cache cannot be written (set DEBUGINFOD_CACHE_PATH): %w", err)
	}
	var failure error
	for _, server := range c.settings.Servers {
		asked := r
		if slices.Contains(c.settings.Signed, server) {
			asked.cached = uncheckedName(r.cached)
		}
		err := c.ask(ctx, server, asked)
		if err == nil {
			return asked.cached, nil
		}
		if ctx.Err() != nil {
			return "", fmt.Errorf("the download was stopped: %w", ctx.Err())
		}
		if !errors.Is(err, ErrNotFound) {
			failure = cmp.Or(failure, fmt.Errorf("the debuginfod server %s %w", withoutPassword(server), err))
		}
	}
	if failure != nil {
		return "", failure // not a miss: it may work next time
	}
	remember(r.cached)
	return "", ErrNotFound
}

func withoutPassword(server string) string {
	if parsed, err := url.Parse(server); err == nil {
		return parsed.Redacted()
	}
	return server
}

// maxUnanswered is how many requests in a row a server may leave unanswered before it counts as dead.
// One says little: a server may take minutes to unpack a large package, and answer at once for the next.
const maxUnanswered = 3

// ask tries one server, unless it has shown itself dead, or too slow for this file.
func (c *Client) ask(ctx context.Context, server string, r request) error {
	if cause, isDown := c.down.Load(server); isDown {
		return cause.(error)
	}
	serverMarker, fileMarker := c.timeoutMarker(server), c.timeoutMarker(server+r.resource)
	for _, marker := range [...]string{serverMarker, fileMarker} {
		if c.isRemembered(marker) {
			return fmt.Errorf("timed out a short while ago (remove %s to ask it again)", marker)
		}
	}
	verdict, err := c.download(ctx, server, r)
	for retries := 0; verdict == worthRetrying && retries < c.settings.Retries; retries++ {
		verdict, err = c.download(ctx, server, r)
	}
	switch verdict {
	case unreachable:
		c.down.Store(server, err)
	case tooSlow:
		remember(fileMarker)
		if c.unanswered[server].Load() >= maxUnanswered {
			remember(serverMarker)
			c.down.Store(server, err)
		}
	}
	return err
}
