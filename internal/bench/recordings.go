package main

import (
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// interpreterLoad keeps many parts of CPython busy for the seconds given as its argument.
const interpreterLoad = `
import json, re, sys, time
stop = time.process_time() + float(sys.argv[1])
while time.process_time() < stop:
    rows = [{"id": n, "name": "item%d" % (n * 31 % 977), "tags": [n % 7, str(n)]} for n in range(5000)]
    text = json.dumps(sorted(rows, key=lambda row: row["name"]))
    sum(len(name) for name in set(re.findall(r"item\d+", text)))
    json.loads(text)
`

// record returns the path of a recording, and makes it if it is not there yet.
func (b *bench) record(name string) (string, error) {
	path := filepath.Join(b.folder, name+".data")
	if _, err := os.Stat(path); err == nil {
		return path, nil
	}
	python := []string{*b.programs["python3"], "-c", interpreterLoad}
	how := map[string]struct {
		options string
		command []string
	}{
		"flat":   {"-c 20000", append(slices.Clip(python), "12")},
		"dwarf":  {"-F 8000 --call-graph dwarf", append(slices.Clip(python), "4")},
		"stacks": {"-F 30000 -g", []string{"go", "build", "-a", "-o", os.DevNull, "net/http"}},
	}[name]
	log.Printf("recording %s", path)
	args := slices.Concat([]string{"record", "-q", "-N", "-e", "cpu-clock", "-o", path + ".part"}, strings.Fields(how.options), []string{"--"}, how.command)
	if output, err := exec.Command(*b.programs["perf"], args...).CombinedOutput(); err != nil {
		return "", fmt.Errorf("perf record: %w\n%s", err, output)
	}
	return path, os.Rename(path+".part", path)
}
