package trust

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/hotlens/hotlens/internal/profile"
)

// option is a flag of `perf record`, with its value if it takes one.
type option struct{ name, value string }

// recordCommand is a command line that made a recording, taken apart.
type recordCommand struct {
	program  string
	options  []option
	workload []string
}

// The options of `perf record` whose value can be the next word, and the other names of those that remedies replace.
const (
	shortWithValue = "cCDeFGjkmoprtu"
	longWithValue  = " event filter pid tid realtime cpu count output freq mmap-pages call-graph cgroup delay uid branch-filter clockid " +
		"buildid-dir proc-map-timeout switch-max-files affinity mmap-flush max-size num-thread-synthesize control synth vmlinux off-cpu-thresh "
)

func shortName(name string) string {
	switch name {
	case "--event":
		return "-e"
	case "--freq", "--count", "-c":
		return "-F"
	case "--mmap-pages":
		return "-m"
	case "--clockid":
		return "-k"
	case "-g":
		return "--call-graph"
	}
	return name
}

func parseRecordCommand(header *profile.Header) recordCommand {
	words := header.CommandLine
	start := slices.Index(words, "record")
	if start < 1 {
		return recordCommand{program: "perf", workload: []string{"COMMAND"}}
	}
	c := recordCommand{program: "perf"}
	if strings.HasPrefix(header.Recorder, "hotlens") {
		c.program = "hotlens"
	}
	for words = words[start+1:]; len(words) > 0 && len(words[0]) > 1 && words[0][0] == '-'; {
		word := words[0]
		words = words[1:]
		takeNext := func(o *option) {
			if o.value == "" && len(words) > 0 {
				o.value, words = words[0], words[1:]
			}
		}
		if word == "--" {
			break
		}
		if name, isLong := strings.CutPrefix(word, "--"); isLong {
			o := option{name: word}
			if name, value, _ := strings.Cut(name, "="); strings.Contains(longWithValue, " "+name+" ") {
				o = option{"--" + name, value}
				takeNext(&o)
			}
			c.options = append(c.options, o)
			continue
		}
		for i := 1; i < len(word); i++ {
			o := option{name: "-" + word[i:i+1]}
			if strings.IndexByte(shortWithValue, word[i]) >= 0 {
				o.value, i = word[i+1:], len(word)
				takeNext(&o)
			} else if strings.IndexByte("zIS", word[i]) >= 0 { // their value is optional, so it is attached
				o.name, i = "-"+word[i:], len(word)
			}
			c.options = append(c.options, o)
		}
	}
	c.workload = words
	return c
}

// with returns the command line with one option added, in place of any that it overrides.
func (c recordCommand) with(name, value string) string {
	words := []string{c.program, "record"}
	kept := slices.DeleteFunc(slices.Clone(c.options), func(o option) bool { return shortName(o.name) == shortName(name) })
	for _, o := range append(kept, option{name, value}) {
		words = append(words, o.name, o.value)
	}
	if words = slices.DeleteFunc(words, func(word string) bool { return word == "" }); len(c.workload) > 0 {
		words = append(append(words, "--"), c.workload...)
	}
	return shellLine(words...)
}

// withoutStacks returns the command, set to record no stacks.
func (c recordCommand) withoutStacks() recordCommand {
	c.options = slices.DeleteFunc(slices.Clone(c.options), func(o option) bool { return shortName(o.name) == "--call-graph" })
	if c.program == "hotlens" { // which records them unless it is told not to
		c.options = append(c.options, option{"--call-graph", "none"})
	}
	return c
}

// withoutPrecision returns the command line with no precise event.
func (c recordCommand) withoutPrecision() string {
	modifiers := regexp.MustCompile(`[:/][ukhIGHpPSDWeb]+($|[,}])`)
	remove := strings.NewReplacer("p", "", "P", "")
	c.options = slices.Clone(c.options)
	changed := false
	for i, o := range c.options {
		if shortName(o.name) != "-e" {
			continue
		}
		events := modifiers.ReplaceAllStringFunc(o.value, remove.Replace)
		events = strings.NewReplacer(":,", ",", ":}", "}").Replace(strings.TrimSuffix(events, ":"))
		changed = changed || events != o.value
		c.options[i].value = events
	}
	if !changed { // it was perf's default, or IBS by its own name
		return c.with("-e", "cycles")
	}
	return c.with("", "")
}

func shellLine(words ...string) string {
	isPlain := func(r rune) bool {
		return r >= 'a' && r <= 'z' || r >= 'A' && r <= 'Z' || r >= '0' && r <= '9' || strings.ContainsRune("_-+=/.,:@%", r)
	}
	quoted := make([]string, len(words))
	for i, word := range words {
		if quoted[i] = word; word == "" || strings.TrimFunc(word, isPlain) != "" {
			quoted[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(quoted, " ")
}

// rerecord returns the recording's own command line with another option.
func (a *assessor) rerecord(name, value string) string {
	return parseRecordCommand(&a.Header).with(name, value)
}

// reread returns `hotlens info` on the recording with more words.
func (a *assessor) reread(more ...string) string { return a.read("info", more...) }

// read returns a command of hotlens on the recording.
func (a *assessor) read(command string, more ...string) string {
	words := []string{"hotlens", command}
	if name := cmp.Or(a.Modules.Recording(), "FILE"); name != "perf.data" {
		words = append(words, "-i", name)
	}
	return shellLine(append(words, more...)...)
}
