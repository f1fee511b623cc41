package cli

import (
	"errors"
	"fmt"
	"math"
	"os"
	"os/exec"
	"os/signal"
	"strconv"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/hotlens/hotlens/internal/record"
	"github.com/hotlens/hotlens/internal/ui/plain"
)

type recordFlags struct {
	*app
	options              record.Options
	framePointers, quiet bool
}

func (a *app) recordCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "record [flags] [--] [COMMAND...]",
		Short: "Record a command or a running process to perf.data",
		Long: `Record a command or a running process, with its threads and children, to a file
that perf reads too. The defaults are the best that the machine allows: cycles or
else a timer, the kernel if permitted, and DWARF stacks. Addresses are precise
only with --call-graph none, since a stack is taken later than a precise address.`,
		Example: `  hotlens record -- ./program arguments
  hotlens record --off-cpu -- ./program    # also where it waits
  hotlens record -p 1234 -- sleep 10       # a running process, for ten seconds
  hotlens record -g -F 4000 -- ./program   # frame-pointer stacks, which cost less to take`,
	}
	f := &recordFlags{app: a}
	f.define(command)
	command.RunE = func(_ *cobra.Command, args []string) error {
		// A pipe takes no room, and not every program that reads one can unpack it.
		if !command.Flags().Changed("compression-level") && f.options.Output != "-" {
			f.options.Compression = 1
		}
		if err := f.check(args); err != nil {
			return err
		}
		return f.run(args)
	}
	return command
}

func (f *recordFlags) define(command *cobra.Command) {
	flags, o := command.Flags(), &f.options
	flags.SetInterspersed(false) // what follows the command is its own
	flags.StringVarP(&o.Output, "output", "o", "perf.data", "write to `FILE`, or - for a pipe; an existing one becomes FILE.old")
	flags.FuncP("pid", "p", "record these running processes (`PID,...`), with their threads and children", appendIDs(&o.Processes))
	flags.FuncP("tid", "t", "record only these running threads (`TID,...`)", appendIDs(&o.Threads))
	flags.BoolVarP(&o.SystemWide, "all-cpus", "a", false, "record everything on all CPUs")
	flags.FuncP("cpu", "C", "record everything on these `CPUS`, such as 0-3,8", parseInto(&o.CPUs, record.ParseRanges))
	flags.FuncP("event", "e", "sample these `EVENTS`, in perf's syntax (default: cycles, else cpu-clock)", func(text string) error {
		groups, err := record.ParseEvents(text)
		o.Events = append(o.Events, groups...)
		return err
	})
	flags.FuncP("freq", "F", "take `N` samples a second, or max (default: 999 with DWARF stacks, else 4000)", parseInto(&o.Frequency, func(text string) (uint64, error) {
		if text == "max" {
			return math.MaxInt64, nil
		}
		return parsePositive(text, 63)
	}))
	flags.FuncP("count", "c", "take a sample every `N` events", parseInto(&o.Period, func(text string) (uint64, error) { return parsePositive(text, 63) }))
	flags.BoolVarP(&f.framePointers, "frame-pointers", "g", false, "the same as --call-graph fp")
	flags.Func("call-graph", "record stacks by `METHOD`: dwarf[,SIZE], fp[,DEPTH], lbr or none (default: dwarf,32768)", parseInto(&o.CallGraph, record.ParseCallGraph))
	flags.BoolVar(&o.OffCPU, "off-cpu", false, "also record why threads wait and who wakes them, as the event offcpu-time")
	flags.BoolVar(&o.Switches, "switch-events", false, "also record context switches, which give offcpu-time without stacks")
	flags.BoolVar(&o.Switches, "latency", false, "the same as --switch-events, which report --latency needs")
	flags.IntVarP(&o.Compression, "compression-level", "z", 0, "compress with zstd, at a `LEVEL` from 1 to 22; -z0 writes the plain form (default: 1, but 0 for a pipe)")
	flags.Lookup("compression-level").NoOptDefVal = "1"
	flags.FuncP("mmap-pages", "m", "the `SIZE` of each CPU's buffer, in pages or with K, M or G", parseInto(&o.RingSize, record.ParseRingSize))
	flags.FuncP("clockid", "k", "time samples by this `CLOCK` (default: monotonic)", func(text string) error {
		o.Clock = new(int32)
		return parseInto(o.Clock, record.ParseClock)(text)
	})
	flags.BoolVarP(&o.NoCache, "no-buildid-cache", "N", false, "do not keep the sampled binaries")
	flags.StringVar(&o.BuildIDDir, "buildid-dir", "", "keep the sampled binaries in `DIR` (default: ~/.debug)")
	flags.BoolVarP(&f.quiet, "quiet", "q", false, "print nothing but errors")
	f.defineExtras(flags)
	// Samples always have these.
	defineIgnored(flags, "sample-cpu", "")
	defineIgnored(flags, "timestamp", "T")
	defineIgnored(flags, "buildid-mmap", "")
	completeWith(command, "event", func(c *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
		return completeList(record.EventNames())(c, args, typed)
	})
	completeWith(command, "call-graph", cobra.FixedCompletions([]string{"dwarf", "fp", "lbr", "none"}, cobra.ShellCompDirectiveNoFileComp))
}

func parseInto[T any](value *T, parse func(string) (T, error)) func(string) error {
	return func(text string) (err error) {
		*value, err = parse(text)
		return err
	}
}

func parsePositive(text string, bits int) (uint64, error) {
	n, err := strconv.ParseUint(text, 10, bits)
	if err != nil || n == 0 {
		return 0, fmt.Errorf("%q is not a positive number", text)
	}
	return n, nil
}

func appendIDs(ids *[]int) func(string) error {
	return func(list string) error {
		items := splitList(list)
		if len(items) == 0 {
			return errors.New("the list is empty") // as from a pgrep that found nothing
		}
		for _, item := range items {
			id, err := parsePositive(item, 31)
			if err != nil {
				return err
			}
			*ids = append(*ids, int(id))
		}
		return nil
	}
}

func (f *recordFlags) check(args []string) error {
	o, targets := &f.options, 0
	for _, given := range [...]bool{len(o.Processes) > 0, len(o.Threads) > 0, o.SystemWide || len(o.CPUs) > 0} {
		if given {
			targets++
		}
	}
	const highestLevel = 22
	switch {
	case targets == 0 && len(args) == 0:
		return usagef("say what to record: a command, -p PID or -a")
	case targets > 1:
		return usagef("give only one of -p, -t, and -a or -C")
	case o.OnlyUser && o.OnlyKernel:
		return usagef("give --all-user or --all-kernel, not both")
	case o.Frequency != 0 && o.Period != 0:
		return usagef("give a frequency (-F) or a period (-c), not both")
	case o.Compression < 0 || o.Compression > highestLevel:
		return usagef("the level of -z is from 1 to %d, or 0 for the plain form, not %d", highestLevel, o.Compression)
	case o.Output == "" || o.Output == "-" && isTerminal(f.Out):
		return usagef("give -o a file, or - and a pipe")
	}
	return nil
}

func (f *recordFlags) say(format string, args ...any) {
	if !f.quiet {
		fmt.Fprintf(f.Err, "hotlens: %s\n", plain.String(fmt.Sprintf(format, args...)))
	}
}

func (f *recordFlags) run(args []string) error {
	o := &f.options
	if f.framePointers && o.CallGraph.Method == "" {
		o.CallGraph.Method = record.FramePointers
	}
	commandOut := f.Out
	if o.Output == "-" {
		o.Output, o.Pipe, commandOut = "standard output", f.Out, f.Err
	}
	// A reader that goes away must be an error to report, not the end of the recorder.
	closedPipes := make(chan os.Signal, 1)
	signal.Notify(closedPipes, syscall.SIGPIPE)
	defer signal.Stop(closedPipes)
	if len(args) > 0 {
		o.Command = exec.Command(args[0], args[1:]...)
		o.Command.Stdin, o.Command.Stdout, o.Command.Stderr = f.In, commandOut, f.Err
		if errors.Is(o.Command.Err, exec.ErrDot) {
			o.Command.Err = nil // the user's own PATH has the current folder
		}
	}
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGINT, syscall.SIGTERM)
	if !signal.Ignored(syscall.SIGHUP) { // as under nohup
		signal.Notify(signals, syscall.SIGHUP)
	}
	defer signal.Stop(signals)
	o.Signals, o.Version, o.CommandLine = signals, version(), os.Args
	o.Warn = func(warning string) { f.say("warning: %s", warning) }
	o.Started = func(description string) {
		f.say("recording %s", description)
		if o.Command == nil {
			f.say("press Ctrl-C to stop")
		}
	}
	summary, err := record.Run(o)
	if err != nil {
		return err
	}
	f.say("wrote %d samples to %s (%.3f MB)", summary.Samples, o.Output, float64(summary.Bytes)/1e6)
	if summary.Status != 0 {
		return exitStatus(summary.Status)
	}
	return nil
}
