package query

// Narrow keeps only the times that also lie within a range, for samples from start
// to end. It leaves the old list of times as it was, so copies of the filter do not change.
func (f *Filter) Narrow(within TimeRange, start, end uint64) {
	if len(f.Times) == 0 {
		f.Times = []TimeRange{within}
		return
	}
	// A range that ends before it starts holds nothing, whereas an empty list would allow everything.
	times := make([]TimeRange, len(f.Times))
	for i, old := range f.Times {
		old = old.Within(start, end)
		times[i] = TimeRange{From: max(old.From, within.From), To: min(old.To, within.To)}
	}
	f.Times = times
}
