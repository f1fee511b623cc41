package endtoend

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	pprof "github.com/google/pprof/profile"

	"github.com/hotlens/hotlens/internal/ui/structured"
)

// modelFrame is a frame, and what the filters need to know about it.
type modelFrame struct {
	name     string
	function string // the source function
	host     string // for a label or a cold part, the machine function
	place    int    // the index of its location in the stack
}

func (s modelSample) filterFrames(withInlined bool) (frames []modelFrame) {
	for at, place := range s.stack {
		outermost := place.function
		if withInlined && len(place.inlines) > 0 && place.inlines[len(place.inlines)-1].function != place.symbol {
			outermost = place.inlines[len(place.inlines)-1].function
		}
		for i, name := range place.frames(withInlined) {
			frame := modelFrame{name: name, function: name, place: at}
			if i == 0 || name == place.symbol {
				frame.function = outermost
			}
			if i == 1 && name == place.symbol {
				frame.host = place.function
			}
			frames = append(frames, frame)
		}
	}
	return frames
}

// modelFilter is a choice of the filters that look at stacks. Each string is a name, or empty.
type modelFilter struct {
	focus, ignore, showFrom, hide, symbol string
	collapse, noInline                    bool
}

func (f modelFilter) flags() (flags []string) {
	for flag, name := range map[string]string{"--focus": f.focus, "--ignore": f.ignore, "--show-from": f.showFrom, "--hide": f.hide} {
		if name != "" {
			flags = append(flags, flag+"=^"+regexp.QuoteMeta(name)+"$")
		}
	}
	for flag, given := range map[string]bool{"--symbols=" + f.symbol: f.symbol != "", "--collapse-recursion": f.collapse, "--no-inline": f.noInline} {
		if given {
			flags = append(flags, flag)
		}
	}
	slices.Sort(flags)
	return flags
}

// apply follows docs/filters.md step by step. It returns nothing for a sample that is dropped.
func (f modelFilter) apply(s modelSample) (names []string) {
	frames := s.filterFrames(!f.noInline)
	indexOf := func(name string) int {
		return slices.IndexFunc(frames, func(frame modelFrame) bool { return frame.name == name })
	}
	if f.focus != "" && indexOf(f.focus) < 0 || indexOf(f.ignore) >= 0 || f.showFrom != "" && indexOf(f.showFrom) < 0 {
		return nil
	}
	var kept []modelFrame
	for _, frame := range frames[max(0, indexOf(f.showFrom)):] {
		if f.hide != "" && (frame.name == f.hide || frame.host == f.hide) {
			continue
		}
		earlier := slices.IndexFunc(kept, func(other modelFrame) bool { return other.function == frame.function })
		if f.collapse && frame.host == "" && earlier >= 0 {
			kept = kept[:earlier]
		}
		kept = append(kept, frame)
	}
	isNamedAndLast := func(frame modelFrame) bool {
		return frame.place == kept[len(kept)-1].place && (frame.name == f.symbol || frame.function == f.symbol)
	}
	if f.symbol != "" && !slices.ContainsFunc(kept, isNamedAndLast) {
		return nil
	}
	for _, frame := range kept {
		names = append(names, frame.name)
	}
	return names
}

func randomFilter(random *rand.Rand, samples []modelSample) modelFilter {
	name := func() string {
		if random.IntN(3) > 0 {
			return ""
		}
		return pick(random, pick(random, samples).frames(true))
	}
	return modelFilter{name(), name(), name(), name(), name(), random.IntN(2) == 0, random.IntN(4) == 0}
}

func TestAFilterSelectsTheSameCostInEveryView(t *testing.T) {
	random, notEmpty := rand.New(rand.NewPCG(7, 0)), 0
	eachFilter(t, func(t *testing.T, c modelCase) {
		for range 6 {
			filter := randomFilter(random, c.kept)
			stacks, want := map[string]uint64{}, uint64(0)
			for _, s := range c.kept {
				if names := filter.apply(s); names != nil {
					stacks[s.name+";"+strings.Join(names, ";")] += s.period
					want += s.period
				}
			}
			if want > 0 {
				notEmpty++
			}
			flags := c.with(filter.flags()...)
			equal(t, fmt.Sprint("folded stacks under ", flags), foldedPeriods(t, c.data, flags), stacks)
			equal(t, fmt.Sprint("script under ", flags), scriptPeriods(t, c.data, flags), stacks)
			for view, got := range selectedByView(t, c.data, flags) {
				equal(t, fmt.Sprint(view, " under ", flags), got, want)
			}
		}
	})
	if notEmpty < 15 {
		t.Errorf("only %d filters kept any sample", notEmpty)
	}
}

func foldedPeriods(t *testing.T, data string, flags []string) map[string]uint64 {
	periods := map[string]uint64{}
	for line := range strings.Lines(hotlens(t, append([]string{"export", "-i", data, "--format", "folded", "--weight", "period"}, flags...)...)) {
		stack, count, _ := strings.Cut(strings.TrimSpace(line), " ")
		periods[stack], _ = strconv.ParseUint(count, 10, 64)
	}
	return periods
}

func scriptPeriods(t *testing.T, data string, flags []string) map[string]uint64 {
	periods := map[string]uint64{}
	for sample := range strings.SplitSeq(hotlens(t, append([]string{"script", "-i", data, "-F", "comm,period,ip,sym"}, flags...)...), "\n\n") {
		lines := strings.Split(strings.TrimSpace(sample), "\n")
		if head := strings.Fields(lines[0]); len(head) > 0 {
			stack := head[0]
			for _, frame := range slices.Backward(lines[1:]) {
				stack += ";" + strings.Fields(frame)[1]
			}
			period, _ := strconv.ParseUint(head[1], 10, 64)
			periods[stack] += period
		}
	}
	return periods
}

// selectedByView returns the self cost that each view adds up to.
func selectedByView(t *testing.T, data string, flags []string) map[string]uint64 {
	sums := map[string]uint64{"script -G": 0, "pprof": 0, "annotate": 0, "diff": 0}
	for _, keys := range []string{"sym", "func", "srcline", "symoff", "comm", "dso", "cpu", "type,field"} {
		for _, children := range []string{"--children", "--no-children"} {
			view := "report -s " + keys + " " + children
			sums[view] = 0
			for _, row := range decode[structured.Report](t, "report", data, append([]string{"-s", keys, children}, flags...)...).Events[0].Rows {
				sums[view] += row.Self.Period
			}
		}
	}
	for _, text := range strings.Fields(hotlens(t, append([]string{"script", "-i", data, "-G", "-F", "period"}, flags...)...)) {
		period, _ := strconv.ParseUint(text, 10, 64)
		sums["script -G"] += period
	}
	exported, err := pprof.ParseData([]byte(hotlens(t, append([]string{"export", "-i", data, "--format", "pprof"}, flags...)...)))
	if err != nil {
		t.Fatal(err)
	}
	periods, _ := exported.SampleIndexByName("")
	for _, sample := range exported.Sample {
		sums["pprof"] += uint64(sample.Value[periods])
	}
	stats := decode[structured.Types](t, "annotate", data, append([]string{"--data-type"}, flags...)...).Stats
	sums["data types"] = stats.OKPeriod + stats.BadPeriod + stats.NoAccessPeriod
	if sums["pprof"] > 0 { // with nothing to list, annotate fails
		for _, function := range annotate(t, data, flags...) {
			sums["annotate"] += function.Self.Period
		}
	}
	var compared struct {
		Events []struct {
			Rows []struct {
				After uint64 `json:"after"`
			}
		}
	}
	if err := json.Unmarshal([]byte(hotlens(t, append([]string{"diff", data, data, "--format", "json"}, flags...)...)), &compared); err != nil {
		t.Fatal(err)
	}
	for _, row := range compared.Events[0].Rows {
		sums["diff"] += row.After
	}
	return sums
}
