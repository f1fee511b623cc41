package finder

import (
	"os"
	"runtime"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/hotlens/hotlens/internal/base/wire"
	"github.com/hotlens/hotlens/internal/format/object"
)

// isThisHost reports whether nothing says that the recording was made elsewhere.
func (f *Finder) isThisHost() bool {
	name, _ := os.Hostname()
	return f.origin.Hostname == "" || f.origin.Hostname == name
}

// mayBeThisKernel reports whether nothing in the recording speaks against the running kernel.
func (f *Finder) mayBeThisKernel() bool {
	var host unix.Utsname
	if runtime.GOOS != "linux" || unix.Uname(&host) != nil {
		return false
	}
	if recorded := f.kernel.BuildID; recorded != "" {
		if notes, err := os.ReadFile("/sys/kernel/notes"); err == nil {
			return sameBuild(recorded, object.BuildIDInNotes(notes, wire.LittleEndian))
		}
	}
	return f.origin.KernelRelease == "" || f.origin.KernelRelease == unix.ByteSliceToString(host.Release[:])
}

// mayBeThisBoot reports whether the recording may have been made here since the machine started.
func (f *Finder) mayBeThisBoot() bool {
	text, _ := os.ReadFile("/proc/uptime")
	seconds, _, _ := strings.Cut(string(text), " ")
	uptime, _ := strconv.ParseFloat(seconds, 64)
	recorded := f.modified(f.recording)
	return f.isThisHost() && (recorded.IsZero() || time.Since(recorded).Seconds() < uptime)
}
