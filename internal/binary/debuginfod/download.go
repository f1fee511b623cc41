package debuginfod

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"math"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// verdict is what a failed download says about asking its server again.
type verdict uint8

const (
	final         verdict = iota // of this file alone
	worthRetrying                // the server stumbled
	unreachable                  // no connection could be made
	tooSlow                      // the time ran out
)

// pace is how many bytes must arrive within each Settings.Timeout, as in elfutils.
const pace = 100 << 10

var (
	errSilent   = errors.New("timed out (DEBUGINFOD_TIMEOUT gives the seconds to wait)")
	errTooLong  = errors.New("took longer than DEBUGINFOD_MAXTIME")
	errTooLarge = errors.New("offers a file larger than DEBUGINFOD_MAXSIZE")
)

// download puts a file in the cache. Its errors complete "the server …".
func (c *Client) download(ctx context.Context, server string, r request) (verdict, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	limit := func(setting time.Duration) time.Duration { return cmp.Or(setting, math.MaxInt64) }
	watchdog := time.AfterFunc(limit(c.settings.Timeout), func() { cancel(errSilent) })
	defer watchdog.Stop()
	defer time.AfterFunc(limit(c.settings.MaxTime), func() { cancel(errTooLong) }).Stop()

	c.settings.Progress.Report("Asking debuginfod for "+r.label, 0, 0)
	defer c.settings.Progress.Report("", 1, 1)
	result, err := c.transfer(ctx, server, r, func() { watchdog.Reset(limit(c.settings.Timeout)) })
	switch cause := context.Cause(ctx); {
	case err == nil || cause == nil:
		return result, err
	case errors.Is(cause, errSilent):
		if result == unreachable { // not even a header came
			c.unanswered[server].Add(1)
		}
		return tooSlow, cause
	default:
		return final, cause
	}
}

func (c *Client) transfer(ctx context.Context, server string, r request, keptPace func()) (verdict, error) {
	client, base := c.http, server
	switch {
	case strings.HasPrefix(server, "file:"):
		client = c.files
	case !strings.Contains(server, "://"):
		base = "http://" + server
	}
	query, err := http.NewRequestWithContext(ctx, http.MethodGet, strings.TrimRight(base, "/")+r.resource, nil)
	var response *http.Response
	if err == nil {
		query.Header.Set("User-Agent", "hotlens")
		maps.Copy(query.Header, c.settings.Headers)
		response, err = client.Do(query)
	}
	if inner, ok := errors.AsType[*url.Error](err); ok {
		err = inner.Err // the rest repeats the address
	}
	if err != nil {
		return unreachable, fmt.Errorf("cannot be reached: %w", err)
	}
	defer response.Body.Close()
	c.unanswered[server].Store(0)
	switch status := response.StatusCode; {
	case status == http.StatusNotFound:
		return final, ErrNotFound
	case status >= http.StatusInternalServerError:
		return worthRetrying, fmt.Errorf("answers %s", response.Status)
	case status != http.StatusOK:
		return final, fmt.Errorf("answers %s", response.Status)
	case c.isTooLarge(response.ContentLength):
		return final, errTooLarge
	}
	switch err := c.store(response, r, keptPace); {
	case errors.Is(err, errBroken):
		return worthRetrying, err
	case errors.As(err, new(*fs.PathError)):
		return final, fmt.Errorf("has it, but it cannot be stored (set DEBUGINFOD_CACHE_PATH): %w", err)
	default:
		return final, err
	}
}

func (c *Client) isTooLarge(size int64) bool {
	return c.settings.MaxSize > 0 && size > c.settings.MaxSize
}

var errBroken = errors.New("broke off the download")

// store writes beside the file's place, so that nobody sees it until it is whole and verified.
func (c *Client) store(response *http.Response, r request, keptPace func()) error {
	file, name, err := createPartial(filepath.Dir(r.cached))
	if err != nil {
		return err
	}
	defer file.Close()
	copyErr := c.copy(file, response, r, keptPace)
	path, err := name()
	defer os.Remove(path)
	if err := cmp.Or(copyErr, err, file.Chmod(0o400), file.Close()); err != nil {
		return err
	}
	if err := r.verify(path); err != nil {
		return fmt.Errorf("sent a wrong file: %w", err)
	}
	return os.Rename(path, r.cached)
}

const partialPrefix = "partial-"

func createNamed(folder string) (*os.File, func() (string, error), error) {
	file, err := os.CreateTemp(folder, partialPrefix)
	return file, func() (string, error) { return file.Name(), nil }, err
}

func (c *Client) copy(file *os.File, response *http.Response, r request, keptPace func()) error {
	buffer := make([]byte, pace)
	for done, ended := int64(0), false; !ended; keptPace() {
		n := 0
		for n < len(buffer) && !ended {
			more, err := response.Body.Read(buffer[n:])
			n += more
			ended = errors.Is(err, io.EOF)
			if err != nil && !ended {
				return fmt.Errorf("%w: %w", errBroken, err)
			}
		}
		done += int64(n)
		if c.isTooLarge(done) {
			return errTooLarge
		}
		if _, err := file.Write(buffer[:n]); err != nil {
			return err
		}
		c.settings.Progress.Report("Downloading "+r.label, done, max(0, response.ContentLength))
	}
	return nil
}
