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
	*os.File
	path     string
	isDevice bool // such as /dev/null, which is written to directly
}

func createOutput(path string) (*output, error) {
	o := &output{path: path}
	info, err := os.Stat(path)
	switch {
	case err != nil || info.Mode().IsRegular():
		o.File, err = os.CreateTemp(filepath.Dir(path), filepath.Base(path)+".*.part")
	case info.Mode()&fs.ModeCharDevice != 0:
		o.File, err = os.OpenFile(path, os.O_WRONLY, 0)
		o.isDevice = true
	default:
		err = errors.New("it is not a file")
	}
	if err != nil {
		return nil, o.explain(err)
	}
	return o, nil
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
	if o.Close() == nil && !o.isDevice {
		_ = os.Remove(o.Name())
	}
}

// publish gives the file its name, and an earlier one the suffix .old.
func (o *output) publish() error {
	err := o.Close()
	if o.isDevice {
		return err
	}
	if info, statErr := os.Stat(o.path); err == nil && statErr == nil && info.Size() > 0 {
		err = os.Rename(o.path, o.path+".old")
	}
	if err == nil {
		err = os.Rename(o.Name(), o.path)
	}
	if err != nil {
		return fmt.Errorf("cannot name the recording %s (%w); look for it in %s", o.path, err, o.Name())
	}
	return nil
}
