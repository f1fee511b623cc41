package cli

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/hotlens/hotlens/internal/binary/module"
	"github.com/hotlens/hotlens/internal/demo"
	"github.com/hotlens/hotlens/internal/explorer"
	"github.com/hotlens/hotlens/internal/query"
	"github.com/hotlens/hotlens/internal/ui/plain"
	"github.com/hotlens/hotlens/internal/ui/text"
	"github.com/hotlens/hotlens/internal/ui/tui"
)

const defaultInput = "perf.data"

// reading holds the flags of every command that reads a recording.
type reading struct {
	*app
	named            []string // every -i
	demo             bool
	chosen           query.Filter // see filter
	files            module.Options
	inline, demangle toggle
	shortNames       bool
	top              int
	color            string
	quiet, verbose   bool

	// These two are for top.
	live   *tui.Live
	warned map[string]bool // if set, what is in it is not said again

	leftWorkBehind bool // the user quit the browser during a slow question
}

// newReading adds those flags to a command. See defineFilter for shorts.
func (a *app) newReading(command *cobra.Command, shorts string) *reading {
	r := &reading{app: a, color: "auto"}
	flags := command.Flags()
	flags.FuncP("input", "i", "the recording: a `FILE`, packed or not, a bundle, a --threads directory, or - for standard input; repeat it to merge several (default perf.data)",
		func(path string) error {
			if path == "-" && slices.Contains(r.named, path) {
				return errors.New("standard input can be read only once")
			}
			r.named = append(r.named, path)
			return nil
		})
	flags.BoolVar(&r.demo, "demo", false, "read the built-in recording instead")
	defineFilter(flags, &r.chosen, shorts)
	defineWaitFlags(flags, &r.chosen)
	defineStackFilter(command, &r.chosen.StackFilter)
	flags.BoolVar(&r.shortNames, "short-names", false, "leave template arguments out of function names")
	r.inline.define(flags, "inline", "", "do not show inlined functions")
	r.demangle.define(flags, "demangle", "", "show C++ and Rust names as they are linked")
	flags.BoolVarP(&r.quiet, "quiet", "q", false, "print no warnings, progress or comment lines")
	flags.BoolVarP(&r.verbose, "verbose", "v", false, "say more")
	defineChoice(command, &r.color, "stdio-color", "", "when to use colour", "auto", "always", "never")
	defineIgnored(flags, "force", "f")
	defineFileFlags(command, &r.files)
	return r
}

// defineTop adds --top to a command that lists things.
func (r *reading) defineTop(command *cobra.Command, things string) {
	command.Flags().Func("top", "only the first `N` "+things, func(text string) error {
		top, err := parsePositive(text, 31)
		r.top = int(top)
		return err
	})
}

// filter returns the filter that the flags describe.
func (r *reading) filter() query.Filter {
	filter := r.chosen
	filter.NoInline = !r.inline.or(true)
	return filter
}

func defineFileFlags(command *cobra.Command, files *module.Options) {
	flags := command.Flags()
	flags.StringVar(&files.SymFS, "symfs", "", "look for every recorded path under this `DIR`")
	flags.StringVar(&files.BuildIDDir, "buildid-dir", "", "perf's build-id cache is in this `DIR` (default ~/.debug)")
	flags.StringArrayVar(&files.SearchPaths, "search-path", nil, "also look for binaries and debug files in this `DIR`, by build id and name; repeatable")
	flags.StringArrayVar(&files.SourcePaths, "source-path", nil, "also look for source files in this `DIR`; repeatable")
	flags.StringVar(&files.Prefix, "prefix", "", "put this `DIR` before the paths of source files")
	flags.IntVar(&files.PrefixStrip, "prefix-strip", 0, "first remove `N` leading folders from those paths")
	flags.StringVarP(&files.Vmlinux, "vmlinux", "k", "", "the recorded kernel's image is this `FILE`")
	flags.StringVar(&files.Kallsyms, "kallsyms", "", "the recorded kernel's symbols are in this `FILE`")
	for _, name := range [...]string{"symfs", "buildid-dir", "search-path", "source-path", "prefix"} {
		_ = command.MarkFlagDirname(name) // fails only for an unknown flag
	}
}

// checkFiles refuses a mistyped place, which would otherwise show only as missing names.
func checkFiles(files *module.Options) error {
	if files.PrefixStrip < 0 || files.PrefixStrip > 0 && files.Prefix == "" {
		return usagef("--prefix-strip takes a number of folders, and needs --prefix")
	}
	for _, flag := range [...]struct {
		name  string
		paths []string
	}{
		{"--symfs", []string{files.SymFS}}, {"--search-path", files.SearchPaths}, {"--source-path", files.SourcePaths},
		{"--vmlinux", []string{files.Vmlinux}}, {"--kallsyms", []string{files.Kallsyms}},
	} {
		for _, path := range flag.paths {
			if _, err := os.Stat(path); path != "" && err != nil {
				return fmt.Errorf("%s %s: %w; check the path", flag.name, path, errors.Unwrap(err))
			}
		}
	}
	return nil
}

// inputs returns the paths to merge.
func (r *reading) inputs() []string {
	if len(r.named) == 0 {
		return []string{defaultInput}
	}
	return r.named
}

func (r *reading) open() (*explorer.Explorer, error) { return r.openPaths(r.inputs()...) }

// openPaths opens recordings as one, with the command's flags.
func (r *reading) openPaths(paths ...string) (*explorer.Explorer, error) {
	if err := checkFiles(&r.files); err != nil {
		return nil, err
	}
	inputs := make([]explorer.Input, len(paths))
	for i, path := range paths {
		switch inputs[i].Path = path; {
		case path == "-" && isTerminal(r.In):
			return nil, usagef("-i - reads a recording from a pipe, as in `perf record -o - -- COMMAND | hotlens report -i -`, but standard input is a terminal")
		case path == "-":
			inputs[i] = explorer.Input{Path: "standard input", Reader: r.In}
		}
	}
	options := explorer.Options{Path: inputs[0].Path, Input: inputs[0].Reader, More: inputs[1:], Files: r.files}
	options.Naming = query.Naming{Mangled: !r.demangle.or(true), Short: r.shortNames}
	if !r.quiet {
		options.Files.Progress = r.meter.start()
	}
	if r.demo {
		options.Path, options.Input, options.More, options.Files.Sealed = demo.Name, demo.Recording(), nil, demo.Files()
	}
	return explorer.Open(r.ctx, options)
}

// run opens the recording for the length of body.
func (r *reading) run(body func(*explorer.Explorer) error) error {
	recording, err := r.open()
	if err != nil {
		return err
	}
	defer func() {
		// Close waits for work that cannot be interrupted, and the program's end releases the files too.
		if !r.leftWorkBehind {
			_ = recording.Close() // it was only read
		}
	}()
	return body(recording)
}

func (r *reading) warn(warnings []string) {
	if r.quiet || len(warnings) == 0 {
		return
	}
	r.meter.stop()
	for _, warning := range warnings {
		if r.warned != nil {
			// The shares in a warning change with each update.
			gist := strings.Trim(warning, "0123456789.%")
			if r.warned[gist] {
				continue
			}
			r.warned[gist] = true
		}
		fmt.Fprintf(r.Err, "hotlens: warning: %s\n", plain.String(warning))
	}
}

func (r *reading) style() text.Style {
	if r.color != "auto" {
		return text.Style{Color: r.color == "always"}
	}
	return text.Style{Color: isTerminal(r.Out) && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"}
}
