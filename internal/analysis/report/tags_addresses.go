package report

import (
	"fmt"
	"slices"

	"github.com/hotlens/hotlens/internal/base/addr"
	"github.com/hotlens/hotlens/internal/profile"
	"github.com/hotlens/hotlens/internal/query"
)

// AreAboutAddresses reports whether any key comes from the memory that samples accessed.
func (k Keys) AreAboutAddresses() bool { return k.Has(Variable, DataSymbol, DataDSO, DataCacheLine) }

func openAddresses(v *query.View, key Key, _ *Options) (tagColumn, error) {
	addresses, err := v.DataAddresses()
	if err != nil {
		return tagColumn{}, err
	}
	isAccess := func(data profile.DataAddress) bool { return data.Use.Has(profile.Accessed) }
	if !slices.ContainsFunc(addresses, isAccess) && !v.CanHaveAddresses() {
		return tagColumn{}, fmt.Errorf("the key %s needs data addresses, and no sample has one; %s", key, query.NoAddressesRemedy)
	}
	var distinct query.Interner[profile.DataAddress]
	code := func(sample int) uint64 {
		var data profile.DataAddress
		if isAccess(addresses[sample]) {
			data = profile.DataAddress{Address: addresses[sample].Address, Region: addresses[sample].Region, Use: profile.Accessed}
		}
		// Outside a binary these keys do not depend on the address, and the heap has millions.
		if isInImage := data.Region != nil && data.Region.Kind == profile.ImageRegion; key == DataDSO || key == Variable && !isInImage {
			data.Address = 0
		}
		return uint64(distinct.ID(data))
	}
	describe := func(code uint64) Tag { return Tag{Text: addressText(v, key, &distinct.Values[code])} }
	return tagColumn{code, describe}, nil
}

func addressText(v *query.View, key Key, data *profile.DataAddress) string {
	bare := func(address addr.Runtime) string { return fmt.Sprintf("0x%016x", uint64(address)) }
	switch {
	case data.Use == 0:
		return Unknown
	case key == DataDSO:
		return v.RegionName(data)
	case key == DataCacheLine:
		return bare(data.Address - data.Address%addr.Runtime(v.CacheLine()))
	}
	variable, isVariable := v.VariableAt(data)
	switch {
	case key == Variable && isVariable:
		return variable.Name
	case key == Variable:
		return v.RegionName(data)
	case isVariable:
		return fmt.Sprintf("%s+%#x", variable.Name, variable.Offset)
	}
	return bare(data.Address)
}
