package module_test

import (
	"strings"
	"testing"
	"time"

	"github.com/hotlens/hotlens/internal/base/addr"
	"github.com/hotlens/hotlens/internal/binary/module"
	"github.com/hotlens/hotlens/internal/testenv"
)

// sourceOf returns the file of the first instruction of a function, as compiled and as found.
func (s *scene) sourceOf(file, function string) (string, *module.Source) {
	s.Helper()
	set := module.NewSet(s.options, module.Origin{})
	defer set.Close()
	m, at := set.Add(module.IdentifyUser(s.path(file), absentPID)), addr.ELF(s.symbol(file, function).Value)
	compiled, _, _ := m.Line(at)
	return strings.Clone(compiled), m.Source(compiled, at)
}

func (s *scene) wantSourceAt(file, function, want string) {
	s.Helper()
	compiled, found := s.sourceOf(file, function)
	if want == "" && found != nil || want != "" && (found == nil || found.Path != want || found.Changed) {
		s.Errorf("%s is found as %.80v, want %q", compiled, found, want)
	}
}

func TestRustSourcesAreThoseOfTheCompiledVersion(t *testing.T) {
	const commit = "59807616e1fa2540724bfbac14d7976d7e4a3860"
	s := compiledScene(t)
	t.Setenv("RUSTUP_HOME", s.path("rustup"))
	t.Setenv("CARGO_HOME", s.path("cargo"))
	for name, short := range map[string]string{"a-older": "0123abcde", "b-same": commit[:9]} {
		s.write("rustup/toolchains/"+name+"/lib/rustlib/multirust-channel-manifest.toml",
			[]byte("[pkg.cargo]\nversion = \"0.96.0 ("+commit[:9]+" 2026-03-21)\"\n\n[pkg.rustc]\nversion = \"1.95.0 ("+short+" 2026-04-14)\"\n"))
	}
	const registry, checkout = "cargo/registry/src/index.crates.io-1949cf8c6b5b557f/", "cargo/git/checkouts/mine-0123456789abcdef/"
	for compiledIn, places := range map[string]struct{ wrong, right string }{
		"/rustc/" + commit + "/library/core": {
			"rustup/toolchains/a-older/lib/rustlib/src/rust/library/core", "rustup/toolchains/b-same/lib/rustlib/src/rust/library/core",
		},
		"/nowhere/.cargo/registry/src/index.crates.io-6f17d22bba15001f/regex-1.2.3": {registry + "regex-1.2.4", registry + "regex-1.2.3"},
		"/rust/deps/hashbrown-0.15.2":                                 {registry + "hashbrown-0.15.1", registry + "hashbrown-0.15.2"},
		"/nowhere/.cargo/git/checkouts/mine-0123456789abcdef/1234abc": {checkout + "7654321", checkout + "1234abc"},
	} {
		s.sh("shop -g -ffile-prefix-map=$PWD=%s -o shop; put src/shop.c %s/src/shop.c", compiledIn, places.wrong)
		s.wantSourceAt("shop", "main", "")
		s.sh("put src/shop.c %s/src/shop.c", places.right)
		s.age(places.right+"/src/shop.c", -time.Hour) // it was fetched after the build
		s.wantSourceAt("shop", "main", s.path(places.right+"/src/shop.c"))
	}
}

func TestGoSourcesAreThoseOfTheCompiledVersion(t *testing.T) {
	testenv.Tool(t, "go")
	s := newScene(t)
	s.write("go.mod", []byte("module example.com/app\ngo 1.21\nrequire example.com/Dep v1.2.3\nreplace example.com/Dep => ./dep\n"))
	s.write("main.go", []byte("package main\nimport dep \"example.com/Dep\"\nfunc main() { dep.Work() }\n"))
	s.write("dep/go.mod", []byte("module example.com/Dep\n"))
	s.write("dep/dep.go", []byte("package dep\n//go:noinline\nfunc Work() { println() }\n"))
	s.sh("export CGO_ENABLED=0 GOOS=linux GOFLAGS=-buildvcs=false; go build -trimpath -o app .; go build -trimpath -ldflags=-w -o bare .")
	version := strings.Fields(s.sh("go env GOVERSION"))[0]
	s.sh("put dep/dep.go 'cache/example.com/!dep@v1.2.3/dep.go'; put main.go other/src/runtime/proc.go; put main.go same/src/runtime/proc.go")
	s.write("same/VERSION", []byte(version+"\ntime 2026-01-01T00:00:00Z\n"))
	s.write("other/VERSION", []byte("go1.1\n"))
	t.Setenv("GOMODCACHE", s.path("cache"))
	for _, file := range []string{"app", "bare"} {
		s.wantSourceAt(file, "example.com/Dep.Work", s.path("cache/example.com/!dep@v1.2.3/dep.go"))
		t.Setenv("GOROOT", s.path("same"))
		s.wantSourceAt(file, "runtime.main", s.path("same/src/runtime/proc.go"))
		t.Setenv("GOROOT", s.path("other"))
		if _, found := s.sourceOf(file, "runtime.main"); found != nil && strings.HasPrefix(found.Path, s.path("other")) {
			t.Errorf("the source is taken from %s", found.Path)
		}
	}
}
