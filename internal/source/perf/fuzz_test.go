package perf_test

import (
	"bytes"
	"fmt"
	"slices"
	"testing"
	"testing/fstest"

	"github.com/hotlens/hotlens/internal/binary/module"
	"github.com/hotlens/hotlens/internal/format/perfdata"
	"github.com/hotlens/hotlens/internal/format/perfdata/perftest"
	"github.com/hotlens/hotlens/internal/profile"
	"github.com/hotlens/hotlens/internal/source"
)

func busyRecording() *perftest.Recording {
	const contextSwitch, switchedOut, tracingData = 14, 1 << 13, 66
	trace := perftest.Clock(perfdata.SampleRaw | perfdata.SampleCallchain)
	trace.Type, trace.Config = perfdata.TypeTracepoint, 7
	r := perftest.New(perftest.Clock(0), trace)
	format := "name: tick\nID: 7\nfield:int n;\toffset:0;\tsize:4;\tsigned:1;\nfield:__data_loc char[] s;\toffset:4;\tsize:4;\tsigned:0;\n"
	tracing := r.Encode(nil, []byte("\x17\x08\x44tracing0.6\x00\x00\x08"), uint32(4096), []byte("header_page\x00"), uint64(0), []byte("header_event\x00"), uint64(0),
		uint32(1), uint64(len(format)), []byte(format), uint32(0))
	tracing = append(tracing, make([]byte, -len(tracing)&7)...)
	r.Add(tracingData, 0, uint32(len(tracing)), uint32(0))
	r.Records = append(r.Records, tracing)
	r.MapKernel(1<<63, 0x1000, 1<<63, "[kernel.kallsyms]_text")
	for _, name := range []string{"/one", "//anon"} {
		r.Exec(perftest.PID, name)
		r.Map(perftest.PID, 0x1000, 0x1000, 0, name)
		r.Stack(3, 0x1010)
		r.Fork(5, 5, perftest.PID)
		r.Sample(perftest.Sample{Event: 1, PID: 5, IP: 0x1020, Chain: []uint64{perfdata.ContextUser, 0x1020, 0x1040, 0x9000}, Raw: []byte("\x01\x00\x00\x00\x08\x00\x02\x00hi")})
		r.AddStamped(contextSwitch, switchedOut, 5, 5)
	}
	return r
}

// Loading takes short cuts that the sequence of samples does not, so each checks the other.
func FuzzLoad(f *testing.F) {
	f.Add(busyRecording().Pipe())
	f.Add(busyRecording().File())
	framed := busyRecording()
	framed.Records = framed.Records[2:] // the tracepoint's format is never compressed
	framed.CompressInFrames(4)
	f.Add(framed.File())
	f.Fuzz(func(t *testing.T, data []byte) {
		file, err := perfdata.Read(t.Context(), "fuzz", bytes.NewReader(data), nil)
		if err != nil {
			return
		}
		defer file.Close()
		modules := module.NewSet(module.Options{Sealed: fstest.MapFS{}}, module.Origin{})
		defer modules.Close()
		recording, p := load(t, file, modules)
		var loaded, sequenced []string
		for i, s := 0, &p.Samples; i < s.Len(); i++ {
			var stack []profile.Location
			for id := s.Stack[i]; id != profile.NoStack; id = p.Stacks[id].Parent {
				stack = append(stack, p.Locations[p.Stacks[id].Location])
			}
			loaded = append(loaded, fmt.Sprint(s.Event[i], s.Period[i], s.CPU[i], p.Threads[s.Thread[i]], stack))
		}
		each(t, recording, func(s *source.Sample) {
			var stack []profile.Location
			for _, frame := range s.Frames {
				stack = append(stack, frame.Location)
			}
			_ = s.Payload.String()
			sequenced = append(sequenced, fmt.Sprint(s.Event, s.Period, int16(s.CPU), s.Thread, stack))
		})
		slices.Sort(loaded)
		if slices.Sort(sequenced); !slices.Equal(loaded, sequenced) {
			t.Fatalf("loaded\n%q\nbut in sequence\n%q", loaded, sequenced)
		}
	})
}
