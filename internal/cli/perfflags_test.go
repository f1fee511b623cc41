package cli

import (
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"github.com/hotlens/hotlens/internal/testenv"
)

const perfFlagsPage = "../../docs/perf-flags.md"

func commandNamed(t *testing.T, name string) *cobra.Command {
	t.Helper()
	command, _, err := (&app{}).rootCommand().Find([]string{name})
	if err != nil {
		t.Fatal(err)
	}
	return command
}

// outcomeOf parses a flag, and runs nothing.
func outcomeOf(t *testing.T, name, flag string) string {
	command := commandNamed(t, name)
	err := command.ParseFlags([]string{flag})
	if err == nil || strings.Contains(err.Error(), "needs an argument") {
		return "accepted"
	}
	return explainUnknownFlag(command, err).Error()
}

func TestThePageOfPerfsFlagsIsTrue(t *testing.T) {
	page, err := os.ReadFile(perfFlagsPage)
	if err != nil {
		t.Fatal(err)
	}
	rows := regexp.MustCompile("(?m)^\\| ([a-z, ]+) \\| (`.*`) \\| (Works|Ignored|Refused):? ?(.*) \\|$").FindAllStringSubmatch(string(page), -1)
	if worked := 5; len(rows) != worked+len(needlessFlags())+len(refusedFlags()) {
		t.Errorf("the page has %d rows, and not one for each command and each entry of the lists", len(rows))
	}
	for _, row := range rows {
		for command := range strings.SplitSeq(row[1], ", ") {
			for _, flag := range regexp.MustCompile(`--[\w-]+|-\w`).FindAllString(row[2], -1) {
				want := "accepted"
				if row[3] == "Refused" {
					want = fmt.Sprintf("perf's %s is not supported: %s", flag, row[4])
				}
				if got := outcomeOf(t, command, flag); got != want {
					t.Errorf("%s %s: %s, but the page says: %s", command, flag, got, want)
				}
			}
		}
	}
}

func TestEachFlagOfPerfIsAcceptedOrExplained(t *testing.T) {
	perf := testenv.Tool(t, "perf")
	if version := testenv.Run(t, "", "perf", "--version"); !regexp.MustCompile(`version (5\.|6\.(\d|1[012])\b)`).MatchString(version) {
		t.Skipf("the lists are those of perf 6.12, and this is %s", version)
	}
	for _, command := range []string{"report", "annotate", "script", "diff", "record"} {
		help, _ := exec.CommandContext(t.Context(), perf, command, "-h").CombinedOutput() // it exits with 129
		listed := regexp.MustCompile(`(?m)^ {4}(?:(-\w)(?:, )?| {4})(--[\w-]+)?`).FindAllStringSubmatch(string(help), -1)
		if len(listed) < 20 {
			t.Fatalf("perf %s -h lists too few flags:\n%s", command, help)
		}
		for _, match := range listed {
			for _, flag := range slices.DeleteFunc(match[1:], func(flag string) bool { return flag == "" }) {
				if got := outcomeOf(t, command, flag); strings.HasPrefix(got, "unknown") {
					t.Errorf("%s %s: %s", command, flag, got)
				}
			}
		}
	}
}

func TestPerfsSpellingsAreWrittenOut(t *testing.T) {
	for typed, want := range map[string]string{
		"report --dso a --comm=b --no-chil":            "report --dsos a --comms=b --no-children",
		"report --no-header --no-call-graph --no-sort": "report --header=false --call-graph=none --no-sort",
		"report --stdio-color -n --stdio-color never":  "report --stdio-color=always -n --stdio-color never",
		"top --comms --help":                           "top --help",
		"top -s -h":                                    "top --help",
		"record --no-compression-level ls -o --help":   "record --compression-level=0 ls -o --help",
		"--hier":                          "--hierarchy",
		"report -S --dso --symbols --dso": "report -S --dso --symbols --dso",
		"report --s":                      "report --s",
		"record --fre 9 ls --fre":         "record --freq 9 ls --fre",
		"record -- ls --fre":              "record -- ls --fre",
	} {
		if got := strings.Join(spellOut(strings.Fields(typed), (&app{}).rootCommand()), " "); got != want {
			t.Errorf("%s: got %s, want %s", typed, got, want)
		}
	}
}
