package disasm_test

import (
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"strings"
	"testing"

	"github.com/hotlens/hotlens/internal/machine/disasm"
)

var (
	opNames = strings.Fields("other nop move moveimm load store loadpair storepair address add sub mul muladd shl and or xor " +
		"extend select exchange compare test push pop leave tp sysreg insert extractbits insertbits")
	flagNames   = strings.Fields("read write stack prefetch pcrel pre post pair vindex string atomic scalable")
	extendNames = strings.Fields("none u8 u16 u32 s8 s16 s32")
	flowNames   = strings.Fields("next jump branch call return trap")
)

// summary spells out the fields of an instruction that are set.
func summary(arch disasm.Arch, in disasm.Inst) string {
	words := []string{opNames[in.Op]}
	add := func(present bool, format string, args ...any) {
		if present {
			words = append(words, fmt.Sprintf(format, args...))
		}
	}
	register := func(label string, r disasm.Reg) { add(r != disasm.NoReg, "%s=%s", label, arch.RegisterName(r)) }
	add(in.Width != 0, "%d", in.Width)
	add(in.Flow != disasm.FlowNext, "%s", flowNames[in.Flow])
	add(in.Target != 0, "%#x", in.Target)
	register("dst", in.Dst)
	register("dst2", in.Dst2)
	register("src", in.Src)
	register("src2", in.Src2)
	register("src3", in.Src3)
	add(in.HasImm, "imm=%d", in.Imm)
	add(in.Extend != disasm.ExtendNone, "%s", extendNames[in.Extend])
	add(in.Shift != 0, "<<%d", in.Shift)
	add(in.Fusible, "fusible")
	m := in.Mem
	for i, name := range flagNames {
		add(m.Is(1<<i), "%s", name)
	}
	add(m.Segment != disasm.SegmentNone, "segment=%d", m.Segment)
	register("base", m.Base)
	register("index", m.Index)
	add(m.Scale != 0, "*%d", m.Scale)
	add(m.Extend != disasm.ExtendNone, "%s", extendNames[m.Extend])
	add(m.Disp != 0, "disp=%#x", m.Disp)
	add(m.Size != 0, "size=%d", m.Size)
	add(m.Step != 0, "step=%d", m.Step)
	for r := range disasm.Reg(96) {
		name := arch.RegisterName(r)
		add(in.Writes.Has(r) && !strings.HasPrefix(name, "reg"), "!%s", name)
	}
	return strings.Join(words, " ")
}

const origin = 0x1000

func TestMeaningX86(t *testing.T) {
	for _, c := range []struct{ code, want string }{
		{"488b44d808", "load 8 dst=rax read base=rax index=rbx *8 disp=0x8 size=8 !rax"}, // mov 0x8(%rax,%rbx,8),%rax
		{"480fbe07", "load 8 dst=rax s8 read base=rdi size=1 !rax"},                      // movsbq (%rdi),%rax
		{"c747fcffffffff", "store 4 imm=-1 write base=rdi disp=-0x4 size=4"},             // movl $-1,-4(%rdi)
		{"488d3d10000000", "address 8 dst=rdi pcrel disp=0x1017 !rdi"},                   // lea 0x10(%rip),%rdi
		{"0f1f4000", "nop"}, // nopl 0(%rax)
		{"6690", "nop"},     // xchg %ax,%ax
		{"ff5008", "other call read stack base=rax disp=0x8 size=8"}, // call *8(%rax)
		{"e8fbffffff", "other call 0x1000 stack"},
		{"f3480fb807", "other read base=rdi size=8 !rax"},                             // popcnt (%rdi),%rax
		{"64488b042528000000", "load 8 dst=rax read segment=1 disp=0x28 size=8 !rax"}, // mov %fs:0x28,%rax
		{"55", "push 8 src=rbp stack !rsp"},
		{"c9", "leave 8 stack !rbp !rsp"},
		{"31c0", "moveimm 4 dst=rax imm=0 !rax"},
		{"b8ffffffff", "moveimm 4 dst=rax imm=4294967295 !rax"},
		{"48014708", "add 8 src2=rax read write base=rdi disp=0x8 size=8"}, // add %rax,8(%rdi)
		{"486bc718", "mul 8 dst=rax src=rdi imm=24 !rax"},
		{"483b07", "compare 8 src=rax fusible read base=rdi size=8"},
		{"833f01", "compare 4 imm=1 read base=rdi size=4"},
		{"480f44c7", "select 8 dst=rax src=rax src2=rdi !rax"},
		{"c0e803", "extractbits 1 dst=rax src=rax imm=31 <<3 !rax"}, // shr $3,%al
		{"4898", "extend 8 dst=rax src=rax s32 !rax"},
		{"88e1", "other !rcx"},                                                              // mov %ah,%cl
		{"48f7f1", "other !rax !rdx"},                                                       // div %rcx
		{"f0480fb117", "exchange 8 dst=rax src=rdx read write atomic base=rdi size=8 !rax"}, // lock cmpxchg
		{"f348a5", "other write string base=rdi size=8 !rcx !rsi !rdi"},                     // rep movsq
		{"0f180f", "other read prefetch base=rdi size=1"},
		{"db3f", "other write base=rdi size=10"},       // fstpt (%rdi)
		{"f30f7ec1", "move 8 dst=xmm0 src=xmm1 !xmm0"}, // movq %xmm1,%xmm0
		{"66480f6ec7", "move 8 dst=xmm0 src=rdi !xmm0"},
		{"c5fe6f0510000000", "load 32 dst=xmm0 read pcrel disp=0x1018 size=32 !xmm0"},   // vmovdqu 0x10(%rip),%ymm0
		{"62e1fe487f4701", "store 64 src=xmm16 write base=rdi disp=0x40 size=64"},       // vmovdqu64 %zmm16,0x40(%rdi)
		{"c4e26d90048f", "other read vindex base=rdi index=xmm1 *4 size=4 !xmm0 !xmm2"}, // vpgatherdd
		{"c5fdd7c0", "other !rax"},                                                      // vpmovmskb %ymm0,%eax
		{"c4e2e3f6c1", "other !rax !rbx"},                                               // mulx %rcx,%rbx,%rax
	} {
		code, _ := hex.DecodeString(c.code)
		in := att.arch.Decode(code, origin)
		if got := summary(att.arch, in); got != c.want || int(in.Size) != len(code) {
			t.Errorf("%s: %d bytes\n got %s\nwant %s", c.code, in.Size, got, c.want)
		}
	}
}

func TestMeaningArm64(t *testing.T) {
	for _, c := range []struct {
		word uint32
		want string
	}{
		{0xf9400420, "load 8 dst=x0 read base=x1 disp=0x8 size=8 !x0"},            // ldr x0, [x1, #8]
		{0xb8a2d820, "load 8 dst=x0 s32 read base=x1 index=x2 *4 s32 size=4 !x0"}, // ldrsw x0, [x1, w2, sxtw #2]
		{0x38401420, "load 4 dst=x0 u8 read post base=x1 size=1 step=1 !x0 !x1"},  // ldrb w0, [x1], #1
		{0xa9bf7bfd, "storepair 8 src=x29 src2=x30 write pre pair base=sp disp=-0x10 size=16 step=-16 !sp"},
		{0xad400420, "loadpair 16 dst=v0 dst2=v1 read pair base=x1 size=32 !v0 !v1"},
		{0xb900041f, "store 4 imm=0 write base=x0 disp=0x4 size=4"}, // str wzr, [x0, #4]
		{0x58000040, "load 8 dst=x0 read pcrel disp=0x1008 size=8 !x0"},
		{0xf8e00041, "exchange 8 dst=x1 src=x0 read write atomic base=x2 size=8 !x1"}, // ldaddal x0, x1, [x2]
		{0xc8e07c41, "exchange 8 dst=x0 src=x1 read write atomic base=x2 size=8 !x0"}, // casa x0, x1, [x2]
		{0xc802fc20, "store 8 src=x0 write atomic base=x1 size=8 !x2"},                // stlxr w2, x0, [x1]
		{0xf8bfc020, "load 8 dst=x0 read base=x1 size=8 !x0"},                         // ldapr
		{0xf9800020, "other read prefetch base=x1 size=1"},
		{0x4cdf7041, "other read post base=x2 size=16 step=16 !x2 !v1"}, // ld1 {v1.16b}, [x2], #16
		{0xa5424020, "other read base=x1 index=x2 *4 !v0"},              // ld1w {z0.s}, p0/z, [x1, x2, lsl #2]
		{0xb0000000, "address 8 dst=x0 pcrel disp=0x2000 !x0"},
		{0x8b22cc20, "add 8 dst=x0 src=x1 src2=x2 s32 <<3 !x0"},
		{0x910003fd, "move 8 dst=x29 src=sp !x29"},
		{0xaa1f03e0, "moveimm 8 dst=x0 imm=0 !x0"},
		{0x9b220c20, "muladd 8 dst=x0 src=x1 src2=x2 src3=x3 s32 !x0"},
		{0x937d7c20, "shl 8 dst=x0 src=x1 imm=3 s32 !x0"}, // sbfiz x0, x1, #3, #32
		{0x7100141f, "compare 4 src=x0 imm=5 fusible"},
		{0x9a8103e0, "select 8 dst=x0 src=x1 imm=0 !x0"}, // csel x0, xzr, x1, eq
		{0xd53bd040, "tp 8 dst=x0 !x0"},
		{0xd5384100, fmt.Sprintf("sysreg 8 dst=x0 imm=%d !x0", disasm.SystemSPEL0)},
		{0xd538d080, fmt.Sprintf("sysreg 8 dst=x0 imm=%d !x0", disasm.SystemTPIDREL1)},
		{0xd53cd040, fmt.Sprintf("sysreg 8 dst=x0 imm=%d !x0", disasm.SystemTPIDREL2)},
		{0x9e660020, "move 8 dst=x0 src=v1 !x0"},
		{0xd65f0bff, "other return"}, // retaa
		{0xd63f0020, "other call src=x1 !x30"},
		{0x37180040, "other 4 branch 0x1008 src=x0 imm=8"},        // tbnz w0, #3
		{0x53031420, "extractbits 4 dst=x0 src=x1 imm=7 <<3 !x0"}, // ubfx w0, w1, #3, #3
		{0x331e0820, "insertbits 4 dst=x0 imm=28 !x0"},            // bfi w0, w1, #2, #3
	} {
		in := aarch64.arch.Decode(binary.LittleEndian.AppendUint32(nil, c.word), origin)
		if got := summary(aarch64.arch, in); got != c.want {
			t.Errorf("%08x:\n got %s\nwant %s", c.word, got, c.want)
		}
	}
}
