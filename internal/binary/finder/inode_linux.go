package finder

import (
	"time"

	"golang.org/x/sys/unix"

	"github.com/hotlens/hotlens/internal/base/mmap"
)

// getGeneration is the request FS_IOC_GETVERSION, on the architectures that number requests as x86-64 and arm64 do.
const getGeneration = 0x80087601

func originOf(name string) (fileOrigin, bool) {
	file, _, err := mmap.OpenRegular(name)
	if err != nil {
		return fileOrigin{}, false
	}
	defer file.Close()
	var stat unix.Statx_t
	if unix.Statx(int(file.Fd()), "", unix.AT_EMPTY_PATH, unix.STATX_INO|unix.STATX_BTIME|unix.STATX_CTIME, &stat) != nil {
		return fileOrigin{}, false
	}
	created := stat.Btime
	if stat.Mask&unix.STATX_BTIME == 0 {
		created = stat.Ctime
	}
	generation, _ := unix.IoctlGetInt(int(file.Fd()), getGeneration) // many file systems do not tell
	return fileOrigin{Inode{stat.Ino, uint32(generation)}, time.Unix(created.Sec, int64(created.Nsec))}, true
}
