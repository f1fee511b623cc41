package record

import (
	"io/fs"
	"os"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/sys/unix"
)

const tracefsFolder = "sys/kernel/tracing/"

// machineFiles is this machine's root. Where tracefs is not mounted, as in most containers, a
// user who may mount it gets a mount of their own. That is attached to no folder, so
// nobody else sees it, and it ends with the recording.
type machineFiles struct {
	fs.FS
	tracefs func() *os.File // nil if there is no mount of our own
	opened  *os.File
}

func newMachineFiles() *machineFiles {
	m := &machineFiles{FS: os.DirFS("/")}
	m.tracefs = sync.OnceValue(func() *os.File {
		if _, err := fs.Stat(m.FS, tracefsFolder+"events"); os.IsNotExist(err) {
			m.opened = mountDetached("tracefs")
		}
		return m.opened
	})
	return m
}

// mountDetached returns nil if the user may not mount, or before Linux 5.2.
func mountDetached(kind string) *os.File {
	context, err := unix.Fsopen(kind, unix.FSOPEN_CLOEXEC)
	if err != nil {
		return nil
	}
	defer unix.Close(context)
	if unix.FsconfigCreate(context) != nil {
		return nil
	}
	mount, err := unix.Fsmount(context, unix.FSMOUNT_CLOEXEC, unix.MOUNT_ATTR_RDONLY)
	if err != nil {
		return nil
	}
	return os.NewFile(uintptr(mount), kind)
}

func (m *machineFiles) resolve(name string) string {
	if rest, isTracing := strings.CutPrefix(name, tracefsFolder); isTracing && m.tracefs() != nil {
		return "proc/self/fd/" + strconv.Itoa(int(m.tracefs().Fd())) + "/" + rest
	}
	return name
}

// Open implements fs.FS.
func (m *machineFiles) Open(name string) (fs.File, error) { return m.FS.Open(m.resolve(name)) }

// ReadFile implements fs.ReadFileFS.
func (m *machineFiles) ReadFile(name string) ([]byte, error) {
	return fs.ReadFile(m.FS, m.resolve(name))
}

// ReadLink implements fs.ReadLinkFS.
func (m *machineFiles) ReadLink(name string) (string, error) { return fs.ReadLink(m.FS, name) }

// Lstat implements fs.ReadLinkFS.
func (m *machineFiles) Lstat(name string) (fs.FileInfo, error) { return fs.Lstat(m.FS, name) }

func (m *machineFiles) close() {
	if m.opened != nil {
		_ = m.opened.Close() // it was only read
	}
}
