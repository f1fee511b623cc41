//go:build !linux

package finder

// originOf fails, since no recording is made here.
func originOf(string) (fileOrigin, bool) { return fileOrigin{}, false }
