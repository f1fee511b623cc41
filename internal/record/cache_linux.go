package record

import (
	"cmp"
	"encoding/hex"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

var errReplaced = errors.New("it was replaced while it was recorded")

// cache is the folder of perf's build-id cache. A build lies in PATH/ID, and
// .build-id/XX/REST is a link to that.
type cache string

// store has fill write one of a build's files, unless it is there. The file appears whole or not at all.
func (c cache) store(key build, name string, fill func(*os.File) error) error {
	id := hex.EncodeToString([]byte(key.id))
	link := filepath.Join(string(c), ".build-id", id[:2], id[2:])
	if _, err := os.Stat(filepath.Join(link, name)); err == nil {
		return nil
	}
	relative := filepath.Join(filepath.Clean("/"+key.path), id)
	folder := filepath.Join(string(c), relative)
	if err := cmp.Or(os.MkdirAll(folder, 0o755), os.MkdirAll(filepath.Dir(link), 0o755)); err != nil {
		return err
	}
	// It keeps the mode 0600: the binary or the kernel's addresses may not be for others to read.
	kept, err := os.CreateTemp(folder, name+".*.part")
	if err != nil {
		return err
	}
	defer os.Remove(kept.Name())
	if err := cmp.Or(fill(kept), kept.Close()); err != nil {
		return err
	}
	if err := os.Rename(kept.Name(), filepath.Join(folder, name)); err != nil {
		return err
	}
	_ = os.Remove(link) // one that leads nowhere
	if err := os.Symlink("../.."+relative, link); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil // another recorder was quicker
}
