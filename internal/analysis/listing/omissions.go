package listing

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/hotlens/hotlens/internal/base/addr"
	"github.com/hotlens/hotlens/internal/binary/module"
	"github.com/hotlens/hotlens/internal/query"
)

// omissions is the cost, by module, that cannot be listed because its code is not at hand.
type omissions map[*module.Module]*omission

type omission struct {
	module *module.Module
	at     addr.ELF // any of those addresses
	period uint64   // of the first event
}

func (o omissions) add(m *module.Module, at addr.ELF, period uint64) {
	if o[m] == nil {
		o[m] = &omission{module: m, at: at}
	}
	o[m].period += period
}

// dropUndecodable leaves out the functions whose code is not at hand, with a
// warning if their cost is material. It fails if no function is left.
func (l *Listing) dropUndecodable(omitted omissions) error {
	l.targets = slices.DeleteFunc(l.targets, func(t *target) bool {
		m, start := t.frame.Module, t.ranges[0].Start
		if m.CheckCode(start) == nil {
			return false
		}
		omitted.add(m, start, t.self.At(0).Period)
		return true
	})
	costliestFirst := func(a, b *omission) int {
		return cmp.Or(cmp.Compare(b.period, a.period), cmp.Compare(a.module.ID, b.module.ID))
	}
	for _, o := range slices.SortedFunc(maps.Values(omitted), costliestFirst) {
		const materialPercent = 1
		switch share := query.Percent(o.period, l.Events[0].Total.Period); {
		case len(l.targets) == 0:
			return o.module.CheckCode(o.at)
		case share >= materialPercent || l.options.Symbol != "":
			l.Warnings = append(l.Warnings, fmt.Sprintf("%.1f%% of the cost is not listed: %v", share, o.module.CheckCode(o.at)))
		}
	}
	return nil
}
