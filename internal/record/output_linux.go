package record

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// output is the file being recorded to. It has a name of its own until it is whole,
// so that an earlier recording is never lost to one that fails.
type output struct {
	path      string
	file      *os.File // nil for a pipe
	temporary string   // empty for a device such as /dev/null, which is written to directly
}

func (o *output) create() error {
	info, err := os.Stat(o.path)
	switch {
	case err != nil || info.Mode().IsRegular():
		if o.file, err = os.CreateTemp(filepath.Dir(o.path), filepath.Base(o.path)+".*.part"); err == nil {
			o.temporary = o.file.Name()
		}
	case info.Mode()&fs.ModeCharDevice != 0:
		o.file, err = os.OpenFile(o.path, os.O_WRONLY, 0)
	default:
		err = errors.New("it is not a file")
	}
	if err != nil {
		return o.explain(err)
	}
	return nil
}

func (o *output) explain(err error) error {
	return fmt.Errorf("cannot write %s: %w; choose another place with -o", o.path, withoutPath(err))
}

func withoutPath(err error) error {
	if pathErr := new(fs.PathError); errors.As(err, &pathErr) {
		return pathErr.Err
	}
	return err
}

// discard removes a file that was not published.
func (o *output) discard() {
	_ = o.file.Close()
	if o.temporary != "" {
		_ = os.Remove(o.temporary)
	}
}

// publish gives the file its name, and an earlier one the suffix .old.
func (o *output) publish() error {
	temporary := o.temporary
	if temporary == "" {
		return nil
	}
	o.temporary = "" // from here on it is worth keeping, under any name
	err := o.file.Close()
	if info, statErr := os.Stat(o.path); err == nil && statErr == nil && info.Size() > 0 {
		err = os.Rename(o.path, o.path+".old")
	}
	if err == nil {
		err = os.Rename(temporary, o.path)
	}
	if err != nil {
		return fmt.Errorf("cannot name the recording %s (%w); look for it in %s", o.path, err, temporary)
	}
	return nil
}
