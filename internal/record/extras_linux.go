package record

import (
	"errors"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"github.com/hotlens/hotlens/internal/format/perfdata"
)

// chooseExtras asks for what samples hold only on request.
func (p *planner) chooseExtras(c *counter) {
	if c.isSoftware(perfdata.SoftwareDummy) {
		return
	}
	// With no level of privilege in the filter, the kernel takes the event's own.
	if p.Branches != 0 && c.needsPMU() {
		c.SampleType |= perfdata.SampleBranchStack
		c.BranchSampleType = p.Branches
	}
	if p.DataAddresses {
		c.SampleType |= perfdata.SampleAddr | perfdata.SampleDataSource
	}
	if p.Weights {
		c.SampleType |= perfdata.SampleWeight
	}
	if p.ThreadCounts && c.Flags.Has(perfdata.FlagInherit) {
		c.Flags |= perfdata.FlagInheritStat
	}
}

// checkBranches refuses a recording that would silently lack the branch records that were asked for.
func (p *planner) checkBranches(counters []*counter) error {
	switch {
	case p.Branches == 0:
	case p.graph.Method == BranchRecords:
		return errors.New("the processor has one buffer for branch records, and --call-graph lbr uses it; use --call-graph fp or dwarf with -b")
	case !slices.ContainsFunc(counters, func(c *counter) bool { return c.BranchSampleType != 0 }):
		return errors.New("branch records need a hardware event; use -e cycles")
	}
	return nil
}

// delay holds the sampled events back for a while. The tracker of mappings and names runs from the start.
type delay struct{ until time.Time }

// startIfDue is called after each wait, so the delay is up to a tenth of a second longer than was asked for.
func (d *delay) startIfDue(s *sampler) error {
	if d.until.IsZero() || time.Now().Before(d.until) {
		return nil
	}
	d.until = time.Time{}
	return s.control(unix.PERF_EVENT_IOC_ENABLE)
}

// enableAtStart starts the counters of a target that already runs.
func (r *recorder) enableAtStart() error {
	if r.Delay == 0 {
		return r.sampler.control(unix.PERF_EVENT_IOC_ENABLE)
	}
	trackers := sampler{counters: slices.DeleteFunc(slices.Clone(r.sampler.counters), func(c *counter) bool { return !c.Flags.Has(perfdata.FlagTask) })}
	return trackers.control(unix.PERF_EVENT_IOC_ENABLE)
}
