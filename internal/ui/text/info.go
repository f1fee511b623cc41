package text

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/hotlens/hotlens/internal/analysis/overview"
	"github.com/hotlens/hotlens/internal/analysis/trust"
	"github.com/hotlens/hotlens/internal/binary/module"
	"github.com/hotlens/hotlens/internal/profile"
	"github.com/hotlens/hotlens/internal/query"
	"github.com/hotlens/hotlens/internal/ui/plain"
)

// Fact is one line about a recording.
type Fact struct{ Name, Value string }

// Facts lists what the recording says about itself, under perf's names and safe for a terminal.
func Facts(r overview.Recording) []Fact {
	h := r.Header
	var facts []Fact
	add := func(present bool, name, format string, args ...any) {
		if present {
			facts = append(facts, Fact{name, plain.String(fmt.Sprintf(format, args...))})
		}
	}
	add(true, "file", "%s", r.Name)
	add(h.Format != profile.PerfData, "format", "%s", h.Format)
	started, isDated := r.Started()
	add(isDated, "captured on", "%s", started.Format(time.RFC3339))
	add(h.Duration > 0, "duration", "%s", plain.Amount(uint64(h.Duration), profile.Nanoseconds))
	add(len(h.CommandLine) > 0, "cmdline", "%s", strings.Join(h.CommandLine, " "))
	add(h.Hostname != "", "hostname", "%s", h.Hostname)
	add(h.KernelRelease != "", "os release", "%s", h.KernelRelease)
	add(h.Recorder != "", "perf version", "%s", h.Recorder)
	add(h.Arch != "", "arch", "%s", h.Arch)
	add(h.CPUName != "", "cpudesc", "%s", h.CPUName)
	add(h.CPUs > 0, "nrcpus online", "%d", h.CPUs)
	add(h.MemoryKiB > 0, "total memory", "%d kB", h.MemoryKiB)
	add(r.End > 0, "time of first sample", "%d.%06d", r.Start/1e9, r.Start%1e9/1e3)
	add(r.End > 0, "time of last sample", "%d.%06d", r.End/1e9, r.End%1e9/1e3)
	add(r.End > 0, "sample duration", "%.3f ms", float64(r.End-r.Start)/1e6)
	add(r.Threads > 0 || h.Format == profile.PerfData, "sampled", "%s in %s", counted(r.Threads, "thread", "threads"), counted(r.Processes, "process", "processes"))
	return facts
}

func counted(count int, one, many string) string {
	if count == 1 {
		return "1 " + one
	}
	return fmt.Sprintf("%d %s", count, many)
}

// Header draws the facts as the comment block of `report --header`.
func Header(w io.Writer, r overview.Recording) error {
	block := []byte("# ========\n")
	for _, fact := range Facts(r) {
		block = fmt.Appendf(block, "# %s : %s\n", fact.Name, fact.Value)
	}
	_, err := w.Write(append(block, "# ========\n#\n"...))
	return err
}

// Info draws an overview. Verbose adds the paths and build ids of the binaries.
func Info(w io.Writer, o *overview.Overview, style Style, verbose bool) error {
	var out bytes.Buffer
	section := func(title string, write func(table io.Writer)) {
		if out.Len() > 0 {
			out.WriteByte('\n')
		}
		out.Write(append(style.paint(nil, bold, title), '\n'))
		table := tabwriter.NewWriter(&out, 0, 0, 2, ' ', 0)
		write(table)
		_ = table.Flush() // into memory
	}
	section("Recording", func(table io.Writer) {
		for _, fact := range Facts(o.Recording) {
			fmt.Fprintf(table, "  %s\t%s\n", fact.Name, fact.Value)
		}
	})
	section("Events", func(table io.Writer) {
		fmt.Fprint(table, "  Name\tSamples\tPeriod\tSampled\tStacks\n")
		for _, event := range o.Events {
			fmt.Fprintf(table, "  %s\t%d\t%s\t%s\t%s\n", plain.String(event.Name), event.Total.Samples, plain.Period(event.Total.Period, &event), sampling(event), stacks(event))
		}
	})
	if len(o.Labels) > 0 {
		section("Labels", func(table io.Writer) { writeLabels(table, o.Labels, verbose) })
	}
	section("Binaries, by their own share of "+o.Assessed.Name, func(table io.Writer) {
		fmt.Fprint(table, "    Share\tName\tSymbols\tDebug info\n")
		for _, binary := range o.Binaries {
			writeBinary(table, &binary, query.Percent(binary.Cost.Period, o.Assessed.Total.Period), verbose)
		}
	})
	section("Trust", func(table io.Writer) { writeFindings(table, o.Findings, verbose) })
	_, err := w.Write(out.Bytes())
	return err
}

func writeLabels(table io.Writer, labels map[string][]string, verbose bool) {
	const mostShown = 8
	for _, key := range slices.Sorted(maps.Keys(labels)) {
		values, more := labels[key], ""
		if len(values) > mostShown && !verbose {
			values, more = values[:mostShown], fmt.Sprintf(" and %d more that -v lists", len(values)-mostShown)
		}
		fmt.Fprintf(table, "  %s\t%s%s\n", plain.String(key), plain.String(strings.Join(values, ", ")), more)
	}
}

func sampling(event profile.Event) string {
	text := "every " + plain.Period(event.FixedPeriod, &event)
	switch {
	case event.IsInterval:
		text = "each wait"
	case event.Frequency > 0:
		text = fmt.Sprintf("%d a second", event.Frequency)
	case event.FixedPeriod == 0 && event.IsImported():
		text = "unknown"
	case event.FixedPeriod == 0:
		text = "with its group"
	}
	if event.Precision > 0 {
		text += fmt.Sprintf(", precise level %d", event.Precision)
	}
	return text
}

func stacks(event profile.Event) string {
	if event.Stacks == profile.StackCopies {
		return fmt.Sprintf("%s,%d", event.Stacks, event.StackCopy)
	}
	return cmp.Or(string(event.Stacks), "none")
}

func writeBinary(table io.Writer, binary *overview.Binary, share float64, verbose bool) {
	symbols, debugInfo := fmt.Sprint(binary.Symbols), "none"
	switch {
	case binary.Problem != nil:
		symbols = [...]string{module.Missing: "not found", module.WrongBuild: "another build", module.Unreadable: "unreadable"}[binary.Problem.Kind]
	case binary.IsGiven:
		symbols += " in the profile"
	case binary.Stripped:
		symbols = "stripped"
	}
	switch binary.DebugInfoAt {
	case "":
		if binary.HasLines {
			debugInfo = "lines only"
		}
	case binary.FoundAt:
		debugInfo = "in the binary"
	default:
		debugInfo = binary.DebugInfoAt
	}
	fmt.Fprintf(table, "  %6.2f%%\t%s\t%s\t%s\n", share, plain.String(binary.Name), symbols, plain.String(debugInfo))
	if verbose {
		fmt.Fprintf(table, "\t\t\trecorded as %s, build id %s\n", plain.String(binary.Path), cmp.Or(binary.BuildID, "unknown"))
		if binary.FoundAt != "" && binary.FoundAt != binary.Path {
			fmt.Fprintf(table, "\t\t\tfound at %s\n", plain.String(binary.FoundAt))
		}
	}
}

func writeFindings(w io.Writer, findings []trust.Finding, verbose bool) {
	if len(findings) == 0 {
		fmt.Fprint(w, "  Nothing is missing or in doubt.\n")
	}
	const alwaysShown, leastPercent = 5, 0.1
	shown := len(findings)
	for !verbose && shown > alwaysShown && findings[shown-1].Share < leastPercent {
		shown--
	}
	for _, group := range trust.ByRemedy(findings[:shown]) {
		for _, finding := range group {
			fmt.Fprintf(w, "  %6.2f%% %s: %s.\n", finding.Share, finding.Kind.Consequence(), plain.String(finding.Cause))
		}
		if remedy, command := plain.String(group[0].Remedy), plain.String(group[0].Command); command != "" {
			fmt.Fprintf(w, "          To mend it, %s:\n          $ %s\n", remedy, command)
		} else {
			fmt.Fprintf(w, "          No command mends it: %s.\n", remedy)
		}
	}
	if shown < len(findings) {
		fmt.Fprintf(w, "  %s below %v%%; -v lists them.\n", counted(len(findings)-shown, "more finding is", "more findings are"), leastPercent)
	}
}
