// Package decoders chooses the decoder of an architecture.
package decoders

import (
	"github.com/hotlens/hotlens/internal/machine/arch"
	"github.com/hotlens/hotlens/internal/machine/disasm"
	"github.com/hotlens/hotlens/internal/machine/disasm/arm64"
	"github.com/hotlens/hotlens/internal/machine/disasm/x86"
)

// For returns the decoder of an architecture, or nil if it has none. The architecture may be nil.
func For(a *arch.Arch) disasm.Arch {
	switch a {
	case arch.AMD64:
		return x86.Arch{}
	case arch.ARM64:
		return arm64.Arch{}
	}
	return nil
}
