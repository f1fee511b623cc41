package mmap

import (
	"errors"
	"runtime/debug"
)

// ErrFault reports that a mapped file shrank while it was being read.
var ErrFault = errors.New("a file was truncated or replaced while it was being read; run the command again once the build or recording has finished")

// Guard runs work, and returns ErrFault if it touched a part of a mapped file
// that no longer exists. Any other panic is a bug and passes through.
// It covers the calling goroutine only.
func Guard(work func()) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		switch cause := recover(); cause.(type) {
		case nil:
		case interface{ Addr() uintptr }, forwardedFault:
			err = ErrFault
		default:
			panic(cause)
		}
	}()
	work()
	return nil
}

type forwardedFault struct{}

// RaiseFault hands a fault that another goroutine met to this one's Guard.
func RaiseFault() { panic(forwardedFault{}) }
