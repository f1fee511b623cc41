package arm64

import (
	"encoding/binary"
	"fmt"
	"strings"
	"sync"

	"golang.org/x/arch/arm64/arm64asm"
)

// libraryLock serialises arm64asm.Decode, which records its coverage in a package variable.
var libraryLock sync.Mutex

func appendFromLibrary(dst []byte, w word) []byte {
	code := binary.LittleEndian.AppendUint32(make([]byte, 0, instSize), uint32(w))
	libraryLock.Lock()
	inst, err := arm64asm.Decode(code)
	libraryLock.Unlock()
	if err != nil {
		return appendUndefined(dst, w)
	}
	mnemonic, operands, _ := strings.Cut(arm64asm.GNUSyntax(inst), " ")
	operands = strings.Replace(operands, "],#", "], #", 1)
	return append(pad(append(dst, mnemonic...), len(mnemonic)), operands...)
}

func appendUndefined(dst []byte, w word) []byte {
	return fmt.Appendf(dst, ".inst   0x%08x ; undefined", uint32(w))
}
