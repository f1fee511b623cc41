package explorer

import (
	"context"
	"slices"
	"sync"

	"github.com/hotlens/hotlens/internal/analysis/report"
	"github.com/hotlens/hotlens/internal/analysis/trust"
	"github.com/hotlens/hotlens/internal/analysis/waits"
	"github.com/hotlens/hotlens/internal/base/parallel"
	"github.com/hotlens/hotlens/internal/profile"
	"github.com/hotlens/hotlens/internal/query"
)

// Report groups cost by sort keys.
func (e *Explorer) Report(ctx context.Context, filter query.Filter, options report.Options) (*report.Report, []string, error) {
	result := &report.Report{Keys: options.Keys}
	warnings, err := e.EachTable(ctx, filter, options, result.Add)
	if err != nil {
		return nil, warnings, err
	}
	return result, warnings, nil
}

// EachTable is Report for a caller that prints each table as it comes, and keeps none. visit must not ask e anything.
func (e *Explorer) EachTable(ctx context.Context, filter query.Filter, options report.Options, visit func(*report.Table) error) ([]string, error) {
	filter.Event = e.eventFor(filter.Event, options.Keys)
	_, warnings, err := ask(ctx, e, filter, e.needOfReport(&filter, &options), func(v *query.View) (hasRows bool, warnings []string, err error) {
		concerns := trust.Concerns{
			Names:     options.Keys.NeedNames() || options.Graph != nil && v.Events[v.MainEvent()].HasStacks,
			DebugInfo: options.Keys.NeedDebugInfo(),
			Types:     options.Keys.NeedTypes(),
			Stacks:    options.Children || options.Inclusive || options.Graph != nil || !v.Filter.IsZero(),
		}
		concerns.OnlyCode = !concerns.Stacks && !slices.DeleteFunc(slices.Clone(options.Keys), report.Key.IsAboutData).NeedNames()
		concerns.Stacks = concerns.Stacks && options.Branches == report.NoBranches
		// All names and lines have been read by the first table. None may be printed if a binary changed meanwhile.
		checkFiles := sync.OnceFunc(e.modules.CheckFiles)
		isRead := make(chan struct{})
		markRead := sync.OnceFunc(func() { close(isRead) })
		build := func() {
			defer markRead()
			err = report.EachTable(v, options, func(table *report.Table) error {
				markRead()
				checkFiles()
				hasRows = hasRows || len(table.Rows) > 0
				return visit(table)
			})
		}
		parallel.Do(build, func() {
			finishWarnings := beginWarnings(e.coresJoined(v), concerns)
			if concerns.DebugInfo {
				<-isRead // faults in debug information come to light only as it is read
			}
			warnings = finishWarnings(concerns)
		})
		if options.Keys.AreAboutWaits() {
			warnings = append(warnings, waits.Notes(v)...)
		}
		if err == nil && !hasRows {
			warnings = append(warnings, explainNoRows(v, &options)...)
		}
		return hasRows, warnings, err
	})
	return warnings, err
}

// explainNoRows says why a report is empty, unless the view's own warnings do.
func explainNoRows(v *query.View, options *report.Options) []string {
	switch {
	case v.Samples.Len() == 0 || len(v.Unmatched()) > 0:
		return nil
	case v.IsEmpty():
		return []string{v.WhyEmpty() + ", or give --children for the cost of what that code calls"}
	case options.Limit > 0:
		return []string{"no row reaches --percent-limit; lower it"}
	}
	return nil
}

// Table is Report for only the main event's group, without the work that warnings take.
func (e *Explorer) Table(ctx context.Context, filter query.Filter, options report.Options) (*report.Table, error) {
	options.Tables, filter.Event = report.MainTable, e.eventFor(filter.Event, options.Keys)
	result, _, err := ask(ctx, e, filter, e.needOfReport(&filter, &options), func(v *query.View) (*report.Report, []string, error) {
		result, err := report.Build(v, options)
		return result, nil, err
	})
	if err != nil {
		return nil, err
	}
	return result.Tables[0], nil
}

func (e *Explorer) needOfReport(filter *query.Filter, options *report.Options) need {
	stacks := slices.ContainsFunc(e.Events(), func(event profile.Event) bool { return event.HasStacks })
	showsFrames := stacks && (options.Graph != nil || options.Children && options.Keys.Has(report.Symbol))
	switch {
	case options.Branches != report.NoBranches:
		return needsBranches
	case options.Keys.NeedTypes():
		return needsTypes
	case !filter.NoInline && (showsFrames || options.Keys.Has(report.Function)):
		return needsInlines
	case options.Keys.Has(report.SourceLine, report.SourceFile):
		return needsLines
	case showsFrames || options.Keys.NeedNames():
		return needsNames
	}
	return needsNothing
}
