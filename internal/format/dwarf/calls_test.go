package dwarf

import (
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/hotlens/hotlens/internal/testenv"
)

// DWARF 5 numbers the unit's own source 0, so a producer may leave out DW_AT_call_file for it.
func TestCallWithoutAFileMatchesLLVM(t *testing.T) {
	dir := t.TempDir()
	const source = "#define ADD add(n); add(1); add(2); add(3); add(4); v = 0\n" +
		"volatile int v;\nstatic inline void add(int n) { v += n; }\nvoid entry(int n) { ADD; ADD; ADD; ADD; }\n"
	if err := os.WriteFile(filepath.Join(dir, "a.c"), []byte(source), 0o600); err != nil {
		t.Fatal(err)
	}
	assembly := testenv.Run(t, dir, "clang-19", "--target=x86_64-linux-gnu", "-O2", "-gdwarf-5", "-S", "-o", "-", "a.c")
	// Turn the attribute into DW_AT_ordering, which means nothing on a call.
	edited := regexp.MustCompile(`\.byte\s+88\s+# DW_AT_call_file`).ReplaceAllString(assembly, ".byte 9")
	if edited == assembly {
		t.Fatal("the assembly has no DW_AT_call_file")
	}
	if err := os.WriteFile(filepath.Join(dir, "a.s"), []byte(edited), 0o600); err != nil {
		t.Fatal(err)
	}
	testenv.Run(t, dir, "clang-19", "--target=x86_64-linux-gnu", "-fuse-ld=lld", "-nostdlib", "-static", "-Wl,-e,entry", "-o", "program", "a.s")
	binary := filepath.Join(dir, "program")
	compareWithLLVM(t, New(sourceOf(t, binary)), askLLVM(t, binary, codeAddresses(t, binary, 1000)))
}
