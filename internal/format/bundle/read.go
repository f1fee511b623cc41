package bundle

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strconv"
	"strings"

	"github.com/hotlens/hotlens/internal/base/wire"
	"github.com/hotlens/hotlens/internal/format/perfdata"
)

// Bundle is an open bundle, all of whose indexes have been checked. It is safe for concurrent use.
type Bundle struct {
	Manifest
	Frames []Frame
	Stacks []Stack // the first stands for none
	// Files unpacks into memory, on request.
	Files fs.FS

	version uint64
	samples []byte
}

// Read opens the bundle in data, which must stay valid while its files are used. name is for messages.
func Read(ctx context.Context, name string, data []byte) (*Bundle, error) {
	archive, err := openMembers(data)
	var version uint64
	if err == nil {
		version, err = readVersion(archive)
	}
	if err == nil && version > Version {
		return nil, fmt.Errorf("%s is a bundle of version %d, and this hotlens reads up to version %d; open it with a newer hotlens", name, version, Version)
	}
	b := &Bundle{version: version}
	if err == nil {
		err = b.read(ctx, archive)
	}
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	if err != nil {
		return nil, Damaged(name, err)
	}
	return b, nil
}

// Damaged returns the error for a bundle that breaks the format.
func Damaged(name string, cause error) error {
	return fmt.Errorf("%s is a damaged bundle: %w; copy or export it again", name, cause)
}

func readVersion(archive members) (uint64, error) {
	const longest = 16
	member := archive.byName[versionEntry]
	if member == nil {
		return 0, fmt.Errorf("%s: %w", versionEntry, fs.ErrNotExist)
	}
	file, err := member.Open()
	if err != nil {
		return 0, err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, longest))
	if err != nil {
		return 0, fmt.Errorf("%s: %w", versionEntry, err)
	}
	version, err := strconv.ParseUint(strings.TrimSpace(string(text)), 10, 64)
	if err != nil || version == 0 {
		return 0, fmt.Errorf("%q is no version", text)
	}
	return version, nil
}

func (b *Bundle) read(ctx context.Context, archive members) error {
	if err := archive.checkLimits(); err != nil {
		return err
	}
	files := archive
	files.folder = filesFolder
	b.Files = files
	for _, part := range [...]struct {
		name string
		read func([]byte) error
	}{
		{manifestEntry, func(data []byte) error { return b.readManifest(data, archive.byName[manifestEntry].CompressedSize64) }},
		{framesEntry, b.readFrames},
		{stacksEntry, b.readStacks},
		{samplesEntry, func(data []byte) error { return b.readSamples(ctx, data) }},
	} {
		data, err := archive.ReadFile(part.name)
		if err == nil {
			err = part.read(data)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", part.name, err)
		}
	}
	return nil
}

func (b *Bundle) readManifest(data []byte, packedSize uint64) error {
	if valuesIn(data) > min(maxValues, valueAllowance+maxValuesPerByte*packedSize) {
		return errors.New("it lists more than a real bundle of its size does")
	}
	if err := json.Unmarshal(data, &b.Manifest); err != nil {
		return err
	}
	return b.check()
}

var errOutOfRange = errors.New("a number is out of range")

// indexes is a cursor that also fails on an index out of range.
type indexes struct{ wire.Cursor }

func newIndexes(data []byte) indexes { return indexes{wire.NewCursor(data, wire.LittleEndian)} }

func (c *indexes) below(value uint64, count int) uint32 {
	if value >= uint64(count) {
		c.Fail(errOutOfRange)
		return 0
	}
	return uint32(value)
}

func (c *indexes) index(count int) uint32 { return c.below(c.ULEB(), count) }

func (c *indexes) more() bool { return c.Remaining() > 0 && !c.Failed() }

func (b *Bundle) readFrames(data []byte) error {
	flagBits := frameFlagBits
	if b.version == 1 {
		flagBits = 1
	}
	c := newIndexes(data)
	for c.more() {
		head, offset := c.ULEB(), c.ULEB()
		flags := head & (1<<flagBits - 1)
		b.Frames = append(b.Frames, Frame{
			Module:     c.below(head>>flagBits, len(b.Modules)),
			IsReturn:   flags&frameReturn != 0,
			IsInferred: flags&frameInferred != 0,
			Offset:     offset,
			PC:         offset + c.ULEB(),
		})
	}
	return c.Err()
}

func (b *Bundle) readStacks(data []byte) error {
	b.Stacks = make([]Stack, 1)
	c, depths := newIndexes(data), make([]uint32, 1)
	for c.more() {
		id := len(b.Stacks)
		parent := c.below(uint64(id)-c.ULEB(), id)
		b.Stacks = append(b.Stacks, Stack{parent, c.index(len(b.Frames))})
		depths = append(depths, c.below(uint64(depths[parent])+1, maxDepth))
	}
	return c.Err()
}

func (b *Bundle) readSamples(ctx context.Context, data []byte) error {
	b.samples = data
	count := 0
	if err := b.EachSample(ctx, func(*Sample) error { count++; return nil }); err != nil {
		return err
	}
	if count != b.SampleCount {
		return fmt.Errorf("there are %d, and the manifest says %d", count, b.SampleCount)
	}
	return nil
}

// EachSample calls visit for one sample after another until it fails. Each is valid only during its call.
func (b *Bundle) EachSample(ctx context.Context, visit func(*Sample) error) error {
	c := newIndexes(b.samples)
	var s Sample
	for count := 0; c.more(); count++ {
		const samplesPerCheck = 4096 // a few milliseconds of work
		if count%samplesPerCheck == 0 && ctx.Err() != nil {
			return ctx.Err()
		}
		b.readSample(&c, &s)
		if err := c.Err(); err != nil {
			return err
		}
		if err := visit(&s); err != nil {
			return err
		}
	}
	return nil
}

// readSample replaces s, the sample before, with the next.
func (b *Bundle) readSample(c *indexes, s *Sample) {
	flags := c.index(knownFlags + 1)
	*s = Sample{
		Event:  c.index(len(b.Events)),
		Thread: c.index(len(b.Threads)),
		CPU:    int32(c.ULEB()) - 1,
		Time:   s.Time + c.ULEB(),
		Period: c.ULEB(),
		Stack:  1 + c.below(c.ULEB()-1, len(b.Stacks)-1), // stack 0 is none, and every sample has one
		Exact:  flags&flagExact != 0,
		Count:  1,

		BranchEnds: s.BranchEnds[:0],
	}
	s.Sampler = s.Event
	if flags&flagSampler != 0 {
		s.Sampler = c.index(len(b.Events))
	}
	if flags&flagMemory != 0 {
		s.Address, s.Weight, s.DataSource = c.ULEB(), c.ULEB(), c.ULEB()
	}
	if flags&flagBranches != 0 {
		s.Branches = c.Bytes(c.ULEB())
		if len(s.Branches)%perfdata.BranchSize != 0 {
			c.Fail(errOutOfRange)
		}
	}
	if flags&flagPayload != 0 {
		s.Payload = c.Bytes(c.ULEB())
	}
	if flags&flagCount != 0 {
		s.Count = c.ULEB()
	}
	if flags&flagLabels != 0 {
		s.Labels = 1 + c.index(len(b.LabelSets))
	}
	if flags&flagBranchEnds != 0 {
		for range 2 * len(s.Branches) / perfdata.BranchSize {
			s.BranchEnds = append(s.BranchEnds, c.index(len(b.Frames)))
		}
	}
	if flags&flagScheduling != 0 {
		s.Scheduling, s.Woken = uint8(c.index(1<<8)), int32(c.ULEB())
	}
	if flags&flagData != 0 {
		s.Data = Data{Use: uint8(c.index(1 << 8)), Size: uint16(c.index(1 << 16)), Region: c.index(1 + len(b.Regions)), Address: c.ULEB()}
		s.Data.Goroutine = uint32(c.ULEB())
	}
}
