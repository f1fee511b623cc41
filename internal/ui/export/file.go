package export

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"
)

// WriteFile has write fill the file at path, which appears whole or not at all.
// It gets no permission that widest lacks. A device or a pipe is written to directly.
func WriteFile(path string, widest fs.FileMode, write func(io.Writer) error) error {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	var err error
	switch info, statErr := os.Stat(path); {
	case statErr != nil:
		err = replace(path, nil, widest, write)
	case info.Mode().IsRegular():
		err = replace(path, info, widest, write)
	default:
		err = fill(path, os.O_WRONLY, 0, write)
	}
	if pathErr := new(fs.PathError); errors.As(err, &pathErr) {
		return fmt.Errorf("cannot write %s: %w; choose another place with -o", path, pathErr.Err)
	}
	return err
}

// replace gives the file the permissions of the old one, if there is one.
func replace(path string, old fs.FileInfo, widest fs.FileMode, write func(io.Writer) error) error {
	temporary, mode := filepath.Join(filepath.Dir(path), fmt.Sprintf(".hotlens-%x.part", rand.Uint64())), fs.FileMode(0o666)
	if old != nil {
		mode = old.Mode().Perm()
	}
	mode &= widest
	defer removeOnInterrupt(temporary)()
	defer os.Remove(temporary) // by then it has been renamed, unless something failed
	if err := fill(temporary, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode, write); err != nil {
		return err
	}
	if old != nil {
		_ = os.Chmod(temporary, mode) // undoes the umask, where the file system has permissions
	}
	return os.Rename(temporary, path)
}

func fill(path string, flags int, mode fs.FileMode, write func(io.Writer) error) error {
	file, err := os.OpenFile(path, flags, mode)
	if err != nil {
		return err
	}
	defer file.Close()
	if err := write(file); err != nil {
		return err
	}
	return file.Close()
}

// removeOnInterrupt deletes a file if a signal is about to end the program, until stop is called.
func removeOnInterrupt(path string) (stop func()) {
	signals, done := make(chan os.Signal, 1), make(chan struct{})
	for _, each := range [...]os.Signal{syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTERM, syscall.SIGHUP} {
		if !signal.Ignored(each) { // as under nohup, where the program must go on
			signal.Notify(signals, each)
		}
	}
	go func() {
		select {
		case received := <-signals:
			_ = os.Remove(path)
			signal.Stop(signals)
			_ = syscall.Kill(os.Getpid(), received.(syscall.Signal))
		case <-done:
		}
	}()
	return func() {
		signal.Stop(signals)
		close(done)
	}
}
