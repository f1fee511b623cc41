package object

import (
	"debug/elf"

	"github.com/hotlens/hotlens/internal/base/addr"
	"github.com/hotlens/hotlens/internal/base/wire"
)

// Export is a function that a file offers to other binaries.
type Export struct {
	Address  addr.ELF
	Indirect bool // Address is a resolver, which picks the implementation at load time
}

// Exports returns the file's exported functions by name, each in its default version.
func (f *File) Exports() map[string]Export {
	const hiddenVersion = 0x8000
	t := f.symbolTableIn(f.sectionOfType(elf.SHT_DYNSYM))
	versions, _ := f.Section(".gnu.version") // without them, the last of a name wins
	exports := make(map[string]Export, t.count())
	for i := range t.count() {
		s := t.at(i)
		kind := elf.ST_TYPE(s.info)
		if t.sectionAt(i) == elf.SHN_UNDEF || kind != elf.STT_FUNC && kind != elf.STT_GNU_IFUNC {
			continue
		}
		name := t.nameOf(s)
		_, taken := exports[name]
		isOldVersion := 2*i+2 <= len(versions) && f.Order.U16(versions[2*i:])&hiddenVersion != 0
		if !taken || !isOldVersion {
			exports[name] = Export{addr.ELF(s.value), kind == elf.STT_GNU_IFUNC}
		}
	}
	return exports
}

// MayExport is false only for a name that Exports lacks. It asks the loader's hash
// table, which is far quicker than listing the tens of thousands that a file can have.
func (f *File) MayExport(name string) bool {
	section := f.sectionOfType(elf.SHT_GNU_HASH)
	if section == nil {
		return true
	}
	table, _ := f.Contents(section) // if it cannot be read, the cursor fails
	c := wire.NewCursor(table, f.Order)
	buckets, firstHashed, filterWords := uint64(c.U32()), uint64(c.U32()), uint64(c.U32())
	if c.Failed() || buckets == 0 {
		return true
	}
	hash := uint32(5381)
	for _, b := range []byte(name) {
		hash = 33*hash + uint32(b)
	}
	const headerSize, wordSize = 16, 4
	bucketsAt := headerSize + filterWords*uint64(f.AddressSize)
	c.MoveTo(bucketsAt + wordSize*(uint64(hash)%buckets))
	first := uint64(c.U32())
	if first < firstHashed || first == 0 { // the bucket is empty
		return c.Failed()
	}
	// The symbols of a bucket follow each other. Each has its hash here, with the lowest bit set for the last.
	c.MoveTo(bucketsAt + wordSize*(buckets+first-firstHashed))
	const longestChain = 256
	for range longestChain {
		switch other := c.U32(); {
		case c.Failed() || other|1 == hash|1:
			return true
		case other&1 != 0:
			return false
		}
	}
	return true
}
