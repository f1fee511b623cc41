package endtoend

import (
	"strings"
	"testing"

	"github.com/hotlens/hotlens/internal/format/perfdata"
	"github.com/hotlens/hotlens/internal/format/perfdata/perftest"
)

func TestAnEmptyResultSaysWhy(t *testing.T) {
	unfired := perftest.Cycles(perfdata.SampleCallchain)
	unfired.Name = "instructions"
	f := load(t, "bfd", perftest.Cycles(perfdata.SampleCallchain), unfired)
	withoutSamples := f.write()
	f.Sample(perftest.Sample{IP: f.at("first", "^add")})
	f.Now += 1e9
	f.Sample(perftest.Sample{IP: f.at("second", ".")})
	data := f.write()

	for _, command := range []string{"report", "report -s type", "annotate", "annotate --data-type", "script", "export --format folded"} {
		for filter, why := range map[string]string{
			"--comms nobody":                "--comms nobody matches nothing",
			"--pid 1":                       "--pid 1 matches nothing",
			"--dsos nonsense":               "--dsos nonsense matches nothing",
			"--time 900,901":                "--time lies outside the recording",
			"--time 40%-60%":                "--time leaves no sample of cycles",
			"--cpu 63":                      "--cpu (leaves no sample|matches nothing)",
			"--ignore first|second":         "--ignore leaves no sample",
			"--hide .":                      "--hide leaves no sample",
			"--focus first --time 90%-100%": "--focus and --time together leave no sample",
			"--event instructions":          "the recording has no sample of instructions",
		} {
			t.Run(command+" "+filter, func(t *testing.T) {
				_, said, _ := attempt(append(strings.Fields(command+" "+filter), "-i", data)...)
				matches(t, said, why)
				equal(t, "blames the names", strings.Contains(said, "has a name"), false)
			})
		}
		_, said, _ := attempt(append(strings.Fields(command), "-i", withoutSamples)...)
		matches(t, said, "has no samples: the program ended")
		equal(t, command+" blames filters that were not given", strings.Contains(said, "filters"), false)
	}
	_, said, _ := attempt("report", "-i", data, "--percent-limit", "60")
	matches(t, said, "no row reaches --percent-limit")
	_, said, _ = attempt("report", "-i", data, "-S", "nonsense")
	matches(t, said, "--symbols nonsense matches nothing")
}

func TestGroupAndCountKeysHavePerfsMeaning(t *testing.T) {
	second := perftest.Cycles(0)
	second.Name = "instructions"
	f := load(t, "bfd", perftest.Cycles(0), second)
	for _, s := range []perftest.Sample{
		{IP: f.at("first", "^add"), Period: 10}, {IP: f.at("first", "^ret"), Period: 30}, {IP: f.at("second", "."), Period: 60}, {Event: 1, IP: f.at("first", "^add"), Period: 7},
	} {
		f.Sample(s)
	}
	data := f.write()
	matches(t, hotlens(t, "report", "-i", data, "-s", "sym"), `(?m)^ +40.00% +\[\.\] first`)
	matches(t, hotlens(t, "report", "-i", data, "-s", "sym", "--group"), `40.00% +100.00% +\[\.\] first`)
	matches(t, hotlens(t, "report", "-i", data, "-s", "sample,sym"), `40.00% +2 +\[\.\] first`)
	matches(t, hotlens(t, "report", "-i", data, "-s", "period,sym"), `40.00% +40 +\[\.\] first`)
}
