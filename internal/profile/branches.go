package profile

// BranchHistory holds the last branches that the processor took before each sample.
type BranchHistory struct {
	// Edges are the distinct pairs of places. A loop repeats a few of them endlessly.
	Edges []Edge
	// Entries are those of one sample after another, each sample's newest first.
	Entries []BranchEntry
	// Ends is, by sample, where its entries end.
	Ends []int
	// Kinds is, by event, which branches the processor was asked to record.
	Kinds []BranchKinds
}

// Edge is the instruction that jumped, and where it went.
type Edge struct{ From, To LocationID }

// BranchEntry is one taken branch.
type BranchEntry struct {
	Edge       uint32 // an index into BranchHistory.Edges
	Cycles     uint16 // since the branch before; 0 if unknown
	Prediction Prediction
}

// Prediction says whether the processor foresaw a branch.
type Prediction uint8

// The predictions. Some processors record none.
const (
	PredictionUnknown Prediction = iota
	Predicted
	Mispredicted
)

// Of returns the entries of a sample, the newest first.
func (r *BranchHistory) Of(sample int) []BranchEntry {
	if sample == 0 {
		return r.Entries[:r.Ends[0]]
	}
	return r.Entries[r.Ends[sample-1]:r.Ends[sample]]
}

// BranchKinds says which branches an event records.
type BranchKinds uint8

// The kinds. A record of the calls that are still open is a stack, and counts as NoBranches.
const (
	NoBranches BranchKinds = iota
	// SomeBranches, such as only calls, say nothing about the code between two of them.
	SomeBranches
	// AllBranches means that the code between two records ran straight through.
	AllBranches
)

// Prediction puts the branch's two flags together.
func (b Branch) Prediction() Prediction {
	switch {
	case b.Mispredicted:
		return Mispredicted
	case b.Predicted:
		return Predicted
	}
	return PredictionUnknown
}
