package perf

import (
	"context"

	"github.com/hotlens/hotlens/internal/base/parallel"
	"github.com/hotlens/hotlens/internal/format/perfdata"
	"github.com/hotlens/hotlens/internal/profile"
)

// This file divides a pass over the samples among workers.

// batch is the samples of a block, or the waits whose stacks lie in one.
type batch struct {
	block int // noBlock for waits with no stack
	waits []wait
	rows  profile.Run // Count is an upper bound until the batch is loaded
}

// plan gives each batch its own rows, so that loaders can fill the columns side by side.
func (r *Recording) plan() (batches []batch, rows int, bytes int64) {
	add := func(block, count int, waits []wait) {
		batches = append(batches, batch{block: block, waits: waits, rows: profile.Run{First: rows, Count: count}})
		rows += count
	}
	for block := range r.file.Blocks {
		add(block, r.file.Blocks[block].Samples, nil)
		bytes += int64(r.file.Blocks[block].Size())
	}
	for waits := range r.waits.byBlock() {
		add(waits[0].block(), len(waits), waits)
	}
	return batches, rows, bytes
}

// groupByBlock returns the indexes of the batches that read each block. A worker takes
// such a group at a time, so that a compressed block is unpacked only once.
func groupByBlock(batches []batch) (groups [][]int) {
	groupOf := map[int]int{}
	for i, b := range batches {
		group, known := groupOf[b.block]
		if !known {
			group, groupOf[b.block] = len(groups), len(groups)
			groups = append(groups, nil)
		}
		groups[group] = append(groups[group], i)
	}
	return groups
}

// eachBlock calls read for each block of a file, on all cores, until the context ends.
func eachBlock(ctx context.Context, file *perfdata.File, read func(block int, reader *perfdata.Reader)) {
	windows := make([]*perfdata.Window, parallel.Workers(len(file.Blocks)))
	for i := range windows {
		windows[i] = file.NewWindow()
	}
	parallel.EachOn(len(windows), len(file.Blocks), func(worker, block int) {
		if ctx.Err() == nil {
			reader := windows[worker].Samples(block)
			read(block, &reader)
			windows[worker].Release(block)
		}
	})
}
