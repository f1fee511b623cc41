package trust

import (
	"strings"
	"testing"

	"github.com/hotlens/hotlens/internal/profile"
)

func TestRecordCommandChangesOneOptionAndNeverTheWorkload(t *testing.T) {
	for _, c := range []struct{ recorded, name, value, want string }{
		{"", "-m", "16M", "perf record -m 16M -- COMMAND"},
		{"/usr/bin/perf record -g ./app -g -m 1", "--call-graph", "fp", "perf record --call-graph fp -- ./app -g -m 1"},
		{"perf record -agF999 --output=x -p 7", "-F", "99", "perf record -a -g --output x -p 7 -F 99"},
		{"perf record --count 5 -z1 --call-graph dwarf -- sh -c it's", "-c", "20", `perf record -z1 --call-graph dwarf -c 20 -- sh -c 'it'\''s'`},
		{"perf record -e {a,b}:S --user-regs=ip app", "", "", "perf record -e '{a,b}:S' --user-regs=ip -- app"},
		{"/opt/hotlens record -- app", "--call-graph", "dwarf,32768", "hotlens record --call-graph dwarf,32768 -- app"},
		{"hl record --buildid-dir kept -k tai app", "-k", "1", "hotlens record --buildid-dir kept -k 1 -- app"},
		{"perf record -e", "-k", "1", "perf record -e -k 1"},
	} {
		header := &profile.Header{CommandLine: strings.Fields(c.recorded)}
		if strings.HasPrefix(c.want, "hotlens") {
			header.Recorder = "hotlens v1.0.0"
		}
		if got := parseRecordCommand(header).with(c.name, c.value); got != c.want {
			t.Errorf("%q:\n got %s\nwant %s", c.recorded, got, c.want)
		}
	}
}
