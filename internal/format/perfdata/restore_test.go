package perfdata_test

import (
	"testing"

	"github.com/hotlens/hotlens/internal/base/wire"
	"github.com/hotlens/hotlens/internal/format/perfdata"
)

func TestATraceFormatSurvivesItsText(t *testing.T) {
	format := perfdata.ParseTraceFormat("sched:wake", "field:char comm[4]; offset:0; size:4; signed:0;\nfield:short prio; offset:4; size:2; signed:1;\n"+
		"field:u8 mask[2]; offset:6; size:2; signed:0;\nfield:__data_loc char[] path; offset:8; size:4; signed:0;\n"+
		"field:const char * name; offset:12; size:4; signed:0;\nfield:__rel_loc char[] near; offset:16; size:4; signed:0;\n")
	raw := []byte("sh\x00\x00\xfb\xff\x01\x02\x14\x00\x03\x00\x10\x00\x00\x00\x01\x00\x02\x00/x\x00")
	again := perfdata.ParseTraceFormat(format.Name, format.Text())
	if got, want := string(again.AppendPayload(nil, raw, wire.LittleEndian)), "comm=sh prio=-5 mask=0102 path=/x name=0x10 near=x"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	format = perfdata.ParseTraceFormat(format.Name, format.Text()+`print fmt: "%s: %d %d %d %s", REC->comm, REC->prio, REC->mask[1], REC->mask[2], __get_str(path)`)
	again = perfdata.ParseTraceFormat(format.Name, format.Text())
	if got, want := string(again.AppendPayload(nil, raw, wire.LittleEndian)), "sh: -5 2 ? /x"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
