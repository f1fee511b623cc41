package debuginfod

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// createPartial opens a file in a folder that has no name until name gives it one,
// so that an interrupt leaves nothing of a large download.
func createPartial(folder string) (file *os.File, name func() (string, error), err error) {
	file, err = os.OpenFile(folder, os.O_WRONLY|unix.O_TMPFILE, 0o600)
	if err != nil {
		return createNamed(folder) // not every file system can
	}
	link := fmt.Sprint("/proc/self/fd/", file.Fd())
	if _, err := os.Stat(link); err != nil {
		_ = file.Close()
		return createNamed(folder)
	}
	return file, func() (string, error) {
		path := filepath.Join(folder, fmt.Sprint(partialPrefix, rand.Uint64()))
		if err := unix.Linkat(unix.AT_FDCWD, link, unix.AT_FDCWD, path, unix.AT_SYMLINK_FOLLOW); err != nil {
			return "", &os.PathError{Op: "link", Path: path, Err: err}
		}
		return path, nil
	}, nil
}
