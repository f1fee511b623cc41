package inflate

import "golang.org/x/sys/cpu"

// hurry decodes symbols until the next ends the block or is invalid, or the input or
// the output is nearly used up. It fails on a match with no valid distance.
func (d *decoder) hurry() bool { return !cpu.X86.HasBMI2 || hurryBMI2(d) }

//go:noescape
func hurryBMI2(d *decoder) (ok bool)
