package bundle

import (
	"bytes"
	"io"

	"github.com/klauspost/compress/flate"

	"github.com/hotlens/hotlens/internal/base/parallel"
)

// pieceSize is so far above deflate's window that packing each piece alone costs little room.
const pieceSize = 1 << 20

// deflater packs one member after another, the pieces of each write on all cores.
// Its output does not depend on their number.
type deflater struct {
	out     io.Writer
	packers []*flate.Writer // by worker
}

func (d *deflater) start(out io.Writer) (io.WriteCloser, error) {
	d.out = out
	return d, nil
}

func (d *deflater) Write(data []byte) (int, error) {
	pieces := (len(data) + pieceSize - 1) / pieceSize
	for len(d.packers) < parallel.Workers(pieces) {
		packer, _ := flate.NewWriter(nil, flate.DefaultCompression) // fails only for an unknown level
		d.packers = append(d.packers, packer)
	}
	err := parallel.Ordered(pieces, func(worker, i int) *bytes.Buffer {
		packed, packer := &bytes.Buffer{}, d.packers[worker]
		packer.Reset(packed)
		// Writing to memory cannot fail. A flush ends on a byte, where the next piece can start.
		_, _ = packer.Write(data[i*pieceSize : min(len(data), (i+1)*pieceSize)])
		_ = packer.Flush()
		return packed
	}, func(packed *bytes.Buffer) error {
		_, err := packed.WriteTo(d.out)
		return err
	})
	if err != nil {
		return 0, err
	}
	return len(data), nil
}

// Close ends the member with an empty block that is marked as the last.
func (d *deflater) Close() error {
	// A header for "last, stored", a length of 0, and that length's complement.
	_, err := d.out.Write([]byte{1, 0, 0, 0xff, 0xff})
	return err
}
