package layout

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/hotlens/hotlens/internal/binary/module"
	"github.com/hotlens/hotlens/internal/datatype"
	"github.com/hotlens/hotlens/internal/profile"
	"github.com/hotlens/hotlens/internal/query"
)

// whyEmpty says why there is no type to show, and what would give one.
func (b *builder) whyEmpty() string {
	switch {
	case len(b.sampled) > 0 || b.Name != "":
		return "no type reaches --percent-limit; lower it"
	case len(b.charged) == 0:
		return b.View.WhyEmpty()
	case b.Event.Name == profile.OffCPUEvent:
		return b.Event.Name + " is time spent waiting, which accesses no data; choose an event that samples running code"
	}
	c := b.costliestFailure()
	switch {
	case c == nil:
		return "the sampled instructions access no variable, but at most their own stack frame"
	case c.Access.Reason == query.NoCode && c.Module.CheckCode(c.Address) != nil:
		return "types are found from instructions, and " + c.Module.CheckCode(c.Address).Error()
	case c.Access.Reason == query.NoCode:
		return "the samples lie outside the functions that " + c.Module.Name + " has names for; `hotlens info` says why"
	case c.Access.Reason == datatype.NoDebugInfo:
		return fmt.Sprintf("%s has no debug information for the types in the sampled code; %s", c.Module.Name, c.Module.DebugInfoRemedy())
	}
	return fmt.Sprintf("no sampled access could be given a type, mostly for the reason %s; `hotlens annotate --code-with-type -v` explains each", c.Access.Reason)
}

// costliestFailure returns an access with no type, of the module and the reason that have the most cost, or nil.
func (b *builder) costliestFailure() *charge {
	type cause struct {
		module *module.Module
		reason datatype.Reason
	}
	failures := slices.DeleteFunc(slices.Clone(b.charged), func(c *charge) bool { return c.Access == nil || c.Access.Outcome != datatype.Unresolved })
	if len(failures) == 0 {
		return nil
	}
	periods := map[cause]uint64{}
	for _, c := range failures {
		periods[cause{c.Module, c.Access.Reason}] += c.Cost.Period
	}
	return slices.MaxFunc(failures, func(x, y *charge) int {
		return cmp.Compare(periods[cause{x.Module, x.Access.Reason}], periods[cause{y.Module, y.Access.Reason}])
	})
}
