//go:build !amd64

package inflate

func (d *decoder) hurry() bool { return true }
