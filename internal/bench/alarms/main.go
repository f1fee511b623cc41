// Alarms measures how often hotlens diff finds a change among real runs of one build, where there is none.
//
//	go run ./internal/bench/alarms runs/*.data
//
// Name the recordings in the order that they were made.
package main

import (
	"context"
	"fmt"
	"log"
	"math/rand/v2"
	"os"
	"slices"

	"github.com/hotlens/hotlens/internal/analysis/diff"
	"github.com/hotlens/hotlens/internal/explorer"
	"github.com/hotlens/hotlens/internal/query"
)

const (
	runsPerSide  = 5
	randomSplits = 400
	gatePercent  = 1
)

type recordings = []*explorer.Explorer

func main() {
	if err := run(context.Background(), os.Args[1:]); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, paths []string) error {
	if len(paths) < 2*runsPerSide {
		return fmt.Errorf("give at least %d recordings of one build", 2*runsPerSide)
	}
	var all recordings
	for _, path := range paths {
		recording, err := explorer.Open(ctx, explorer.Options{Path: path})
		if err != nil {
			return err
		}
		defer recording.Close()
		all = append(all, recording)
	}
	fmt.Println("| Runs | Comparisons | Verdict | Any row | Gate |\n|---|---|---|---|---|")
	for _, d := range designs(all) {
		if err := d.measure(ctx); err != nil {
			return err
		}
	}
	return nil
}

// design is a way to divide runs into sides, and all divisions that are tried.
type design struct {
	name   string
	splits []explorer.Runs
}

func designs(all recordings) []design {
	single, drawn := design{name: "One a side, one after the other"}, design{name: "Five a side, drawn at random"}
	alternating, blocks := design{name: "Five a side, taking turns"}, design{name: "Five before, then five after"}
	for i := 1; i < len(all); i++ {
		single.splits = append(single.splits, explorer.Runs{Before: all[i-1 : i], After: all[i : i+1]})
	}
	random := rand.New(rand.NewPCG(1, 0))
	for range randomSplits {
		mixed := slices.Clone(all)
		random.Shuffle(len(mixed), func(i, j int) { mixed[i], mixed[j] = mixed[j], mixed[i] })
		drawn.splits = append(drawn.splits, inBlocks(mixed))
	}
	for rest := all; len(rest) >= 2*runsPerSide; rest = rest[1:] {
		var turns explorer.Runs
		for pair := range slices.Chunk(rest[:2*runsPerSide], 2) {
			turns.Before = append(turns.Before, pair[0])
			turns.After = append(turns.After, pair[1])
		}
		alternating.splits = append(alternating.splits, turns)
		blocks.splits = append(blocks.splits, inBlocks(rest))
	}
	return []design{single, drawn, alternating, blocks}
}

func inBlocks(runs recordings) explorer.Runs {
	return explorer.Runs{Before: runs[:runsPerSide], After: runs[runsPerSide : 2*runsPerSide]}
}

func (d *design) measure(ctx context.Context) error {
	var verdicts, rows, gates float64
	for _, runs := range d.splits {
		comparison, err := explorer.CompareRuns(ctx, runs)
		if err != nil {
			return err
		}
		result, _, err := comparison.Rows(ctx, query.Filter{}, diff.Options{Keys: diff.DefaultKeys()})
		if err != nil {
			return err
		}
		if result.Tables[0].Shown.Significant() {
			verdicts++
		}
		if slices.ContainsFunc(result.Tables[0].Rows, func(row *diff.Row) bool { return row.Significant() }) {
			rows++
		}
		if len(result.Gate(gatePercent).Regressions) > 0 {
			gates++
		}
	}
	percent := 100 / float64(len(d.splits))
	fmt.Printf("| %s | %d | %.1f%% | %.1f%% | %.1f%% |\n", d.name, len(d.splits), verdicts*percent, rows*percent, gates*percent)
	return nil
}
