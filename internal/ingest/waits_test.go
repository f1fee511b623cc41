package ingest_test

import (
	"testing"

	"github.com/hotlens/hotlens/internal/binary/module"
	"github.com/hotlens/hotlens/internal/format/perfdata"
	"github.com/hotlens/hotlens/internal/format/perfdata/perftest"
	"github.com/hotlens/hotlens/internal/ingest"
	"github.com/hotlens/hotlens/internal/profile"
)

func TestAWaitIsAnIntervalWithANamedFrame(t *testing.T) {
	const contextSwitch, preemptedOut = 14, 3 << 13
	r := perftest.New(perftest.Clock(0))
	r.AddStamped(contextSwitch, preemptedOut, perftest.PID, perftest.PID)
	r.Now = 9000
	r.AddStamped(contextSwitch, 0, perftest.PID, perftest.PID)
	file, err := perfdata.Open(r.Write(t), nil)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	modules := module.NewSet(module.Options{}, module.Origin{})
	p, _ := ingest.Replay(file, modules).Load(nil)
	want := profile.Event{Name: "offcpu-time", Leader: 1, IsTime: true, IsInterval: true, Total: profile.Cost{Samples: 1, Period: 8000}}
	if len(p.Events) != 2 || p.Events[1] != want || p.Start != 1000 || p.End != 9000 {
		t.Fatalf("got %+v from %d to %d", p.Events, p.Start, p.End)
	}
	frame := modules.At(p.Locations[p.Stacks[p.Samples.Stack[0]].Location].Module)
	if name := frame.Symbols().Symbols[0].Name; name != "[preempted, no stack]" || frame.Kind != module.Marker {
		t.Errorf("its frame is %s", name)
	}
}
