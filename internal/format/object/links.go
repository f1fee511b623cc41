package object

import "github.com/hotlens/hotlens/internal/base/wire"

// HasDWARF reports whether the file holds debug information.
func (f *File) HasDWARF() bool { return f.FindSection(".debug_info") != nil }

func (f *File) cursorIn(name string) wire.Cursor {
	data, _ := f.Section(name) // a damaged link is no link
	return wire.NewCursor(data, f.Order)
}

// DebugLink returns the name and the CRC-32 of the file's separate debug file, or "".
func (f *File) DebugLink() (name string, checksum uint32) {
	c := f.cursorIn(".gnu_debuglink")
	name = c.CString()
	c.Skip(uint64(-c.Offset() & 3)) // padding up to a multiple of 4
	checksum = c.U32()
	if c.Failed() {
		return "", 0
	}
	return name, checksum
}

// SupplementaryLink returns the name and the id of the file that dwz moved shared
// entries to. The id is empty if there is none.
func (f *File) SupplementaryLink() (name, id string) {
	c := f.cursorIn(".gnu_debugaltlink")
	name = c.CString()
	id = string(c.Rest())
	if !c.Failed() {
		return name, id
	}
	if name, id, isSupplementary := f.debugSup(); !isSupplementary {
		return name, id
	}
	return "", ""
}

// SupplementaryID returns the id by which other files link to this one.
func (f *File) SupplementaryID() string {
	if _, id, isSupplementary := f.debugSup(); isSupplementary {
		return id
	}
	return f.BuildID
}

// debugSup reads DWARF 5's form of the link, which both files carry.
func (f *File) debugSup() (name, id string, isSupplementary bool) {
	c := f.cursorIn(".debug_sup")
	c.Skip(2) // the version
	isSupplementary = c.U8() != 0
	name = c.CString()
	id = string(c.Bytes(c.ULEB()))
	if c.Failed() {
		return "", "", false
	}
	return name, id, isSupplementary
}
