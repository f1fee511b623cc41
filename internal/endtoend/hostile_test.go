package endtoend

import (
	"bytes"
	"encoding/csv"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/hotlens/hotlens/internal/format/perfdata"
	"github.com/hotlens/hotlens/internal/format/perfdata/perftest"
)

// hostile starts like a formula, and has an escape and a line that starts with a tilde.
const hostile = "=\x1b\n~"

func writeFile(t testing.TB, path, text string) string {
	t.Helper()
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// hostileRecording has that text in the name of everything that can have one.
func hostileRecording(t *testing.T) (data string, flags []string) {
	folder, binary := t.TempDir(), fixtureBytes(t, "types")
	for _, name := range []string{"chase", "visited", "node", "next", "value", "counters", "produced", "types.c"} {
		binary = bytes.ReplaceAll(binary, []byte(name+"\x00"), []byte(hostile+name[len(hostile):]+"\x00"))
	}
	writeFile(t, filepath.Join(folder, hostile+"s.c"), strings.Repeat("\x1b[2J\r~ \a\n", 40))
	event := perftest.Cycles(perfdata.SampleCallchain)
	event.Name = hostile
	f := load(t, "types", event)
	f.Exec(perftest.PID, hostile+";")
	f.MapBinary(t, perftest.PID, writeFile(t, filepath.Join(folder, hostile), string(binary)), 0)
	f.Map(perftest.PID, 0x7000_0000, 0x1000, 0, "/missing/"+hostile)
	f.Stack(50, 0x7000_0010)
	for _, i := range f.instructions {
		f.Stack(2, i.address, f.after("chase", ""))
	}
	return writeFile(t, filepath.Join(folder, hostile+".data"), string(f.File())), []string{"--source-path", folder}
}

// withInput adds a recording to a command line, on both sides of a comparison.
func withInput(command, data string, flags ...string) []string {
	args := slices.Concat(strings.Fields(command), flags)
	if args[0] == "diff" {
		return append(args, data, data)
	}
	return append(args, "-i", data)
}

func TestHostileNamesNeverActOnATerminal(t *testing.T) {
	data, flags := hostileRecording(t)
	active := regexp.MustCompile(`(?m)^ *~|[\x00-\x08\x0b-\x1f]`)
	for _, command := range []string{
		"report -g --header", "report -g folded", "report -g flat", "report -t ,", "report -s pid,func,srcline,srcfile,symoff", "report -s type,typeoff,typecln,field",
		"report --comms nobody", "report --event none", "annotate -l --code-with-type -v", "annotate --data-type -v",
		"script --header -F +srcline,+symoff", "script -G", "info -v", "export --format folded", "export --format svg",
		"diff -s comm,dso,sym,srcline,type,field", "diff --annotate produce", "diff --fail-above 1", "diff --format svg",
	} {
		stdout, stderr, _ := attempt(withInput(command, data, flags...)...)
		if output := stdout + stderr; active.MatchString(output) || !strings.Contains(output, `=\x1b\x0a~`) {
			t.Errorf("%s lets %q through, or shows no name:\n%s", command, active.FindString(output), output)
		}
	}
	matches(t, hotlens(t, withInput("annotate", data, flags...)...), `\\x1b\[2J\\x0d~ \\x07`)
}

func TestHostileNamesKeepTheFormOfEachFormat(t *testing.T) {
	data, flags := hostileRecording(t)
	records, err := csv.NewReader(strings.NewReader(hotlens(t, withInput("report --format csv -s comm,dso,sym,func,srcline,srcfile,type,typeoff,field", data, flags...)...))).ReadAll()
	if err != nil || len(records) < 2 {
		t.Fatalf("%d records of CSV: %v", len(records), err)
	}
	for _, cell := range slices.Concat(records...) {
		if strings.HasPrefix(cell, "=") || strings.Contains(cell, "\n") {
			t.Errorf("CSV has the cell %q", cell)
		}
	}
	equal(t, "a stack", slices.Contains(folded(t, data), `=\x1b\x0a~:;=\x1b\x0a~e;=\x1b\x0a~ted 2`), true)
	for _, command := range []string{"export --format svg", "diff --format svg"} {
		decoder := xml.NewDecoder(strings.NewReader(hotlens(t, withInput(command, data)...)))
		for err = nil; err == nil; {
			_, err = decoder.Token()
		}
		if !errors.Is(err, io.EOF) {
			t.Errorf("%s is not well formed: %v", command, err)
		}
	}
}

func TestTextFilesReadAlikeInEveryEncoding(t *testing.T) {
	const kernel, generated = 0xffffffff81000000, 0x7f00_0000_0000
	f := load(t, "types")
	f.MapKernel(kernel, 0x1000, kernel, "[kernel.kallsyms]_text")
	f.Map(perftest.PID, generated, 0x1000, 0, "//anon")
	f.Sample(perftest.Sample{Mode: perfdata.ModeKernel, IP: kernel + 0x110})
	f.Stack(1, generated+1)
	f.Stack(1, f.at("chase", "add"))
	data := f.write()
	folder := filepath.Dir(data)
	source, err := os.ReadFile("testdata/code/types.c")
	if err != nil {
		t.Fatal(err)
	}
	shown := func(encode func(string) string, gap string) string {
		writeFile(t, filepath.Join(folder, "types.c"), encode(strings.ReplaceAll(string(source), "p->value;", "p->value; // sourcé")))
		writeFile(t, filepath.Join(folder, fmt.Sprintf("perf-%d.map", perftest.PID)), encode(fmt.Sprintf("%s%x 10 générée\n%[1]s", gap, generated)))
		list := writeFile(t, filepath.Join(folder, "kallsyms"), encode(fmt.Sprintf("%sffffffff81000000 T _text\n%[1]sffffffff81000100 T noyé\nffffffff81000200 T last\n%[1]s", gap)))
		var all string
		for _, command := range []string{"report", "script", "annotate chase", "annotate chase --format json", "export --format folded", "diff --annotate chase"} {
			all += hotlens(t, withInput(command, data, "--kallsyms", list, "--source-path", folder)...)
		}
		return all
	}
	clean := shown(func(text string) string { return text }, "")
	matches(t, clean, `// sourcé\n`, `prog;générée 1`, `prog;noyé 1`)
	for name, encode := range map[string]func(string) string{
		"CRLF":              func(text string) string { return strings.ReplaceAll(text, "\n", "\r\n") },
		"a byte-order mark": func(text string) string { return "\ufeff" + text },
		"Latin-1":           func(text string) string { return strings.ReplaceAll(text, "é", "\xe9") },
	} {
		equal(t, "with "+name, shown(encode, ""), clean)
		equal(t, "with blank lines and "+name, shown(encode, "\n \n"), clean)
	}
}
