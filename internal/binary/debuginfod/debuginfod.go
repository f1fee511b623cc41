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
	"strings"
	"sync"

	"github.com/hotlens/hotlens/internal/format/object"
)

// ErrNotFound says that no server has the file.
var ErrNotFound = errors.New("no debuginfod server has it")

// Client is safe for concurrent use, also beside other programs that use its cache.
type Client struct {
	settings Settings
	http     *http.Client
	down     sync.Map // a server to why it is not asked again
}

// New returns a client, or nil if the settings name no server.
func New(settings Settings) *Client {
	if len(settings.Servers) == 0 {
		return nil
	}
	return &Client{settings: settings, http: &http.Client{Transport: &http.Transport{Proxy: http.ProxyFromEnvironment}}}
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
	if info, err := os.Stat(r.cached); err == nil && info.Size() > 0 && r.verify(r.cached) == nil {
		return r.cached, nil
	}
	if c.isRemembered(r.cached) {
		return "", ErrNotFound
	}
	if err := os.MkdirAll(filepath.Dir(r.cached), 0o700); err != nil {
		return "", fmt.Errorf("the debuginfod cache cannot be written (set DEBUGINFOD_CACHE_PATH): %w", err)
	}
	var failure error
	for _, server := range c.settings.Servers {
		err := c.ask(ctx, server, r)
		if err == nil {
			return r.cached, nil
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

// ask tries one server, unless it has shown itself dead.
func (c *Client) ask(ctx context.Context, server string, r request) error {
	if cause, isDown := c.down.Load(server); isDown {
		return cause.(error)
	}
	marker := c.silenceMarker(server)
	if c.isRemembered(marker) {
		return fmt.Errorf("did not answer a short while ago (remove %s to ask it again)", marker)
	}
	for attempt := 0; ; attempt++ {
		verdict, err := c.download(ctx, server, r)
		switch {
		case verdict == worthRetrying && attempt < c.settings.Retries:
			continue
		case verdict == silent:
			remember(marker)
			c.down.Store(server, err)
		case verdict == unreachable:
			c.down.Store(server, err)
		}
		return err
	}
}
