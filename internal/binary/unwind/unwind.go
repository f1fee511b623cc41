// Package unwind recovers a call stack from a sample's registers and its copy
// of the stack.
//
// It follows call frame information, and frame pointers where there is none.
// When the next frame is in doubt it stops and says why: a wrong stack is worse
// than a short one.
package unwind

import (
	"github.com/hotlens/hotlens/internal/base/addr"
	"github.com/hotlens/hotlens/internal/format/cfi"
)

// Module is a binary, or other code, mapped into a process.
type Module interface {
	// CallFrames returns nil if the binary is missing or has no such information.
	CallFrames() *cfi.Table
	// Address converts an offset. It fails if the binary is missing.
	Address(addr.Offset) (addr.ELF, bool)
	// Code returns n bytes at an address; fewer, or nil, if they are unavailable.
	Code(a addr.ELF, n int) []byte
	// FunctionName returns the linked name of the function at an address, or "".
	// It is asked only about code where a stack ends, since it may have to read symbols.
	FunctionName(a addr.ELF) string
	// Entry returns the binary's entry point, if it has one.
	Entry() (addr.ELF, bool)
}

// Space is the address space of a process at the time of a sample.
type Space interface {
	// Locate finds an address in executable memory. A module has the same id
	// in every Space given to one Walker.
	Locate(pc addr.Runtime) (id uint32, offset addr.Offset, mapped bool)
	// Module returns the module with an id from Locate, or nil if it is missing.
	Module(id uint32) Module
}

// Frame is one entry of a call stack.
type Frame struct {
	PC     addr.Runtime
	Module uint32
	Offset addr.Offset // of PC itself, also when IsReturn is set
	Mapped bool        // Module and Offset are known; false only for a sampled PC
	// IsReturn says that PC follows a call, so its function and line are those
	// of Offset-1. It is false for the sampled instruction, for a signal
	// trampoline, and for the instruction that a signal interrupted.
	IsReturn bool
}
