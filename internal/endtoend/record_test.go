package endtoend

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hotlens/hotlens/internal/format/perfdata"
	"github.com/hotlens/hotlens/internal/testenv"
	"github.com/hotlens/hotlens/internal/ui/structured"
)

const shellWork = "i=0; while [ $i -lt 200000 ]; do i=$((i+1)); done"

// recordOwn records a command with hotlens, and returns the file.
func recordOwn(t *testing.T, flags string, command ...string) string {
	t.Helper()
	data := filepath.Join(t.TempDir(), "perf.data")
	if _, stderr, status := attempt(append(strings.Fields("record -q -N -o "+data+" "+flags+" --"), command...)...); status != 0 {
		testenv.Unavailable(t, "cannot record here: %s", stderr)
	}
	return data
}

func TestTheDefaultRecordingIsATenthOfThePlainOne(t *testing.T) {
	perSample := map[bool]int64{}
	for flags, isCompressed := range map[string]bool{"": true, "-z0": false} {
		data := recordOwn(t, flags, "sh", "-c", shellWork)
		file, err := perfdata.Open(t.Context(), data, nil)
		if err != nil {
			t.Fatal(err)
		}
		equal(t, "compressed with "+flags, file.Header.Compressed, isCompressed)
		file.Close()
		info, err := os.Stat(data)
		if err != nil {
			t.Fatal(err)
		}
		perSample[isCompressed] = info.Size() / int64(rows(t, data, "comm")[0].Self.Samples)
	}
	if perSample[true] > perSample[false]/10 {
		t.Errorf("a sample takes %d bytes, and %d in the plain form", perSample[true], perSample[false])
	}
}

func TestARecordingInFramesReadsLikeThePlainOne(t *testing.T) {
	root, recording := rootWith(t, fixtureBytes(t, "types")), eventful(false)
	want := results(t, recording.File(), "--symfs", root)
	recording.CompressInFrames(7)
	equal(t, "results", results(t, recording.File(), "--symfs", root), want)
}

func TestADelayAndASizeCapLeaveSamplesOut(t *testing.T) {
	samples := func(flags string, rounds int) uint64 {
		data := recordOwn(t, flags, "sh", "-c", strings.Repeat(shellWork+";", rounds))
		return decode[structured.Report](t, "report", data).Events[0].Samples
	}
	soon, late, capped := samples("-D 1", 2), samples("-D 600000", 1), samples("--max-size 1K", 6)
	if soon == 0 || late != 0 || capped > soon*3/2 {
		t.Errorf("a short delay leaves %d samples, a delay beyond the end %d, and three times the work in a tiny file %d", soon, late, capped)
	}
}
