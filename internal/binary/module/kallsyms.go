package module

import (
	"bytes"
	"io"
	"os"
	"path"
	"runtime"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/hotlens/hotlens/internal/base/addr"
	"github.com/hotlens/hotlens/internal/base/mmap"
	"github.com/hotlens/hotlens/internal/base/wire"
	"github.com/hotlens/hotlens/internal/format/object"
)

const hostKallsyms = "/proc/kallsyms"

// symbolList is the kallsyms of the recorded kernel, or why there is none.
type symbolList struct {
	*object.Kallsyms
	path    string
	problem *Problem
}

func (s *Set) kernel() *Module {
	for _, m := range s.modules {
		if m.Kind == Kernel {
			return m
		}
	}
	return &Module{}
}

// mayBeThisKernel reports whether nothing in the recording speaks against the running kernel.
func (s *Set) mayBeThisKernel() bool {
	var host unix.Utsname
	if runtime.GOOS != "linux" || unix.Uname(&host) != nil {
		return false
	}
	if recorded := s.kernel().BuildID; recorded != "" {
		if notes, err := os.ReadFile("/sys/kernel/notes"); err == nil {
			return sameBuild(recorded, object.BuildIDInNotes(notes, wire.LittleEndian))
		}
	}
	return s.origin.KernelRelease == "" || s.origin.KernelRelease == unix.ByteSliceToString(host.Release[:])
}

// mayBeThisBoot reports whether the recording may have been made here since the machine started.
func (s *Set) mayBeThisBoot() bool {
	text, _ := os.ReadFile("/proc/uptime")
	seconds, _, _ := strings.Cut(string(text), " ")
	uptime, _ := strconv.ParseFloat(seconds, 64)
	recorded := s.modified(s.recording)
	return s.isThisHost() && (recorded.IsZero() || time.Since(recorded).Seconds() < uptime)
}

// loadKallsyms notes its answer under UnknownKernel, since all kernel code shares it.
func (s *Set) loadKallsyms() symbolList {
	var list *object.Kallsyms
	found := s.At(UnknownKernel).lookUp("kallsyms", func() (found answer) {
		found, list = s.findKallsyms()
		return found
	})
	switch {
	case found.Path == "" && found.Problem == nil:
		return symbolList{problem: &Problem{Missing, "the kernel's symbols are not in the bundle", "export the bundle again"}}
	case found.Path == "":
		return symbolList{problem: found.Problem}
	case list == nil:
		list = object.ParseKallsyms(found.data)
	}
	return symbolList{Kallsyms: list, path: found.Path}
}

func (s *Set) findKallsyms() (answer, *object.Kallsyms) {
	kernel := s.kernel()
	fail := func(kind ProblemKind, cause, remedy string) (answer, *object.Kallsyms) {
		return answer{Problem: &Problem{kind, cause, remedy}}, nil
	}
	if name := s.options.Kallsyms; name != "" && s.options.Sealed == nil {
		text, err := os.ReadFile(name) // the user's own path, so a pipe is fine
		if err != nil {
			return fail(Unreadable, err.Error(), vmlinuxRemedy)
		}
		if list := object.ParseKallsyms(text); list.Code[""] != nil {
			return answer{Path: name, data: text}, list
		}
		return fail(Unreadable, name+" lists no kernel function with an address", "copy /proc/kallsyms as root, since it shows zeros to other users")
	}
	for _, source := range [...]struct {
		place
		needsSameAddress bool
	}{
		{s.inRecording("kcore_dir/kallsyms"), false},
		{s.cached(kernel.BuildID, "kallsyms"), true},
		{s.nearby("", hostKallsyms), true},
		{s.underSymFS(hostKallsyms), true},
	} {
		if found, list := s.readKallsyms(source.place, source.needsSameAddress); list != nil {
			return found, list
		}
	}
	host, list := s.readHostKallsyms(kernel)
	// The cache's copy is of the first boot that was recorded. Its distances still hold.
	if list == nil && kernel.Base != 0 {
		if found, list := s.readKallsyms(s.cached(kernel.BuildID, "kallsyms"), false); list != nil {
			return found, list
		}
	}
	return host, list
}

func (s *Set) readKallsyms(where place, needsSameAddress bool) (answer, *object.Kallsyms) {
	kernel, search := s.kernel(), search{set: s}
	found := search.findFile(where)
	list := object.ParseKallsyms(found.data)
	if list.Code[""] == nil || needsSameAddress && (kernel.Base == 0 || list.Anchors[kernel.Anchor] != addr.ELF(kernel.Base)) {
		return answer{}, nil
	}
	return found, list
}

func (s *Set) readHostKallsyms(kernel *Module) (answer, *object.Kallsyms) {
	otherKernel := answer{Problem: &Problem{WrongBuild, "the recording is of another kernel build than the one running here", vmlinuxRemedy}}
	if s.options.Sealed != nil || s.options.SymFS != "" && kernel.BuildID == "" || !s.mayBeThisKernel() {
		return otherKernel, nil
	}
	text, err := readHostList()
	list := object.ParseKallsyms(text)
	switch {
	case err != nil || len(list.Anchors) == 0:
		return answer{Problem: &Problem{
			Unreadable, hostKallsyms + " hides its addresses from this user", "run as root, or after `sudo sysctl kernel.kptr_restrict=0 kernel.perf_event_paranoid=1`",
		}}, nil
	case kernel.Base == 0 && !s.mayBeThisBoot():
		return answer{Problem: &Problem{
			Missing, "the kernel's address was hidden from perf, and is another after each boot", hiddenRemedy,
		}}, nil
	// With no build id to go by, only an equal load address shows that it is the same kernel.
	case kernel.Base != 0 && kernel.BuildID == "" && list.Anchors[kernel.Anchor] != addr.ELF(kernel.Base):
		return otherKernel, nil
	}
	return answer{Path: hostKallsyms, data: text}, list
}

// readHostList starts with the room of a small kernel's list, since the file does not tell its size.
func readHostList() ([]byte, error) {
	file, err := os.Open(hostKallsyms)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	text := bytes.NewBuffer(make([]byte, 0, 6<<20))
	_, err = text.ReadFrom(file)
	return text.Bytes(), err
}

// imageInCore is the image of kernel code that has names by runtime address, and no file.
func (s *Set) imageInCore(symbols *object.Table, base addr.ELF) *image {
	return &image{listed: symbols, address: shifted(base), inCore: true, code: func(a addr.ELF, n int) []byte {
		if core := s.core(); core != nil {
			return core.Bytes(a, n)
		}
		return nil
	}}
}

const coreQuestion = "kcore"

// openCore returns the memory that goes with the list of symbols in use: the kcore
// beside it, in /proc as in the folder that `perf record --kcore` writes. It may be nil.
func (s *Set) openCore() *object.Core {
	var memory io.ReaderAt
	if s.options.Sealed != nil {
		memory = bytes.NewReader(s.At(UnknownKernel).lookUp(coreQuestion, func() answer { return answer{} }).data)
	} else {
		beside := s.kallsyms().path
		if path.Base(beside) != "kallsyms" {
			return nil
		}
		name := path.Join(path.Dir(beside), "kcore")
		if beside != hostKallsyms && s.stat(name) == nil && s.isLoadedAsListed() {
			name = "/proc/kcore"
		}
		file, _, err := mmap.OpenRegular(name)
		if err != nil {
			return nil
		}
		s.keep(file)
		memory = file
	}
	core, _ := object.ParseCore(memory) // without it, annotate says that the code is not at hand
	return core
}

// isLoadedAsListed reports whether a copy of kallsyms is of the running kernel, since its last boot.
func (s *Set) isLoadedAsListed() bool {
	kernel := s.kernel()
	if s.stat("/proc/kcore") == nil || !s.mayBeThisBoot() {
		return false
	}
	_, host := s.readHostKallsyms(kernel)
	return host != nil && host.Anchors[kernel.Anchor] == s.kallsyms().Anchors[kernel.Anchor]
}

// noteKernelCode makes some ranges of the kernel's memory the answer that sealing keeps.
func (s *Set) noteKernelCode(ranges []addr.Range) {
	if core := s.core(); core != nil {
		s.At(UnknownKernel).note(strconv.QuoteToASCII(coreQuestion), answer{Path: coreQuestion, data: core.Excerpt(ranges)})
	}
}
