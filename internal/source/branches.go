package source

import (
	"context"
	"errors"
	"slices"

	"github.com/hotlens/hotlens/internal/base/addr"
	"github.com/hotlens/hotlens/internal/format/perfdata"
	"github.com/hotlens/hotlens/internal/profile"
)

// BranchLocator finds the places of a sample's branches, which most readers never ask for.
type BranchLocator interface {
	// LocateBranch takes an entry of the sample in hand, and its index.
	LocateBranch(index int, from, to addr.Runtime) (profile.Location, profile.Location)
}

// Located is a branch and the places of its ends.
type Located struct {
	profile.Branch
	Source, Target profile.Location
}

// AppendLocated appends all entries, the newest first. It needs a Locator.
func (b Branches) AppendLocated(dst []Located) []Located {
	for i := range len(b.Data) / perfdata.BranchSize {
		located := Located{Branch: profile.Branch(perfdata.BranchAt(b.Data[i*perfdata.BranchSize:], b.Order))}
		located.Source, located.Target = b.Locator.LocateBranch(i, located.From, located.To)
		dst = append(dst, located)
	}
	return dst
}

// BranchKinds returns which branches each event's samples hold.
func (d *Description) BranchKinds() []profile.BranchKinds {
	kinds := make([]profile.BranchKinds, len(d.Events))
	for id, event := range d.Events {
		sampler := d.PerfEvents[id]
		if leader := d.PerfEvents[event.Leader]; leader != nil && leader.SampleType.Has(perfdata.SampleRead) {
			sampler = leader
		}
		switch {
		case sampler == nil || !sampler.SampleType.Has(perfdata.SampleBranchStack):
		case sampler.BranchSampleType&perfdata.BranchCallStack != 0:
		case sampler.BranchSampleType&perfdata.BranchAny != 0:
			kinds[id] = profile.AllBranches
		default:
			kinds[id] = profile.SomeBranches
		}
	}
	return kinds
}

// HasBranches reports whether any event has branch records.
func (d *Description) HasBranches() bool {
	return slices.ContainsFunc(d.BranchKinds(), func(kinds profile.BranchKinds) bool { return kinds != profile.NoBranches })
}

// Why LoadBranches can fail.
var (
	ErrNoBranches = errors.New("the recording has no branch records; record with -b, which needs a processor that keeps them (Intel LBR, AMD Zen 3 or later, Arm BRBE)")
	// ErrUnplacedBranches is the error of a version 1 bundle.
	ErrUnplacedBranches = errors.New("this bundle was written by an older hotlens, and does not say which code its branch records lie in; export it again from the recording")
)

// LoadBranches returns a profile of the samples that have branch records, with Profile.Branches set.
// The records take many times the room of the samples, which is why Source.Load leaves them out.
func LoadBranches(ctx context.Context, from Source) (*profile.Profile, error) {
	description := from.Describe()
	if !description.HasBranches() {
		return nil, ErrNoBranches
	}
	stream, err := from.Stream(ctx)
	if err != nil {
		return nil, err
	}
	c, records := NewCollector(description), &branchTable{edgeIDs: map[profile.Edge]uint32{}}
	records.Kinds = description.BranchKinds()
	warnings, err := stream.Each(func(s *Sample) error {
		if records.Kinds[s.Event] == profile.NoBranches {
			return nil
		}
		if len(s.Branches.Data) > 0 && s.Branches.Locator == nil {
			return ErrUnplacedBranches
		}
		c.Add(s)
		records.add(s.Branches, &c.locations)
		return nil
	})
	if err != nil {
		return nil, err
	}
	p := c.Profile()
	p.Start, p.End, p.Branches = stream.Start, stream.End, &records.BranchHistory
	p.Header.Warnings = append(p.Header.Warnings, warnings...)
	return p, nil
}

type branchTable struct {
	profile.BranchHistory
	edgeIDs map[profile.Edge]uint32
	located []Located
}

func (t *branchTable) add(branches Branches, locations *profile.LocationTable) {
	t.located = branches.AppendLocated(t.located[:0])
	for i := range t.located {
		branch := &t.located[i]
		if branch.From == 0 && branch.To == 0 {
			continue // a slot that the processor has not filled yet
		}
		edge := profile.Edge{From: locations.Intern(branch.Source), To: locations.Intern(branch.Target)}
		id, known := t.edgeIDs[edge]
		if !known {
			id = uint32(len(t.Edges))
			t.edgeIDs[edge] = id
			t.Edges = append(t.Edges, edge)
		}
		t.Entries = append(t.Entries, profile.BranchEntry{Edge: id, Cycles: branch.Cycles, Prediction: branch.Prediction()})
	}
	t.Ends = append(t.Ends, len(t.Entries))
}
