// Command hotlens shows where the cost of a perf recording is.
package main

import (
	"os"
	"runtime"

	"github.com/hotlens/hotlens/internal/base/memory"
	"github.com/hotlens/hotlens/internal/cli"
)

func main() {
	ballast := memory.PrepareHeap()
	status := cli.Main(os.Args[1:], cli.Streams{In: os.Stdin, Out: os.Stdout, Err: os.Stderr})
	runtime.KeepAlive(ballast)
	os.Exit(status)
}
