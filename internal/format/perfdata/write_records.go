package perfdata

// The records here are those that a recorder makes up, about what the kernel does
// not report. Their time is 0, which comes before all else.

// Name gives a thread that already runs its name.
func (w *Writer) Name(pid, tid int32, name string) {
	w.synthesize(recordComm, 0, 0, pack(nil, pid, tid, padded(name)))
}

// Map describes a mapping that already exists: c's Kind, Time and Position are not
// used. protection holds the PROT_ bits of a process's mapping.
func (w *Writer) Map(c *Change, protection uint32) {
	misc, body := uint16(c.Mode), pack(nil, c.PID, c.TID, c.Start, c.Length, c.Offset)
	if c.Mode == ModeKernel {
		w.synthesize(recordMmap, misc, 0, pack(body, padded(c.Name)))
		return
	}
	if !c.Executable {
		misc |= miscMmapData
	}
	var identity [4 + maxBuildIDSize]byte
	if c.BuildID != "" {
		misc, identity[0] = misc|miscMmapBuildID, byte(copy(identity[4:], c.BuildID))
	}
	flags := uint32(mapPrivate)
	if c.Shared {
		flags = mapShared
	}
	w.synthesize(recordMmap2, misc, 0, pack(body, identity, protection, flags, padded(c.Name)))
}

// Lost says how many samples of a counter the kernel dropped in all.
func (w *Writer) Lost(id, count uint64) { w.synthesize(recordLostSamples, 0, id, pack(nil, count)) }

func (w *Writer) synthesize(kind uint32, misc uint16, id uint64, body []byte) {
	l := &w.parser.file.eventOf(id).layout
	trailer := make([]byte, l.trailerSize)
	if l.trailerID != 0 {
		copy(trailer[l.trailerSize-l.trailerID:], pack(nil, id))
	}
	w.Copy(appendRecord(nil, kind, misc, append(body, trailer...)))
}

// padded returns text with a terminator, in a multiple of 8 bytes.
func padded(text string) []byte { return append([]byte(text), make([]byte, 8-len(text)%8)...) }
