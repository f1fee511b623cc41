package memory

import "golang.org/x/sys/unix"

func adviseHugePages(aligned []byte) {
	if whole := len(aligned) &^ (hugePage - 1); whole > 0 {
		_ = unix.Madvise(aligned[:whole], unix.MADV_HUGEPAGE) // only advice
	}
}
