package infer

import (
	oracle "debug/dwarf"
	"debug/elf"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/hotlens/hotlens/internal/base/addr"
	"github.com/hotlens/hotlens/internal/datatype"
	"github.com/hotlens/hotlens/internal/testenv"
)

// gcc's truth comes from its own instructions. With -dP it prints each instruction's RTL as
// a comment, and a memory operand there carries the source expression that it
// stands for, as in [2 node_7->next+0 S8 A64]. None of that passes through DWARF.

// labelWithGCC returns a program's assembly with a label on each instruction that accesses one field, and the paths of those fields.
func labelWithGCC(t *testing.T, command []string, source string) (assembly string, paths []string) {
	listing := testenv.Run(t, "", command[0], slices.Concat(command[1:], []string{"-g", "-w", "-dP", "-S", "-o", "-", source})...)
	var labelled, rtl strings.Builder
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
	return labelled.String(), paths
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

// agreesWithGCC reports whether an answer has the last member of a path.
func agreesWithGCC(access *datatype.Access, path string) bool {
	return slices.Contains(identifier.FindAllString(access.Field, -1), path[strings.LastIndexByte(path, '.')+1:])
}

// dropUnions leaves out the members of unions, which machine code does not tell apart.
func dropUnions(t *testing.T, paths map[addr.ELF]string, binary string) {
	file, err := elf.Open(binary)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	inUnion := unionMembers(t, file)
	maps.DeleteFunc(paths, func(_ addr.ELF, path string) bool {
		return slices.ContainsFunc(strings.Split(path, "."), func(name string) bool { return inUnion[name] })
	})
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
