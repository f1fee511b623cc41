package listing

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/hotlens/hotlens/internal/machine/arch"
	"github.com/hotlens/hotlens/internal/machine/timing"
	"github.com/hotlens/hotlens/internal/profile"
)

// Latencies says which instructions get their Timing.
type Latencies uint8

// The choices.
const (
	NoLatencies Latencies = iota
	HotLatencies
	AllLatencies
)

// Model says which core a listing's cycles are estimated for.
type Model struct {
	Name string // empty if there is no model
	// Fallback says why that is only a stand-in for the recording's CPU. It is empty if the CPU was recognised or the user chose.
	Fallback string
}

// Timing is what the model says of one instruction.
type Timing struct {
	Latency    int     // cycles until its result is ready, with its data in the first-level cache
	Throughput float64 // cycles for each, if many run that do not depend on each other
}

// PreloadModel reads the timing model that a listing of a recording will most likely use. It can run beside New.
func PreloadModel(header *profile.Header, options Options) {
	if spec := arch.Of(header.ELFMachine); spec != nil {
		_, _ = timing.Load(cmp.Or(options.CPUModel, timing.Choose(spec, header.CPUID, header.CPUName).Name)) // New meets any error again
	}
}

// chooseModel loads the model that was asked for, or else that of the recording's CPU.
func (l *Listing) chooseModel() (err error) {
	if len(l.targets) == 0 {
		return nil
	}
	spec := l.targets[0].frame.Module.Arch().Spec()
	if l.Model.Name = l.options.CPUModel; l.Model.Name == "" {
		l.Model = Model(timing.Choose(spec, l.view.Header.CPUID, l.view.Header.CPUName))
	}
	if l.Model.Name == "" {
		return nil
	}
	if l.model, err = timing.Load(l.Model.Name); err != nil {
		return err
	}
	if l.model.Arch != spec {
		return fmt.Errorf("%s is a model of %s, but the code is for %s; give --cpu-model one of %s", l.model.Name, l.model.Arch, spec, strings.Join(timing.Names(spec), ", "))
	}
	l.Model.Name = l.model.Name
	return nil
}

func (b *functionBuilder) placeTimings() {
	model, wanted := b.listing.model, b.listing.options.Latencies
	if wanted == NoLatencies || model == nil || model.Arch != b.module.Arch().Spec() {
		return
	}
	for i := range b.Instructions {
		if wanted == HotLatencies && !b.Instructions[i].IsHot {
			continue
		}
		form := timing.FormOf(b.module.Arch(), &b.decoded[i], b.Instructions[i].Bytes)
		if cost := model.Cost(&form); cost != nil && !form.Unbounded {
			_, cycles := timing.Busiest(cost.Uses)
			b.notes(i).Timing = &Timing{cost.Latency, max(cycles, float64(cost.MicroOps)/float64(model.IssueWidth))}
		}
	}
}
