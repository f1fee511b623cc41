package cli

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/hotlens/hotlens/internal/analysis/report"
	"github.com/hotlens/hotlens/internal/explorer"
	"github.com/hotlens/hotlens/internal/profile"
	"github.com/hotlens/hotlens/internal/query"
	"github.com/hotlens/hotlens/internal/ui/structured"
	"github.com/hotlens/hotlens/internal/ui/text"
	"github.com/hotlens/hotlens/internal/ui/tui"
)

// The values of --format.
const (
	formatText = "text"
	formatJSON = "json"
	formatCSV  = "csv"
)

type reportFlags struct {
	*reading
	start              tui.Start // of the terminal browser
	modes              reportModes
	sort, fields       []text.Column
	graph              graphFlag
	children, group    toggle
	limit              float64
	format, separator  string
	samples, period    bool
	fullPaths          bool
	header, headerOnly bool
	stats              bool
	screen             screenFlags
}

func (a *app) reportCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "report",
		Short: "Show cost by function, line, thread or other keys, with call graphs",
		Example: `  hotlens report                              # perf.data, by command, binary and symbol
  hotlens report --no-children -g none -n     # a flat list with sample counts
  hotlens report -s func,srcline -d program   # by source line, through inlining
  hotlens report -s type,field                # by the struct field that is accessed
  hotlens report -s sym --format json         # for a script`,
		Args: noArguments,
	}
	f := newReportFlags(a, command)
	command.RunE = func(*cobra.Command, []string) error {
		if f.headerOnly && f.format != formatText {
			return usagef("--header-only is for text; `hotlens info --format json` gives the header to a program")
		}
		if f.stats && f.format != formatText {
			return usagef("--stats is for text; `hotlens info --format json` gives the counts to a program")
		}
		if err := f.settleModes(); err != nil {
			return err
		}
		if f.screen.browses(a, command) {
			return f.run(f.browse)
		}
		return f.run(f.show)
	}
	return command
}

func newReportFlags(a *app, command *cobra.Command) *reportFlags {
	f := &reportFlags{reading: a.newReading(command, "dcCS"), format: formatText, graph: defaultGraph()}
	flags, allKeys := command.Flags(), report.Keys(report.AllKeys()).String()
	flags.FuncP("sort", "s", "group by these `KEYS` (default comm,dso,sym): "+allKeys+", label:KEY", appendParsed(&f.sort, parseColumns))
	flags.FuncP("fields", "F", "show these `COLUMNS`: overhead, overhead_children, sample, period, figures, or sort keys", appendParsed(&f.fields, parseColumns))
	flags.VarP(&f.graph, "call-graph", "g", "draw call graphs as graph, flat, fractal, folded or none, then ,THRESHOLD and ,caller or ,callee")
	flags.Lookup("call-graph").NoOptDefVal = string(text.Tree)
	flags.BoolVarP(&f.graph.inverted, "inverted", "G", false, "start call graphs at the caller")
	f.children.define(flags, "children", "add the cost of callees to their callers (default where there are stacks)", "show only each row's own cost")
	f.group.define(flags, "group", "show all events side by side, even if they were not recorded as a group", "give each event of a group a table of its own")
	percentFlag(flags, &f.limit, "percent-limit", "leave out rows below this `PERCENT`")
	flags.BoolVarP(&f.samples, "show-nr-samples", "n", false, "add a column with the number of samples")
	flags.BoolVar(&f.period, "show-total-period", false, "add a column with the sum of periods")
	flags.StringVarP(&f.separator, "field-separator", "t", "", "part the columns with this `TEXT` instead of padding them")
	flags.BoolVar(&f.fullPaths, "full-source-path", false, "show the whole paths of source files")
	flags.BoolVar(&f.header, "header", false, "start with the recording's header")
	flags.BoolVar(&f.headerOnly, "header-only", false, "show only the recording's header")
	flags.BoolVar(&f.stats, "stats", false, "show only how many samples each event has")
	f.defineModes(command)
	f.screen.define(command)
	defineSkid(command, &f.chosen.Skid)
	f.defineTop(command, "rows")
	defineChoice(command, &f.format, "format", "", "the form of the output", formatText, formatJSON, formatCSV)
	completeWith(command, "sort", completeList(strings.Split(allKeys, ", ")))
	completeWith(command, "fields", completeList(strings.Split("overhead, overhead_children, sample, period, "+allKeys, ", ")))
	completeWith(command, "call-graph", completeList([]string{"graph", "flat", "fractal", "folded", "none", "caller", "callee"}))
	return f
}

func parseKeys(list string) ([]report.Key, error) {
	var keys []report.Key
	// As in perf, a leading + adds to the default keys.
	if rest, ok := strings.CutPrefix(list, "+"); ok {
		keys, list = report.DefaultKeys(), rest
	}
	for _, name := range splitList(list) {
		if parseMeasure(name) != "" {
			continue // rows are always in order of cost
		}
		key, err := report.ParseKey(name)
		if err != nil {
			return nil, err
		}
		keys = append(keys, key)
	}
	return keys, nil
}

func parseMeasure(name string) text.Measure {
	if measure := text.Measure(name); slices.Contains([]text.Measure{text.Overhead, text.ChildrenOverhead, text.SampleCount, text.Period, text.Figures}, measure) {
		return measure
	}
	return ""
}

func parseColumns(list string) ([]text.Column, error) {
	var columns []text.Column
	// A leading + adds to the usual columns, for which an empty one stands.
	if rest, ok := strings.CutPrefix(list, "+"); ok {
		columns, list = []text.Column{{}}, rest
	}
	for _, name := range splitList(list) {
		column := text.Column{Measure: parseMeasure(name)}
		if column.Measure == "" {
			var err error
			if column.Key, err = report.ParseKey(name); err != nil {
				return nil, err
			}
		}
		columns = append(columns, column)
	}
	return columns, nil
}

// columns puts together -F, -s and the flags that add a column.
func (f *reportFlags) columns(format profile.Format) (columns []text.Column, keys report.Keys) {
	add := func(column text.Column) {
		if column == (text.Column{}) || slices.Contains(columns, column) {
			return
		}
		if columns = append(columns, column); column.Key != "" {
			keys = append(keys, column.Key)
		}
	}
	usual := f.hasUsualFields()
	if usual {
		add(text.Column{Measure: text.ChildrenOverhead})
		add(text.Column{Measure: text.Overhead})
	}
	if usual && f.separator == "" {
		add(text.Column{Measure: text.Time})
	}
	for _, column := range f.fields {
		add(column)
	}
	if f.samples {
		add(text.Column{Measure: text.SampleCount})
	}
	// A pprof profile is read for its bytes and seconds as much as for its shares.
	if f.period || usual && format == profile.Pprof {
		add(text.Column{Measure: text.Period})
	}
	// A script that splits the lines counts on their columns, so it gets figures only on request.
	if usual && f.separator == "" {
		add(text.Column{Measure: text.Figures})
	}
	isKey := func(c text.Column) bool { return c.Key != "" }
	hasNoKey := !slices.ContainsFunc(f.sort, isKey) && (usual || len(keys) == 0)
	if hasNoKey || slices.Contains(f.sort, text.Column{}) {
		for _, key := range f.defaultKeys(format) {
			add(text.Column{Key: key})
		}
	}
	for _, column := range f.sort {
		add(column)
	}
	if f.modes.parent != nil {
		add(text.Column{Key: report.Parent})
	}
	return columns, keys
}

func (f *reportFlags) hasUsualFields() bool {
	return len(f.fields) == 0 || f.fields[0] == text.Column{}
}

func (f *reportFlags) options(columns []text.Column, keys report.Keys) report.Options {
	options := report.Options{
		Keys: keys, Limit: f.limit, Top: f.top, Tables: tablesOf(f.group),
		// Data has no callers, so its keys give a plain list unless more is asked for.
		Children: f.children.or(keys.SuitCallers() && slices.Contains(columns, text.Column{Measure: text.ChildrenOverhead})),
	}
	f.applyModes(&options)
	return options
}

// tablesOf gives --group perf's meaning: it also puts events that were recorded apart in one table.
func tablesOf(group toggle) report.Tables {
	switch {
	case !group.given:
		return report.TableForEachGroup
	case group.on:
		return report.OneTable
	}
	return report.TableForEachEvent
}

func (r *reading) printHeader(recording *explorer.Explorer) error {
	contents, err := recording.Contents(r.ctx, query.Filter{})
	if err != nil {
		return err
	}
	return text.Header(r.out, contents.Recording)
}

func (f *reportFlags) show(recording *explorer.Explorer) error {
	if f.stats {
		contents, err := recording.Contents(f.ctx, query.Filter{})
		if err != nil {
			return err
		}
		return text.Stats(f.out, contents.Events, contents.Header.Losses)
	}
	isText := f.format == formatText
	if isText && (f.header || f.headerOnly) {
		if err := f.printHeader(recording); err != nil || f.headerOnly {
			return err
		}
	}
	columns, keys := f.columns(recording.Header().Format)
	options := f.options(columns, keys)
	options.Inclusive, options.ByChildren = !isText, isText
	options.CountsInferred = f.format == formatJSON
	if !isText {
		options.Tables = report.TableForEachEvent
	}
	if isText && keys.SuitCallers() || f.format != formatCSV && f.graph.given {
		options.Graph = f.graph.options(options.Children, f.limit)
	}
	if f.modes.hierarchy || options.Branches != report.NoBranches {
		options.Graph = nil
	}
	filter := f.filter()
	filter.CoresApart = true // as perf lists them
	if isText {
		return f.showText(recording, filter, options, columns)
	}
	return f.showStructured(recording, filter, options)
}

func (f *reportFlags) showStructured(recording *explorer.Explorer, filter query.Filter, options report.Options) error {
	var writer interface {
		Table(*report.Table) error
		Finish(warnings []string) error
	}
	if f.format == formatJSON {
		writer = structured.NewReportWriter(f.out, options.Keys)
	} else {
		writer = structured.NewCSVWriter(f.out, options.Keys)
	}
	options.Paged = true
	warnings, err := recording.EachTable(f.ctx, filter, options, writer.Table)
	defer f.warn(warnings)
	if err != nil {
		return err
	}
	return writer.Finish(warnings)
}

func (f *reportFlags) showText(recording *explorer.Explorer, filter query.Filter, options report.Options, columns []text.Column) error {
	look := text.ReportOptions{Style: f.style(), Columns: columns, Quiet: f.quiet, Separator: f.separator, FullPaths: f.fullPaths}
	look.Hierarchy, look.HierarchyLimit, look.ByLatency = f.modes.hierarchy, f.limit, f.chosen.ByLatency
	options.Paged = !look.Hierarchy
	if options.Graph != nil {
		look.Graph = text.GraphOptions{Form: f.graph.form, Value: f.graph.value, Threshold: options.Graph.Threshold}
	}
	warnings, err := recording.EachTable(f.ctx, filter, options, text.NewReportWriter(f.out, recording.Header(), look).Table)
	f.warn(warnings) // last, where a long report does not scroll them away
	return err
}
