package explorer

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/hotlens/hotlens/internal/base/mmap"
	"github.com/hotlens/hotlens/internal/base/progress"
	"github.com/hotlens/hotlens/internal/binary/module"
	"github.com/hotlens/hotlens/internal/format/bundle"
	"github.com/hotlens/hotlens/internal/format/perfdata"
	"github.com/hotlens/hotlens/internal/ingest"
)

// part is one open input: a recording, or a bundle.
type part struct {
	file   *perfdata.File
	folder string // where a recording lies; empty for a stream or a bundle
	bundle *bundle.Bundle
	packed *mmap.Blob // the bundle's bytes
}

func (p *part) isBundle() bool { return p.bundle != nil }

func (p *part) close() error {
	if p.isBundle() {
		return p.packed.Close()
	}
	return p.file.Close()
}

func (p *part) newModules(files module.Options) *module.Set {
	h := &p.file.Header
	return module.NewSet(files, module.Origin{Folder: p.folder, Hostname: h.Hostname, KernelRelease: h.KernelRelease, Machine: h.Machine()})
}

// open gives all inputs one set of modules, so that a build that they share is read once.
func (e *Explorer) open(inputs []Input, files module.Options) (err error) {
	for _, input := range inputs {
		p, err := openPart(input, files.Progress)
		if err != nil {
			return err
		}
		e.parts = append(e.parts, p)
	}
	if slices.ContainsFunc(e.parts, (*part).isBundle) {
		if files, err = e.seal(files); err != nil {
			return err
		}
	}
	e.modules = e.parts[0].newModules(files)
	sources := make([]ingest.Source, len(e.parts))
	for i, p := range e.parts {
		if !p.isBundle() {
			sources[i] = ingest.Replay(p.file, e.modules)
		} else if sources[i], err = ingest.Unbundle(p.bundle, p.file, e.modules); err != nil {
			return err
		}
	}
	e.source, err = ingest.Merge(sources)
	return err
}

// seal returns options that allow only the bundles' files. Paths in a bundle must never
// lead to this machine's files, so recordings that are merged with one become bundles too.
func (e *Explorer) seal(files module.Options) (module.Options, error) {
	var seals []fs.FS
	for i, p := range e.parts {
		if !p.isBundle() {
			bundled, err := p.asBundle(files)
			if err != nil {
				return files, err
			}
			e.parts[i] = bundled
			_ = p.close() // it was only read
		}
		seals = append(seals, e.parts[i].bundle.Files)
	}
	return module.Options{Sealed: module.UniteSealed(seals), Progress: files.Progress}, nil
}

func (p *part) asBundle(files module.Options) (*part, error) {
	modules := p.newModules(files)
	defer modules.Close()
	packed, err := bundle.Spool(func(w io.Writer) error {
		return ingest.WriteBundle(w, ingest.Replay(p.file, modules), modules, ingest.BundleOptions{Source: true, Progress: files.Progress})
	})
	if err != nil {
		return nil, err
	}
	return readBundle(p.file.Name, packed)
}

func openPart(input Input, report progress.Func) (*part, error) {
	stream, p := input.Reader, &part{}
	if stream == nil {
		p.folder = filepath.Dir(input.Path)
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
	var err error
	if stream != nil {
		packed, rest, err = bundle.Sniff(stream)
	}
	switch {
	case err != nil:
		return nil, fmt.Errorf("%s: %w", input.Path, err)
	case packed != nil:
		return readBundle(input.Path, packed)
	case input.Reader == nil && rest == stream: // nothing has been consumed
		p.file, err = perfdata.Open(input.Path, report)
	default:
		p.file, err = perfdata.Read(input.Path, rest, report)
	}
	return p, err
}

// readBundle owns packed from here on.
func readBundle(name string, packed *mmap.Blob) (*part, error) {
	b, err := bundle.Read(name, packed.Data)
	if err != nil {
		return nil, errors.Join(err, packed.Close())
	}
	return &part{file: ingest.FileOf(name, &b.Manifest), bundle: b, packed: packed}, nil
}
