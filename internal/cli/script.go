package cli

import (
	"bufio"
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/hotlens/hotlens/internal/analysis/script"
	"github.com/hotlens/hotlens/internal/explorer"
	"github.com/hotlens/hotlens/internal/source"
	"github.com/hotlens/hotlens/internal/ui/text"
)

func (a *app) scriptCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "script",
		Short: "Print every sample in time order, as perf script does",
		Example: `  hotlens script > out.perf                 # for speedscope or a flame graph script
  hotlens script -F comm,tid,time,ip,sym    # chosen fields
  hotlens script -F +srcline -G             # source lines, and no stacks`,
		Args: noArguments,
	}
	r, flags := a.newReading(command, "cCS"), command.Flags()
	r.defineTop(command, "samples")
	var look text.ScriptOptions
	flags.FuncP("fields", "F", "print these `FIELDS`, or add and remove some with +FIELD and -FIELD: "+text.FieldNames,
		func(list string) error { return parseScriptFields(list, &look) })
	completeWith(command, "fields", completeList(strings.Split(text.FieldNames, ", ")))
	flags.BoolVar(&look.Nanoseconds, "ns", false, "print times to the nanosecond")
	hideStacks := flags.BoolP("hide-call-graph", "G", false, "print only where each sample landed")
	header := flags.Bool("header", false, "start with the recording's header")
	headerOnly := flags.Bool("header-only", false, "show only the recording's header")
	flags.BoolVar(&look.FullPaths, "full-source-path", false, "show the whole paths of source files")
	flags.BoolFunc("reltime", "count times from the first sample", func(string) error { look.Times = text.SinceFirstSample; return nil })
	flags.BoolFunc("deltatime", "count each time from the sample before", func(string) error { look.Times = text.SinceLastSample; return nil })
	defineMaxStack(command, &r.chosen.StackFilter)
	var notices script.Notices
	flags.BoolVar(&notices.Mappings, "show-mmap-events", false, "also print what each process maps")
	flags.BoolVar(&notices.Tasks, "show-task-events", false, "also print when threads start, end and change their names")
	flags.BoolVar(&notices.Switches, "show-switch-events", false, "also print context switches")

	show := func(recording *explorer.Explorer) error {
		if *header || *headerOnly {
			if err := r.printHeader(recording); err != nil || *headerOnly {
				return err
			}
		}
		out, writer := bufio.NewWriterSize(r.out, 64<<10), text.NewScriptWriter(recording.Events(), look)
		options := script.Options{Stacks: !*hideStacks, Top: r.top, Lines: (look.Only|look.Add)&text.FieldSourceLine != 0}
		options.Code = (look.Only|look.Add)&(text.FieldInstruction|text.FieldInstructionLength|text.FieldSourceCode) != 0
		options.BranchNames = (look.Only|look.Add)&text.FieldBranchSymbols != 0
		var line []byte
		options.Notices = notices
		options.Notices.Visit = func(notice *source.Notice) error {
			line = writer.AppendNotice(line[:0], notice)
			_, err := out.Write(line)
			return err
		}
		warnings, err := recording.Script(r.ctx, r.filter(), options, func(_ context.Context, sample *script.Sample) error {
			line = writer.Append(line[:0], sample)
			_, err := out.Write(line)
			return err
		})
		defer r.warn(warnings)
		if err != nil {
			return err
		}
		return out.Flush()
	}
	command.RunE = func(*cobra.Command, []string) error { return r.run(show) }
	return command
}

func parseScriptFields(list string, options *text.ScriptOptions) error {
	if kind, _, isForOneKind := strings.Cut(list, ":"); isForOneKind {
		return fmt.Errorf("one list of fields serves all events; leave out %q, and choose an event with --event", kind+":")
	}
	for _, item := range splitList(list) {
		set, name := &options.Only, item
		switch item[0] {
		case '+':
			set, name = &options.Add, item[1:]
		case '-':
			set, name = &options.Remove, item[1:]
		}
		field := text.FieldNamed(name)
		if field == 0 {
			return fmt.Errorf("there is no field %q; the fields are %s", name, text.FieldNames)
		}
		*set |= field
	}
	return nil
}
