package infer

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/hotlens/hotlens/internal/base/symname"
	"github.com/hotlens/hotlens/internal/datatype"
	"github.com/hotlens/hotlens/internal/testenv"
)

// clang's truth is the tag that it gives each access for alias analysis (TBAA): a struct, and
// an offset in it. The tags last until the final machine code, which LLVM can print as MIR.
// None of that passes through DWARF. Members of unions and elements of arrays have no such tag.

var (
	mirMetadata    = regexp.MustCompile(`(?m)^  (!\d+) = !\{(.*)\}$`)
	mirFunction    = regexp.MustCompile(`(?s)\nname: +(\S+)\n.*?\nbody: +\|\n(.*?)\n\.\.\.`)
	mirPseudo      = regexp.MustCompile(`^(successors:|liveins:|;)|\b(CFI_INSTRUCTION|EH_LABEL|KILL|IMPLICIT_DEF|MEMBARRIER|DBG_\w+)\b`)
	mirScalarField = regexp.MustCompile(`\(s(?:8|16|32|64)\) [^()+]*!tbaa (!\d+)`) // a + would mean a later part of the field

	// libraryAliases has the mangling's short names, and the inner structs that the built-in layouts leave out.
	libraryAliases = map[string]string{
		"basic_istream": "istream", "basic_ostream": "ostream", "basic_iostream": "iostream", "_Vector_impl_data": "vector", "_Alloc_hider": "basic_string",
	}
)

// labelWithClang returns a program's assembly with a label on each instruction that accesses one field, and those fields.
func labelWithClang(t *testing.T, command []string, source string) (assembly string, fields []string) {
	compile := func(flags ...string) string {
		return testenv.Run(t, "", command[0], slices.Concat(command[1:], flags, []string{"-w", "-S", "-o", "-", source})...)
	}
	// -g changes no instruction, but makes the MIR several times as slow to print.
	tagged := taggedFields(compile("-mllvm", "-stop-after=unpack-mi-bundles"))
	lines := strings.SplitAfter(compile("-g", "-fno-verbose-asm"), "\n")
	var ofFunction []string
	var instructions []int // in lines
	for i, line := range lines {
		if found, ok := tagged[strings.TrimSuffix(line, ":\n")]; ok {
			ofFunction, instructions = found, nil
		} else if len(line) > 1 && line[0] == '\t' && line[1] != '.' && line[1] != '#' {
			instructions = append(instructions, i)
		} else if strings.HasPrefix(line, ".Lfunc_end") && len(instructions) == len(ofFunction) { // a few pseudo-instructions become several
			for j, field := range ofFunction {
				if at := instructions[j]; field != "" {
					lines[at] = fmt.Sprintf("%s%d:\n%s", truthLabel, len(fields), lines[at])
					fields = append(fields, field)
				}
			}
			ofFunction = nil
		}
	}
	return strings.Join(lines, ""), fields
}

// taggedFields returns, for each instruction of each function, the field that it accesses or "".
func taggedFields(mir string) map[string][]string {
	nodes := map[string][]string{}
	for _, m := range mirMetadata.FindAllStringSubmatch(mir, -1) {
		nodes[m[1]] = strings.Split(strings.ReplaceAll(m[2], "i64 ", ""), ", ")
	}
	functions := map[string][]string{}
	for _, function := range mirFunction.FindAllStringSubmatch(mir, -1) {
		for line := range strings.Lines(function[2]) {
			if !strings.HasPrefix(line, "    ") || strings.TrimSpace(line) == "" || mirPseudo.MatchString(strings.TrimSpace(line)) {
				continue
			}
			field, tags := "", mirScalarField.FindAllStringSubmatch(line, -1)
			if len(tags) > 0 && !slices.ContainsFunc(tags, func(m []string) bool { return m[1] != tags[0][1] }) {
				field = describeTag(nodes, nodes[tags[0][1]])
			}
			functions[function[1]] = append(functions[function[1]], field)
		}
	}
	return functions
}

// describeTag writes a field as its offset in each struct that holds it, as in "order+24 link+8".
// A tag is {struct, scalar, offset}, and a struct is {name, type, offset, type, offset…}.
func describeTag(nodes map[string][]string, tag []string) string {
	var places []string
	offset, _ := strconv.Atoi(tag[2])
	for id := tag[0]; id != tag[1] && len(nodes[id]) > 1; {
		node, start := nodes[id], 0
		name := strings.TrimPrefix(symname.Demangle(strings.Trim(node[0], `!"`)), "typeinfo name for ")
		places = append(places, placeIn(name, int64(offset)))
		for i := 1; i < len(node); i += 2 {
			if at, _ := strconv.Atoi(node[i+1]); at <= offset {
				id, start = node[i], at
			}
		}
		offset -= start
	}
	return strings.Join(places, " ")
}

// placeIn names a struct without its scopes and template arguments, which the two sources spell differently.
func placeIn(structName string, offset int64) string {
	name := symname.Unqualified(structName)
	name, _, _ = strings.Cut(name[strings.LastIndexByte(strings.Split(name, "<")[0], ' ')+1:], "<")
	if identifier.FindString(name) != name {
		name = ""
	}
	return fmt.Sprintf("%s+%d", cmp.Or(libraryAliases[name], name), offset)
}

// agreesWithClang reports whether an answer lies at the same offset of some struct that holds the field.
func agreesWithClang(access *datatype.Access, field string) bool {
	places := strings.Fields(field)
	var offset int64
	for _, step := range slices.Backward(access.Path) {
		if step.Member().Name != "__delta" { // clang has one tag for both words of a pointer to a method
			offset += step.Member().Offset
		}
		// A lambda, or a struct that only a typedef names, may have no name on either side.
		own, unnamed := placeIn(step.In.Name, offset), placeIn("", offset)
		isSame := func(p string) bool { return p == own || p == unnamed || own == unnamed && strings.HasSuffix(p, own) }
		if slices.ContainsFunc(places, isSame) {
			return true
		}
	}
	return false
}
