package bundle

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"

	"github.com/hotlens/hotlens/internal/base/inflate"
)

// members is a folder of an archive. Its ReadFile is several times faster than archive/zip's streams.
type members struct {
	archive *zip.Reader
	data    []byte
	byName  map[string]*zip.File
	folder  string // empty, or with a slash at its end
}

func openMembers(data []byte) (members, error) {
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return members{}, fmt.Errorf("it is cut short, or its list of members is broken (%w)", err)
	}
	m := members{archive: archive, data: data, byName: make(map[string]*zip.File, len(archive.File))}
	for _, file := range archive.File {
		m.byName[file.Name] = file
	}
	return m, nil
}

// checkLimits must pass before a member of any size is read.
func (m members) checkLimits() error {
	const longestName = 4096 + 256
	// Reading fails on a member that is longer than it says, so these sizes are a true bound.
	room := mostUnpacked(int64(len(m.data)))
	for _, file := range m.archive.File {
		if file.UncompressedSize64 > room {
			return fmt.Errorf("it would unpack to more than %d times its size", maxExpansion)
		}
		room -= file.UncompressedSize64
		// archive/zip takes time that grows with the square of a name's depth.
		if len(file.Name) > longestName {
			return errors.New("a member's name is longer than any path")
		}
	}
	return nil
}

func (m members) Open(name string) (fs.File, error) { return m.archive.Open(m.folder + name) }

func (m members) ReadFile(name string) ([]byte, error) {
	file := m.byName[m.folder+name]
	if file == nil {
		return nil, fs.ErrNotExist
	}
	start, err := file.DataOffset()
	if err != nil {
		return nil, err
	}
	if size := uint64(len(m.data)); uint64(start) > size || file.CompressedSize64 > size-uint64(start) {
		return nil, zip.ErrFormat
	}
	contents := m.data[start:][:file.CompressedSize64]
	switch {
	case file.Method == zip.Deflate:
		contents, err = inflate.Bytes(contents, int(file.UncompressedSize64))
	case file.Method != zip.Store:
		err = zip.ErrAlgorithm
	case file.CompressedSize64 != file.UncompressedSize64:
		err = zip.ErrFormat
	default:
		contents = bytes.Clone(contents)
	}
	if err != nil {
		return nil, err
	}
	if crc32.ChecksumIEEE(contents) != file.CRC32 {
		return nil, zip.ErrChecksum
	}
	return contents, nil
}
