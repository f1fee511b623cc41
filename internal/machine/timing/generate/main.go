// Generate rebuilds the timing tables from LLVM 19. Run it with `go generate ./internal/machine/timing`
// after a change to the list of cores, to the keys of forms, or to the text that a decoder prints.
//
// It finds one instruction of each form, has llvm-mc write it in LLVM's syntax, and asks
// `llvm-mca -instruction-tables` what it takes on each core.
package main

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"log"
	"maps"
	"os"
	"os/exec"
	"reflect"
	"slices"
	"strings"

	"github.com/hotlens/hotlens/internal/machine/arch"
	"github.com/hotlens/hotlens/internal/machine/timing"
)

func main() {
	log.SetFlags(0)
	for _, target := range []target{
		{arch.AMD64, "x86_64-linux-gnu", ""},
		{arch.ARM64, "aarch64-linux-gnu", "+all"},
	} {
		target.generate()
	}
}

type target struct {
	arch             *arch.Arch
	triple, features string
}

func (t target) generate() {
	examples := findExamples(t.arch)
	t.spell(examples)
	keys := slices.Sorted(maps.Keys(examples))
	write(t.arch.Name+".txt", []byte(strings.Join(keys, "\n")))
	built := map[string]timing.Table{}
	for _, core := range timing.Cores() {
		if core.Arch != t.arch {
			continue
		}
		table := t.table(core.Name, keys, examples)
		built[core.Name] = table
		if core.Name == core.Like {
			text, err := json.Marshal(table)
			check(err)
			write(core.Name+".json", text)
			log.Printf("%s: %d forms, %d distinct costs", core.Name, len(keys), len(table.Costs))
		} else if !reflect.DeepEqual(table, built[core.Like]) {
			log.Fatalf("LLVM does not time %s like %s; give it a table of its own", core.Name, core.Like)
		}
	}
}

// spell fills in the text of the examples, and drops those that LLVM does not read as one instruction.
func (t target) spell(examples map[string]*example) {
	// llvm-mc skips what it cannot read, so a known instruction follows each example.
	separator, separatorText := "[0x0f 0x37]", "getsec"
	if t.arch == arch.ARM64 {
		separator, separatorText = "[0xe0 0x03 0xbf 0xd6]", "drps"
	}
	maps.DeleteFunc(examples, func(key string, _ *example) bool { return key == separatorText })
	var input strings.Builder
	var owners []*example
	for _, e := range examples {
		for _, code := range e.codes {
			fmt.Fprintf(&input, "[% #x]\n%s\n", code, separator)
			owners = append(owners, e)
		}
	}
	output := run(input.String(), "llvm-mc-19", "--disassemble", "-triple="+t.triple, "-mattr="+t.features)
	texts := strings.Split(strings.TrimPrefix(output, "\t.text\n"), "\t"+separatorText+"\n")
	if len(texts) != len(owners)+1 {
		log.Fatalf("llvm-mc gave %d instructions for %d", len(texts)-1, len(owners))
	}
	for i, e := range owners {
		var lines []string
		for line := range strings.Lines(texts[i]) {
			line, _, _ = strings.Cut(line, "//")
			if line, _, _ = strings.Cut(line, "# "); strings.TrimSpace(line) != "" {
				lines = append(lines, strings.TrimSpace(line))
			}
		}
		if isOne := len(lines) == 1 || len(lines) == 2 && lines[0] == "lock"; isOne && e.text == "" {
			e.text = strings.Join(lines, " ")
		}
	}
	maps.DeleteFunc(examples, func(_ string, e *example) bool { return e.text == "" })
}

// run returns a tool's output. Both tools go on past an instruction that they do not know, but may still report failure.
func run(input, tool string, arguments ...string) string {
	var output, errors bytes.Buffer
	command := exec.Command(tool, arguments...)
	command.Stdin, command.Stdout, command.Stderr = strings.NewReader(input), &output, &errors
	if err := command.Run(); output.Len() == 0 {
		log.Fatalf("%s: %v\n%.2000s", tool, err, errors.String())
	}
	return output.String()
}

func write(name string, contents []byte) {
	var file bytes.Buffer
	zipped, _ := gzip.NewWriterLevel(&file, gzip.BestCompression)
	_, err := zipped.Write(contents)
	check(err)
	check(zipped.Close())
	check(os.WriteFile("tables/"+name+".gz", file.Bytes(), 0o644))
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
