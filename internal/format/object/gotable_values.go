package object

import (
	"iter"
	"sort"

	"github.com/hotlens/hotlens/internal/base/wire"
)

// goRun is the offsets within a function over which a table has one value.
type goRun struct {
	start, end uint64
	value      int64
}

// runsOf decodes a table of steps in value and address. Table 0 is empty.
func (t *GoTable) runsOf(table uint64) iter.Seq[goRun] {
	return func(yield func(goRun) bool) {
		c := wire.NewCursor(t.values, t.file.Order)
		c.MoveTo(table)
		for run := (goRun{value: -1}); table != 0; {
			change := c.ULEB()
			if change == 0 && run.end > 0 {
				return
			}
			step := c.ULEB() * t.quantum
			signedChange := int64(change>>1) ^ -int64(change&1) // zigzag: the sign is in the lowest bit
			run = goRun{start: run.end, end: run.end + step, value: run.value + signedChange}
			if step == 0 || step > goNone || !yield(run) {
				return
			}
		}
	}
}

// scanTo returns a table's value at an offset within its function, and where that value
// ends. Beyond the table's end it returns -1, and where that end is.
func (t *GoTable) scanTo(table, offset uint64) (value int64, end uint64) {
	for run := range t.runsOf(table) {
		if end = run.end; offset < end {
			return run.value, end
		}
	}
	return -1, end
}

const (
	goCacheBits   = 14
	goMostDecoded = 1 << 13 // runs of one table
)

// goDecoded is the start of a table, in a form that can be searched.
type goDecoded struct {
	table uint64
	runs  []goValue
}

type goValue struct {
	end   uint32
	value int32
}

// valueAt returns a table's value at an offset within its function, or -1. Without its cache,
// asking about each instruction of a function would take quadratic time.
func (t *GoTable) valueAt(table, offset uint64) int64 {
	slot := &t.decoded[uint32(table)*goldenRatio>>(32-goCacheBits)]
	known := slot.Load()
	if known == nil || known.table != table {
		known = &goDecoded{table: table}
		for run := range t.runsOf(table) {
			if len(known.runs) == goMostDecoded || run.end > goNone {
				break
			}
			known.runs = append(known.runs, goValue{uint32(run.end), int32(run.value)})
		}
		slot.Store(known)
	}
	runs := known.runs
	if i := sort.Search(len(runs), func(i int) bool { return uint64(runs[i].end) > offset }); i < len(runs) {
		return int64(runs[i].value)
	}
	value, _ := t.scanTo(table, offset)
	return value
}
