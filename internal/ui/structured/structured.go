// Package structured writes results as JSON and CSV. Its types are the documented
// schema: fields are added, and never removed or redefined.
package structured

import (
	"bytes"
	"encoding/json"
	"io"
	"strconv"

	"github.com/hotlens/hotlens/internal/base/addr"
	"github.com/hotlens/hotlens/internal/profile"
)

// Version is the version of the schema.
const Version = 1

// Envelope starts every document.
type Envelope struct {
	Version  int      `json:"version"`
	Warnings []string `json:"warnings"`
}

// NewEnvelope returns the envelope for a result with these warnings.
func NewEnvelope(warnings []string) Envelope { return Envelope{Version, orEmpty(warnings)} }

// Self is the cost of the samples that landed somewhere.
type Self struct {
	Samples uint64 `json:"samples"`
	Period  uint64 `json:"period"`
}

// Children is the cost of the samples whose stacks pass through somewhere.
type Children struct {
	Samples uint64 `json:"children_samples"`
	Period  uint64 `json:"children_period"`
}

// Costs is both.
type Costs struct {
	Self
	Children
}

func costs(self, children profile.Cost) Costs { return Costs{Self(self), Children(children)} }

func hexAddress(a addr.ELF) string { return "0x" + strconv.FormatUint(uint64(a), 16) }

// optionalAddress leaves out an address that is not known.
func optionalAddress(a addr.ELF) string {
	if a == 0 {
		return ""
	}
	return hexAddress(a)
}

// orEmpty keeps a list that has no items from becoming null.
func orEmpty[T any](list []T) []T {
	if list == nil {
		return []T{}
	}
	return list
}

// Write writes a document on one line.
func Write(w io.Writer, document any) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(document)
}

// appendJSON appends one of this package's values, which cannot fail to encode.
func appendJSON(dst []byte, value any) []byte {
	buffer := bytes.NewBuffer(dst)
	_ = Write(buffer, value)
	return bytes.TrimSuffix(buffer.Bytes(), []byte{'\n'})
}
