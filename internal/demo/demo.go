// Package demo holds a real recording of a small program, with its binary and source.
// testdata/build.sh makes them.
package demo

import (
	"bytes"
	"embed"
	"io"
	"io/fs"
	"path"
)

// Name stands for the recording in messages.
const Name = "the demo recording"

//go:embed testdata/orders testdata/orders.c
var files embed.FS

//go:embed testdata/orders.data
var recording []byte

// Recording returns the perf.data file.
func Recording() io.Reader { return bytes.NewReader(recording) }

// Files returns the binary and the source, whatever folder they are asked for in.
func Files() fs.FS { return anyFolder{} }

type anyFolder struct{}

func (anyFolder) Open(name string) (fs.File, error) { return files.Open("testdata/" + path.Base(name)) }
