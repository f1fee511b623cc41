package cli

import (
	"bufio"
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/hotlens/hotlens/internal/record"
	"github.com/hotlens/hotlens/internal/ui/plain"
	"github.com/hotlens/hotlens/internal/ui/structured"
)

func (a *app) listCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "list [KIND|PATTERN...]",
		Short: "List the events that record -e takes here",
		Long: `List the events that this machine lets you sample. An argument is a kind (hw, sw, cache, pmu or
tracepoint), a part of a name, or a pattern with * and ?.`,
		Example: `  hotlens list hw cache     # the processor's generic events
  hotlens list 'sched:*'    # the scheduler's tracepoints`,
	}
	format := formatText
	defineChoice(command, &format, "format", "", "the form of the output", formatText, formatJSON)
	command.RunE = func(_ *cobra.Command, wanted []string) error {
		events, warnings, err := record.List()
		if err != nil {
			return err
		}
		if events = chooseListed(events, wanted); len(events) == 0 {
			warnings = append(warnings, "no event here matches "+strings.Join(wanted, " or "))
		}
		defer (&reading{app: a}).warn(warnings)
		if format == formatJSON {
			document := structured.EventList{Envelope: structured.NewEnvelope(warnings), Events: []structured.ListedEvent{}}
			for _, event := range events {
				document.Events = append(document.Events, structured.ListedEvent(event))
			}
			return structured.Write(a.out, document)
		}
		out := bufio.NewWriter(a.out)
		for _, event := range events {
			fmt.Fprintf(out, "  %-50s [%s]\n", plain.String(event.Name), event.Kind)
		}
		return out.Flush()
	}
	return command
}

func chooseListed(events []record.Listed, wanted []string) []record.Listed {
	if len(wanted) == 0 {
		return events
	}
	return slices.DeleteFunc(events, func(event record.Listed) bool {
		return !slices.ContainsFunc(wanted, func(word string) bool {
			word, name := strings.ToLower(word), strings.ToLower(event.Name)
			kind := cmp.Or(map[string]string{"hw": "hardware", "sw": "software", "hwcache": "cache"}[word], word)
			if slices.Contains([]string{"hardware", "software", "cache", "pmu", "tracepoint"}, kind) {
				return event.Kind == kind
			}
			matches, _ := path.Match(word, name) // a bad pattern matches nothing
			return matches || strings.Contains(name, word)
		})
	})
}
