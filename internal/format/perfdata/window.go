package perfdata

// Window reads the blocks of a file, for one goroutine. It holds each block that it has
// read until that is released, and then uses the memory again for the next.
//
// A sample's byte slices point into its block, so they must not be used after that.
type Window struct {
	file     *File
	unpacked map[*frame][]byte
	spare    [][]byte
	packed   []byte // room for the pieces of a frame, joined
}

// NewWindow returns a window that holds no block yet.
func (f *File) NewWindow() *Window { return &Window{file: f, unpacked: map[*frame][]byte{}} }

// Samples returns a reader of the block with that index.
func (w *Window) Samples(index int) Reader {
	block := &w.file.Blocks[index]
	return Reader{file: w.file, block: block, data: w.recordsOf(block), next: Ref{block: uint32(index)}}
}

// SampleAt decodes again a sample that any Reader of the file gave.
func (w *Window) SampleAt(ref Ref, s *Sample) bool {
	r := w.Samples(ref.Block())
	r.next = ref
	return r.Next(s)
}

func (w *Window) recordsOf(block *Block) []byte {
	if block.frame == nil {
		return block.data
	}
	data, isHeld := w.unpacked[block.frame]
	if !isHeld {
		var room []byte
		if last := len(w.spare) - 1; last >= 0 {
			room, w.spare = w.spare[last], w.spare[:last]
		}
		data, _ = block.frame.unpack(room, &w.packed) // the scan has reported any error
		data = data[:min(len(data), block.frame.size)]
		w.unpacked[block.frame] = data
	}
	return data
}

// Release gives back the memory of a block. It can still be read again.
func (w *Window) Release(index int) {
	block := &w.file.Blocks[index]
	if data, isHeld := w.unpacked[block.frame]; isHeld {
		delete(w.unpacked, block.frame)
		w.spare = append(w.spare, data)
	}
	block.releasePages()
}
