package record

import (
	"strings"

	"github.com/hotlens/hotlens/internal/format/perfdata"
	"github.com/hotlens/hotlens/internal/machine/arch"
)

// highestPrecision is that of the modifier :ppp.
const highestPrecision = 3

// negotiate finds the best form of a counter that the kernel accepts. A refusal does not
// say which part was refused, so the forms are tried in turn. If all fail, it
// returns the last refusal, and leaves the counter in that form.
func (p *planner) negotiate(c *counter) (err error) {
	for _, form := range p.formsOf(c) {
		c.Request = form
		if err = p.try(&form, c.cpus[0]); err != nil {
			continue
		}
		if c.hasModifier("P") { // name the precision that it got
			others := strings.NewReplacer("p", "", "P", "").Replace(c.event.Modifiers)
			c.event.Modifiers = others + strings.Repeat("p", form.Precision())
		}
		return nil
	}
	return err
}

// formsOf returns the ways to ask for a counter, best first.
func (p *planner) formsOf(c *counter) []perfdata.Request {
	forms := []perfdata.Request{c.Request}
	// orElse adds a changed copy of each form. The later a change is added, the more it gives up.
	orElse := func(change func(*perfdata.Request)) {
		for _, form := range forms {
			change(&form)
			forms = append(forms, form)
		}
	}
	// Some PMUs demand that guests are left out (Apple's), and others refuse it (AMD's IBS).
	if !c.hasModifier("GH") {
		orElse(func(r *perfdata.Request) { r.Flags ^= perfdata.FlagExcludeGuest })
	}
	// Before Linux 6.6, Arm's PMUs cannot be named in a generic event. The CPU that it is opened on then chooses.
	if isGeneric := c.Type == perfdata.TypeHardware || c.Type == perfdata.TypeCache; isGeneric && c.Config>>pmuTypeShift != 0 {
		orElse(func(r *perfdata.Request) { r.Config &= 1<<pmuTypeShift - 1 })
	}
	// Only a CPU with SVE has the register, and only a PMU gives it.
	if p.arch == arch.ARM64 && c.SampleType.Has(perfdata.SampleStackUser) {
		for i := range forms {
			forms[i].UserRegisters |= arm64VectorLength
		}
		orElse(func(r *perfdata.Request) { r.UserRegisters &^= arm64VectorLength })
	}
	forms = p.withEachPrecision(c, forms)
	// Before Linux 6.12, samples of an inherited counter cannot read its value.
	if c.SampleType.Has(perfdata.SampleRead) && c.Flags.Has(perfdata.FlagInherit) {
		orElse(func(r *perfdata.Request) { r.Flags &^= perfdata.FlagInherit })
	}
	return forms
}

// withEachPrecision repeats forms for each precision that the modifiers allow, highest first.
func (p *planner) withEachPrecision(c *counter, forms []perfdata.Request) (all []perfdata.Request) {
	least := min(highestPrecision, strings.Count(c.event.Modifiers, "p"))
	most := least
	if c.hasModifier("P") && !p.ignoresPrecision() {
		most = highestPrecision
	}
	for precision := most; precision >= least; precision-- {
		for _, form := range forms {
			form.Flags |= perfdata.WithPrecision(precision)
			all = append(all, form)
		}
	}
	return all
}

// ignoresPrecision reports whether the PMUs accept any precision and give none, as Arm's do.
func (p *planner) ignoresPrecision() bool { return p.arch == arch.ARM64 }
