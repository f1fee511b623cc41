package infer

import (
	oracle "debug/dwarf"
	"debug/elf"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/hotlens/hotlens/internal/base/addr"
	"github.com/hotlens/hotlens/internal/testenv"
)

// The truth comes from gcc itself. With -dP it prints each instruction's RTL as
// a comment, and a memory operand there carries the source expression that it
// stands for, as in [2 node_7->next+0 S8 A64]. None of that passes through DWARF.

const truthLabel = "truth."

// buildWithTruth compiles a source file into dir, with a label on each
// instruction that accesses one field, and the fields' paths in a file beside it.
func buildWithTruth(t *testing.T, dir, command, source string) {
	words := strings.Fields(command)
	listing := testenv.Run(t, "", words[0], append(words[1:], "-g", "-w", "-dP", "-S", "-o", "-", source)...)
	var labelled, rtl strings.Builder
	var paths []string
	for line := range strings.Lines(listing) {
		if comment := strings.TrimLeft(line, "#/"); comment != line {
			if strings.HasPrefix(comment, "(") {
				rtl.Reset()
			}
			rtl.WriteString(comment)
			continue
		}
		if code, _, _ := strings.Cut(strings.ReplaceAll(line, "\t//", "\t#"), "\t#"); len(code) > 1 && code[0] == '\t' && code[1] != '.' {
			if path := accessedField(rtl.String()); path != "" && strings.ContainsAny(code, "([") {
				fmt.Fprintf(&labelled, "%s%d:\n", truthLabel, len(paths))
				paths = append(paths, path)
			}
			rtl.Reset()
		}
		labelled.WriteString(line)
	}
	testenv.RunInput(t, dir, labelled.String(), words[0], "-x", "assembler", "-", "-o", "program", "-lm", "-Wl,--unresolved-symbols=ignore-all")
	if err := os.WriteFile(filepath.Join(dir, "fields"), []byte(strings.Join(paths, "\n")), 0o644); err != nil {
		t.Fatal(err)
	}
}

var (
	memoryAttributes = regexp.MustCompile(`^-?\d+ (.*)\+(-?\d+) S(\d+) A\d+( AS\d)?$`)
	trailingFields   = regexp.MustCompile(`((->|\.)[A-Za-z_]\w*)+$`)
)

// accessedField returns the members, joined by dots, if an instruction's pattern accesses one whole scalar field.
func accessedField(rtl string) string {
	pattern, _, _ := strings.Cut(rtl, "(expr_list")
	var found string
	for _, attributes := range bracketed(pattern) {
		m := memoryAttributes.FindStringSubmatch(attributes)
		if m == nil {
			continue
		}
		size, _ := strconv.Atoi(m[3])
		path := strings.ReplaceAll(trailingFields.FindString(m[1]), "->", ".")
		if m[2] != "0" || size > 8 || path == "" || strings.HasPrefix(m[1], "*") || strings.Contains(m[1], "_vptr") || path == ".result_ptr" || found != "" && found != path[1:] {
			return ""
		}
		found = path[1:]
	}
	return found
}

// bracketed returns the text of each [...], without the brackets nested in it.
func bracketed(text string) (found []string) {
	var open [][]rune
	for _, c := range text {
		switch last := len(open) - 1; {
		case c == '[':
			open = append(open, nil)
		case c == ']' && last >= 0:
			found, open = append(found, string(open[last])), open[:last]
		case last >= 0:
			open[last] = append(open[last], c)
		}
	}
	return found
}

// readTruth returns the path of the field that each labelled instruction accesses.
// It leaves out members of unions, which machine code does not tell apart.
func readTruth(t *testing.T, dir string) map[addr.ELF][]string {
	file, err := elf.Open(filepath.Join(dir, "program"))
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	text, err := os.ReadFile(filepath.Join(dir, "fields"))
	if err != nil {
		t.Fatal(err)
	}
	paths, inUnion, truth := strings.Split(string(text), "\n"), unionMembers(t, file), map[addr.ELF][]string{}
	symbols, _ := file.Symbols()
	for _, symbol := range symbols {
		if number, ok := strings.CutPrefix(symbol.Name, truthLabel); ok {
			i, _ := strconv.Atoi(number)
			if path := strings.Split(paths[i], "."); !slices.ContainsFunc(path, func(name string) bool { return inUnion[name] }) {
				truth[addr.ELF(symbol.Value)] = path
			}
		}
	}
	return truth
}

func unionMembers(t *testing.T, file *elf.File) map[string]bool {
	data, err := file.DWARF()
	if err != nil {
		t.Fatal(err)
	}
	names, parents := map[string]bool{}, []oracle.Tag{0}
	for reader := data.Reader(); ; {
		e, err := reader.Next()
		switch {
		case err != nil:
			t.Fatal(err)
		case e == nil:
			return names
		case e.Tag == 0:
			parents = parents[:max(1, len(parents)-1)]
		case e.Children:
			parents = append(parents, e.Tag)
		case e.Tag == oracle.TagMember && parents[len(parents)-1] == oracle.TagUnionType:
			name, _ := e.Val(oracle.AttrName).(string)
			names[name] = true
		}
	}
}
