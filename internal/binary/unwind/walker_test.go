package unwind

import (
	"debug/elf"
	"encoding/binary"
	"slices"
	"testing"

	"github.com/hotlens/hotlens/internal/base/addr"
	"github.com/hotlens/hotlens/internal/base/wire"
	"github.com/hotlens/hotlens/internal/format/cfi/cfitest"
)

func onBoth(t *testing.T, name string, test func(*testing.T, *process)) {
	t.Run(name+"/amd64", func(t *testing.T) { test(t, newProcess(amd64)) })
	t.Run(name+"/arm64", func(t *testing.T) { test(t, newProcess(arm64)) })
}

// framed adds a function whose frame pointer leads to a record at the top of its frame.
func (p *process) framed() uint64 {
	return p.afterCall(p.function(cfitest.DefCFA(int(p.fp), 16), cfitest.Saved(int(p.fp), -16), cfitest.Saved(p.ra, -8)))
}

// called makes the sampled function one that has pushed nothing yet.
func (p *process) called(returnAddress uint64) {
	if p.lr == none {
		p.store(0, returnAddress)
	} else {
		p.regs.set(p.lr, returnAddress)
	}
}

func TestEnds(t *testing.T) {
	onBoth(t, "zero return address", func(t *testing.T, p *process) {
		p.called(0)
		p.expect(t, Complete, p.function())
	})
	onBoth(t, "unmapped return address", func(t *testing.T, p *process) {
		p.called(0x1234)
		p.expect(t, BadFrame, p.function())
	})
	onBoth(t, "unmapped sample", func(t *testing.T, p *process) { p.expect(t, BadFrame, 0x1234) })
	onBoth(t, "no progress", func(t *testing.T, p *process) {
		f := p.afterCall(p.function(cfitest.DefCFA(int(p.sp), 0), cfitest.Saved(p.ra, 8)))
		p.store(8, f)
		p.expect(t, BadFrame, f)
	})
	onBoth(t, "a zero register is no root", func(t *testing.T, p *process) {
		p.regs.set(p.fp, 0)
		p.expect(t, NoUnwindInfo, p.bare(""))
		p.expect(t, MissingBinary, missingStart)
	})
	onBoth(t, "the loader's entry", func(t *testing.T, p *process) {
		entry := p.bare("\x48\x89\xe7\xe8\x00\x01\x00\x00")
		if p.regs.arch == arm64 {
			p.write(entry, words(0x910003e0, 0x94000040))
		}
		p.regs.set(p.fp, 0)
		p.called(entry + 8)
		p.expect(t, Complete, p.function(), entry+8)
	})
	onBoth(t, "a call that ends its function", func(t *testing.T, p *process) {
		caller := p.function(cfitest.Undefined(byte(p.ra))) + functionSize
		p.called(caller)
		p.expect(t, Complete, p.function(), caller)
	})
}

func TestPoppedRegisterKeepsItsValue(t *testing.T) {
	p := newProcess(amd64)
	caller := p.framed()
	p.regs.set(p.fp, stackStart+32)
	p.store(0, caller, 0, 0, 0, 0, p.root)
	p.expect(t, Complete, p.function(cfitest.Saved(6, -16)), caller, p.root)
}

func TestAStackMayStartOutsideGlibc(t *testing.T) {
	onBoth(t, "an entry point that claims to have a caller", func(t *testing.T, p *process) {
		p.called(1) // argc
		start := p.function()
		p.expect(t, BadFrame, start+8)
		p.text.entry = addr.ELF(start)
		p.expect(t, Complete, start+8)
	})
	onBoth(t, "main, called by code that cannot be unwound", func(t *testing.T, p *process) {
		main, libc := p.function(), p.afterCall(p.bare(""))
		p.called(libc)
		p.expect(t, NoUnwindInfo, main, libc)
		p.text.names = map[addr.ELF]string{addr.ELF(main): "main"}
		p.expect(t, Complete, main, libc)
	})
	onBoth(t, "a coroutine", func(t *testing.T, p *process) {
		body, exit := p.framed(), p.bare("")
		if p.regs.arch == arm64 {
			p.write(exit-4, words(0xd503201f)) // nop
		}
		p.called(body)
		p.regs.set(p.fp, stackStart+16)
		p.store(16, 1, exit)
		p.bare("")
		frames, end := new(Walker).Walk(nil, p.at(p.function()), p.stack, p.space())
		if end != Complete || len(frames) != 3 {
			t.Errorf("got %x (%v)", addresses(frames), end)
		}
	})
}

func (p *process) at(pc uint64) *Registers {
	p.regs.set(p.pc, pc)
	return &p.regs
}

// The expressions are those that gcc writes for a frame with one SVE vector above its record.
func TestAFrameOfSVEVectorsNeedsTheirLength(t *testing.T) {
	p := newProcess(arm64)
	const breg31, bregx, lit8, mul, plus, plusUconst = 0x8f, 0x92, 0x38, 0x1e, 0x22, 0x23
	f := p.function(cfitest.CFAExpression(breg31, 0, bregx, 46, 0, lit8, mul, plusUconst, 16, plus), cfitest.Saved(30, -8))
	const vectorBytes = 32
	p.store(vectorBytes+8, p.root)
	p.expect(t, NoVectorLength, f)

	var raw []byte
	for _, value := range []uint64{stackStart, f, vectorBytes / 8} {
		raw = binary.LittleEndian.AppendUint64(raw, value)
	}
	if !p.regs.Load(elf.EM_AARCH64, abi64, 1<<31|1<<32|1<<46, raw, wire.LittleEndian) {
		t.Fatal("the registers do not load")
	}
	p.expect(t, Complete, f, p.root)
}

func TestClone(t *testing.T) {
	p := newProcess(amd64)
	pc := p.bare("\x0f\x05\x48\x85\xc0\x7c\x10\x74\x01\xc3") + 2
	p.called(p.root)
	p.regs.set(0, 1234)
	p.expect(t, Complete, pc, p.root)
	p.regs.set(0, 0)
	p.expect(t, Complete, pc)
}

func TestSignals(t *testing.T) {
	// The offsets are those of REG_RSP and REG_RIP, and of mcontext_t's regs[30], sp and pc.
	build := func(p *process, sp uint64) []uint64 {
		handler, interrupted := p.function(), p.function()
		trampoline := p.bare("\x48\xc7\xc0\x0f\x00\x00\x00\x0f\x05")
		if p.regs.arch == arm64 {
			p.write(trampoline, words(0xd2801168, 0xd4000001))
			p.store(128+424, p.root, sp, interrupted)
		} else {
			p.store(8+160, sp, interrupted)
		}
		p.called(trampoline)
		p.store(1024, p.root)
		return []uint64{handler, trampoline, interrupted, p.root}
	}
	onBoth(t, "trampoline", func(t *testing.T, p *process) {
		frames := p.expect(t, Complete, build(p, stackStart+1024)...)
		if frames[1].IsReturn || frames[2].IsReturn || !frames[3].IsReturn {
			t.Errorf("got %+v", frames)
		}
	})
	t.Run("alternate stack", func(t *testing.T) {
		for _, sp := range []uint64{0x10000, 0x7ffffff000} {
			p := newProcess(amd64)
			p.expect(t, OtherStack, build(p, sp)[:3]...)
		}
		p := newProcess(amd64)
		p.expect(t, Cut, build(p, stackStart+4096)[:3]...) // the same stack, beyond the copy
	})
	t.Run("described by expressions", func(t *testing.T) {
		p := newProcess(i386)
		handler, interrupted := p.function(), p.function()
		p.cie = p.section.CIE("S", 8)
		trampoline := p.function(cfitest.CFAExpression(0x74, 8, 0x06), cfitest.SavedAt(8, 0x74, 12)) + 1
		p.store(0, trampoline, 0, 0, stackStart+20, interrupted, p.root)
		if frames := p.expect(t, Complete, handler, trampoline, interrupted, p.root); frames[1].IsReturn || frames[2].IsReturn {
			t.Errorf("got %+v", frames)
		}
	})
}

func TestTaggedReturnAddresses(t *testing.T) {
	for _, c := range []struct {
		arch architecture
		tag  uint64
	}{{arm64, 0x005a << 48}, {arm64, 0x005abc80 << 32}, {arm, 1}} {
		p := newProcess(c.arch)
		p.called(p.root | c.tag)
		p.expect(t, Complete, p.function(), p.root)
	}
}

func TestARM64PLT(t *testing.T) {
	p := newProcess(arm64)
	caller := p.afterCall(p.function(cfitest.DefCFA(31, 16), cfitest.Saved(30, -8)))
	const adrp, ldr, add, br = 0x90000110, 0xf9400211, 0x91000210, 0xd61f0220
	stub, header := p.bare(words(adrp, ldr, add, br)), p.bare(words(0xa9bf7bf0, adrp, ldr, add, br))
	p.called(caller)
	p.store(8, p.root)
	for _, pc := range []uint64{stub, stub + 4, stub + 8, stub + 12, header} {
		p.expect(t, Complete, pc, caller, p.root)
	}
	p.store(8, caller, 0, p.root)
	for pc := header + 4; pc <= header+16; pc += 4 {
		p.expect(t, Complete, pc, caller, p.root)
	}
}

func TestFramePointers(t *testing.T) {
	onBoth(t, "through a missing binary and back", func(t *testing.T, p *process) {
		// On arm64 gcc puts the record at the bottom of the frame.
		caller := p.afterCall(p.function(cfitest.DefCFA(int(p.sp), 48), cfitest.Saved(int(p.fp), -48), cfitest.Saved(p.ra, -40)))
		at := 64
		if p.regs.arch == amd64 {
			at = 48
		}
		p.regs.set(p.fp, stackStart+16)
		p.store(16, stackStart+32, missingStart+40, stackStart+uint64(at), caller)
		p.store(at, 0, p.root)
		p.expect(t, Complete, missingStart, missingStart+40, caller, p.root)
		p.stack = p.stack[:40]
		p.expect(t, Cut, missingStart, missingStart+40)
	})
	onBoth(t, "the end of the chain", func(t *testing.T, p *process) {
		p.regs.set(p.fp, stackStart)
		p.store(0, 0, missingStart+40)
		p.expect(t, Complete, missingStart, missingStart+40)
	})
	onBoth(t, "not after a call", func(t *testing.T, p *process) {
		p.regs.set(p.fp, stackStart)
		p.store(0, 0, p.function()+16)
		p.expect(t, MissingBinary, missingStart)
	})
	onBoth(t, "the record of a frameless function's caller", func(t *testing.T, p *process) {
		p.called(p.framed())
		p.regs.set(p.fp, stackStart+16)
		p.store(16, 0, p.root)
		p.expect(t, MissingBinary, missingStart)
	})
	onBoth(t, "the record of a call to another function", func(t *testing.T, p *process) {
		p.function() // 32 bytes after the root's call
		if p.regs.arch == arm64 {
			p.write(p.root-4, words(0x94000009))
		} else {
			p.write(p.root-5, "\xe8\x20\x00\x00\x00")
		}
		p.regs.set(p.fp, stackStart)
		p.store(0, 0, p.root)
		p.expect(t, MissingBinary, missingStart)
	})
}

func TestGo(t *testing.T) {
	// Each function has a frame of 32 bytes. The return address is at its top on
	// amd64, and at its bottom on arm64.
	setUp := func(p *process, outer uint64) (leaf, f uint64) {
		if p.regs.arch == amd64 {
			p.cie = p.section.CIE("", 16, cfitest.DefCFA(7, 8), []byte{0x05, 16, 2})
			f = p.function(cfitest.DefCFA(7, 32))
			p.store(32, outer)
		} else {
			p.cie = p.section.CIE("", 30, cfitest.DefCFA(31, 0), []byte{0x08, 30, 0x14, 31, 0})
			f = p.function(cfitest.DefCFA(31, 32), cfitest.Saved(30, -32))
			p.store(0, outer)
		}
		p.called(p.afterCall(f))
		return p.function(), f
	}
	onBoth(t, "goexit", func(t *testing.T, p *process) {
		goexit := p.bare("\xcc\xcc\xcc\x90\xe8\x00\x00\x00\x00\x90")
		if p.regs.arch == arm64 {
			p.write(goexit, words(0xaa0003e0, 0x94000010))
		}
		leaf, f := setUp(p, goexit+4)
		p.expect(t, Complete, leaf, f+32, goexit+4)
	})
	onBoth(t, "a switched stack", func(t *testing.T, p *process) {
		leaf, f := setUp(p, p.root)
		if p.regs.arch == arm64 {
			p.write(f, words(0x9100007f)) // mov sp, x3
		} else {
			p.write(f, "\x48\x8b\x62\x38") // mov 0x38(%rdx),%rsp
		}
		for name, end := range map[string]End{"runtime.systemstack.abi0": GoSystemStack, "runtime.mcall": GoScheduler, "runtime.clone.abi0": Complete} {
			p.text.names = map[addr.ELF]string{addr.ELF(f): name}
			p.expect(t, end, leaf, f+32)
		}
	})
}

func TestLeafCaller(t *testing.T) {
	p := newProcess(arm64)
	leaf := p.function()
	f := p.function(cfitest.Advance(4), cfitest.DefCFA(31, 16), cfitest.Saved(29, -16), cfitest.Saved(30, -8),
		cfitest.Advance(12), cfitest.DefCFA(31, 0), []byte{0xc0 | 29, 0xc0 | 30})
	p.write(f, words(0xa9bf7bfd, 0x910003fd, 0x94000010, 0xa8c17bfd, 0xd65f03c0)) // stp, mov, bl, ldp, ret
	var regs Registers
	if !regs.Load(elf.EM_AARCH64, abi64, 1<<30, binary.LittleEndian.AppendUint64(nil, p.root|0x2a<<48), wire.LittleEndian) {
		t.Fatal("the link register alone does not load")
	}
	var w Walker
	for pc, want := range map[uint64]bool{leaf: true, f: true, f + 4: true, f + 8: false, f + 12: false, f + 16: true, missingStart: false, 1: false} {
		frame, ok := w.LeafCaller(addr.Runtime(pc), &regs, p.space())
		if ok != want || ok && (uint64(frame.PC) != p.root || !frame.IsReturn) {
			t.Errorf("at %#x: got %+v, %v", pc, frame, ok)
		}
	}
}

func TestLoad(t *testing.T) {
	// Each register holds perf's number for it; want lists those by DWARF number.
	for _, c := range []struct {
		machine   elf.Machine
		abi, mask uint64
		want      []uint64
		pc        addr.Runtime
	}{
		{elf.EM_X86_64, abi64, 0xff0fff, []uint64{0, 3, 2, 1, 4, 5, 6, 7, 16, 17, 18, 19, 20, 21, 22, 23}, 8},
		{elf.EM_X86_64, abi32, 0xff0fff, []uint64{0, 2, 3, 1, 7, 6, 4, 5}, 8},
		{elf.EM_AARCH64, abi64, 1<<33 - 1 | 1<<46, []uint64{0, 1, 2}, 32},
		{elf.EM_AARCH64, abi32, 1<<33 - 1, []uint64{0, 1, 2}, 32},
		{elf.EM_ARM, abi32, 0xffff, []uint64{0, 1, 2}, 15},
	} {
		var raw []byte
		for i := range uint64(64) {
			if c.mask>>i&1 != 0 {
				raw = binary.BigEndian.AppendUint64(raw, i)
			}
		}
		var r Registers
		if !r.Load(c.machine, c.abi, c.mask, raw, wire.BigEndian) || r.PC() != c.pc || !slices.Equal(r.values[:len(c.want)], c.want) {
			t.Errorf("%v, ABI %d: got %v", c.machine, c.abi, r.values)
		}
		if r.Load(c.machine, c.abi, c.mask, raw[1:], wire.BigEndian) || r.Load(c.machine, 0, c.mask, raw, wire.BigEndian) ||
			r.Load(elf.EM_S390, c.abi, c.mask, raw, wire.BigEndian) {
			t.Errorf("%v: a block that cannot be used was loaded", c.machine)
		}
	}
}

func TestCacheGrowsAndStartsAfresh(t *testing.T) {
	var c ruleCache
	c.makeRoom()
	at := func(i int) codeKey { return codeKey{offset: addr.Offset(i / 3), module: uint32(i % 3), arch: amd64} }
	for i := range maxSlots {
		c.add(at(i), rule{cfaOffset: int32(i)})
		if earlier := i / 2; i < maxSlots/2 && c.find(at(earlier)).rule.cfaOffset != int32(earlier) {
			t.Fatalf("rule %d is lost after %d", earlier, i)
		}
	}
	if len(c.slots) != maxSlots || c.find(at(maxSlots-1)).rule.cfaOffset != maxSlots-1 {
		t.Errorf("%d slots, or the last rule is lost", len(c.slots))
	}
}
