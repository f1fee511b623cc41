# `goreleaser release --clean` fills dist/ with all that is handed out. CONTRIBUTING.md has the steps around it.
version: 2
project_name: hotlens

before:
  hooks:
    - rm -rf packaged
    - go run -trimpath ./internal/release packaged

builds:
  - main: ./cmd/hotlens
    env: [CGO_ENABLED=0]
    goos: [linux, darwin]
    goarch: [amd64, arm64]
    flags: [-trimpath]
    ldflags:
      - -s -w -X github.com/hotlens/hotlens/internal/cli.releaseName=v{{ .Version }}+{{ .ShortCommit }}
    mod_timestamp: "{{ .CommitTimestamp }}"

archives:
  - wrap_in_directory: true
    files:
      - LICENSE
      - README.md
      - CONTRIBUTING.md
      - docs
      - src: packaged
        dst: .

nfpms:
  - formats: [deb, rpm]
    file_name_template: "{{ .ConventionalFileName }}"
    maintainer: The hotlens authors
    license: MIT
    section: devel
    description: |-
      Profile analyser for C, C++, Rust and Go
      hotlens records a program or opens any perf.data, and shows where the
      cost is, why the code is slow, and whether a change helped.
    contents:
      - {src: packaged/man/*, dst: /usr/share/man/man1/}
      - {src: packaged/completions/hotlens.bash, dst: /usr/share/bash-completion/completions/hotlens}
      - {src: packaged/completions/hotlens.fish, dst: /usr/share/fish/vendor_completions.d/hotlens.fish}
      - {src: packaged/completions/_hotlens, dst: /usr/share/zsh/vendor-completions/_hotlens, packager: deb}
      - {src: packaged/completions/_hotlens, dst: /usr/share/zsh/site-functions/_hotlens, packager: rpm}
      - {dst: /usr/share/doc/hotlens, type: dir}
      - {src: docs, dst: /usr/share/doc/hotlens/docs, type: tree}
      - {src: README.md, dst: /usr/share/doc/hotlens/README.md}
      - {src: CONTRIBUTING.md, dst: /usr/share/doc/hotlens/CONTRIBUTING.md}
      - {src: LICENSE, dst: /usr/share/doc/hotlens/copyright}
      - {src: packaged/NOTICES, dst: /usr/share/doc/hotlens/NOTICES}

# Publishing is a step of its own.
release:
  disable: true
changelog:
  disable: true
