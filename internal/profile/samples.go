package profile

import "github.com/hotlens/hotlens/internal/base/addr"

// Samples holds one column for each property, and a row for each sample. Rows are in the
// order of the input, which is only roughly the order of time.
type Samples struct {
	Time   []uint64 // nanoseconds; 0 if unknown
	Period []uint64
	Stack  []StackID // its innermost location is where the sample landed
	Thread []ThreadID
	CPU    []int16 // -1 if unknown
	Event  []EventID
	Exact  []bool // the address is that of the instruction that caused the event

	// The columns below are nil unless the input has them, so that a plain sample pays nothing.
	// What has no fixed size, such as labels, lies in a side table of the Profile, and its
	// column holds indexes. A new column needs only a line in zip.

	// Count is how many samples each row stands for, and its Period is then their sum.
	// Without it, each row is one sample.
	Count  []uint64
	Memory []MemoryAccess
	Labels []LabelSetID
	// Scheduling is present in a recording that has waits.
	Scheduling []Scheduling
}

// LabelSetID is an index into Profile.LabelSets. The first set is empty.
type LabelSetID uint32

// Label is a tag that the profiled program gave a sample, such as the request that it served.
type Label struct{ Key, Value string }

// Branch is a jump that the processor took shortly before a sample.
type Branch struct {
	From, To                addr.Runtime
	Mispredicted, Predicted bool
	InTransaction, Aborted  bool
	Cycles                  uint16 // since the branch before; 0 if unknown
}

// NewSamples returns columns for n samples.
func NewSamples(n int, withMemory bool) Samples {
	s := Samples{
		Time: make([]uint64, n), Period: make([]uint64, n), Stack: make([]StackID, n), Thread: make([]ThreadID, n),
		CPU: make([]int16, n), Event: make([]EventID, n), Exact: make([]bool, n),
	}
	if withMemory {
		s.Memory = make([]MemoryAccess, n)
	}
	return s
}

// Len returns the number of rows.
func (s *Samples) Len() int { return len(s.Stack) }

// Cost returns the cost of row i.
func (s *Samples) Cost(i int) Cost {
	if s.Count != nil {
		return Cost{s.Count[i], s.Period[i]}
	}
	return Cost{1, s.Period[i]}
}

// Repeat gives the count rows after one its thread, CPU, event and exactness.
func (s *Samples) Repeat(row, count int) {
	// Slices of one known length spare the loop its bounds checks.
	threads, cpus := s.Thread[row:][:1+count], s.CPU[row:][:1+count]
	events, exact := s.Event[row:][:1+count], s.Exact[row:][:1+count]
	thread, cpu, event, isExact := threads[0], cpus[0], events[0], exact[0]
	for i := range threads {
		threads[i], cpus[i], events[i], exact[i] = thread, cpu, event, isExact
	}
}

// Run is the rows [First, First+Count).
type Run struct{ First, Count int }

// Keep drops all rows but those of the runs, which must be in order.
func (s *Samples) Keep(runs []Run) {
	for _, column := range zip(s, s) {
		column.keep(runs)
	}
}

// Select returns a copy of some rows.
func (s *Samples) Select(rows []int) Samples {
	var selected Samples
	for _, column := range zip(&selected, s) {
		column.pick(rows)
	}
	return selected
}

// Append adds the rows of other as they are, so their ids must already be those of s's profile.
func (s *Samples) Append(other *Samples) {
	own, added := s.Len(), other.Len()
	for _, column := range zip(s, other) {
		column.extend(own, added)
	}
}

// zip pairs each column of to with the same one of from.
func zip(to, from *Samples) []columnPair {
	return []columnPair{
		pairOf(&to.Time, from.Time, 0),
		pairOf(&to.Period, from.Period, 0),
		pairOf(&to.Stack, from.Stack, NoStack),
		pairOf(&to.Thread, from.Thread, 0),
		pairOf(&to.CPU, from.CPU, -1),
		pairOf(&to.Event, from.Event, 0),
		pairOf(&to.Exact, from.Exact, false),
		pairOf(&to.Count, from.Count, 1),
		pairOf(&to.Memory, from.Memory, MemoryAccess{}),
		pairOf(&to.Labels, from.Labels, 0),
		pairOf(&to.Scheduling, from.Scheduling, Scheduling{}),
	}
}

// columnPair moves rows from one column to another, whatever their type. Absent columns stay absent.
type columnPair interface {
	keep(runs []Run)
	pick(rows []int)
	extend(own, added int)
}

type typedPair[T any] struct {
	to     *[]T
	from   []T
	absent T // what each row of an absent column means
}

func pairOf[T any](to *[]T, from []T, absent T) columnPair { return typedPair[T]{to, from, absent} }

func (p typedPair[T]) keep(runs []Run) {
	if p.from == nil {
		return
	}
	kept := 0
	for _, run := range runs {
		if run.First != kept {
			copy(p.from[kept:], p.from[run.First:run.First+run.Count])
		}
		kept += run.Count
	}
	*p.to = p.from[:kept]
}

func (p typedPair[T]) pick(rows []int) {
	if p.from == nil {
		return
	}
	picked := make([]T, len(rows))
	for i, row := range rows {
		picked[i] = p.from[row]
	}
	*p.to = picked
}

func (p typedPair[T]) extend(own, added int) {
	if *p.to != nil || p.from != nil {
		*p.to = append(p.filled(*p.to, own), p.filled(p.from, added)...)
	}
}

func (p typedPair[T]) filled(column []T, rows int) []T {
	for len(column) < rows {
		column = append(column, p.absent)
	}
	return column
}
