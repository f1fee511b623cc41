// Package input opens files and streams as one source. It tells their formats apart by content.
package input

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"slices"

	"github.com/hotlens/hotlens/internal/binary/module"
	format "github.com/hotlens/hotlens/internal/format/bundle"
	"github.com/hotlens/hotlens/internal/profile"
	"github.com/hotlens/hotlens/internal/source"
	"github.com/hotlens/hotlens/internal/source/bundle"
)

// Input is a file or a stream to open.
type Input struct {
	Path string
	// Reader, if set, is read instead, and Path only names it.
	Reader io.Reader
}

// Opened is some inputs as one source, and the modules that its locations lie in.
type Opened struct {
	source.Source
	Modules *module.Set

	parts []*part
}

// Open opens one input, or merges several. They get one set of modules, so that
// a build that they share is read once. Like all that reads mapped files, it must run under mmap.Guard.
func Open(ctx context.Context, inputs []Input, files module.Options) (*Opened, error) {
	o, succeeded := &Opened{}, false
	defer func() {
		if !succeeded { // also when a fault passes through
			_ = o.Close()
		}
	}()
	if err := o.open(ctx, inputs, files); err != nil {
		return nil, err
	}
	succeeded = true
	return o, nil
}

// Close releases the inputs and all binaries. Profiles that were loaded stay valid.
func (o *Opened) Close() error {
	var errs []error
	if o.Modules != nil {
		errs = append(errs, o.Modules.Close())
	}
	for _, p := range o.parts {
		errs = append(errs, p.close())
	}
	return errors.Join(errs...)
}

func (o *Opened) open(ctx context.Context, inputs []Input, files module.Options) (err error) {
	for _, input := range inputs {
		p, err := openPart(ctx, input, files.Progress)
		if err != nil {
			return err
		}
		o.parts = append(o.parts, p)
	}
	if slices.ContainsFunc(o.parts, (*part).isBundle) {
		if files, err = o.seal(ctx, files); err != nil {
			return err
		}
	}
	first := *o.parts[0]
	if i := slices.IndexFunc(o.parts, func(p *part) bool { return p.header.Format == profile.PerfData }); i > 0 {
		first.header = o.parts[i].header // only a recording describes its machine
	}
	o.Modules = first.newModules(files)
	sources := make([]source.Source, len(o.parts))
	for i, p := range o.parts {
		if sources[i], err = p.attach(ctx, o.Modules); err != nil {
			return err
		}
	}
	o.Source, err = source.Merge(sources)
	return err
}

// seal returns options that allow only the bundles' files. Paths in a bundle must never
// lead to this machine's files, so whatever is merged with one becomes a bundle too.
func (o *Opened) seal(ctx context.Context, files module.Options) (module.Options, error) {
	var seals []fs.FS
	for i, p := range o.parts {
		if !p.isBundle() {
			bundled, err := p.asBundle(ctx, files)
			if err != nil {
				return files, err
			}
			o.parts[i] = bundled
			_ = p.close() // it was only read
		}
		seals = append(seals, o.parts[i].sealed)
	}
	return module.Options{Sealed: module.UniteSealed(seals), Progress: files.Progress}, nil
}

func (p *part) asBundle(ctx context.Context, files module.Options) (*part, error) {
	modules := p.newModules(files)
	defer modules.Close()
	from, err := p.attach(ctx, modules)
	if err != nil {
		return nil, err
	}
	packed, err := format.Spool(func(w io.Writer) error {
		return bundle.Write(ctx, w, from, modules, bundle.Options{Source: true, Progress: files.Progress})
	})
	if err != nil {
		return nil, err
	}
	return bundlePart(ctx, p.header.Name, packed)
}
