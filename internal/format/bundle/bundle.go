// Package bundle reads and writes the portable archive: a ZIP file with a
// recording's resolved samples and the files that give them names.
// docs/sharing.md defines the format.
package bundle

import (
	"bytes"
	"encoding/binary"
)

// Version is the version of the format that is written, and the newest that is read.
const Version = 2

// The members of the archive.
const (
	versionEntry  = "hotlens-bundle" // comes first
	manifestEntry = "manifest.json"
	framesEntry   = "frames"
	stacksEntry   = "stacks"
	samplesEntry  = "samples"
	filesFolder   = "files/"
)

// All members together may unpack to expansionAllowance plus maxExpansion times the
// bundle's size. Real ones grow about fivefold.
const (
	expansionAllowance = 64 << 20
	maxExpansion       = 100
)

func mostUnpacked(size int64) uint64 { return expansionAllowance + maxExpansion*uint64(size) }

// Each object or list of a manifest takes up to 200 bytes in memory. A real one takes a few
// bytes even when packed, so their number is limited by the packed size, and outright.
const (
	valueAllowance   = 100_000
	maxValuesPerByte = 2
	maxValues        = 4_000_000
)

// valuesIn returns a number that the objects and lists in a JSON text do not exceed.
func valuesIn(text []byte) uint64 {
	return uint64(bytes.Count(text, []byte("{")) + bytes.Count(text, []byte("[")))
}

// maxDepth is far more frames than a sample's record or stack copy has room for.
const maxDepth = 1 << 16

// The places of the first member's name, and of its length, in a ZIP file.
const (
	nameLengthAt = 26
	nameAt       = 30
)

const sniffSize = nameAt + len(versionEntry)

// is reports whether a file that starts with these bytes is a bundle, of any version.
func is(start []byte) bool {
	return len(start) >= sniffSize && bytes.HasPrefix(start, []byte("PK\x03\x04")) &&
		int(binary.LittleEndian.Uint16(start[nameLengthAt:])) == len(versionEntry) && string(start[nameAt:sniffSize]) == versionEntry
}

// Frame is a place in a module, and the address that it ran at.
type Frame struct {
	Module     uint32
	IsReturn   bool
	IsInferred bool
	Offset     uint64
	PC         uint64
}

// The low bits of a frame's first number. The module is above them.
const (
	frameReturn   = 1 << iota
	frameInferred // since version 2
	frameFlagBits = iota
)

// Stack is a frame and the stack of its callers. Stacks count from 1, parents first; 0 is none.
type Stack struct{ Parent, Frame uint32 }

// Sample has no room for registers or a copy of the stack.
type Sample struct {
	Time, Period uint64
	Event        uint32
	Sampler      uint32 // the event that took the sample
	Thread       uint32
	Stack        uint32
	CPU          int32
	Exact        bool
	Count        uint64 // how many samples it stands for
	Labels       uint32 // 1 plus an index into Manifest.LabelSets, or 0

	Address, Weight, DataSource uint64
	Branches, Payload           []byte // in the recorded machine's byte order
	// BranchEnds has the frames of each branch's source and target. It is empty in version 1.
	BranchEnds []uint32

	Scheduling uint8 // a profile.SchedulingKind
	Woken      int32
	Data       Data
}

// Data is the memory that a sample used. The zero value is none.
type Data struct {
	Use       uint8 // a profile.Use
	Size      uint16
	Region    uint32 // 1 plus an index into Manifest.Regions, or 0
	Address   uint64
	Goroutine uint32
}

// The bits of a sample's flags. All but the first say that a field follows.
const (
	flagExact = 1 << iota
	flagSampler
	flagMemory
	flagBranches
	flagPayload
	flagCount
	flagLabels
	flagBranchEnds
	flagScheduling
	flagData

	knownFlags = flagData<<1 - 1
)
