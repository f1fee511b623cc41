package printfmt

import (
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hotlens/hotlens/internal/testenv"
)

func someField(name string) Field {
	v, known := map[string]Value{"comm": {Text: "sh", IsText: true}, "zero": {}, "state": {Number: 0x103}, "ret": {Number: -2}, "args": {Number: 10}}[name]
	if !known {
		return nil
	}
	return func(_ []byte, index int64) Value { return Value{v.Number + max(0, index), v.Text, v.IsText} }
}

func printed(format string) string {
	if f := Compile(format, someField); f != nil {
		return string(f.Append(nil, nil))
	}
	return "refused"
}

func TestTheKernelsIdioms(t *testing.T) {
	for format, want := range map[string]string{
		`"%s:%-4s| %d%%" "!\n", REC->comm, __get_str(comm), (REC)->ret`:                     "sh:sh  | -2%!",
		`"%u %lx %#x %#x %03hhu", REC->ret, REC->ret, REC->zero, REC->args[2], REC->state`:  "4294967294 fffffffffffffffe 0 0xc 003",
		`"%s", __print_flags(REC->state, "|", { 0x01, "S" }, { 1 << 1, "D" }, { 4, "T" })`:  "S|D|0x100",
		`"%s", REC->zero ? __print_flags(REC->zero, "|", { 1, "S" }) : "R"`:                 "R",
		`"%s", __print_symbolic(REC->ret, { -2, "ENOENT" }, { -1, ((void *)0) })`:           "ENOENT",
		`"%s %c", __print_symbolic(REC->state, { 1, "ONE" }, { }), REC->zero ? 'w' : 'r'`:   "0x103 r",
		`"%p %pS %lu", (void *)REC->zero, REC->state, ((unsigned long)((u8)REC->ret)) / 0U`: "(nil) 0x103 254",

		`"%d", REC->missing`:                          "refused",
		`"%d", jiffies - REC->ret`:                    "refused",
		`"%pI4", REC->args`:                           "refused",
		`"%.*s", 1, REC->comm`:                        "refused",
		`"%d %d", 1`:                                  "refused",
		`"%d", ` + strings.Repeat("(", 10_000) + "1":  "refused",
		`"%d", ` + strings.Repeat("- ", 10_000) + "1": "refused",
	} {
		if got := printed(format); got != want {
			t.Errorf("%.80s gives %q, want %q", format, got, want)
		}
	}
}

func TestExpressionsMeanWhatTheyDoInC(t *testing.T) {
	random, operators := rand.New(rand.NewPCG(5, 6)), strings.Fields("|| && | ^ & == != < <= > >= + - *")
	var grow func(depth int) string
	grow = func(depth int) string {
		if depth == 0 {
			return fmt.Sprintf("%dL", random.IntN(7))
		}
		switch random.IntN(7) {
		case 0:
			return [...]string{"- ", "~", "!", "(short)", "(unsigned char)", "(long)"}[random.IntN(6)] + "(" + grow(depth-1) + ")"
		case 1:
			return grow(depth-1) + " ? " + grow(depth-1) + " : " + grow(depth-1)
		}
		return grow(depth-1) + " " + operators[random.IntN(len(operators))] + " " + grow(depth-1)
	}
	var program, got strings.Builder
	for range 300 {
		directive := [...]string{"%ld", "%08lx", "%-6lu|", "%+ld", "%#lo"}[random.IntN(5)]
		arguments := fmt.Sprintf(`"%s;", (long)(%s)`, directive, grow(3))
		fmt.Fprintf(&program, "printf(%s);\n", arguments)
		got.WriteString(printed(arguments))
	}
	folder := t.TempDir()
	testenv.RunInput(t, folder, "#include <stdio.h>\nint main(void) {"+program.String()+"}", "gcc", "-w", "-o", "program", "-xc", "-")
	if want := testenv.Run(t, "", filepath.Join(folder, "program")); got.String() != want {
		t.Errorf("got  %s\nwant %s", &got, want)
	}
}

func FuzzCompile(f *testing.F) {
	f.Add(`"%s %03lu", REC->state & 1 ? __print_flags(REC->state, "|", { 1, "S" }) : "R", (unsigned long)REC->args[1] << 2`)
	f.Fuzz(func(_ *testing.T, format string) { printed(format) })
}
