package cli

import (
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/hotlens/hotlens/internal/analysis/calltree"
	"github.com/hotlens/hotlens/internal/explorer"
	"github.com/hotlens/hotlens/internal/query"
	"github.com/hotlens/hotlens/internal/ui/export"
	"github.com/hotlens/hotlens/internal/ui/web"
)

// More values of --format.
const (
	formatFolded = "folded"
	formatSVG    = "svg"
	formatPprof  = "pprof"
	formatHTML   = "html"
	formatBundle = "bundle"
)

type exportFlags struct {
	*reading
	format, output, weight string
	source                 toggle
}

func (a *app) exportCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "export --format FORMAT",
		Short: "Write the profile for another tool, or for someone else",
		Example: `  hotlens export --format svg -o flame.svg          # a flame graph for a bug report
  hotlens export --format html -o profile.html      # the browser UI as one offline file
  hotlens export --format bundle -o slow.hotlens    # all that hotlens needs on another machine
  hotlens export --format pprof -i a.data -i b.data -o both.pprof
  hotlens export --format folded | flamegraph.pl > flame.svg`,
		Args: noArguments,
	}
	f := &exportFlags{reading: a.newReading(command, "")}
	command.Flags().StringVarP(&f.output, "output", "o", "-", "write to this `FILE`, which appears whole or not at all")
	defineChoice(command, &f.format, "format", "", "the format to write", formatFolded, formatSVG, formatPprof, formatBundle, formatHTML)
	defineChoice(command, &f.weight, "weight", "", "what folded and svg count (default samples; period for off-CPU time and pprof input)", "samples", "period")
	f.source.define(command.Flags(), "source", "", "leave source files out of a bundle or a page")
	command.RunE = func(*cobra.Command, []string) error {
		if err := f.check(command); err != nil {
			return err
		}
		return f.run(f.export)
	}
	return command
}

func (f *exportFlags) check(command *cobra.Command) error {
	switch {
	case f.format == "":
		return usagef("say what to write with --format %s", command.Flags().Lookup("format").Value.Type())
	case f.output == "":
		return usagef("give -o a file, or - for standard output")
	case f.weight != "" && f.format != formatFolded && f.format != formatSVG:
		return usagef("--weight is for folded and svg; %s holds both samples and periods", f.format)
	case f.isToStandardOutput() && isTerminal(f.Out) && (f.format == formatPprof || f.format == formatBundle):
		return usagef("--format %s is binary, and standard output is a terminal; name a file with -o", f.format)
	}
	if f.format == formatBundle {
		for _, name := range [...]string{"event", "dsos", "comms", "symbols", "pid", "tid", "cpu", "time", "label", "focus", "ignore", "hide", "show-from", "collapse-recursion", "mine"} {
			if command.Flags().Changed(name) {
				return usagef("a bundle holds the whole recording, so --%s would hide nothing; give it when you open the bundle", name)
			}
		}
	}
	if f.format == formatBundle && (f.inline.given || f.demangle.given || f.shortNames) {
		return usagef("a bundle holds the binaries themselves; give --no-inline, --no-demangle or --short-names when you open it")
	}
	if output, err := os.Stat(f.output); err == nil && output.Mode().IsRegular() && !f.demo {
		for _, path := range f.inputs() {
			if input, err := os.Stat(path); err == nil && os.SameFile(input, output) {
				return usagef("-o %s would replace the recording itself; name another file", f.output)
			}
		}
	}
	return nil
}

// isToStandardOutput also knows it by a name such as /dev/stdout. To replace the file
// behind that would lose what else has been written there.
func (f *exportFlags) isToStandardOutput() bool {
	stream, isFile := f.Out.(*os.File)
	if f.output == "-" || !isFile {
		return f.output == "-"
	}
	own, ownErr := stream.Stat()
	named, namedErr := os.Stat(f.output)
	return ownErr == nil && namedErr == nil && os.SameFile(own, named)
}

func (f *exportFlags) export(recording *explorer.Explorer) error {
	var warnings []string
	writeAll := func(w io.Writer) (err error) {
		warnings, err = f.write(w, recording)
		return err
	}
	defer func() { f.warn(warnings) }()
	if f.isToStandardOutput() {
		return writeAll(f.out)
	}
	return export.WriteFile(f.output, f.widestMode(), writeAll)
}

// widestMode keeps an export from being more readable than its inputs. It can hold paths, source code and the kernel's addresses.
func (f *exportFlags) widestMode() fs.FileMode {
	const owner, everyone = 0o600, 0o666
	if f.demo {
		return fs.ModePerm
	}
	mode := fs.FileMode(everyone)
	for _, path := range f.inputs() {
		info, err := os.Stat(path)
		if stream, isFile := f.In.(*os.File); path == "-" && isFile {
			info, err = stream.Stat()
		} else if err == nil && info.IsDir() {
			mode &= info.Mode()
			info, err = os.Stat(filepath.Join(path, "data"))
		}
		if err != nil {
			return owner
		}
		mode &= info.Mode()
	}
	return mode | owner
}

func (f *exportFlags) write(w io.Writer, recording *explorer.Explorer) (warnings []string, err error) {
	switch f.format {
	case formatBundle:
		return recording.WriteBundle(f.ctx, w, f.source.or(true))
	case formatHTML:
		site, warnings, err := web.New(f.ctx, recording, web.Options{Filter: f.filter(), NoSource: !f.source.or(true)})
		if err != nil {
			return nil, err
		}
		return warnings, site.WriteOffline(f.ctx, w)
	case formatPprof:
		return recording.Labelled(f.ctx, f.wholeStacks(), func(v *query.View, samples *calltree.Labelled) error { return export.Pprof(w, v, samples) })
	}
	stacks, warnings, err := recording.Stacks(f.ctx, f.wholeStacks())
	if err != nil {
		return warnings, err
	}
	byPeriod := f.weight == "period" || f.weight == "" && stacks.IsWeighedByPeriod()
	if f.format == formatSVG {
		return warnings, export.SVG(w, stacks, byPeriod, filepath.Base(recording.Header().Name))
	}
	return warnings, export.Folded(w, stacks, byPeriod)
}

// wholeStacks is the filter for a file of stacks. Only the frames of a wait can tell its reader what kind it was.
func (f *exportFlags) wholeStacks() query.Filter {
	filter := f.filter()
	filter.WholeWaits = true
	return filter
}
