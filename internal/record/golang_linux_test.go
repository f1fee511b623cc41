package record

import (
	"encoding/binary"
	"runtime"
	"strings"
	"testing"

	"github.com/hotlens/hotlens/internal/format/perfdata"
)

func TestAGoroutinesCopyEndsWithItsStack(t *testing.T) {
	if runtime.GOARCH != "amd64" {
		t.Skip("copies are cut only on x86-64")
	}
	o := &Options{Command: actor("spin"), NoCache: true}
	record(t, o)
	file, err := perfdata.Open(t.Context(), o.Output, nil)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	var short, whole int
	var s perfdata.Sample
	for block := range file.Blocks {
		for r := file.NewWindow().Samples(block); r.Next(&s); {
			if len(s.Stack) > 0 && len(s.Stack) < 2048 {
				short++
			}
		}
	}
	for _, s := range readBack(t, o.Output) {
		if strings.Contains(s.stack, "spinFor;act;TestMain;main.main;runtime.main;runtime.goexit") {
			whole++
		}
	}
	if whole < 30 || short < whole*9/10 {
		t.Errorf("%d stacks of the work are whole, and %d copies are short", whole, short)
	}
}

func TestOnlyAGoroutinesFramePointersCutACopy(t *testing.T) {
	const sp, size, goexit = 0x10400, 0x2000, 0x40001
	for name, c := range map[string]struct{ last, caller, returnsTo, want uint64 }{
		"a goroutine":             {0x10fd0, 0, goexit, 0xc00},
		"an end amid a stack":     {0x10a00, 0, goexit, size},
		"an end amid a function":  {0x10fd0, 0, goexit + 4, size},
		"a link to another stack": {0x10fd0, 0x90000, goexit, size},
		"a link back down":        {0x10fd0, 0x10420, goexit, size},
	} {
		stack := make([]byte, size)
		binary.LittleEndian.PutUint64(stack[0x20:], c.last)
		binary.LittleEndian.PutUint64(stack[c.last-sp:], c.caller)
		binary.LittleEndian.PutUint64(stack[c.last-sp+8:], c.returnsTo)
		if got := goroutineStackSize(stack, sp, sp+0x20); uint64(got) != c.want {
			t.Errorf("%s: %#x bytes are kept, want %#x", name, got, c.want)
		}
	}
}
