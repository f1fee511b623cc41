package bundle

import (
	"context"
	"slices"

	"github.com/hotlens/hotlens/internal/base/addr"
	"github.com/hotlens/hotlens/internal/binary/module"
	format "github.com/hotlens/hotlens/internal/format/bundle"
	"github.com/hotlens/hotlens/internal/profile"
	"github.com/hotlens/hotlens/internal/source"
)

// A bundle has no registers, so it stores the data addresses that follow from them.

// regionTable numbers the regions that samples refer to, from 1. The zero value is empty.
type regionTable struct {
	ids    map[profile.Region]uint32
	stored []format.Region
}

func (t *regionTable) store(s *source.Sample) format.Data {
	if s.DataAddress == nil {
		return format.Data{}
	}
	data := s.DataAddress()
	return format.Data{Use: uint8(data.Use), Size: data.Size, Region: t.id(data.Region), Address: uint64(data.Address), Goroutine: data.Goroutine}
}

func (t *regionTable) id(r *profile.Region) uint32 {
	if r == nil {
		return 0
	}
	if t.ids == nil {
		t.ids = map[profile.Region]uint32{}
	}
	if t.ids[*r] == 0 {
		t.stored = append(t.stored, format.Region{Kind: string(r.Kind), Name: format.Text(r.Name), Module: int(r.Module), Base: uint64(r.Base)})
		t.ids[*r] = uint32(len(t.stored))
	}
	return t.ids[*r]
}

// addNeeds adds the binaries whose variables were used, though none of their code was sampled.
func (t *regionTable) addNeeds(needs []module.Need, modules *module.Set) []module.Need {
	for _, region := range t.stored {
		m := modules.At(profile.ModuleID(region.Module))
		if region.Kind == string(profile.ImageRegion) && !slices.ContainsFunc(needs, func(n module.Need) bool { return n.Module == m }) {
			needs = append(needs, module.Need{Module: m})
		}
	}
	return needs
}

func (a *attached) restoreRegions(modules []restoredModule) {
	a.regions = make([]*profile.Region, 1, 1+len(a.stored.Regions))
	for _, r := range a.stored.Regions {
		a.regions = append(a.regions, &profile.Region{
			Kind: profile.RegionKind(r.Kind), Name: string(r.Name), Module: modules[r.Module].ID, Base: addr.Runtime(r.Base),
		})
	}
}

// storedData also serves version 1, which has only the addresses that the processor gave.
func storedData(s *format.Sample) format.Data {
	if s.Data.Use == 0 && s.Address != 0 {
		return format.Data{Use: uint8(profile.DataSource(s.DataSource).Use()), Address: s.Address}
	}
	return s.Data
}

func (a *attached) dataAddressOf(d format.Data) profile.DataAddress {
	return profile.DataAddress{
		Address: addr.Runtime(d.Address), Region: a.regions[d.Region], Goroutine: d.Goroutine, Size: d.Size, Use: profile.Use(d.Use) & profile.AllUses,
	}
}

// DataAddresses implements source.Addresser.
func (a *attached) DataAddresses(ctx context.Context) ([]profile.DataAddress, error) {
	addresses := make([]profile.DataAddress, 0, a.stored.SampleCount)
	err := a.stored.EachSample(ctx, func(s *format.Sample) error {
		addresses = append(addresses, a.dataAddressOf(storedData(s)))
		return nil
	})
	return addresses, err
}
