package hotlens_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"regexp"
	"strings"

	"github.com/hotlens/hotlens"
)

// The examples read a recording of a small C program, whose binary and source lie beside it.
const (
	folder    = "internal/demo/testdata"
	recording = folder + "/orders.data"
)

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func open(ctx context.Context) *hotlens.Profile {
	return must(hotlens.Open(ctx, recording, &hotlens.Options{SearchPaths: []string{folder}, SourcePaths: []string{folder}}))
}

// The hot functions of a recording.
func Example() {
	ctx := context.Background()
	profile := must(hotlens.Open(ctx, recording, &hotlens.Options{SearchPaths: []string{folder}}))
	defer profile.Close()

	view := must(profile.View(ctx, hotlens.Filter{}))
	report := must(view.Report(ctx, hotlens.ReportOptions{Top: 2}))
	for _, row := range report.Rows {
		fmt.Printf("%.0f%% %s\n", row.Self.Percent(report.Event.Total), row.Values[0])
	}
	// Output:
	// 51% revenue
	// 34% discounted
}

// Hiding a function charges its cost to the line that called it.
func ExampleFilter() {
	ctx := context.Background()
	profile := open(ctx)
	defer profile.Close()

	view := must(profile.View(ctx, hotlens.Filter{Hide: regexp.MustCompile("^(revenue|line_total|discounted)$")}))
	row := must(view.Report(ctx, hotlens.ReportOptions{Keys: []hotlens.Key{hotlens.ByLine}})).Rows[0]
	fmt.Println(row.Values[0], "has", row.Self.Samples, "samples, in", row.SpentIn[0].Name)
	// Output:
	// orders.c:47 has 2029 samples, in revenue
}

// The hottest path through the program.
func ExampleView_Tree() {
	ctx := context.Background()
	profile := open(ctx)
	defer profile.Close()

	view := must(profile.View(ctx, hotlens.Filter{ShowFrom: regexp.MustCompile("^main$")}))
	tree := must(view.Tree(ctx, hotlens.TreeOptions{MinPercent: 10}))
	for nodes := tree.Roots; len(nodes) > 0; nodes = nodes[0].Children {
		fmt.Println(nodes[0].Name, nodes[0].Total.Samples)
	}
	// Output:
	// main 2189
	// revenue 2029
	// line_total 906
	// discounted 714
}

// The instructions that wait for memory, and the fields that they read.
func ExampleView_Annotate() {
	ctx := context.Background()
	profile := open(ctx)
	defer profile.Close()

	view := must(profile.View(ctx, hotlens.Filter{}))
	listing := must(view.Annotate(ctx, "revenue", hotlens.AnnotateOptions{Types: true}))
	for _, instruction := range listing.Functions[0].Instructions {
		if access := instruction.Access; access != nil && access.Cost.Percent(listing.Event.Total) > 20 {
			fmt.Printf("line %d reads %s of %s\n", instruction.Source[0].Line, access.Field, access.Type)
		}
	}
	// Output:
	// line 30 reads open of struct order
	// line 24 reads cents of struct order
}

// A timer's samples land after the load that they wait for, and blame moves them back.
func ExampleInstruction() {
	ctx := context.Background()
	profile := open(ctx)
	defer profile.Close()

	view := must(profile.View(ctx, hotlens.Filter{}))
	listing := must(view.Annotate(ctx, "revenue", hotlens.AnnotateOptions{}))
	for _, instruction := range listing.Functions[0].Instructions {
		mnemonic, _, _ := strings.Cut(instruction.Text, " ")
		if instruction.Blamed.Percent(listing.Event.Total) > 40 {
			fmt.Println("blamed:", mnemonic)
		}
		if instruction.Self.Percent(listing.Event.Total) > 40 {
			fmt.Println("sampled:", mnemonic)
		}
	}
	// Output:
	// blamed: cmpb
	// sampled: je
}

// The hot fields of the hottest struct.
func ExampleView_Types() {
	ctx := context.Background()
	profile := open(ctx)
	defer profile.Close()

	view := must(profile.View(ctx, hotlens.Filter{}))
	hottest := must(view.Types(ctx, hotlens.TypesOptions{Top: 1})).Types[0]
	for _, member := range hottest.Members {
		if member.Cost.Percent(hottest.Cost) > 20 {
			fmt.Println(hottest.Name, member.Field, "at", member.Offset)
		}
	}
	// Output:
	// struct order open at 0
	// struct order cents at 184
}

// Every sample, for a question that no report answers.
func ExampleView_Samples() {
	ctx := context.Background()
	profile := open(ctx)
	defer profile.Close()

	inlined := 0
	for sample, err := range must(profile.View(ctx, hotlens.Filter{})).Samples(ctx) {
		if err != nil {
			panic(err)
		}
		if sample.Stack[0].Inlined {
			inlined++
		}
	}
	fmt.Println(inlined, "samples landed in inlined code")
	// Output:
	// 1039 samples landed in inlined code
}

func ExampleView_Export() {
	ctx := context.Background()
	profile := open(ctx)
	defer profile.Close()

	view := must(profile.View(ctx, hotlens.Filter{ShowFrom: regexp.MustCompile("^revenue$")}))
	if err := view.Export(ctx, os.Stdout, hotlens.Folded); err != nil {
		panic(err)
	}
	// Output:
	// orders;revenue 1123
	// orders;revenue;line_total 192
	// orders;revenue;line_total;discounted 714
}

// Whether a change helped. Here the same time did twice the work.
func ExampleDiff() {
	ctx := context.Background()
	before, after := open(ctx), open(ctx)
	defer before.Close()
	defer after.Close()

	comparison := must(hotlens.Diff(ctx, []hotlens.Run{{Profile: before, Operations: 1000}}, []hotlens.Run{{Profile: after, Operations: 2000}}, hotlens.DiffOptions{}))
	total := comparison.Total
	fmt.Printf("%.2f times the cost, most of all in %s; significant: %t\n", total.After/total.Before, comparison.Rows[0].Values[0], total.Significant)
	// Output:
	// 0.50 times the cost, most of all in revenue; significant: true
}

// Why the program is slow, and where.
func ExampleView_Explain() {
	ctx := context.Background()
	profile := open(ctx)
	defer profile.Close()

	view := must(profile.View(ctx, hotlens.Filter{}))
	dearest := must(view.Explain(ctx, hotlens.ExplainOptions{Top: 1})).Findings[0]
	fmt.Println(dearest.Kind, "at line", dearest.Where[0].Line)
	// Output:
	// strided_access at line 30
}
