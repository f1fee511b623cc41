package input

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/hotlens/hotlens/internal/base/mmap"
	"github.com/hotlens/hotlens/internal/base/progress"
	"github.com/hotlens/hotlens/internal/binary/module"
	format "github.com/hotlens/hotlens/internal/format/bundle"
	"github.com/hotlens/hotlens/internal/format/perfdata"
	"github.com/hotlens/hotlens/internal/profile"
	"github.com/hotlens/hotlens/internal/source"
	"github.com/hotlens/hotlens/internal/source/bundle"
	"github.com/hotlens/hotlens/internal/source/perf"
)

// part is one open input, of any format.
type part struct {
	header profile.Header
	folder string // where it lies; empty for a stream or a bundle
	sealed fs.FS  // the files of a bundle
	// attach adds the part's modules to a set, and returns its samples.
	attach func(context.Context, *module.Set) (source.Source, error)
	close  func() error
}

func (p *part) isBundle() bool { return p.sealed != nil }

func (p *part) newModules(files module.Options) *module.Set {
	h := &p.header
	return module.NewSet(files, module.Origin{Folder: p.folder, Hostname: h.Hostname, KernelRelease: h.KernelRelease, Machine: h.ELFMachine})
}

func openPart(ctx context.Context, input Input, report progress.Func) (*part, error) {
	stream, folder := input.Reader, ""
	if stream == nil {
		folder = filepath.Dir(input.Path)
		// perfdata explains a path that cannot be opened.
		if file, err := os.Open(input.Path); err == nil {
			defer file.Close()
			if info, err := file.Stat(); err == nil && !info.IsDir() {
				stream = file
			}
		}
	}
	var packed *mmap.Blob
	var rest io.Reader
	var file *perfdata.File
	var err error
	if stream != nil {
		packed, rest, err = format.Sniff(stream)
	}
	switch {
	case err != nil:
		return nil, fmt.Errorf("%s: %w", input.Path, err)
	case packed != nil:
		return bundlePart(ctx, input.Path, packed)
	case input.Reader == nil && rest == stream: // nothing has been consumed
		file, err = perfdata.Open(ctx, input.Path, report)
	default:
		file, err = perfdata.Read(ctx, input.Path, rest, report)
	}
	if err != nil {
		return nil, err
	}
	return perfPart(file, folder), nil
}

func perfPart(file *perfdata.File, folder string) *part {
	attach := func(ctx context.Context, modules *module.Set) (source.Source, error) {
		return perf.Replay(ctx, file, modules)
	}
	return &part{header: perf.HeaderOf(file), folder: folder, attach: attach, close: file.Close}
}

// bundlePart owns packed from here on.
func bundlePart(ctx context.Context, name string, packed *mmap.Blob) (*part, error) {
	b, err := bundle.Read(ctx, name, packed.Data)
	if err != nil {
		return nil, errors.Join(err, packed.Close())
	}
	return &part{header: b.Describe().Header, sealed: b.Files(), attach: b.Attach, close: packed.Close}, nil
}
