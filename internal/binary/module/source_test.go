package module_test

import (
	"bytes"
	"os"
	"testing"
	"time"
)

func TestChangedSourceIsFlagged(t *testing.T) {
	for compiler, hasChecksum := range map[string]bool{"gcc -gdwarf-4": false, "clang-19 -gdwarf-5": true} {
		t.Run(compiler, func(t *testing.T) {
			t.Parallel()
			s := compiledScene(t, "clang-19")
			s.sh("%s -O2 -DBUILD=1 $PWD/src/shop.c -o shop; put src/shop.c built/src/shop.c", compiler)
			s.sampleAll("shop", "total", true)
			changed := func() bool { return s.open().spots[0].Source.Changed }
			s.wantEqual("as built", changed(), false)
			s.age("src/shop.c", -time.Hour)
			s.wantEqual("touched", changed(), !hasChecksum)
			s.sh("sed -i 1d src/shop.c")
			s.age("src/shop.c", -time.Hour)
			s.wantEqual("edited", changed(), true)
			s.age("src/shop.c", time.Hour)
			s.wantEqual("edited, with an old date", changed(), hasChecksum)

			s.options.SourcePaths = []string{s.path("built")}
			s.wantEqual("from --source-path", s.open().spots[0].Source.Path, s.path("built/src/shop.c"))
			s.wantEqual("from --source-path", changed(), false)
		})
	}
}

func TestSourceReadsTheSameInEveryEncoding(t *testing.T) {
	t.Parallel()
	s := compiledScene(t, "clang-19")
	s.sh("clang-19 -gdwarf-5 -O2 -DBUILD=1 -ffile-prefix-map=$PWD=/build/tree $PWD/src/shop.c -o shop")
	s.sampleAll("shop", "total", true)
	s.options.Prefix, s.options.PrefixStrip = s.dir, 2
	clean := s.open().spots[0].Source
	s.wantEqual("line 3", clean.Lines[2], "")

	text, _ := os.ReadFile(s.path("src/shop.c"))
	s.write("src/shop.c", append([]byte("\ufeff"), bytes.ReplaceAll(text, []byte("\n"), []byte("\r\n"))...))
	s.wantEqual("with CRLF and a byte-order mark", s.open().spots[0].Source, clean)
	s.write("src/shop.c", append([]byte("// caf\xe9\n// café\n"), text...))
	s.wantEqual("Latin-1", s.open().spots[0].Source.Lines[:2], []string{"// café", "// café"})
}
