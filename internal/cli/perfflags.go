package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// otherFlag is some flags that perf has, and that do nothing here. docs/perf-flags.md is made from these.
type otherFlag struct {
	commands string
	// flags are written as -x/--long or --long. One that is accepted and takes a value ends in =.
	flags string
	// why says what to use instead, or for one that is accepted, why it makes no difference.
	why string
}

// needlessFlags are accepted and ignored.
func needlessFlags() []otherFlag {
	return []otherFlag{
		{"report annotate script", "--addr2line=", "hotlens reads DWARF itself"},
		{"report annotate", "--objdump=", "hotlens decodes instructions itself"},
		{"report annotate script", "--demangle-kernel", "kernel names are demangled like all others"},
		{"report annotate diff", "-m/--modules", "the symbols of kernel modules are always loaded"},
		{"report", "--skip-empty", "an event with no samples gets no table"},
		{"report", "--source", "the terminal browser shows source, and s hides it"},
		{"report", "--raw-trace --disable-order", "a table depends on neither"},
		{"report annotate script", "--no-itrace", "hardware traces are not decoded"},
		{"report script", "--show-on-off-events", "no event is hidden"},
		{"script", "-a/--all-cpus --show-kernel-path", "all CPUs and all paths are shown"},
		{"record", "-P/--period --sample-identifier -R/--raw-samples", "samples always tell their period, their event and a tracepoint's fields"},
		{"record", "--no-bpf-event --no-buffering --num-thread-synthesize= --proc-map-timeout= --mmap-flush= --affinity= --aio", "they tune perf's own work"},
		{"record", "-v/--verbose", "record always says what it samples"},
	}
}

// refusedFlags end the command with a usage error.
func refusedFlags() []otherFlag {
	return []otherFlag{
		{"report annotate script diff", "-D/--dump-raw-trace", "use `hotlens script --show-mmap-events --show-task-events`, or `perf report -D` for the raw bytes"},
		{"report script", "-I/--show-info", "use `hotlens info`"},
		{"report", "-M/--disassembler-style --asm-raw --percent-type", "give it to `hotlens annotate`"},
		{"report", "-T/--threads --pretty", "use -s tid --show-total-period"},
		{"report", "-w/--column-widths", "use -t to part the columns, or --short-names"},
		{"report", "--branch-history", "use -b -s addr_from,addr_to, or `hotlens annotate` for the paths through a function"},
		{"report", "--group-sort-idx", "use --event to order by another event"},
		{"report annotate", "--ignore-vmlinux", "name the kernel's symbols with --kallsyms"},
		{"report annotate script", "--itrace", "turn a hardware trace into samples with `perf inject --itrace=i100us --strip`"},
		{"report annotate", "--gtk", "use `hotlens web`"},
		{"report", "--mmaps --tasks", "use `hotlens script --show-mmap-events --show-task-events`"},
		{"report", "--ns", "use --time-quantum with a length in ns"},
		{"report", "--samples", "use `hotlens script -S SYMBOL --top N`"},
		{"report", "--show-cpu-utilization", "use -s dso, which shows the kernel's share"},
		{"report", "--show-ref-call-graph", "record stacks for every event"},
		{"report", "--socket-filter", "name the socket's CPUs with -C"},
		{"report script", "--stitch-lbr", "record with --call-graph dwarf for deep stacks"},
		{"report script", "--switch-on --switch-off", "find the events' times with `hotlens script`, and give them to --time"},
		{"annotate", "--skip-empty", "choose events with --event"},
		{"script", "-s/--script -g/--gen-script -l/--list --dlfilter --dlarg --list-dlfilters", "read `hotlens report --format json` from your script, or use the Go library"},
		{"script", "-d/--debug-mode --dump-unsorted-raw-trace --show-round-events", "use `hotlens info` to check a recording"},
		{"script", "-L/--Latency", "use `hotlens waits`"},
		{"script", "--addr-range --stop-bt --graph-function", "choose code with -S, --focus or --show-from"},
		{"script", "--call-trace --call-ret-trace --insn-trace --xed --max-blocks", "hardware traces are not decoded; use -F +insn or -F +brstacksym"},
		{"script", "--guest-code --guestkallsyms --guestmodules --guestmount --guestvmlinux", "record inside the guest"},
		{"script", "--per-event-dump", "run it once for each --event"},
		{"script", "--show-lost-events", "use `hotlens info`, which counts what was lost"},
		{"script", "--show-bpf-events --show-cgroup-events --show-namespace-events --show-text-poke-events", "these records are not read; use `perf script`"},
		{"diff", "-C", "write --comms"},
		{"diff", "-F/--formula -t/--field-separator", "use --format json, which has the numbers behind each row"},
		{"diff", "-o/--order", "choose the order with -c"},
		{"diff", "--percentage", "percentages are of the whole recording; -p shows the costs themselves"},
		{"diff", "--cycles-hist --stream", "use `hotlens report --total-cycles` on each recording"},
		{"record", "-G/--cgroup --all-cgroups --namespaces -u/--uid", "name the processes with -p, or record with -a"},
		{"record", "-I/--intr-regs --user-regs", "--call-graph dwarf keeps the user registers"},
		{"record", "-i/--no-inherit --per-thread", "name the threads with -t, or choose them later with `report --tid`"},
		{"record", "-n/--no-samples --running-time", "count events with `perf stat`"},
		{"record", "-r/--realtime", "run hotlens under chrt, or give it larger buffers with -m"},
		{"record", "--threads", "give it larger buffers with -m; hotlens reads what `perf record --threads` writes"},
		{"record", "-S/--snapshot --aux-sample", "hardware traces need `perf record`"},
		{"record", "--overwrite --tail-synthesize --switch-output --switch-output-event --switch-max-files --control", "watch with `hotlens top`, or limit a recording with -D and --max-size"},
		{"record", "--timestamp-filename", "name the file with -o"},
		{"record", "--timestamp-boundary", "`hotlens info` gives the span of any recording"},
		{"record", "--buildid-all --kcore --vmlinux --debuginfod --synth", "keep a recording with all its files by `hotlens export --format bundle`"},
		{"record", "--phys-data --code-page-size --data-page-size --transaction", "hotlens does not read these fields; -d and -W give the address, source and latency"},
		{"record", "--filter --exclude-perf", "record it all and filter the report, or use `perf record`"},
		{"record", "--user-callchains --kernel-callchains", "use --all-user or --all-kernel, or `report --hide`"},
		{"record", "--pfm-events", "give -e the event's code, such as r1a8"},
		{"record", "--strict-freq", "record says so when it has to lower the frequency"},
		{"record", "--dry-run", "try the events with `hotlens list`"},
		{"record", "--group", "write the events in braces, as -e {cycles,instructions}"},
		{"record", "--setup-filter --clang-opt --clang-path", "it belongs to perf's BPF filters; use `perf record`"},
	}
}

type flagName struct {
	long, short string
	takesValue  bool
}

// namesFor returns the flags, if they are of a command. The root command is report.
func (o *otherFlag) namesFor(command *cobra.Command) (names []flagName) {
	name := command.Name()
	if !command.HasParent() {
		name = "report"
	}
	if !slices.Contains(strings.Fields(o.commands), name) {
		return nil
	}
	for written := range strings.FieldsSeq(o.flags) {
		written, takesValue := strings.CutSuffix(written, "=")
		short, long, _ := strings.Cut(written, "--")
		names = append(names, flagName{long, strings.Trim(short, "-/"), takesValue})
	}
	return names
}

// meetPerfFlags makes every command accept perf's needless flags, and explain those that it refuses.
func meetPerfFlags(root *cobra.Command) {
	needless := needlessFlags()
	for _, command := range append([]*cobra.Command{root}, root.Commands()...) {
		for i := range needless {
			for _, name := range needless[i].namesFor(command) {
				if !name.takesValue {
					defineIgnored(command.Flags(), name.long, name.short)
					continue
				}
				command.Flags().StringP(name.long, name.short, "", "")
				command.Flags().Lookup(name.long).Hidden = true
			}
		}
	}
	root.SetFlagErrorFunc(explainUnknownFlag)
}

func explainUnknownFlag(command *cobra.Command, err error) error {
	unknown, ok := errors.AsType[*pflag.NotExistError](err)
	if !ok {
		return err
	}
	typed, isShort := unknown.GetSpecifiedName(), unknown.GetSpecifiedShortnames() != ""
	for _, refused := range refusedFlags() {
		for _, name := range refused.namesFor(command) {
			switch {
			case isShort && name.short == typed:
				return fmt.Errorf("perf's -%s is not supported: %s", typed, refused.why)
			case !isShort && name.long == typed:
				return fmt.Errorf("perf's --%s is not supported: %s", typed, refused.why)
			}
		}
	}
	if longer := flagsStartingWith(command, typed); !isShort && len(longer) > 1 {
		return fmt.Errorf("--%s could be --%s; write more of it", typed, strings.Join(longer, " or --"))
	}
	return err
}

// flagsStartingWith includes the refused flags, so that an abbreviation never means something else than in perf.
func flagsStartingWith(command *cobra.Command, prefix string) (names []string) {
	command.Flags().VisitAll(func(flag *pflag.Flag) { names = append(names, flag.Name) })
	for _, refused := range refusedFlags() {
		for _, name := range refused.namesFor(command) {
			names = append(names, name.long)
		}
	}
	return slices.DeleteFunc(names, func(name string) bool { return !strings.HasPrefix(name, prefix) })
}
