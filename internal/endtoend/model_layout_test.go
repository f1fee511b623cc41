package endtoend

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/hotlens/hotlens/internal/format/perfdata/perftest"
	"github.com/hotlens/hotlens/internal/testenv"
	"github.com/hotlens/hotlens/internal/ui/structured"
)

// memberCosts holds the cost of types and members, under names such as "struct node next".
type memberCosts struct{ All, Reads, Writes tally }

func newMemberCosts() memberCosts { return memberCosts{tally{}, tally{}, tally{}} }

// sample adds samples of random periods at an access, and charges them to a type and to the fields on the way to a member.
func (m memberCosts) sample(random *rand.Rand, r *perftest.Recording, ip uint64, writes bool, typeName string, fields ...string) {
	names := []string{typeName}
	for _, field := range fields {
		names = append(names, typeName+" "+field)
	}
	for range 20 + random.IntN(20) {
		s := modelSample{period: 500 + random.Uint64N(500)}
		r.Sample(perftest.Sample{IP: ip, Period: s.period})
		m.All.charge(s, names...)
		if writes {
			m.Writes.charge(s, names...)
		} else {
			m.Reads.charge(s, names...)
		}
	}
}

func readMemberCosts(t *testing.T, types []structured.Type) memberCosts {
	costs := newMemberCosts()
	var walk func(typeName, name string, contents structured.Contents)
	walk = func(typeName, name string, contents structured.Contents) {
		costs.All.add(name, contents.Self)
		costs.Reads.add(name, structured.Self{Samples: contents.ReadSamples, Period: contents.ReadPeriod})
		costs.Writes.add(name, structured.Self{Samples: contents.WriteSamples, Period: contents.WritePeriod})
		parts := tally{}
		for _, site := range contents.Sites {
			parts.add(name, site.Self)
		}
		for _, member := range contents.Members {
			parts.add(name, member.Self)
			walk(typeName, typeName+" "+member.Field, member.Contents)
		}
		equal(t, "the sites and members of "+name, parts[name], contents.Self)
	}
	for _, laidOut := range types {
		walk(laidOut.Name, laidOut.Name, laidOut.Contents)
	}
	return costs
}

func TestModelOfMemberCosts(t *testing.T) {
	random, f, want := rand.New(rand.NewPCG(1, 0)), load(t, "types", perftest.Cycles(0)), newMemberCosts()
	want.sample(random, f.Recording, f.at("chase", loadsNext), false, "struct node", "next")
	want.sample(random, f.Recording, f.at("chase", loadsValue), false, "struct node", "value")
	want.sample(random, f.Recording, f.at("dispatch", "^movsw"), false, "struct node", "span", "span[].high")
	want.sample(random, f.Recording, f.at("produce", "^add"), true, "struct counters", "produced")
	want.sample(random, f.Recording, f.at("distant", "^add"), true, "struct counters", "far")
	want.sample(random, f.Recording, f.at("use_wire", "^imul"), false, "struct wire", "two")
	equal(t, "costs", readMemberCosts(t, decode[structured.Types](t, "annotate", f.write(), "--data-type").Types), want)
}

// randomStruct is a C struct whose members are m0, m1 and so on.
type randomStruct struct {
	name  string
	types []string
	used  []int // the members that its function accesses, in order; it writes the first and reads the others
}

func newRandomStruct(random *rand.Rand, number int) randomStruct {
	s := randomStruct{name: fmt.Sprint("s", number)}
	for i := range 6 + random.IntN(14) {
		scalar := pick(random, []string{"char", "short", "int", "long"})
		switch random.IntN(6) {
		case 0:
			s.types = append(s.types, fmt.Sprintf("%s[%d]", scalar, 1+random.IntN(12)))
		case 1:
			s.types = append(s.types, pick(random, []string{"struct pair", "long double", "void *"}))
		default:
			s.types = append(s.types, scalar)
			if len(s.used) < 2 || random.IntN(3) == 0 {
				s.used = append(s.used, i)
			}
		}
	}
	return s
}

// declare writes the struct under a name with its members in an order, and a statement that prints the compiler's layout.
func (s randomStruct) declare(name string, order []string) (declaration, printing string) {
	declaration = "struct " + name + " {"
	printing = fmt.Sprintf(`printf("%s 0 %%zu\n", sizeof(struct %[1]s));`, name)
	for _, member := range order {
		declaration += fmt.Sprintf(" __typeof__(%s) %s;", s.types[slices.Index(s.members(), member)], member)
		printing += fmt.Sprintf(`printf("%s.%s %%zu %%zu\n", __builtin_offsetof(struct %[1]s, %[2]s), sizeof ((struct %[1]s *)0)->%[2]s);`, name, member)
	}
	return declaration + " };\n", printing + "\n"
}

func (s randomStruct) members() (names []string) {
	for i := range s.types {
		names = append(names, fmt.Sprint("m", i))
	}
	return names
}

// function returns C code that makes one access to each used member.
func (s randomStruct) function() string {
	code := fmt.Sprintf("__attribute__((noipa)) long use_%s(volatile struct %[1]s *p) { long sum = 0;", s.name)
	for n, i := range s.used {
		if n == 0 {
			code += fmt.Sprintf(" p->m%d = 1;", i)
		} else {
			code += fmt.Sprintf(" sum += p->m%d;", i)
		}
	}
	return code + " return sum; }\n"
}

type extent struct{ Offset, Size int64 }

// compileLayouts builds and runs a program, and returns the extents that it prints.
func compileLayouts(t *testing.T, declarations, printing string) (program string, extents map[string]extent) {
	source := filepath.Join(t.TempDir(), "layouts.c")
	text := "#include <stdio.h>\nstruct pair { char tag; int value; };\n" + declarations + "int main(void) {\n" + printing + "}\n"
	if err := os.WriteFile(source, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	program, extents = compile(t, source, "-O1", "-g"), map[string]extent{}
	for line := range strings.Lines(testenv.Run(t, "", program)) {
		var name string
		var e extent
		if _, err := fmt.Sscan(line, &name, &e.Offset, &e.Size); err != nil {
			t.Fatal(err)
		}
		extents[name] = e
	}
	return program, extents
}

func TestModelOfRandomLayouts(t *testing.T) {
	if runtime.GOOS != "linux" || runtime.GOARCH != "amd64" {
		t.Skip("the test reads x86-64 instructions")
	}
	random, structs := rand.New(rand.NewPCG(2, 0)), map[string]randomStruct{}
	var inOrder []randomStruct
	var declarations, printing string
	for number := range 40 {
		s := newRandomStruct(random, number)
		structs["struct "+s.name], inOrder = s, append(inOrder, s)
		declaration, statement := s.declare(s.name, s.members())
		declarations, printing = declarations+declaration+s.function(), printing+statement
	}
	program, extents := compileLayouts(t, declarations, printing)

	recording, want := perftest.New(perftest.Cycles(0)), newMemberCosts()
	recording.Exec(perftest.PID, "prog")
	bias := recording.MapBinary(t, perftest.PID, program, 0x5555_0000_0000)
	disassembly := testenv.Run(t, "", "objdump", "-d", "--no-show-raw-insn", program)
	for _, s := range inOrder {
		body := regexp.MustCompile(`(?s)<use_` + s.name + `>:.*?ret`).FindString(disassembly)
		accesses := regexp.MustCompile(`(?m)^ *(\w+):.*\(%rdi\)`).FindAllStringSubmatch(body, -1)
		equal(t, "the accesses of use_"+s.name, len(accesses), len(s.used))
		for n, access := range accesses {
			want.sample(random, recording, bias+hex(t, access[1]), n == 0, "struct "+s.name, s.members()[s.used[n]])
		}
	}
	result := decode[structured.Types](t, "annotate", recording.Write(t), "--data-type")
	equal(t, "costs", readMemberCosts(t, result.Types), want)

	for _, laidOut := range result.Types {
		s, end := structs[laidOut.Name], int64(0)
		equal(t, "the number of members of "+s.name, len(laidOut.Members), len(s.types))
		for _, member := range laidOut.Members {
			name := s.name + "." + member.Name
			equal(t, name, extent{member.Offset, member.Size}, extents[name])
			equal(t, "the hole before "+name, member.Hole, extents[name].Offset-end)
			equal(t, "the cache line of "+name, member.CacheLine, extents[name].Offset/64)
			end = extents[name].Offset + extents[name].Size
		}
		equal(t, "the size of "+s.name, laidOut.Size, extents[s.name].Size)
		equal(t, "the padding of "+s.name, laidOut.Padding, extents[s.name].Size-end)
	}
	checkAdvisedOrders(t, result.Types, structs, extents)
}

// checkAdvisedOrders has the compiler lay out each struct in its advised order.
func checkAdvisedOrders(t *testing.T, types []structured.Type, structs map[string]randomStruct, before map[string]extent) {
	var declarations, printing string
	advised := map[string]structured.Advice{}
	for _, laidOut := range types {
		for _, advice := range laidOut.Advice {
			s := structs[laidOut.Name]
			var order []string
			for _, member := range advice.Order {
				order = append(order, member.Name)
			}
			equal(t, "the advised members of "+s.name, slices.Sorted(slices.Values(order)), slices.Sorted(slices.Values(s.members())))
			declaration, statement := s.declare(s.name, order)
			advised[laidOut.Name], declarations, printing = advice, declarations+declaration, printing+statement
		}
	}
	if len(advised) < 5 {
		t.Fatalf("only %d of %d structs have advice", len(advised), len(types))
	}
	_, after := compileLayouts(t, declarations, printing)
	for typeName, advice := range advised {
		s := structs[typeName]
		for _, member := range advice.Order {
			equal(t, "the advised place of "+s.name+"."+member.Name, extent{member.Offset, member.Size}, after[s.name+"."+member.Name])
		}
		linesTouched := func(extents map[string]extent) int {
			lines := map[int64]bool{}
			for _, i := range s.used {
				lines[extents[s.name+"."+s.members()[i]].Offset/64] = true
			}
			return len(lines)
		}
		equal(t, "the sizes of "+s.name, []int64{advice.SizeBefore, advice.SizeAfter}, []int64{before[s.name].Size, after[s.name].Size})
		equal(t, "the cache lines of "+s.name, []int{advice.LinesBefore, advice.LinesAfter}, []int{linesTouched(before), linesTouched(after)})
		equal(t, "the advice for "+s.name+" helps", linesTouched(after) < linesTouched(before), true)
	}
}
