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
	"github.com/hotlens/hotlens/internal/source/folded"
	"github.com/hotlens/hotlens/internal/source/perf"
	"github.com/hotlens/hotlens/internal/source/pprof"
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
	if input.Reader != nil {
		return readPart(ctx, input, input.Reader, report)
	}
	file, err := os.Open(input.Path)
	var info fs.FileInfo
	if err == nil {
		defer file.Close()
		info, err = file.Stat()
	}
	var p *part
	if err != nil || info.IsDir() {
		// perfdata reads the folder of `perf record --threads`, and explains a path that cannot be opened.
		p, err = perfPart(perfdata.Open(ctx, input.Path, report))
	} else {
		p, err = readPart(ctx, input, file, report)
	}
	if err == nil && !p.isBundle() {
		p.folder = filepath.Dir(input.Path)
	}
	return p, err
}

// readPart tells the format of a stream, which is the input's reader or its open file.
func readPart(ctx context.Context, input Input, stream io.Reader, report progress.Func) (*part, error) {
	name := input.Path
	packed, rest, err := format.Sniff(stream)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	if packed != nil {
		return bundlePart(ctx, name, packed)
	}
	start, rest := peek(rest)
	switch {
	case isPerfData(start):
	case pprof.IsTextForm(start):
		return nil, fmt.Errorf("%s is a pprof profile in text form; fetch it without ?debug=1, or convert it with `go tool pprof -proto PROGRAM FILE`", name)
	case pprof.Is(start):
		return unpackPart(ctx, name, rest, pprofPart)
	case folded.Is(start):
		return unpackPart(ctx, name, rest, foldedPart)
	}
	// perfdata also says what a file of no known format is.
	if isUntouchedFile := input.Reader == nil && rest == stream; isUntouchedFile {
		return perfPart(perfdata.Open(ctx, name, report))
	}
	return perfPart(perfdata.Read(ctx, name, rest, report))
}

func unpackPart(ctx context.Context, name string, stream io.Reader, read func(context.Context, string, io.Reader) (*part, error)) (*part, error) {
	unpacked, err := unpack(stream)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	defer unpacked.Close()
	return read(ctx, name, unpacked)
}

func pprofPart(ctx context.Context, name string, stream io.Reader) (*part, error) {
	p, err := pprof.Read(ctx, name, stream)
	if err != nil {
		return nil, err
	}
	return &part{header: p.Header, attach: p.Attach, close: closeNothing}, nil
}

func foldedPart(ctx context.Context, name string, stream io.Reader) (*part, error) {
	stacks, err := folded.Read(ctx, name, stream)
	if err != nil {
		return nil, err
	}
	return &part{header: stacks.Header, attach: stacks.Attach, close: closeNothing}, nil
}

func closeNothing() error { return nil }

func perfPart(file *perfdata.File, err error) (*part, error) {
	if err != nil {
		return nil, err
	}
	attach := func(ctx context.Context, modules *module.Set) (source.Source, error) {
		return perf.Replay(ctx, file, modules)
	}
	return &part{header: perf.HeaderOf(file), attach: attach, close: file.Close}, nil
}

// bundlePart owns packed from here on.
func bundlePart(ctx context.Context, name string, packed *mmap.Blob) (*part, error) {
	b, err := bundle.Read(ctx, name, packed.Data)
	if err != nil {
		return nil, errors.Join(err, packed.Close())
	}
	return &part{header: b.Describe().Header, sealed: b.Files(), attach: b.Attach, close: packed.Close}, nil
}
