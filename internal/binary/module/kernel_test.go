package module_test

import (
	"debug/elf"
	"encoding/binary"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/hotlens/hotlens/internal/base/addr"
	"github.com/hotlens/hotlens/internal/binary/module"
	"github.com/hotlens/hotlens/internal/format/perfdata"
	"github.com/hotlens/hotlens/internal/format/perfdata/perftest"
)

const (
	linkedAt   = 0xffffffff81000000
	kernelAt   = linkedAt + 0x1c400000
	driverAt   = 0xffffffffc0a00000
	bpfAt      = 0xffffffffc0100000
	kernelCode = "gcc -g -O2 -fno-pie -mcmodel=kernel -fno-asynchronous-unwind-tables -fno-toplevel-reorder -nostdlib -Wl,--build-id "
)

func (s *scene) sampleKernel(addresses ...uint64) {
	for _, address := range addresses {
		s.Sample(perftest.Sample{Mode: perfdata.ModeKernel, PID: absentPID, IP: address})
	}
}

func (s *scene) mapKernel(buildID string) {
	s.release, s.BuildIDs[module.KernelName] = "9.9.9-test", buildID
	s.MapKernel(kernelAt, 1<<24, kernelAt, module.KernelName+"_text")
}

func (s *scene) buildKernel(name string, build int) {
	s.sh(kernelCode+"-static -Wl,-Ttext=%#x,-e,_text -DBUILD=%d src/kernel.c -o %s", uint64(linkedAt), build, name)
}

func TestVmlinuxIsMovedByTheRecordedOffset(t *testing.T) {
	t.Parallel()
	s := compiledScene(t)
	s.buildKernel("kept", 1)
	s.buildKernel("other", 2)
	s.mapKernel(s.buildID("kept"))
	s.sampleKernel(s.symbol("kept", "kernel_helper").Value - linkedAt + kernelAt)
	s.wantProblem(s.open().spots[0].Problem, module.WrongBuild, "another kernel build")
	s.options.Vmlinux = s.path("other")
	s.wantProblem(s.open().spots[0].Problem, module.WrongBuild, "other is another build")

	s.sh("put kept root/usr/lib/debug/boot/vmlinux-9.9.9-test")
	for _, options := range []module.Options{{Vmlinux: s.path("kept")}, {SymFS: s.path("root")}, {SearchPaths: []string{s.dir}}} {
		s.options = options
		found := s.open().spots[0]
		s.wantEqual("the sample", []string{found.Symbol, found.Frames, found.Field}, []string{"kernel_helper", "kernel_helper kernel.c:9", "struct device.writes"})
	}
}

func TestKernelModuleIsLaidOutAndRelocated(t *testing.T) {
	for _, packer := range []string{"cat", "xz", "zstd", "gzip"} {
		t.Run(packer, func(t *testing.T) {
			t.Parallel()
			s := compiledScene(t, packer)
			s.buildKernel("vmlinux", 1)
			s.sh(kernelCode + "-r src/driver.c -o whole.ko")
			name := "driver.ko" + map[string]string{"xz": ".xz", "zstd": ".zst", "gzip": ".gz"}[packer]
			s.sh("strip -g -o bare.ko whole.ko; %s < bare.ko > packed; put packed root/lib/modules/%s", packer, name)
			s.sh("objcopy --only-keep-debug whole.ko debug; put debug root/usr/lib/debug/lib/modules/driver.ko")
			s.options.SymFS, s.options.Vmlinux = s.path("root"), s.path("vmlinux")
			s.mapKernel(s.buildID("vmlinux"))
			s.BuildIDs["/lib/modules/"+name] = s.buildID("whole.ko")
			s.MapKernel(driverAt, 1<<14, 0, "/lib/modules/"+name)
			// .text is shorter than 64 bytes, and the loader keeps .init.text elsewhere.
			read := s.symbol("whole.ko", "driver_read")
			s.sampleKernel(driverAt + 64)
			for i := range read.Size {
				s.sampleKernel(driverAt + i)
			}
			o := s.open()
			s.wantEqual("the cold function", o.spots[0].Module+" "+o.spots[0].Frames, "[driver] driver_fail driver.c:13")
			s.wantEqual("symbols", slices.Compact(o.symbols()), []string{"driver_fail", "driver_read"})
			s.wantEqual("fields", o.distinct(func(p spot) string { return strings.TrimSuffix(p.Field, ".") }), []string{"long", "struct device.writes"})

			m := o.modules[0]
			start, _ := m.Address(0)
			insts := m.Decode(nil, addr.Range{Start: start, End: start + addr.ELF(read.Size)}, nil)
			var calls []string
			for i := range insts {
				if target, ok := m.TargetOf(insts, i); ok && target.Module != nil && target.Symbol != "" {
					calls = append(calls, fmt.Sprintf("%s %s %#x", target.Module.Name, target.Symbol, target.Address))
				}
			}
			s.wantEqual("calls", calls, []string{fmt.Sprintf("[kernel.kallsyms] kernel_helper %#x", s.symbol("vmlinux", "kernel_helper").Value)})
		})
	}
}

func kallsymsAt(kernel, driver uint64) []byte {
	return fmt.Appendf(nil, "%x T _text\n%x T schedule\n%x T unsampled\n%x T _etext\n%x t driver_read\t[driver]\n%x t bpf_prog_1_filter\t[bpf]\n",
		kernel, kernel+0x100, kernel+0x200, kernel+0x300, driver, uint64(bpfAt))
}

func (s *scene) sampleKernelModuleAndBPF() {
	s.mapKernel(strings.Repeat("k", 20))
	s.MapKernel(driverAt, 1<<14, 0, "[driver]")
	s.AddStamped(17, 0, -1, -1, uint64(bpfAt), uint32(16), uint16(1), uint16(0), "bpf_prog_1_filter")
	s.sampleKernel(kernelAt+0x104, driverAt+4, bpfAt+4)
}

func TestKallsymsOnlyWhereItFits(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	s.sampleKernelModuleAndBPF()
	s.wantEqual("with no list", s.open().symbols(), []string{"", "", "bpf_prog_1_filter"})

	s.write("out/kallsyms", kallsymsAt(linkedAt, driverAt+0x2000))
	s.wantEqual("with a stray list of another boot", s.open().symbols(), []string{"", "", "bpf_prog_1_filter"})
	s.options.Kallsyms = s.path("out/kallsyms")
	s.wantEqual("with that list by name", s.open().symbols(), []string{"schedule", "", "bpf_prog_1_filter"})

	s.write("out/kallsyms", []byte("0000000000000000 T _text\n"))
	s.wantProblem(s.open().spots[0].Problem, module.Unreadable, "no kernel function with an address")

	s.options.Kallsyms = ""
	s.write("out/kallsyms", []byte("\ufeff"+strings.ReplaceAll(string(kallsymsAt(kernelAt, driverAt)), "\n", "\r\n\r\n")))
	s.wantEqual("with the list of that boot", s.open().symbols(), []string{"schedule", "driver_read", "bpf_prog_1_filter"})
}

func TestKcoreFolderGivesTheCode(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	s.sampleKernelModuleAndBPF()
	header := elf.Header64{Type: uint16(elf.ET_CORE), Version: 1, Phoff: 64, Ehsize: 64, Phentsize: 56, Phnum: 3}
	copy(header.Ident[:], "\x7fELF\x02\x01\x01")
	core, _ := binary.Append(nil, binary.LittleEndian, header)
	for i, address := range []uint64{kernelAt, driverAt, bpfAt} {
		core, _ = binary.Append(core, binary.LittleEndian, elf.Prog64{Type: uint32(elf.PT_LOAD), Off: uint64(i+1) << 12, Vaddr: address, Filesz: 1 << 12})
	}
	core = append(core, make([]byte, 4<<12-len(core))...)
	core[0x1104], core[0x2004], core[0x3004] = 1, 2, 3
	copy(core[0x1200:], "not to be shared")
	s.write("out/perf.data/kcore_dir/kcore", core)
	s.write("out/perf.data/kcore_dir/kallsyms", kallsymsAt(kernelAt, driverAt))
	o := s.open()
	s.wantEqual("code", slices.Concat(o.spots[0].Code, o.spots[1].Code, o.spots[2].Code), []byte{1, 2, 3})
	for _, data := range o.set.Seal(o.needs) {
		if strings.Contains(string(data), "not to be shared") {
			t.Error("the seal holds kernel memory that no sample needs")
		}
	}
}
