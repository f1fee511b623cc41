package disasm_test

import (
	"debug/elf"
	"testing"
)

func openELF(t testing.TB, path string) *elf.File {
	t.Helper()
	file, err := elf.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { file.Close() })
	return file
}

func targetsOf(t testing.TB, path string) []target {
	if openELF(t, path).Machine == elf.EM_AARCH64 {
		return []target{aarch64}
	}
	return []target{att, intel}
}
