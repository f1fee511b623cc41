package cli

import (
	"errors"
	"os/signal"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/hotlens/hotlens/internal/analysis/report"
	"github.com/hotlens/hotlens/internal/explorer"
	"github.com/hotlens/hotlens/internal/query"
	"github.com/hotlens/hotlens/internal/record"
	"github.com/hotlens/hotlens/internal/source/live"
	"github.com/hotlens/hotlens/internal/ui/tui"
)

type topFlags struct {
	*reportFlags
	recorder *recordFlags
	interval time.Duration
	zero     bool
	updates  uint64
}

func (a *app) topCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "top",
		Short: "Watch what a running process or the whole machine does now",
		Long: `Sample a running process or the whole machine, and show its hot functions in the terminal
browser, updated each second. Old samples fade. z freezes the view, and a annotates a function.`,
		Example: `  hotlens top -p 1234                         # one process, with its threads and children
  hotlens top                                 # the whole machine
  hotlens top -p 1234 -g                      # with callers
  hotlens top -p 1234 --stdio --updates 5     # as text, five times`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) > 0 {
				return errors.New("top takes no argument; name a process with -p PID, or run a command with `hotlens record`")
			}
			return nil
		},
	}
	f := &topFlags{recorder: &recordFlags{app: a}, interval: time.Second}
	f.define(command)
	command.RunE = func(*cobra.Command, []string) error { return f.run(command) }
	return command
}

// define takes the flags that say what to sample from record, and those that say what to show from report.
func (f *topFlags) define(command *cobra.Command) {
	ofRecord, ofReport, flags := &cobra.Command{}, &cobra.Command{}, command.Flags()
	f.recorder.define(ofRecord)
	f.reportFlags = newReportFlags(f.recorder.app, ofReport)
	for name := range strings.FieldsSeq("pid tid all-cpus cpu event freq count all-user all-kernel frame-pointers call-graph mmap-pages") {
		flags.AddFlag(ofRecord.Flags().Lookup(name))
	}
	flags.Lookup("call-graph").Usage = "record stacks by `METHOD`: dwarf[,SIZE], fp, lbr or none (default: none)"
	needFiles := strings.Fields("input demo time header header-only stats branch-stack no-branch-stack total-cycles mem-mode time-quantum " +
		"hide-unresolved label whole-waits symfs buildid-dir")
	ofReport.Flags().VisitAll(func(flag *pflag.Flag) {
		if flags.Lookup(flag.Name) != nil || slices.Contains(needFiles, flag.Name) {
			return
		}
		if !strings.ContainsAny(flag.Shorthand, "snHkqv") { // perf top gives the others another meaning
			flag.Shorthand = ""
		}
		flags.AddFlag(flag)
	})
	flags.FuncP("delay", "d", "update every `SECONDS` (default 1)", func(text string) error {
		const shortest, longest = 0.1, 60 // below, the recorder has nothing new; above, its samples take much memory
		seconds, err := strconv.ParseFloat(text, 64)
		if isInRange := seconds >= shortest && seconds <= longest; err != nil || !isInRange {
			return errors.New("give a number of seconds from 0.1 to 60")
		}
		f.interval = time.Duration(seconds * float64(time.Second))
		return nil
	})
	flags.BoolVarP(&f.zero, "zero", "z", false, "show only the samples since the last update")
	flags.FuncP("entries", "E", "the same as --top `N`", flags.Lookup("top").Value.Set)
	flags.Func("updates", "as text, stop after `N` tables", parseInto(&f.updates, func(text string) (uint64, error) { return parsePositive(text, 63) }))
}

func (f *topFlags) run(command *cobra.Command) error {
	o := &f.recorder.options
	o.SystemWide = o.SystemWide || len(o.Processes)+len(o.Threads) == 0
	if o.CallGraph.Method == "" {
		if o.CallGraph.Method = record.NoStacks; f.recorder.framePointers {
			o.CallGraph.Method = record.FramePointers
		}
	}
	if err := errors.Join(f.recorder.check(nil), f.settleModes(), checkFiles(&f.files)); err != nil {
		return err
	}
	if f.branchMode() != report.NoBranches {
		return usagef("top keeps no branch records; use `hotlens record -b`, and then `hotlens report -b`")
	}
	watch, err := f.startWatch()
	if err != nil {
		return err
	}
	err = f.follow(command, watch)
	return errors.Join(err, watch.stop())
}

func (f *topFlags) follow(command *cobra.Command, watch *watch) error {
	decay := live.PerfDecay
	if f.zero {
		decay = 0
	}
	<-watch.updates
	options := explorer.Options{Files: f.files, Naming: query.Naming{Mangled: !f.demangle.or(true), Short: f.shortNames}}
	recording, err := explorer.OpenLive(f.ctx, &watch.feed, decay, options)
	if err != nil {
		return err
	}
	defer func() {
		if !f.leftWorkBehind {
			_ = recording.Close() // it was only read
		}
	}()
	if f.screen.browses(f.app, command) && f.updates == 0 {
		f.live = &tui.Live{Updates: watch.updates, Warnings: watch.warnings}
		return f.browse(recording)
	}
	return f.print(recording, watch)
}

// print writes a table at each update.
func (f *topFlags) print(recording *explorer.Explorer, watch *watch) error {
	const screenful = 20
	if f.top == 0 && f.format == formatText && !f.modes.hierarchy {
		f.top = screenful
	}
	if !f.graph.given {
		f.graph.form = ""
	}
	signal.Notify(watch.signals, syscall.SIGINT, syscall.SIGTERM)
	defer signal.Stop(watch.signals)
	f.warned = map[string]bool{}
	for printed := uint64(1); ; printed++ {
		f.warn(watch.warnings())
		// After a binary has changed, the next update reads it again.
		if err := f.show(recording); err != nil && !errors.Is(err, explorer.ErrChanged) || printed == f.updates {
			return err
		}
		if _, goesOn := <-watch.updates; !goesOn {
			return nil
		}
		if err := recording.Advance(f.ctx, true); err != nil && !errors.Is(err, explorer.ErrChanged) {
			return err
		}
	}
}
