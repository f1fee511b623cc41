package finder

import (
	"os"
	"path"
	"regexp"
	"strings"
)

var (
	rustLibraryFile = regexp.MustCompile(`^/rustc/([0-9a-f]{40})/(.+)`)
	rustcCommit     = regexp.MustCompile(`\[pkg\.rustc\]\s+version = "\S+ \(([0-9a-f]{7,})`)
)

// inRustSource serves /rustc/COMMIT/library/…, from the component rust-src of the toolchain with that commit.
func (f *Finder) inRustSource(file string) (paths []string) {
	parts := rustLibraryFile.FindStringSubmatch(file)
	if parts == nil {
		return nil
	}
	for _, rust := range f.rustToolchains() {
		if strings.HasPrefix(parts[1], rust.version) {
			paths = append(paths, path.Join(rust.sources, parts[2]))
		}
	}
	return paths
}

func listRustToolchains() (found []installation) {
	for _, toolchain := range foldersIn(path.Join(homeFolder("RUSTUP_HOME", ".rustup"), "toolchains"), "") {
		manifest, _ := os.ReadFile(path.Join(toolchain, "lib/rustlib/multirust-channel-manifest.toml")) // a linked toolchain has none
		if commit := rustcCommit.FindSubmatch(manifest); commit != nil {
			found = append(found, installation{path.Join(toolchain, "lib/rustlib/src/rust"), string(commit[1])})
		}
	}
	return found
}

var (
	// cratesIOFile is in the folder of crates.io under any of the names that Cargo has given it, or among the crates of the standard library.
	cratesIOFile = regexp.MustCompile(`(?:(?:^|/)(?:index\.crates\.io-[0-9a-f]{16}|github\.com-1ecc6299db9ec823)|^/rust/deps)/([^/]+-\d+\.\d+\.\d+[^/]*/.+)`)
	// fetchedFile is in another registry, or in a checkout of one commit.
	fetchedFile = regexp.MustCompile(`/((?:registry/src|git/checkouts)/[^/]+-[0-9a-f]{16}/.+)`)
)

func inCargoHome(file string) (paths []string) {
	cargo := homeFolder("CARGO_HOME", ".cargo")
	if parts := cratesIOFile.FindStringSubmatch(file); parts != nil {
		registries := path.Join(cargo, "registry/src")
		for _, registry := range append(foldersIn(registries, "index.crates.io-"), foldersIn(registries, "github.com-1ecc6299db9ec823")...) {
			paths = append(paths, path.Join(registry, parts[1]))
		}
	} else if parts := fetchedFile.FindStringSubmatch(file); parts != nil {
		paths = append(paths, path.Join(cargo, parts[1]))
	}
	return paths
}
