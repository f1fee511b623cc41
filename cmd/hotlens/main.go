// Command hotlens shows where the cost of a perf recording is.
package main

import (
	"os"

	"github.com/hotlens/hotlens/internal/cli"
)

func main() {
	os.Exit(cli.Main(os.Args[1:], cli.Streams{In: os.Stdin, Out: os.Stdout, Err: os.Stderr}))
}
