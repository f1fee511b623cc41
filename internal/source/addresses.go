package source

import (
	"context"
	"errors"

	"github.com/hotlens/hotlens/internal/profile"
)

// Addresser is a source that can tell which memory its samples used. That takes decoding
// their instructions, and few questions need it, so it is no part of Load.
type Addresser interface {
	// DataAddresses returns an entry for each row that Load gives.
	DataAddresses(ctx context.Context) ([]profile.DataAddress, error)
}

// DataAddresses returns the data address of each of the rows that a source has loaded.
func DataAddresses(ctx context.Context, from Source, rows int) ([]profile.DataAddress, error) {
	addresser, ok := from.(Addresser)
	if !ok {
		return make([]profile.DataAddress, rows), nil
	}
	addresses, err := addresser.DataAddresses(ctx)
	if err == nil && len(addresses) != rows {
		return nil, errors.New(from.Describe().Header.Name + " has changed since it was opened; open it again")
	}
	return addresses, err
}

func (m *merged) DataAddresses(ctx context.Context) ([]profile.DataAddress, error) {
	var all []profile.DataAddress
	for i, part := range m.parts {
		addresses, err := DataAddresses(ctx, part, int(m.rows[i].Load()))
		if err != nil {
			return nil, err
		}
		all = append(all, addresses...)
	}
	return all, nil
}
