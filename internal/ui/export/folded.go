// Package export writes profiles in the formats of other tools.
package export

import (
	"bufio"
	"bytes"
	"io"
	"strconv"
	"strings"

	"github.com/hotlens/hotlens/internal/analysis/calltree"
	"github.com/hotlens/hotlens/internal/ui/plain"
)

// Folded writes one line for each stack, `comm;outermost;…;innermost COUNT`, in
// the order of the names. The count is of samples, or with byPeriod, their period.
func Folded(w io.Writer, stacks *calltree.Named, byPeriod bool) error {
	out := bufio.NewWriterSize(w, 64<<10)
	names := make([]string, len(stacks.Names))
	for step, name := range stacks.Names {
		names[step] = ";" + foldedName(name)
	}
	for _, thread := range stacks.Threads {
		tree, line := thread.Tree, []byte(foldedName(thread.Name))
		tree.Walk(func(node calltree.NodeID) {
			line = append(line, names[tree.Step(node)]...)
			count := tree.Self[node].Samples
			if byPeriod {
				count = tree.Self[node].Period
			}
			if count > 0 {
				// A bufio.Writer keeps its first error for Flush.
				whole := append(strconv.AppendUint(append(line, ' '), count, 10), '\n')
				_, _ = out.Write(bytes.TrimPrefix(whole, []byte(";"))) // imported stacks have no thread
			}
		}, func(node calltree.NodeID) {
			line = line[:len(line)-len(names[tree.Step(node)])]
		})
	}
	return out.Flush()
}

// foldedName keeps a name from splitting a frame or a line. Rust's [T; N] has a semicolon.
func foldedName(name string) string { return strings.ReplaceAll(plain.String(name), ";", ":") }
