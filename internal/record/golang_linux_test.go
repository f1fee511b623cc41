package record

import (
	"encoding/binary"
	"os"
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

// The rings are read one after another, so records come out of order. The process has ended, and /proc cannot tell.
func TestAProcessIsGoByItsLatestExecInAnyOrder(t *testing.T) {
	const ended = 1<<22 + 1 // above the largest pid
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	fork := perfdata.Change{Kind: perfdata.Forked, PID: ended, ParentPID: 1, Time: 1}
	exec := perfdata.Change{Kind: perfdata.Executed, PID: ended, Time: 2}
	mapping := perfdata.Change{Kind: perfdata.Mapped, PID: ended, Mode: perfdata.ModeUser, Executable: true, Name: self, Time: 3}
	laterExec := perfdata.Change{Kind: perfdata.Executed, PID: ended, Time: 4}
	for i, c := range []struct {
		changes []perfdata.Change
		want    bool
	}{
		{[]perfdata.Change{fork, exec, mapping}, true},
		{[]perfdata.Change{exec, mapping, fork}, true},
		{[]perfdata.Change{mapping, fork, exec}, true},
		{[]perfdata.Change{mapping, laterExec, fork, exec}, false},
	} {
		processes := newGoProcesses()
		for _, change := range c.changes {
			processes.changed(&change)
		}
		if got := processes.has(ended); got != c.want {
			t.Errorf("after order %d, it is Go: %v", i, got)
		}
	}
}
