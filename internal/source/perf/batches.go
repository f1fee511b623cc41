package perf

import (
	"context"
	"slices"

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

// group is what a worker takes at a time: some blocks, and all batches that read them.
// A compressed block is thus unpacked only once.
type group struct {
	blocks, batches []int
	bytes           int64
}

// release starts with the last block. That takes the pages before it along, so the kernel has only one step to make.
func (g *group) release(window *perfdata.Window) {
	for _, block := range slices.Backward(g.blocks) {
		window.Release(block)
	}
}

// blocksPerGroup keeps the workers on a large file apart. Within the 2 MB of one page
// table they would wait for its lock, and give back pages that the other still reads.
func (r *Recording) blocksPerGroup() int {
	const manyBlocks = 128
	if len(r.file.Blocks) < manyBlocks || r.file.Blocks[0].IsPacked() {
		return 1
	}
	return perfdata.BlocksPerPart
}

func (r *Recording) groupByBlock(batches []batch) (groups []group) {
	numbers, blocksPerGroup := map[int]int{}, r.blocksPerGroup()
	for i, b := range batches {
		key := b.block
		if b.block != noBlock {
			key /= blocksPerGroup
		}
		if _, known := numbers[key]; !known {
			numbers[key], groups = len(groups), append(groups, group{})
		}
		g := &groups[numbers[key]]
		if g.batches = append(g.batches, i); b.block != noBlock && !slices.Contains(g.blocks, b.block) {
			g.blocks = append(g.blocks, b.block)
			g.bytes += int64(r.file.Blocks[b.block].Size())
		}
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
