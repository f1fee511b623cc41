package cli

import (
	"slices"

	"github.com/spf13/cobra"

	"github.com/hotlens/hotlens/internal/analysis/layout"
	"github.com/hotlens/hotlens/internal/explorer"
	"github.com/hotlens/hotlens/internal/query"
	"github.com/hotlens/hotlens/internal/ui/structured"
	"github.com/hotlens/hotlens/internal/ui/text"
)

// typeFlags are annotate's flags about data types.
type typeFlags struct {
	inCode               bool
	layouts              bool
	name                 string
	typeStats, insnStats bool
}

// everyType is the value of --data-type with no name. No type can be called that.
const everyType = "*"

func (t *typeFlags) define(command *cobra.Command) {
	flags := command.Flags()
	flags.BoolVar(&t.inCode, "code-with-type", false, "say which type and field each instruction accesses")
	flags.Func("data-type", "show the layouts of the accessed types with their cost, or only of the type with this `NAME`", func(name string) error {
		if t.layouts, t.name = true, name; name == everyType {
			t.name = ""
		}
		return nil
	})
	flags.Lookup("data-type").NoOptDefVal = everyType
	flags.BoolVar(&t.typeStats, "type-stat", false, "count the accesses that have no type, by reason")
	flags.BoolVar(&t.insnStats, "insn-stat", false, "count the accesses with and without a type, by mnemonic")
}

// replacesCode reports whether the result is about types instead of functions.
func (t *typeFlags) replacesCode() bool { return t.layouts || t.typeStats || t.insnStats }

// skidFlag is the value of --skid.
type skidFlag struct{ skid *query.Skid }

func skidNames() []string {
	return []string{query.SkidAuto: "auto", query.SkidOff: "off", query.SkidOn: "on"}
}

func (s skidFlag) String() string { return skidNames()[*s.skid] }
func (s skidFlag) Type() string   { return choice{allowed: skidNames()}.Type() }

func (s skidFlag) Set(name string) error {
	err := choice{new(string), skidNames()}.Set(name)
	if err == nil {
		*s.skid = query.Skid(slices.Index(skidNames(), name))
	}
	return err
}

func defineSkid(command *cobra.Command, skid *query.Skid) {
	command.Flags().Var(skidFlag{skid}, "skid", "blame the instruction before a sample, and its data; auto does so if the sample is imprecise")
	completeWith(command, "skid", cobra.FixedCompletions(skidNames(), cobra.ShellCompDirectiveNoFileComp))
}

func (f *annotateFlags) typeOptions() layout.Options {
	return layout.Options{Name: f.types.name, Limit: f.limit, Top: f.top}
}

// typeFilter takes SYMBOL, as perf does, for the function whose accesses count.
func (f *annotateFlags) typeFilter() query.Filter {
	filter := f.filter()
	if f.symbol != "" {
		filter.Symbols = append(slices.Clip(filter.Symbols), f.symbol)
	}
	return filter
}

func (f *annotateFlags) showTypes(recording *explorer.Explorer) error {
	result, warnings, err := recording.Types(f.ctx, f.typeFilter(), f.typeOptions())
	switch {
	case err != nil || len(result.Types) > 0:
	case f.symbol != "" && result.Stats.Total().Accesses == 0:
		warnings = append(warnings, "no typed access lies in a function named "+f.symbol+"; to choose a type, write --data-type="+f.symbol)
	case f.types.layouts:
		warnings = append(warnings, "no type to show: "+result.WhyEmpty)
	}
	defer f.warn(warnings)
	switch {
	case err != nil:
		return err
	case f.format == formatJSON:
		return structured.Write(f.out, structured.NewTypes(result, warnings, f.verbose))
	}
	return text.Types(f.out, result, text.TypeOptions{
		Style: f.style(), Unit: f.unit(), Layouts: f.types.layouts, TypeStats: f.types.typeStats, InstructionStats: f.types.insnStats, Verbose: f.verbose,
	})
}
